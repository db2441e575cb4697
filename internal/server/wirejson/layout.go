package wirejson

import (
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// layout is what writing a type of message needs to know.
type layout struct {
	// fields is indexed by number.
	fields []*field
	// wellKnown is set for a type such as Timestamp, whose JSON is not an object of its fields.
	wellKnown protoreflect.MessageType
}

type field struct {
	index         int
	kind          protoreflect.Kind
	wireType      protowire.Type
	isList, isMap bool
	// opening is the key, with the bracket of a list or map, and closing the other bracket.
	opening, closing string
	enum             protoreflect.EnumDescriptor
	// layout is set for a message. It is a function since messages may nest in themselves.
	layout func() *layout
}

var layouts sync.Map

func layoutOf(message protoreflect.MessageDescriptor) *layout {
	if known, ok := layouts.Load(message); ok {
		return known.(*layout)
	}
	l := &layout{}
	if message.FullName().Parent() == "google.protobuf" {
		l.wellKnown, _ = protoregistry.GlobalTypes.FindMessageByName(message.FullName()) // Its Go type has registered it.
	}
	for i := range message.Fields().Len() {
		d := message.Fields().Get(i)
		l.fields = append(l.fields, make([]*field, max(0, int(d.Number())+1-len(l.fields)))...)
		l.fields[d.Number()] = newField(d)
	}
	layouts.Store(message, l)
	return l
}

func (l *layout) field(number protowire.Number) *field {
	if int(number) >= len(l.fields) {
		return nil
	}
	return l.fields[number]
}

func newField(d protoreflect.FieldDescriptor) *field {
	f := &field{
		index: d.Index(), kind: d.Kind(), wireType: wireTypeOf(d.Kind()), isList: d.IsList(), isMap: d.IsMap(),
		opening: `"` + d.JSONName() + `":`, enum: d.Enum(),
	}
	switch {
	case f.isList:
		f.opening, f.closing = f.opening+"[", "]"
	case f.isMap:
		f.opening, f.closing = f.opening+"{", "}"
	}
	if d.Message() != nil {
		f.layout = sync.OnceValue(func() *layout { return layoutOf(d.Message()) })
	}
	return f
}

func wireTypeOf(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	default:
		return protowire.VarintType
	}
}
