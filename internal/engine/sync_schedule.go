package engine

import (
	"context"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

const (
	// syncWorkers is how many providers a replica reads at a time. They are apart from the operations' workers.
	syncWorkers = 4
	syncTimeout = 30 * time.Minute
)

// SyncEvery reads each provider once per interval, on whichever replica is first, until ctx ends.
// A turn needs no lease: one that dies is made up for by the next.
func (e *Engine) SyncEvery(ctx context.Context, interval time.Duration) {
	var (
		all     sync.WaitGroup
		mu      sync.Mutex
		running = map[string]bool{}
	)
	defer all.Wait()
	e.every(ctx, min(interval/4, time.Second), "scheduling a sync", func(ctx context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		for len(running) < syncWorkers {
			provider, err := e.store.ClaimSync(ctx, interval, slices.Collect(maps.Keys(running)))
			if provider == "" || err != nil {
				return err
			}
			running[string(provider)] = true
			all.Go(func() {
				e.syncSafely(ctx, provider)
				mu.Lock()
				defer mu.Unlock()
				delete(running, string(provider))
			})
		}
		return nil
	})
}

func (e *Engine) syncSafely(ctx context.Context, provider resource.Name) {
	defer func() {
		if cause := recover(); cause != nil {
			telemetry.Panics.Inc()
			e.logger.ErrorContext(ctx, "panic in a sync", "provider", provider, "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	ctx, end := telemetry.Span(ctx, "sync", string(provider))
	defer end()
	bounded, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if err := e.Sync(bounded, provider); err != nil && ctx.Err() == nil {
		e.logger.WarnContext(ctx, "sync failed", "provider", provider, "error", err)
	}
}
