package conformance

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// Outsider is an Upstream on which a test can act as other users, and as the platform. Without one, the cases that need it are skipped.
type Outsider interface{ Outside() Outside }

// Console reads and changes a platform's objects past the gateway and the request log.
type Console interface {
	Get(name string) simkit.Object
	Edit(name string, edit func(simkit.Object)) error
	Delete(name string) error
}

// Outside is what others, and the platform itself, do to one kind.
type Outside struct {
	Console Console
	// Kind is as the API spells it.
	Kind string
	// Cluster is the console's name for the cluster "web", and Pools is followed by a pool's id.
	Cluster, Pools string
	// CreatePool adds a pool to "web".
	CreatePool func(id string) error
	// Unenrolled makes "web" run unknown to the platform's API, and returns the JSON
	// that enrolls it. It is nil for a kind without enrollment.
	Unenrolled func() (enroll string)

	// Busy is how the platform names its own work, which an operation that waits must pass on.
	Busy string
	// NoOperations says that only its effect ends a change, so it takes minutes to give up on one that is ignored.
	NoOperations bool
	// ConsoleEdit changes a field that the Kind's bodies set.
	ConsoleEdit ConsoleEdit
	// AutoUpgrade starts the platform's own upgrade of "web" to Upgraded, which is a prefix.
	AutoUpgrade func() (finish func(), err error)
	Upgraded    string
	// Autoscale resizes a pool as its autoscaler would. It is nil where the API does not show that.
	Autoscale func(pool string, nodes int) error
	// Loose adds fields to the cluster's body, by path, that the platform will spell or order in its own way.
	Loose map[string]any
	// Noise and Future are set upstream, by path: the same spec as the platform
	// might put it, and fields and enum values that no client knows yet.
	Noise, Future map[string]any
	// BadLists are switches, each of which makes lists leave out what exists.
	BadLists map[string]func(on bool)
}

// ConsoleEdit is a change in the console.
type ConsoleEdit struct {
	// OnPool is for a kind whose clusters have nothing to change in place.
	OnPool bool
	// Path is upstream, and Field is how drift names it.
	Path, Field string
	// From is the value that the bodies set.
	From, To any
}

// outsideWorld is a world in which the test also acts as other users, and as the platform.
type outsideWorld struct {
	*world
	out Outside
}

// needsOutsider skips a case on a platform that is no Outsider.
func needsOutsider(test func(*outsideWorld)) func(*world) {
	return func(w *world) {
		outsider, ok := w.Upstream.(Outsider)
		if !ok {
			w.Skip("the test cannot act as others on this platform")
		}
		test(&outsideWorld{w, outsider.Outside()})
	}
}

// createAll creates the cluster, and its pool if the kind has any, and returns their names.
func (s *outsideWorld) createAll() []string {
	s.Helper()
	s.createCluster().Succeeds()
	if s.Pool == "" {
		return []string{cluster}
	}
	s.createPool().Succeeds()
	return []string{cluster, pool}
}

// upstream returns the console's name for the cluster or the pool.
func (s *outsideWorld) upstream(name string) string {
	if name == pool {
		return s.out.Pools + "extra"
	}
	return s.out.Cluster
}

func (s *outsideWorld) setUpstream(name string, values map[string]any) {
	s.Helper()
	require.NoError(s, s.out.Console.Edit(s.upstream(name), func(o simkit.Object) {
		for path, value := range values {
			o.Set(path, value)
		}
	}))
}

// editedResource returns the name of the resource that editInConsole changes.
func (s *outsideWorld) editedResource() string {
	if s.out.ConsoleEdit.OnPool {
		return pool
	}
	return cluster
}

func (s *outsideWorld) editInConsole() {
	s.Helper()
	s.setUpstream(s.editedResource(), map[string]any{s.out.ConsoleEdit.Path: s.out.ConsoleEdit.To})
}

// consoleEditStands compares with From, since a platform may leave out a false.
func (s *outsideWorld) consoleEditStands() bool {
	return !assert.ObjectsAreEqualValues(s.out.ConsoleEdit.From, s.out.Console.Get(s.upstream(s.editedResource())).Get(s.out.ConsoleEdit.Path))
}

// syncAndWait syncs, and waits for any operation that the sync has queued.
func (s *outsideWorld) syncAndWait() {
	s.Helper()
	s.Sync()
	s.Until("projects/demo/operations?filter=done%3Dfalse", func(list *gatewaytest.Answer) bool { return len(list.OK().Objects("operations")) == 0 })
}

// writesNothing checks that no upstream write is made during do.
func (s *outsideWorld) writesNothing(do func()) {
	s.Helper()
	before := s.writes()
	do()
	assert.Empty(s, s.Wire().Requests(simkit.Writes)[before:])
}

func (s *outsideWorld) checkState(state string, names ...string) {
	s.Helper()
	for _, name := range names {
		assert.Equal(s, state, s.Get(name).OK().Text("state"), name)
	}
}

func (s *outsideWorld) drift(name string) []string {
	return s.Get(name).Column("status.drift", "field")
}

func (s *outsideWorld) conditions(name string) []string {
	return s.Get(name).Column("status.conditions", "type")
}

func (s *outsideWorld) provider() string { return simkit.MustParse(s.Cluster).Text("provider") }

// Without returns a switch for BadLists, from a control that takes the locations to leave out.
func Without(location string, leaveOut func(...string)) func(on bool) {
	return func(on bool) {
		if on {
			leaveOut(location)
		} else {
			leaveOut()
		}
	}
}
