package store

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// malformed is no field's number.
const malformed protowire.Number = 0

// wireFields yields the fields of an encoded message, each with its tag. What cannot be read comes last, as malformed.
func wireFields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for len(message) > 0 {
			number, _, size := protowire.ConsumeField(message)
			if size < 0 {
				number, size = malformed, len(message)
			}
			if !yield(number, message[:size]) {
				return
			}
			message = message[size:]
		}
	}
}

// content returns the string or message in a field.
func content(field []byte) []byte {
	_, _, tagSize := protowire.ConsumeTag(field)
	inner, _ := protowire.ConsumeBytes(field[max(tagSize, 0):])
	return inner
}

// mapEntry reads a field of a map from strings to strings.
func mapEntry(field []byte) (key, value string) {
	for number, part := range wireFields(content(field)) {
		if number == 1 {
			key = string(content(part))
		} else {
			value = string(content(part))
		}
	}
	return key, value
}

// renumber returns an encoded message as one of another type, with the fields whose names both have.
func renumber(message []byte, from, to protoreflect.FieldDescriptors) (other []byte) {
	for number, field := range wireFields(message) {
		if known := from.ByNumber(number); known != nil && to.ByName(known.Name()) != nil {
			_, kind, tagSize := protowire.ConsumeTag(field)
			other = append(protowire.AppendTag(other, to.ByName(known.Name()).Number(), kind), field[tagSize:]...)
		}
	}
	return other
}
