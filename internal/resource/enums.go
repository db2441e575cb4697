package resource

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// normalizeEnums rewrites the upstream enum values of one field in the letter case of the known ones.
func normalizeEnums(m protoreflect.Message, field protoreflect.FieldDescriptor, value protoreflect.Value, known []string) {
	spelled := func(value protoreflect.Value) protoreflect.Value {
		if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, value.String()) }); i >= 0 {
			return protoreflect.ValueOfString(known[i])
		}
		return value
	}
	switch {
	case field.IsList():
		for i, list := 0, value.List(); i < list.Len(); i++ {
			list.Set(i, spelled(list.Get(i)))
		}
	case field.IsMap():
		for key, entry := range value.Map().Range {
			value.Map().Set(key, spelled(entry))
		}
	case !slices.Contains(known, value.String()):
		m.Set(field, spelled(value))
	}
}

// checkEnums returns the unknown enum values in m, at any depth.
func checkEnums(m protoreflect.Message) (v problem.Violations) {
	for field, value := range m.Range {
		traits := traitsOf(field)
		if !traits.holdsEnums {
			continue
		}
		known := traits.knownValues
		// Nearly every value is right, so the path is built only for one that is not.
		check := func(kind protoreflect.FieldDescriptor, value protoreflect.Value, at func() string) {
			if kind.Message() != nil {
				if inner := checkEnums(value.Message()); len(inner) > 0 {
					v.Nest(at(), inner)
				}
			} else if known != nil && !v.Full() && !slices.Contains(known, value.String()) {
				v.Add(at(), "%s must be one of %s", problem.Quote(value.String()), strings.Join(known, ", "))
			}
		}
		switch name := string(field.Name()); {
		case field.IsList():
			for i, list := 0, value.List(); i < list.Len(); i++ {
				check(field, list.Get(i), func() string { return fmt.Sprintf("%s[%d]", name, i) })
			}
		case field.IsMap():
			for key, entry := range value.Map().Range {
				check(field.MapValue(), entry, func() string { return name + "." + fieldpath.QuoteKey(key.String()) })
			}
		default:
			check(field, value, func() string { return name })
		}
	}
	return v
}
