package resource

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// ParseSpecPaths resolves the paths in field, which must lie in the spec. "*" stands for all of it.
func (t *Type) ParseSpecPaths(field string, texts []string) ([]fieldpath.Path, error) {
	var (
		v     problem.Violations
		paths []fieldpath.Path
	)
	if len(texts) > maxMaskPaths {
		return nil, problem.Invalid(field, "has %d paths, and the limit is %d", len(texts), maxMaskPaths)
	}
	for i, text := range texts {
		at := fmt.Sprintf("%s[%d]", field, i)
		switch path, err := fieldpath.Parse(t.Descriptor(), text); {
		case text == "*":
			paths = append(paths, t.specFields()...)
		case err != nil:
			v.Add(at, "%s: %v", problem.Quote(text), err)
		case !IsSpec(path):
			v.Add(at, "%s is not part of the spec", problem.Quote(text))
		default:
			paths = append(paths, path)
		}
	}
	return paths, v.Err()
}

func (t *Type) specFields() (paths []fieldpath.Path) {
	for i, fields := 0, t.Descriptor().Fields(); i < fields.Len(); i++ {
		if isSpecField(fields.Get(i)) {
			paths = append(paths, fieldpath.Path{{Field: fields.Get(i)}})
		}
	}
	return paths
}

// Accept returns spec with the platform's values at the given paths.
func (r *Rules) Accept(spec, observed Doc, paths []fieldpath.Path) Doc {
	source := r.asSpec(observed)
	result := proto.CloneOf(spec)
	for _, path := range paths {
		// Platforms leave out a false or a zero, and the field is still to be managed.
		if last := path.Last(); path.Has(spec) && !path.Has(source) && len(path) > 1 && !last.Keyed && isSwitchOrCount(last.Field) {
			path.Set(result, last.Field.Default())
			continue
		}
		path.Copy(result, source)
	}
	result.ProtoReflect().Mutable(r.Native())
	return result
}

func isSwitchOrCount(field protoreflect.FieldDescriptor) bool {
	return !field.IsList() && field.Message() == nil && field.Kind() != protoreflect.StringKind && field.Kind() != protoreflect.BytesKind
}

// asSpec returns an observation less what no spec may hold.
func (r *Rules) asSpec(observed Doc) Doc {
	spec := Spec(observed)
	fieldpath.Prune(spec, OutputOnly)
	if r.Mark != "" {
		r.Type.Path(r.Mark + "." + MarkKey).Clear(spec)
	}
	for portable := range r.Unsupported {
		r.Type.Path(portable).Clear(spec)
	}
	if r.autoscaled(spec) {
		r.Type.Path(FieldNodeCount).Clear(spec)
	}
	if template := r.TemplateOf(spec); template != "" && !Templates.Holds(Name(template)) {
		r.Type.Path(r.Template).Clear(spec) // It has no record to name it by.
	}
	return spec
}
