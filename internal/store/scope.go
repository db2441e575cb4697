package store

import (
	"strings"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// maxScopes bounds a query's size. Past it, rows are left to the caller's own check.
const maxScopes = 2000

// Scope is a set of resources that an index can find. The zero value is all of them.
type Scope struct {
	// Under is a resource, which stands for itself and all that is in it.
	Under resource.Name
	// Prefix starts their names.
	Prefix string
	// Labels are among theirs.
	Labels []Label
}

// Label is one of a resource's labels. A list of them is quicker to go through than a map.
type Label struct{ Key, Value string }

// Holds reports whether a resource has the scope's prefix and labels.
func (s *Scope) Holds(name string, labels map[string]string) bool {
	for _, want := range s.Labels {
		if got, ok := labels[want.Key]; !ok || got != want.Value {
			return false
		}
	}
	return strings.HasPrefix(name, s.Prefix)
}

// within keeps the rows in any of scopes, or all if scopes is nil. Without a
// column for them, labels are left to the caller's own check.
func (q *query) within(scopes []Scope, nameColumn, labelsColumn string) {
	if scopes == nil || len(scopes) > maxScopes {
		return
	}
	// Names are ASCII, so a prefix and DEL is above all that start with it.
	startsWith := func(prefix string) string {
		return nameColumn + " >= " + q.bind(prefix) + " AND " + nameColumn + " < " + q.bind(prefix+"\x7f")
	}
	either := []string{"false"}
	for _, scope := range scopes {
		all := []string{"true"}
		if under := string(scope.Under); under != "" {
			all = append(all, "("+nameColumn+" = "+q.bind(under)+" OR "+startsWith(under+"/")+")")
		}
		if scope.Prefix != "" {
			all = append(all, startsWith(scope.Prefix))
		}
		for _, label := range scope.Labels {
			if labelsColumn != "" {
				all = append(all, labelsColumn+" @> "+q.bind(map[string]string{label.Key: label.Value}))
			}
		}
		either = append(either, strings.Join(all, " AND "))
	}
	q.conditions = append(q.conditions, "("+strings.Join(either, " OR ")+")")
}
