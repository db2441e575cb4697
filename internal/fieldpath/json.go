package fieldpath

import (
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
)

// JSON returns the value at p as REST would show it, or nil if it is unset.
func (p Path) JSON(m proto.Message) *structpb.Value {
	value, set := p.Get(m)
	if !set {
		return nil
	}
	last := p.Last()
	if last.value().Kind() == protoreflect.StringKind && !last.Field.IsList() {
		return structpb.NewStringValue(value.String())
	}
	// protojson encodes only messages, so the value travels in an empty copy of its parent.
	parent := m.ProtoReflect()
	if len(p) > 1 {
		above, _ := p[:len(p)-1].Get(m)
		parent = above.Message()
	}
	parent = parent.New()
	last.merge(parent, value)

	var object structpb.Struct
	encoded, err := protojson.Marshal(parent.Interface())
	if err != nil || protojson.Unmarshal(encoded, &object) != nil {
		return nil // Only invalid UTF-8 fails, and no decoded message holds any.
	}
	result := object.GetFields()[last.Field.JSONName()]
	if last.Keyed {
		return result.GetStructValue().GetFields()[last.Key]
	}
	return result
}
