package resource

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// ErrNeedsNewerRelease tells NeedsNewerRelease from an outage, which is UNAVAILABLE too.
var ErrNeedsNewerRelease = errors.New("unknown stored data")

// NeedsNewerRelease is the error for a stored resource or operation that this release does not fully understand.
// It is UNAVAILABLE, because during an upgrade a retry reaches a replica that does.
func (n Name) NeedsNewerRelease() error {
	refusal := problem.New(problem.Unavailable, "%s was written by a newer release of fleetgate, and this one cannot serve it", n)
	return fmt.Errorf("%w: %w", refusal, ErrNeedsNewerRelease)
}

// CheckCompatible refuses a provider or project that has a setting from a newer release.
// This release would ignore the setting, and an update with the mask "*" would erase it.
func CheckCompatible(m Message) error {
	if HasUnknown(m) {
		return Name(m.GetName()).NeedsNewerRelease()
	}
	return nil
}

// HasUnknown reports whether m has a field or an enum value that this release does not know, at any depth.
// It skips output-only fields, which are only shown. A nil message has none.
func HasUnknown(m proto.Message) bool {
	if m == nil {
		return false
	}
	// Reflection would visit every field that a spec's types have, and the encoding holds only those that are set.
	encoded, err := proto.Marshal(m)
	return err != nil || encodesUnknown(m.ProtoReflect().Descriptor(), encoded)
}

func encodesUnknown(message protoreflect.MessageDescriptor, encoded []byte) bool {
	for len(encoded) > 0 {
		number, wireType, size := protowire.ConsumeField(encoded)
		field := message.Fields().ByNumber(number)
		if size < 0 || field == nil || wireType != wireTypeOf(field) {
			return true
		}
		value := encoded[protowire.SizeTag(number):size]
		if encoded = encoded[size:]; field.Message() == nil && field.Enum() == nil || OutputOnly(field) {
			continue
		}
		if wireType == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if field.Enum() != nil && encodesUnknownValue(field.Enum(), value) || field.Message() != nil && encodesUnknown(field.Message(), value) {
			return true
		}
	}
	return false
}

func encodesUnknownValue(enum protoreflect.EnumDescriptor, varints []byte) bool {
	for len(varints) > 0 {
		number, size := protowire.ConsumeVarint(varints)
		if size < 0 || enum.Values().ByNumber(protoreflect.EnumNumber(number)) == nil {
			return true
		}
		varints = varints[size:]
	}
	return false
}

// wireTypeOf returns how this release encodes a field. It keeps a value of any other type as an unknown field.
func wireTypeOf(field protoreflect.FieldDescriptor) protowire.Type {
	if field.IsPacked() {
		return protowire.BytesType
	}
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.StringKind, protoreflect.BytesKind:
		return protowire.BytesType
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	default:
		return protowire.VarintType
	}
}
