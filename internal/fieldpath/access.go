package fieldpath

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Get returns the value at p and whether it is set. An unset value reads as its
// zero, and an empty list or map is unset.
func (p Path) Get(m proto.Message) (value protoreflect.Value, set bool) {
	parent := m.ProtoReflect()
	for _, segment := range p[:len(p)-1] {
		parent = segment.get(parent).Message()
	}
	return p.Last().get(parent), p.Last().has(parent)
}

// Has reports whether the value at p is set.
func (p Path) Has(m proto.Message) bool {
	parent := m.ProtoReflect()
	for _, segment := range p[:len(p)-1] {
		if !segment.has(parent) {
			return false
		}
		parent = segment.get(parent).Message()
	}
	return p.Last().has(parent)
}

// Set stores a scalar or message at p, making the messages on the way.
func (p Path) Set(m proto.Message, value protoreflect.Value) {
	p.Last().set(p.mutableParent(m), value)
}

// Clear unsets the value at p and leaves the messages above it as they are.
func (p Path) Clear(m proto.Message) {
	if !p.Has(m) {
		return
	}
	parent, last := p.mutableParent(m), p.Last()
	if last.Keyed {
		parent.Mutable(last.Field).Map().Clear(last.mapKey())
	} else {
		parent.Clear(last.Field)
	}
}

// Copy makes dst's value at p a deep copy of src's, or unsets it if src has none.
func (p Path) Copy(dst, src proto.Message) {
	p.Clear(dst)
	if value, set := p.Get(src); set {
		p.Last().merge(p.mutableParent(dst), value)
	}
}

func (p Path) mutableParent(m proto.Message) protoreflect.Message {
	parent := m.ProtoReflect()
	for _, segment := range p[:len(p)-1] {
		parent = segment.mutable(parent).Message()
	}
	return parent
}

func (s Segment) mapKey() protoreflect.MapKey { return protoreflect.ValueOfString(s.Key).MapKey() }

func (s Segment) has(m protoreflect.Message) bool {
	return m.Has(s.Field) && (!s.Keyed || m.Get(s.Field).Map().Has(s.mapKey()))
}

func (s Segment) get(m protoreflect.Message) protoreflect.Value {
	if !s.Keyed {
		return m.Get(s.Field)
	}
	entries := m.Get(s.Field).Map()
	if value := entries.Get(s.mapKey()); value.IsValid() {
		return value
	}
	return entries.NewValue()
}

func (s Segment) set(m protoreflect.Message, value protoreflect.Value) {
	if s.Keyed {
		m.Mutable(s.Field).Map().Set(s.mapKey(), value)
	} else {
		m.Set(s.Field, value)
	}
}

func (s Segment) mutable(m protoreflect.Message) protoreflect.Value {
	if s.Keyed {
		return m.Mutable(s.Field).Map().Mutable(s.mapKey())
	}
	return m.Mutable(s.Field)
}
