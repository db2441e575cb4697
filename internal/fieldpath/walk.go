package fieldpath

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Walk visits every field that is set, at any depth and inside lists and maps.
// visit may change the field that it is given, and returns whether to go into it.
func Walk(m protoreflect.Message, visit func(protoreflect.Message, protoreflect.FieldDescriptor, protoreflect.Value) bool) {
	for field, value := range m.Range {
		switch {
		case !visit(m, field, value), field.Message() == nil:
		case field.IsMap():
			if field.MapValue().Message() == nil {
				continue
			}
			for _, entry := range value.Map().Range {
				Walk(entry.Message(), visit)
			}
		case field.IsList():
			for i := range value.List().Len() {
				Walk(value.List().Get(i).Message(), visit)
			}
		default:
			Walk(value.Message(), visit)
		}
	}
}

// Prune unsets every field that Walk visits for which drop is true.
func Prune(m proto.Message, drop func(protoreflect.FieldDescriptor) bool) {
	Walk(m.ProtoReflect(), func(m protoreflect.Message, field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if drop(field) {
			m.Clear(field)
			return false
		}
		return true
	})
}
