package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

const operationQueue = "operations"

// Wakeup is a job that tells a worker to look at an operation. The operation's
// row is the truth: a wake-up may be lost, late or stale without harm.
type Wakeup struct {
	Operation string        `json:"operation"`
	Root      resource.Name `json:"root"`
	Provider  resource.Name `json:"provider"`
}

// Kind implements river.JobArgs.
func (Wakeup) Kind() string { return "operation" }

// Wake queues a wake-up for op, and returns the job's id.
func (tx *Tx) Wake(ctx context.Context, op *resource.Operation) (int64, error) {
	wakeup := Wakeup{Operation: op.UID, Root: op.Root(), Provider: op.Provider}
	inserted, err := tx.store.jobs.InsertTx(ctx, tx.tx, wakeup, &river.InsertOpts{Queue: operationQueue})
	if err != nil {
		return 0, explain(err)
	}
	return inserted.Job.ID, nil
}

// WakeupHandler handles one job, and says whether and when to be woken again.
type WakeupHandler func(ctx context.Context, job int64, wakeup Wakeup) (after time.Duration, again bool)

// HandleWakeups runs up to workers handlers at a time until ctx ends. Those
// still running then get grace to finish before their contexts end too.
func (s *Store) HandleWakeups(ctx context.Context, workers int, grace time.Duration, handle WakeupHandler) error {
	config := s.jobConfig()
	config.SoftStopTimeout = grace
	config.Queues = map[string]river.QueueConfig{operationQueue: {MaxWorkers: workers}}
	config.Workers = river.NewWorkers()
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[Wakeup]) error {
		if after, again := handle(ctx, job.ID, job.Args); again {
			return river.JobSnooze(after)
		}
		return nil
	}))
	client, err := river.NewClient(riverpgxv5.New(s.pool), config)
	if err != nil {
		return fmt.Errorf("prepare workers: %w", err)
	}
	for err := client.Start(ctx); err != nil; err = client.Start(ctx) {
		if ctx.Err() == nil && !isOutage(err) && !errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("start workers: %w", err)
		}
		select {
		case <-time.After(pingInterval):
		case <-ctx.Done():
			return nil
		}
	}
	<-ctx.Done()
	select {
	case <-client.Stopped():
	case <-s.watchdog.up().Done(): // Nothing can be handed back, and River would go on trying.
	}
	return nil
}

func (s *Store) jobConfig() *river.Config {
	return &river.Config{
		Logger: slog.New(warningsOnly{s.logger.Handler(), s.watchdog}),
		// The cooldown also throttles NOTIFY. The poll picks up snoozed jobs, and those whose NOTIFY was throttled.
		FetchCooldown:     20 * time.Millisecond,
		FetchPollInterval: 100 * time.Millisecond,
		// Operations have their own leases and history. These only clear away old jobs.
		JobTimeout:                  10 * time.Minute,
		RescueStuckJobsAfter:        15 * time.Minute,
		CompletedJobRetentionPeriod: time.Minute,
	}
}

// warningsOnly drops River's routine reports, and its ten complaints a second during an outage.
type warningsOnly struct {
	slog.Handler
	watchdog *watchdog
}

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.watchdog.up().Err() == nil && h.Handler.Enabled(ctx, level)
}
