package service

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/fleetgate/fleetgate/internal/blueprint"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/eventlog"
	"github.com/fleetgate/fleetgate/internal/guardrail"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/quota"
	"github.com/fleetgate/fleetgate/internal/rollout"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/task"
	"github.com/fleetgate/fleetgate/internal/webhook"
)

// Backend is what the handlers use: the engine, and the features on top of it.
type Backend struct {
	Engine     *engine.Engine
	Store      *store.Store
	Authorizer *iam.Authorizer
	Guardrails *guardrail.Enforcer
	Rollouts   *rollout.Manager
	Webhooks   *webhook.Manager
	// WatchesPerCaller limits one caller's watches on this replica. It defaults to DefaultWatchesPerCaller.
	WatchesPerCaller int
	// SummaryTime, if set, replaces the time that a summary may take.
	SummaryTime time.Duration

	logger *slog.Logger
	tasks  []task.Handler
	tokens pageTokens
	feed   *eventlog.Feed
}

// NewBackend builds the features, and an engine that runs their checks. It is the one place where the two meet.
func NewBackend(config engine.Config) *Backend {
	b := &Backend{Store: config.Store, Authorizer: iam.NewAuthorizer(config.Store), logger: config.Logger, feed: eventlog.NewFeed(config.Store)}
	config.Blueprints = blueprint.Resolver{}
	config.Checks = append(config.Checks, blueprint.CheckLocks)
	config.BeforeSave = append(config.BeforeSave, blueprint.RecordOverrides)
	b.Guardrails = guardrail.NewEnforcer(config.Store, config.Drivers)
	config.Checks = append(config.Checks, b.Guardrails.Check)
	config.StartChecks = append(config.StartChecks, b.Guardrails.CheckStart)
	config.BeforeSave = append(config.BeforeSave, b.Guardrails.UpdateViolations)
	// This comes after the others, so that a write that they refuse locks no project.
	config.Checks = append(config.Checks, quota.Check)
	b.Engine = engine.New(config)
	b.tasks = append(b.tasks, b.Guardrails.AuditTask(b.Engine.Txns))
	b.tasks = append(b.tasks, b.Engine.Admitter.ExpiryTask())
	b.Rollouts = rollout.NewManager(b.Engine, b.Authorizer)
	b.Engine.Txns.OnFinished = b.Rollouts.OperationFinished
	b.tasks = append(b.tasks, b.Rollouts.Task())
	b.Webhooks = webhook.NewManager(config.Store)
	return b
}

// Guard returns the guard for a server that the backend's services are registered with.
func (b *Backend) Guard() Guard {
	return Guard{Authorizer: b.Authorizer, Store: b.Store, Logger: b.logger}
}

// RunTasks does the features' background work until ctx ends.
func (b *Backend) RunTasks(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		// It is repeated, since an older replica may still be adding pools.
		const activity = "counting nodes"
		count := func(ctx context.Context) error { return quota.CountNodes(ctx, b.Engine.Txns) }
		b.Store.LogFailure(ctx, activity, count(ctx))
		task.Every(ctx, b.Store, 10*time.Second, activity, count)
	})
	if b.Webhooks.HasKey() {
		running.Go(func() { b.Webhooks.Task().Serve(ctx, b.Store, b.logger) })
	}
	for _, handler := range b.tasks {
		running.Go(func() { handler.Serve(ctx, b.Store, b.logger) })
	}
}
