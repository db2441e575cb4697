package engine

import (
	"context"
	"sync"
	"time"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// patience is how long a job waits for its turn before it gives its worker back.
// Waiting a little is far cheaper than going through the queue again.
const patience = 250 * time.Millisecond

// gate keeps one provider or project from taking a replica's workers: each gets
// a quarter of them, and a failing provider one probe at a time.
type gate struct {
	share   int
	failing func(provider resource.Name) bool

	mu     sync.Mutex
	inside map[resource.Name]int
	// moved is when a job of each that is inside last came in.
	moved map[resource.Name]time.Time
	// vacancy is closed, and replaced, whenever a job leaves.
	vacancy chan struct{}
}

func newGate(workers int, failing func(resource.Name) bool) *gate {
	return &gate{
		share: max(1, workers/4), failing: failing,
		inside: map[resource.Name]int{}, moved: map[resource.Name]time.Time{}, vacancy: make(chan struct{}),
	}
}

func (g *gate) enter(ctx context.Context, provider, project resource.Name) (leave func(), entered bool) {
	timeout := time.After(patience)
	for {
		entered, vacancy := g.try(provider, project)
		switch {
		case entered:
			return func() { g.leave(provider, project) }, true
		case vacancy == nil:
			return nil, false
		}
		select {
		case <-vacancy:
		case <-timeout:
			return nil, false
		case <-ctx.Done():
			return nil, false
		}
	}
}

// try enters, or returns what to wait on. There is nothing to wait on in a line
// that does not move: its jobs would hold up everyone's workers.
func (g *gate) try(provider, project resource.Name) (entered bool, vacancy <-chan struct{}) {
	probing := g.failing(provider)
	g.mu.Lock()
	defer g.mu.Unlock()
	if probing && g.inside[provider] > 0 {
		return false, nil
	}
	names := []resource.Name{provider, project}
	for _, name := range names {
		switch {
		case g.inside[name] < g.share:
		case time.Since(g.moved[name]) > patience:
			return false, nil
		default:
			return false, g.vacancy
		}
	}
	for _, name := range names {
		g.inside[name]++
		g.moved[name] = time.Now()
	}
	return true, nil
}

func (g *gate) leave(names ...resource.Name) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, name := range names {
		if g.inside[name]--; g.inside[name] == 0 {
			delete(g.inside, name)
			delete(g.moved, name)
		}
	}
	close(g.vacancy)
	g.vacancy = make(chan struct{})
}
