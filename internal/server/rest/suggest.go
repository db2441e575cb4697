package rest

import (
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/server/rpc"
)

const maxChoices = 25

var (
	nameLike = regexp.MustCompile(`^[\w.$-]{1,80}$`)
	hump     = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// unknownPath names a field that does not exist the way it would be named if it did.
func unknownPath(parent rpc.Path, name string) rpc.Path {
	if !nameLike.MatchString(name) {
		return parent.Key(name)
	}
	return parent.Field(protoreflect.Name(strings.ToLower(hump.ReplaceAllString(name, "${1}_${2}"))))
}

func jsonNames(message protoreflect.MessageDescriptor) []string {
	names := make([]string, message.Fields().Len())
	for i := range names {
		names[i] = message.Fields().Get(i).JSONName()
	}
	return names
}

// suggest offers the choice that name is a misspelling of, or else the choices.
func suggest(name string, choices []string) string {
	switch best := problem.Nearest(name, choices); {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(choices) == 0:
		return "none is taken here"
	case len(choices) > maxChoices:
		return fmt.Sprintf("the choices are %s and %d more", strings.Join(choices[:maxChoices], ", "), len(choices)-maxChoices)
	default:
		return "the choices are " + strings.Join(choices, ", ")
	}
}
