package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// gate keeps one provider or project from taking a replica's workers: each gets
// a quarter of them, and a failing provider one probe at a time.
type gate struct {
	share   int
	failing func(provider resource.Name) bool

	mu   sync.Mutex
	free int
	// inside counts the runs of each provider and project.
	inside map[resource.Name]int
	// skipped are the operations that have entered and have no lease to show it.
	skipped map[string]bool
}

func newGate(workers int, failing func(resource.Name) bool) *gate {
	return &gate{share: max(1, workers/4), failing: failing, free: workers, inside: map[resource.Name]int{}, skipped: map[string]bool{}}
}

func (g *gate) full(name resource.Name) bool {
	return g.inside[name] >= g.share || g.inside[name] > 0 && g.failing(name)
}

// room returns about what could enter now.
func (g *gate) room() store.Room {
	g.mu.Lock()
	defer g.mu.Unlock()
	room := store.Room{Total: g.free, Each: g.share, Skipped: slices.Collect(maps.Keys(g.skipped))}
	for name := range g.inside {
		if g.full(name) {
			room.Full = append(room.Full, string(name))
		}
	}
	return room
}

// enter takes a worker, if there is one for the operation, which is then skipped until unskip.
func (g *gate) enter(due store.Due) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.free == 0 || g.full(due.Provider) || g.full(due.Root.Project()) {
		return false
	}
	g.free--
	g.inside[due.Provider]++
	g.inside[due.Root.Project()]++
	g.skipped[due.Operation] = true
	return true
}

func (g *gate) unskip(due store.Due) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.skipped, due.Operation)
}

func (g *gate) leave(due store.Due) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.free++
	for _, name := range []resource.Name{due.Provider, due.Root.Project()} {
		if g.inside[name]--; g.inside[name] == 0 {
			delete(g.inside, name)
		}
	}
}
