package rest

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/fleetgate/fleetgate/internal/server/rpc"
)

// A leaf is a value without fields of its own in JSON: a scalar, an enum, or a
// well-known type such as Duration.

// scalar describes a kind of scalar. Its wrapper lets protojson parse a lone
// value, so that a value means the same on the fast path and the slow one.
type scalar struct {
	wrapper proto.Message
	want    string
}

var (
	int32Scalar  = scalar{&wrapperspb.Int32Value{}, "a whole number from -2147483648 to 2147483647"}
	uint32Scalar = scalar{&wrapperspb.UInt32Value{}, "a whole number from 0 to 4294967295"}
	int64Scalar  = scalar{&wrapperspb.Int64Value{}, "a whole number that fits in 64 bits"}
	uint64Scalar = scalar{&wrapperspb.UInt64Value{}, "a whole number from 0 that fits in 64 bits"}

	scalars = map[protoreflect.Kind]scalar{
		protoreflect.BoolKind:     {&wrapperspb.BoolValue{}, "true or false"},
		protoreflect.StringKind:   {&wrapperspb.StringValue{}, "a string"},
		protoreflect.BytesKind:    {&wrapperspb.BytesValue{}, "a string in base64"},
		protoreflect.FloatKind:    {&wrapperspb.FloatValue{}, "a number"},
		protoreflect.DoubleKind:   {&wrapperspb.DoubleValue{}, "a number"},
		protoreflect.Int32Kind:    int32Scalar,
		protoreflect.Sint32Kind:   int32Scalar,
		protoreflect.Sfixed32Kind: int32Scalar,
		protoreflect.Uint32Kind:   uint32Scalar,
		protoreflect.Fixed32Kind:  uint32Scalar,
		protoreflect.Int64Kind:    int64Scalar,
		protoreflect.Sint64Kind:   int64Scalar,
		protoreflect.Sfixed64Kind: int64Scalar,
		protoreflect.Uint64Kind:   uint64Scalar,
		protoreflect.Fixed64Kind:  uint64Scalar,
	}

	wellKnownForms = map[protoreflect.Name]string{
		"Duration":  `seconds with an s, such as "30s" or "1.5s"`,
		"Timestamp": `an RFC 3339 time, such as "2030-01-31T12:00:00Z"`,
		"FieldMask": "paths with commas between them",
		"Value":     "JSON in UTF-8 without duplicate keys",
	}
)

// isObject reports whether field holds messages that JSON writes field by field.
func isObject(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().FullName().Parent() != "google.protobuf"
}

// holdsNull reports whether null is a value of field, and not its absence.
func holdsNull(field protoreflect.FieldDescriptor) bool {
	return !field.IsList() && isMessage(field, "google.protobuf.Value")
}

func isMessage(field protoreflect.FieldDescriptor, name protoreflect.FullName) bool {
	return field.Message() != nil && field.Message().FullName() == name
}

// parseLeaf parses one value of field. If that is a well-known type, it fills blank.
func parseLeaf(raw json.RawMessage, field protoreflect.FieldDescriptor, blank protoreflect.Value) (protoreflect.Value, bool) {
	switch {
	case field.Message() != nil:
		return blank, protojson.Unmarshal(raw, blank.Message().Interface()) == nil
	case field.Enum() != nil:
		return parseEnum(raw, field.Enum())
	default:
		return parseScalar(raw, scalars[field.Kind()])
	}
}

func parseScalar(raw json.RawMessage, kind scalar) (protoreflect.Value, bool) {
	wrapper := kind.wrapper.ProtoReflect().New()
	err := protojson.Unmarshal(raw, wrapper.Interface())
	return wrapper.Get(wrapper.Descriptor().Fields().Get(0)), err == nil
}

// parseEnum takes a name in any letter case, or a number.
func parseEnum(raw json.RawMessage, enum protoreflect.EnumDescriptor) (protoreflect.Value, bool) {
	var name string
	if json.Unmarshal(raw, &name) == nil {
		if value := enum.Values().ByName(protoreflect.Name(strings.ToUpper(name))); value != nil {
			return protoreflect.ValueOfEnum(value.Number()), true
		}
	}
	parsed, ok := parseScalar(raw, int32Scalar)
	number, _ := parsed.Interface().(int32)
	return protoreflect.ValueOfEnum(protoreflect.EnumNumber(number)), ok
}

// leafFault says why parseLeaf refused raw.
func leafFault(raw json.RawMessage, field protoreflect.FieldDescriptor) string {
	want := scalars[field.Kind()].want
	switch {
	case !utf8.Valid(raw):
		return describe(raw) + " is not valid UTF-8"
	case field.Kind() == protoreflect.StringKind && raw[0] == '"':
		return describe(raw) + ` is not valid UTF-8: it has half of a \u surrogate pair`
	case field.Enum() != nil:
		want = "one of " + rpc.EnumChoices(field.Enum())
	case field.Message() != nil:
		if want = wellKnownForms[field.Message().Name()]; want == "" {
			want = "a " + string(field.Message().FullName())
		}
	}
	return fmt.Sprintf("must be %s, got %s", want, describe(raw))
}
