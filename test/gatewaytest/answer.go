package gatewaytest

import (
	"net/http"
	"strings"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// These methods replace simkit.Object's. A refusal has none of a resource's fields, so an
// assertion that one is empty would pass on any error. Reading one therefore fails the test.

// Get returns the value at path, or nil.
func (a *Answer) Get(path string) any { a.client.tb.Helper(); return a.bodyFor(path).Get(path) }

// Has reports whether there is a value at path.
func (a *Answer) Has(path string) bool { a.client.tb.Helper(); return a.bodyFor(path).Has(path) }

// Text returns the string at path, or "".
func (a *Answer) Text(path string) string { a.client.tb.Helper(); return a.bodyFor(path).Text(path) }

// Bool returns the boolean at path, or false.
func (a *Answer) Bool(path string) bool { a.client.tb.Helper(); return a.bodyFor(path).Bool(path) }

// Int returns the number at path, or 0.
func (a *Answer) Int(path string) int { a.client.tb.Helper(); return a.bodyFor(path).Int(path) }

// Objects returns the objects of the list at path.
func (a *Answer) Objects(path string) []simkit.Object {
	a.client.tb.Helper()
	return a.bodyFor(path).Objects(path)
}

// Texts returns the strings of the list at path.
func (a *Answer) Texts(path string) []string {
	a.client.tb.Helper()
	return a.bodyFor(path).Texts(path)
}

// Column returns one field of each object in the list at path. The answer must be a success.
func (a *Answer) Column(path, field string) (values []string) {
	a.client.tb.Helper()
	for _, each := range a.OK().Objects(path) {
		values = append(values, each.Text(field))
	}
	return values
}

// bodyFor returns the body, after checking that path is one that this answer could have.
func (a *Answer) bodyFor(path string) simkit.Object {
	a.client.tb.Helper()
	switch top, _, _ := strings.Cut(path, "."); {
	case a.Status == http.StatusOK || top == "error":
	case a.misread != nil:
		*a.misread = true
	default:
		a.client.tb.Errorf("%s was read from a refusal: %s", path, a.summary)
	}
	return a.Object
}
