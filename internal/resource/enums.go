package resource

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// spellEnums rewrites each upstream enum value in the platform's letter case.
func spellEnums(m protoreflect.Message) {
	visitEnums(m, "", func(_, value string, known []string) string {
		if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, value) }); i >= 0 {
			return known[i]
		}
		return value
	})
}

func checkEnums(v *problem.Violations, m protoreflect.Message) {
	visitEnums(m, "", func(at, value string, known []string) string {
		if !slices.Contains(known, value) {
			v.Add(at, "%s must be one of %s", problem.Quote(value), strings.Join(known, ", "))
		}
		return value
	})
}

// visitEnums calls visit on each upstream enum value in m, and stores what it returns if that differs.
func visitEnums(m protoreflect.Message, prefix string, visit func(at, value string, known []string) string) {
	for field, value := range m.Range {
		known := traitsOf(field).knownValues
		if known == nil && field.Message() == nil {
			continue
		}
		one := func(at string, value protoreflect.Value, store func(protoreflect.Value)) {
			if inner, ok := value.Interface().(protoreflect.Message); ok {
				visitEnums(inner, at+".", visit)
			} else if known != nil {
				if spelled := visit(at, value.String(), known); spelled != value.String() {
					store(protoreflect.ValueOfString(spelled))
				}
			}
		}
		switch at := prefix + string(field.Name()); {
		case field.IsList():
			for i, list := 0, value.List(); i < list.Len(); i++ {
				one(fmt.Sprintf("%s[%d]", at, i), list.Get(i), func(v protoreflect.Value) { list.Set(i, v) })
			}
		case field.IsMap():
			for key, entry := range value.Map().Range {
				one(at+"."+fieldpath.QuoteKey(key.String()), entry, func(v protoreflect.Value) { value.Map().Set(key, v) })
			}
		default:
			one(at, value, func(v protoreflect.Value) { m.Set(field, v) })
		}
	}
}
