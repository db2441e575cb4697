package fieldpath

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Diff returns the paths at which two messages of one type differ, in the order
// of declaration. Copying each from b into a makes a equal to b.
//
// A path is a scalar, a list or a map key. It is a message only when b unsets
// the message, or sets it and leaves it empty.
func Diff(a, b proto.Message) []Path {
	return diff(nil, nil, a.ProtoReflect(), b.ProtoReflect())
}

// Leaves returns the paths of all that is set in m, as Diff would name them.
func Leaves(m proto.Message) []Path {
	return Diff(m.ProtoReflect().Type().Zero().Interface(), m)
}

// DeepLeaves is Leaves, but also goes into the messages in a map.
func DeepLeaves(m proto.Message) (paths []Path) {
	for _, path := range Leaves(m) {
		var inner []Path
		if path.Last().Keyed && path.IsBlock() {
			entry, _ := path.Get(m)
			inner = DeepLeaves(entry.Message().Interface())
		}
		if len(inner) == 0 {
			paths = append(paths, path)
		}
		for _, rest := range inner {
			paths = append(paths, slices.Concat(path, rest))
		}
	}
	return paths
}

func diff(found []Path, at Path, a, b protoreflect.Message) []Path {
	fields := b.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		inA, inB := a.Has(field), b.Has(field)
		if !inA && !inB {
			continue
		}
		switch segment := (Segment{Field: field}); {
		case field.IsMap():
			found = diffMap(found, at, field, a.Get(field).Map(), b.Get(field).Map())
		case field.Message() != nil && !field.IsList() && inB && !isWellKnown(field.Message()):
			before, was, is := len(found), a.Get(field).Message(), b.Get(field).Message()
			// Most blocks are unchanged, and proto.Equal sees that much sooner than a walk.
			if inA && proto.Equal(was.Interface(), is.Interface()) {
				continue
			}
			found = diff(found, at.Child(segment), was, is)
			if !inA && len(found) == before {
				found = append(found, at.Child(segment))
			}
		case inA != inB || !a.Get(field).Equal(b.Get(field)):
			found = append(found, at.Child(segment))
		}
	}
	return found
}

func diffMap(found []Path, at Path, field protoreflect.FieldDescriptor, a, b protoreflect.Map) []Path {
	changed := map[string]bool{}
	for _, entries := range []protoreflect.Map{a, b} {
		for key := range entries.Range {
			if !a.Get(key).Equal(b.Get(key)) {
				changed[key.String()] = true
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		found = append(found, at.Child(Segment{Field: field, Key: key, Keyed: true}))
	}
	return found
}
