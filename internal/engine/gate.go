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
	// vacancy is closed, and replaced, whenever a job leaves.
	vacancy chan struct{}
}

func newGate(workers int, failing func(resource.Name) bool) *gate {
	return &gate{share: max(1, workers/4), failing: failing, inside: map[resource.Name]int{}, vacancy: make(chan struct{})}
}

func (g *gate) enter(ctx context.Context, provider, project resource.Name) (leave func(), entered bool) {
	timeout := time.After(patience)
	for {
		probing := g.failing(provider)
		vacancy := g.try(provider, project, probing)
		if vacancy == nil {
			return func() { g.leave(provider, project) }, true
		}
		if probing {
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

// try enters and returns nil, or returns what to wait on.
func (g *gate) try(provider, project resource.Name, probing bool) <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inside[provider] >= g.share || g.inside[project] >= g.share || probing && g.inside[provider] > 0 {
		return g.vacancy
	}
	g.inside[provider]++
	g.inside[project]++
	return nil
}

func (g *gate) leave(names ...resource.Name) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, name := range names {
		if g.inside[name]--; g.inside[name] == 0 {
			delete(g.inside, name)
		}
	}
	close(g.vacancy)
	g.vacancy = make(chan struct{})
}
