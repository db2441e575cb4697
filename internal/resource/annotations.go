package resource

import (
	"slices"
	"sync"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	optionsv1 "github.com/fleetgate/fleetgate/api/fleetgate/options/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
)

// traits is what a field's options say.
type traits struct {
	outputOnly, immutable bool
	knownValues           []string
}

// Reading options costs more than everything else in a walk over a spec.
var traitCache sync.Map

func traitsOf(field protoreflect.FieldDescriptor) *traits {
	if cached, ok := traitCache.Load(field); ok {
		return cached.(*traits)
	}
	behaviors := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	t := &traits{
		outputOnly:  slices.Contains(behaviors, annotations.FieldBehavior_OUTPUT_ONLY),
		immutable:   slices.Contains(behaviors, annotations.FieldBehavior_IMMUTABLE),
		knownValues: proto.GetExtension(field.Options(), optionsv1.E_KnownValues).([]string),
	}
	traitCache.Store(field, t)
	return t
}

// OutputOnly reports whether only the server or the platform sets field.
func OutputOnly(field protoreflect.FieldDescriptor) bool { return traitsOf(field).outputOnly }

// Immutable reports whether field keeps the value that it was created with.
func Immutable(field protoreflect.FieldDescriptor) bool { return traitsOf(field).immutable }

// Writable returns a copy of a resource with only what clients can write,
// and upstream enums spelled as the platform spells them.
func Writable[M proto.Message](resource M) M {
	writable := proto.CloneOf(resource)
	fieldpath.Walk(writable.ProtoReflect(), func(m protoreflect.Message, field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if OutputOnly(field) {
			m.Clear(field)
			return false
		}
		normalizeEnums(m, field, value)
		return true
	})
	m := writable.ProtoReflect()
	m.Clear(field(m, "name"))
	m.Clear(field(m, "etag"))
	return writable
}

// specRules returns the rules of a platform spec, with paths from the resource.
func specRules(native protoreflect.FieldDescriptor) (createOnly, unordered []string) {
	rules := proto.GetExtension(native.Message().Options(), optionsv1.E_Spec).(*optionsv1.SpecRules)
	fromResource := func(paths []string) (full []string) {
		for _, path := range paths {
			full = append(full, string(native.Name())+"."+path)
		}
		return full
	}
	return fromResource(rules.GetCreateOnly()), fromResource(rules.GetUnordered())
}
