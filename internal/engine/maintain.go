package engine

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// publishInterval only keeps the outbox short: lists and watches publish for themselves.
	publishInterval = 250 * time.Millisecond
	pruneInterval   = time.Minute
)

// Maintain publishes events and prunes history until ctx ends. Every replica should run it.
func (e *Engine) Maintain(ctx context.Context) {
	var chores sync.WaitGroup
	chores.Go(func() { e.every(ctx, publishInterval, "publishing events", e.publish) })
	chores.Go(func() {
		e.every(ctx, max(publishInterval, min(pruneInterval, e.eventRetention, e.operationRetention)), "pruning", e.prune)
	})
	chores.Wait()
}

func (e *Engine) publish(ctx context.Context) error {
	_, err := e.store.Publish(ctx)
	return err
}

func (e *Engine) prune(ctx context.Context) error {
	return errors.Join(e.store.PruneEvents(ctx, e.eventRetention), e.store.PruneOperations(ctx, e.operationRetention))
}

// every runs a chore until ctx ends. Its failures are logged, and the next turn tries again.
func (e *Engine) every(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	for sleep(ctx, interval) == nil {
		if err := chore(ctx); err != nil {
			e.warn(ctx, name+" failed", err)
		}
	}
}

// warn logs the failure of background work, unless the replica is stopping or has already reported an outage.
func (e *Engine) warn(ctx context.Context, message string, err error) {
	if ctx.Err() == nil && e.store.Ready(ctx) == nil {
		e.logger.WarnContext(ctx, message, "error", err)
	}
}
