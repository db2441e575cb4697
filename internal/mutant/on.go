//go:build mutant

package mutant

import (
	"os"
	"testing"
)

var active = Name(os.Getenv("FLEETGATE_MUTANT"))

// Is reports whether this process is the given mutant.
func Is(name Name) bool { return name == active }

// A tag that is left in GOFLAGS must not produce a server that runs.
func init() {
	if !testing.Testing() {
		panic("this program was built with the tag mutant, which is only for tests")
	}
}
