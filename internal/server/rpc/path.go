package rpc

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// Path names a value in a request, as in cluster.initial_node_pools["a"].gke.locations[0].
// The empty Path is the request itself.
type Path string

// Field returns the path of a field of the message at p.
func (p Path) Field(name protoreflect.Name) Path {
	if p == "" {
		return Path(name)
	}
	return p + "." + Path(name)
}

// Index returns the path of an item of the list at p.
func (p Path) Index(i int) Path { return p + "[" + Path(strconv.Itoa(i)) + "]" }

// Key returns the path of an entry of the map at p.
func (p Path) Key(key string) Path { return p + "[" + Path(problem.Quote(key)) + "]" }

// String returns p as the field of a violation.
func (p Path) String() string {
	if p == "" {
		return "request"
	}
	return string(p)
}

// EnumChoices lists the names in enum that a caller would choose from.
func EnumChoices(enum protoreflect.EnumDescriptor) string {
	var names []string
	for i := range enum.Values().Len() {
		if name := string(enum.Values().Get(i).Name()); !strings.HasSuffix(name, "_UNSPECIFIED") {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
