package engine

import (
	"context"
	"sync"
	"time"

	"github.com/fleetgate/fleetgate/internal/resource"
)

const (
	// creditShare is the part of a project's free room that a replica fills before it counts again.
	creditShare = 8
	// creditLife bounds how long it can miss what other replicas add.
	creditLife = 10 * time.Second
)

// backlog holds projects to their limit of unfinished operations, roughly: an
// exact count would make every write in a project wait for the one before.
type backlog struct {
	limit int

	mu sync.Mutex
	// credit is how many more operations each project may add without a count.
	credit map[resource.Name]int
	expiry time.Time
}

func newBacklog(limit int) *backlog { return &backlog{limit: limit} }

func (b *backlog) admit(ctx context.Context, f *family, project resource.Name) error {
	if b.spend(project) {
		return nil
	}
	count, err := f.tx.CountUnfinished(ctx, project)
	if err != nil {
		return err
	}
	if count >= b.limit {
		return queueFull(project, b.limit)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.credit[project] = (b.limit - count) / creditShare
	return nil
}

func (b *backlog) spend(project resource.Name) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); now.After(b.expiry) {
		b.credit, b.expiry = map[resource.Name]int{}, now.Add(creditLife)
	}
	if b.credit[project] == 0 {
		return false
	}
	b.credit[project]--
	return true
}
