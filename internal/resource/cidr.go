package resource

import (
	"net/netip"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// Ranges checks address ranges that must not overlap. The zero value is ready to use.
type Ranges struct {
	fields   []string
	prefixes []netip.Prefix
}

// Add checks that text, the value of field, is a CIDR range apart from those
// added before. An empty text is left to the platform.
func (r *Ranges) Add(v *problem.Violations, field, text string) {
	prefix, ok := CheckCIDR(v, field, text)
	if !ok {
		return
	}
	for i, other := range r.prefixes {
		if prefix.Overlaps(other) {
			v.Add(field, "%s overlaps %s, which is %s", problem.Quote(text), r.fields[i], other)
		}
	}
	r.fields, r.prefixes = append(r.fields, field), append(r.prefixes, prefix)
}

// CheckCIDR parses text, the value of field, and adds a violation unless it is
// empty or a CIDR range.
func CheckCIDR(v *problem.Violations, field, text string) (prefix netip.Prefix, ok bool) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil && text != "" {
		v.Add(field, "%s must be a CIDR range such as 10.64.0.0/14", problem.Quote(text))
	}
	return prefix, err == nil
}
