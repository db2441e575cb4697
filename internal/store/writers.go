package store

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// maxLockWait bounds a write's wait for its turn, and then for a row's lock. It is longer
// than a frozen replica can hold a lock, which idle_in_transaction_session_timeout limits.
const maxLockWait = 15 * time.Second

// writers makes write transactions wait for their turn without holding a connection.
// One at a time may use a connection to lock a given resource. One project's writers get
// half of the pool and all writers three quarters, so reads and other projects always find one.
type writers struct {
	perResource, perProject, all semaphores
	maxWait                      time.Duration
}

func newWriters(connections int) *writers {
	return &writers{
		perResource: semaphores{size: 1},
		perProject:  semaphores{size: max(1, connections/2)},
		all:         semaphores{size: max(1, connections*3/4)},
		maxWait:     maxLockWait,
	}
}

// inTurn calls write once a transaction may lock the named resource.
func (w *writers) inTurn(ctx context.Context, lock resource.Name, write func() error) error {
	return w.inTurnFor(ctx, lock, lock.Project(), write)
}

// inTurnFor is inTurn for a transaction that counts against a project's share, even if lock is resource.Root.
func (w *writers) inTurnFor(ctx context.Context, lock, project resource.Name, write func() error) error {
	done, err := w.wait(ctx, lock, project)
	if err != nil {
		return err
	}
	defer done()
	return write()
}

// wait returns once a transaction may lock the named resource. The caller then calls done.
func (w *writers) wait(ctx context.Context, lock, project resource.Name) (done func(), err error) {
	var held []func()
	done = func() {
		for _, release := range held {
			release()
		}
	}
	deadline := time.Now().Add(w.maxWait)
	acquire := func(s *semaphores, key resource.Name) bool {
		release, ok := s.acquire(ctx, key, deadline)
		held = append(held, release)
		return ok
	}
	if (lock == resource.Root || acquire(&w.perResource, lock)) && acquire(&w.perProject, project) && acquire(&w.all, "") {
		return done, nil
	}
	done()
	return nil, cmp.Or(ctx.Err(), error(errContended()))
}

func errContended() *problem.Error {
	contended := problem.New(problem.Unavailable,
		"the write waited behind other writes for its limit (%s, or the database's lock_timeout), and changed nothing; retry it", maxLockWait)
	contended.RetryAfter = time.Second
	return contended
}

// semaphores has one semaphore of the same size for each key that is in use.
type semaphores struct {
	size int

	mu    sync.Mutex
	byKey map[resource.Name]*semaphore
}

type semaphore struct {
	slots chan struct{}
	// users counts those who hold a slot or wait for one.
	users int
}

// acquire waits for a slot, first come first served. The caller calls release whether or not it got one.
func (ss *semaphores) acquire(ctx context.Context, key resource.Name, deadline time.Time) (release func(), ok bool) {
	ss.mu.Lock()
	s := ss.byKey[key]
	if s == nil {
		if ss.byKey == nil {
			ss.byKey = map[resource.Name]*semaphore{}
		}
		s = &semaphore{slots: make(chan struct{}, ss.size)}
		ss.byKey[key] = s
	}
	s.users++
	ss.mu.Unlock()

	select {
	case s.slots <- struct{}{}:
		ok = true
	case <-ctx.Done():
	case <-time.After(time.Until(deadline)):
	}
	return func() {
		if ok {
			<-s.slots
		}
		ss.mu.Lock()
		defer ss.mu.Unlock()
		if s.users--; s.users == 0 {
			delete(ss.byKey, key)
		}
	}, ok
}
