package store

import (
	"iter"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// wire is a message that is being written in its encoded form.
type wire struct {
	fields protoreflect.FieldDescriptors
	bytes  []byte
}

func (w *wire) field(name protoreflect.Name) protoreflect.FieldDescriptor {
	return w.fields.ByName(name)
}

// inside starts the content of a message field.
func (w *wire) inside(name protoreflect.Name) wire {
	return wire{fields: w.field(name).Message().Fields()}
}

func (w *wire) tag(name protoreflect.Name, kind protowire.Type) []byte {
	return protowire.AppendTag(w.bytes, w.field(name).Number(), kind)
}

func (w *wire) text(name protoreflect.Name, value string) {
	w.bytes = protowire.AppendString(w.tag(name, protowire.BytesType), value)
}

func (w *wire) message(name protoreflect.Name, content []byte) {
	w.bytes = protowire.AppendBytes(w.tag(name, protowire.BytesType), content)
}

func (w *wire) number(name protoreflect.Name, value uint64) {
	if value != 0 || w.field(name).HasPresence() {
		w.bytes = protowire.AppendVarint(w.tag(name, protowire.VarintType), value)
	}
}

func (w *wire) time(name protoreflect.Name, value time.Time) {
	stamp := w.inside(name)
	stamp.bytes = make([]byte, 0, 16)
	stamp.number("seconds", uint64(value.Unix()))
	stamp.number("nanos", uint64(value.Nanosecond()))
	w.message(name, stamp.bytes)
}

// copyByName adds those fields of an encoded message of another type whose names w has too.
func (w *wire) copyByName(message []byte, of protoreflect.MessageDescriptor) {
	for number, field := range wireFields(message) {
		if known := of.Fields().ByNumber(number); known != nil && w.field(known.Name()) != nil {
			_, kind, tagSize := protowire.ConsumeTag(field)
			w.bytes = append(w.tag(known.Name(), kind), field[tagSize:]...)
		}
	}
}

// wireFields yields the fields of an encoded message, each with its tag. What cannot be read comes last, with the number 0.
func wireFields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for len(message) > 0 {
			number, _, size := protowire.ConsumeField(message)
			if size < 0 {
				number, size = 0, len(message)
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
