package server

import (
	"iter"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/server/rpc"
)

// countValues counts the fields, list items and map entries in an encoded message, without decoding it.
// It stops soon after rpc.MaxValues, and at anything malformed or too deep, which the decoder then refuses.
func countValues(message protoreflect.MessageDescriptor, data []byte, depth int) (values int) {
	for len(data) > 0 && values <= rpc.MaxValues && depth <= rpc.MaxDepth {
		number, wireType, size := protowire.ConsumeField(data)
		if size < 0 {
			break
		}
		values++
		if field := message.Fields().ByNumber(number); field != nil && wireType == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(data)
			content, _ := protowire.ConsumeBytes(data[tagSize:])
			switch {
			case field.IsMap():
				// An entry's key and value are not counted again, as in JSON.
				values += max(0, countValues(field.Message(), content, depth)-2)
			case field.Message() != nil:
				values += countValues(field.Message(), content, depth+1)
			case field.IsPacked():
				values += len(content) // No number takes less than a byte.
			}
		}
		data = data[size:]
	}
	return values
}

// unmarshalWire decodes a binary request, or says what is wrong with it.
func unmarshalWire(data []byte, request proto.Message) error {
	if (proto.UnmarshalOptions{RecursionLimit: rpc.MaxDepth}).Unmarshal(data, request) == nil {
		return nil
	}
	// The library's error for invalid UTF-8 names no field, so look for it.
	descriptor := request.ProtoReflect().Descriptor()
	var check inputCheck
	check.wireMessage("", descriptor, data, 0)
	if len(check.violations) == 0 {
		check.add("is not a well-formed %s, or nests more than %d deep", descriptor.FullName(), rpc.MaxDepth)
	}
	return check.violations.Err()
}

func (c *inputCheck) wireMessage(path rpc.Path, message protoreflect.MessageDescriptor, data []byte, depth int) {
	if depth > rpc.MaxDepth {
		return
	}
	items := map[protowire.Number]int{}
	for number, content := range delimitedFields(data) {
		field := message.Fields().ByNumber(number)
		if field == nil {
			continue
		}
		switch at := path.Field(field.Name()); {
		case field.IsMap():
			key, value := mapEntry(content)
			c.wireValue(at.Key(string(key)), field.MapKey(), key, depth)
			c.wireValue(at.Key(string(key)), field.MapValue(), value, depth)
		case field.IsList():
			c.wireValue(at.Index(items[number]), field, content, depth)
			items[number]++
		default:
			c.wireValue(at, field, content, depth)
		}
	}
}

func (c *inputCheck) wireValue(path rpc.Path, field protoreflect.FieldDescriptor, content []byte, depth int) {
	switch {
	case field.Message() != nil:
		c.wireMessage(path, field.Message(), content, depth+1)
	case field.Kind() == protoreflect.StringKind && !utf8.Valid(content):
		c.violations.Add(path.String(), "%s", textFault(string(content)))
	}
}

func mapEntry(data []byte) (key, value []byte) {
	for number, content := range delimitedFields(data) {
		switch number {
		case 1:
			key = content
		case 2:
			value = content
		}
	}
	return key, value
}

// delimitedFields yields the fields that can hold text, up to the first that is malformed.
func delimitedFields(data []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for rest := data; len(rest) > 0; {
			number, wireType, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			if wireType == protowire.BytesType {
				_, _, tagSize := protowire.ConsumeTag(rest)
				if content, _ := protowire.ConsumeBytes(rest[tagSize:]); !yield(number, content) {
					return
				}
			}
			rest = rest[size:]
		}
	}
}
