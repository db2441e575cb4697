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

// traits is what the options of a field, and of those inside it, say.
type traits struct {
	outputOnly, immutable bool
	knownValues           []string
	// A walk can skip a field unless it, or a field at any depth inside it, is of the sort that the walk wants.
	holdsEnums, holdsOutputOnly bool
}

// Reading options costs more than everything else in a walk over a spec.
var traitCache sync.Map

func traitsOf(field protoreflect.FieldDescriptor) *traits {
	if cached, ok := traitCache.Load(field); ok {
		return cached.(*traits)
	}
	t := &traits{
		outputOnly:  hasBehavior(field, annotations.FieldBehavior_OUTPUT_ONLY),
		immutable:   hasBehavior(field, annotations.FieldBehavior_IMMUTABLE),
		knownValues: knownValues(field),
	}
	visitFields(field, map[protoreflect.MessageDescriptor]bool{}, func(inner protoreflect.FieldDescriptor) {
		t.holdsEnums = t.holdsEnums || knownValues(inner) != nil
		t.holdsOutputOnly = t.holdsOutputOnly || hasBehavior(inner, annotations.FieldBehavior_OUTPUT_ONLY)
	})
	traitCache.Store(field, t)
	return t
}

func hasBehavior(field protoreflect.FieldDescriptor, behavior annotations.FieldBehavior) bool {
	return slices.Contains(proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior), behavior)
}

func knownValues(field protoreflect.FieldDescriptor) []string {
	return proto.GetExtension(field.Options(), optionsv1.E_KnownValues).([]string)
}

// visitFields visits field, and every field that its type has at any depth.
func visitFields(field protoreflect.FieldDescriptor, seen map[protoreflect.MessageDescriptor]bool, visit func(protoreflect.FieldDescriptor)) {
	visit(field)
	if message := field.Message(); message != nil && !seen[message] {
		seen[message] = true
		for i := range message.Fields().Len() {
			visitFields(message.Fields().Get(i), seen, visit)
		}
	}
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
		traits := traitsOf(field)
		switch {
		case traits.outputOnly:
			m.Clear(field)
			return false
		case traits.knownValues != nil:
			normalizeEnums(m, field, value, traits.knownValues)
		}
		return traits.holdsEnums || traits.holdsOutputOnly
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
