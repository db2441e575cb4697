package service

import (
	"context"
	"sync"
	"time"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/store"
)

// DefaultWatchesPerCaller is how many watches one caller may have open on one replica.
const DefaultWatchesPerCaller = 1000

// hub lets all of a replica's watches share one reader of the log, which runs only while there are any.
type hub struct {
	store     *store.Store
	perCaller int

	mu      sync.Mutex
	watches map[string]int
	feed    *feed
}

// admit counts a watch against its caller's limit, until release is called.
func (h *hub) admit(caller string) (release func(), err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watches[caller] >= h.perCaller {
		refusal := problem.New(problem.TooManyWatches,
			"%s has %d watches open, which is the limit; close one, or watch projects/- with a filter", caller, h.perCaller)
		refusal.RetryAfter = time.Second
		return nil, refusal
	}
	h.watches[caller]++
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.watches[caller]--; h.watches[caller] == 0 {
			delete(h.watches, caller)
		}
	}, nil
}

// join returns the feed, which it starts at head if need be. The feed runs until all have left.
func (h *hub) join(ctx context.Context, head store.Cursor) (_ *feed, leave func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.feed
	if f == nil || !f.window.Load().serves(head) {
		f = &feed{store: h.store}
		f.window.Store(&window{head: head, replaced: make(chan struct{})})
		ctx, f.stop = context.WithCancel(context.WithoutCancel(ctx))
		go f.run(ctx)
		h.feed = f
	}
	f.readers++
	return f, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if f.readers--; f.readers == 0 {
			f.stop()
			if h.feed == f {
				h.feed = nil
			}
		}
	}
}
