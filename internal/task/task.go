// Package task runs background work on whichever replica claims it first.
//
// A task is a row with a due time, a lease and an epoch. The replica that claims it
// renews the lease while it works. If the lease ends or that replica's heartbeat stops, another
// takes over with a higher epoch, after which the first can write nothing through its Lease.
package task

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

// DefaultLease is how long a task stays with a replica that has stopped renewing it, and is not known to be lost.
const DefaultLease = 20 * time.Second

// wakePause lets one look serve a burst of wakes.
const wakePause = 10 * time.Millisecond

var (
	// ErrObsolete is returned by a handler whose task should be deleted.
	ErrObsolete = errors.New("the task is no longer needed")
	// ErrLeaseLost means that another replica has taken the task over.
	ErrLeaseLost = errors.New("another replica has taken the task over")
)

// Handler runs the tasks of one kind. A replica leaves tasks of other kinds alone.
type Handler struct {
	// Kind is stored with each task, so it must never change.
	Kind string
	// Workers is how many tasks one replica runs at a time.
	Workers int
	// Interval is the time from the start of one run of a task to the start of the next.
	Interval time.Duration
	// Timeout bounds one run.
	Timeout time.Duration
	// Lease defaults to DefaultLease.
	Lease time.Duration
	// Schedule adds the tasks that are missing. It is called before each look for due ones, and may be nil.
	Schedule func(context.Context) error
	// Waker may be nil.
	Waker Waker
	// Run does one task. Its context ends if the lease is lost.
	Run func(context.Context, *Lease) error
}

// Waker has a replica look for a handler's due tasks now, instead of at the next interval.
type Waker chan struct{}

// NewWaker returns a Waker.
func NewWaker() Waker { return make(Waker, 1) }

// Wake never blocks.
func (w Waker) Wake() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Writer runs a transaction. It is store.Store.Write or Lease.Write.
type Writer func(ctx context.Context, lock resource.Name, fn func(*store.Tx) error) error

// Lease is a replica's hold on one task.
type Lease struct {
	store.Task
	// NextTime, if the run sets it and succeeds, is when the task is next due.
	NextTime time.Time

	store *store.Store
}

// Write is store.Store.Write, but fails with ErrLeaseLost if another replica has claimed the task since.
func (l *Lease) Write(ctx context.Context, lock resource.Name, fn func(*store.Tx) error) error {
	return l.store.Write(ctx, lock, func(tx *store.Tx) error {
		switch held, err := tx.ShareLockTask(ctx, l.Task); {
		case err != nil:
			return err
		case !held:
			return ErrLeaseLost
		}
		return fn(tx)
	})
}

// Serve claims and runs the handler's due tasks until ctx ends.
func (h Handler) Serve(ctx context.Context, s *store.Store, logger *slog.Logger) {
	h.Lease = cmp.Or(h.Lease, DefaultLease)
	var (
		runs sync.WaitGroup
		busy atomic.Int32
	)
	defer runs.Wait()
	look := func() error {
		if h.Schedule != nil {
			if err := h.Schedule(ctx); err != nil {
				return err
			}
		}
		claimed, err := s.ClaimTasks(ctx, h.Kind, h.Workers-int(busy.Load()), h.Lease)
		for _, each := range claimed {
			busy.Add(1)
			runs.Go(func() {
				defer busy.Add(-1)
				h.work(ctx, &Lease{Task: each, store: s}, logger)
			})
		}
		return err
	}
	for h.awaitNextLook(ctx) == nil {
		s.LogFailure(ctx, "scheduling a "+h.Kind, look())
	}
}

func (h Handler) awaitNextLook(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(min(h.Interval/4, time.Second)):
	case <-h.Waker:
		return Sleep(ctx, wakePause)
	}
	return ctx.Err()
}

// work runs a claimed task, and then deletes it or sets when it is next due.
func (h Handler) work(ctx context.Context, lease *Lease, logger *slog.Logger) {
	err := h.runRenewing(ctx, lease, logger)
	next := lease.ClaimTime.Add(h.Interval)
	switch {
	case ctx.Err() != nil:
		next = lease.ClaimTime // This replica is stopping, so another should start over at once.
	case err != nil && !errors.Is(err, ErrObsolete):
		logger.WarnContext(ctx, h.Kind+" failed", "name", lease.Name, "error", err)
	case !lease.NextTime.IsZero():
		next = lease.NextTime
		defer h.Waker.Wake() // A wake that came while the task was claimed has found nothing.
	}
	release, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.Lease/4)
	defer cancel()
	if errors.Is(err, ErrObsolete) {
		err = lease.store.DeleteTask(release, lease.Task)
	} else {
		err = lease.store.ReleaseTask(release, lease.Task, next)
	}
	lease.store.LogFailure(ctx, "releasing a "+h.Kind, err)
}

func (h Handler) runRenewing(ctx context.Context, lease *Lease, logger *slog.Logger) (err error) {
	ctx, cancel := context.WithTimeout(ctx, h.Timeout)
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer cancel()
	renewing.Go(func() {
		Every(ctx, lease.store, h.Lease/3, "renewing the lease of a "+h.Kind, func(ctx context.Context) error {
			held, err := lease.store.RenewTask(ctx, lease.Task, h.Lease)
			if err == nil && !held {
				cancel()
			}
			return err
		})
	})
	defer func() {
		if cause := recover(); cause != nil {
			telemetry.Panics.Inc()
			logger.ErrorContext(ctx, "panic in a "+h.Kind, "name", lease.Name, "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	return h.Run(ctx, lease)
}
