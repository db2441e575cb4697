package webhook

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/task"
)

const (
	taskKind = "webhook"
	// workers is large because a run mostly waits for its receiver, and those that hang must leave room for the others.
	workers = 256
	// maxReaders keeps so many runs from taking all of a replica's database connections.
	maxReaders = 2
	// timeSlice is how long a run starts new rounds, before it lets other webhooks have its worker.
	timeSlice = 10 * time.Second
	// roundTime is how long a run sends before it stores its cursor. It bounds what a crash repeats, and how late an update is noticed.
	roundTime = 250 * time.Millisecond

	// A round reads twice as many events as the one before got through, within these limits.
	minRoundEvents, maxRoundEvents = 16, 500
	maxRoundBytes                  = 256 << 10
	// roundSpan bounds the positions that one read passes over, however few of them match.
	roundSpan = 20_000
)

// Task returns the task that delivers events. Serve it only if the manager has a key.
//
// A webhook has a task only while it has work. One statement of each replica, which all webhooks share, adds the tasks.
func (m *Manager) Task() task.Handler {
	return task.Handler{
		// A handler looks for tasks four times in its interval, which is otherwise only the pause after an error.
		Kind: taskKind, Workers: workers, Interval: 4 * m.interval, Timeout: time.Minute, Waker: m.waker,
		Schedule: func(ctx context.Context) error { return m.store.ScheduleWebhooks(ctx, taskKind) },
		Run: func(ctx context.Context, lease *task.Lease) error {
			r := &run{Manager: m, lease: lease, name: resource.Name(lease.Name), limit: minRoundEvents}
			for began := time.Now(); time.Since(began) < timeSlice; {
				switch more, err := r.round(ctx); {
				case problem.Is(err, problem.NotFound), err == nil && !more:
					return task.ErrObsolete
				case err != nil:
					return err
				}
			}
			lease.NextTime = lease.ClaimTime.Add(timeSlice)
			return nil
		},
	}
}

// run is the work on one webhook under one claim of its task.
type run struct {
	*Manager
	lease *task.Lease
	name  resource.Name
	// limit is how many events the next round reads.
	limit int
}

// batch is a webhook as it was read, with its next events.
type batch struct {
	*store.Webhook
	events []store.Event
	// end is the cursor after the events, and after what the filter left out behind them.
	end store.Cursor
}

// progress is how far a round has come.
type progress struct {
	cursor    store.Cursor
	delivered bool
	// failed is the event after the cursor if the attempt at it failed, or nil.
	failed *store.Event
	result attempt
}

// round sends a webhook's next events and stores how far it came. It reports whether another round should follow at once.
func (r *run) round(ctx context.Context) (more bool, _ error) {
	b, err := r.read(ctx)
	switch {
	case problem.Is(err, problem.ResumeTokenExpired):
		return true, r.save(ctx, b.Webhook, skipGap)
	case err != nil || b.end == b.Cursor:
		return false, err
	}
	p := r.sendBatch(ctx, b)
	// A replica that is stopping still stores what it has sent, so that a restart repeats one event at most.
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	err = r.save(saving, b.Webhook, func(w *store.Webhook) string { return r.record(w, b, p) })
	return p.cursor != b.Log.Head, err
}

// read returns the webhook with the events that are due to be sent to it. It reads none beyond the log's end at the
// time of the webhook, so an event that follows an update is always sent with the new settings.
func (r *run) read(ctx context.Context) (b batch, err error) {
	select {
	case r.readers <- struct{}{}:
		defer func() { <-r.readers }()
	case <-ctx.Done():
		return b, ctx.Err()
	}
	if b.Webhook, err = store.ReadWebhook(ctx, r.store, r.name); err != nil {
		return b, err
	}
	if b.end = b.Cursor; b.GetDisabled() || b.Now.Before(b.GetStatus().GetNextAttemptTime().AsTime()) {
		return b, nil
	}
	if err := resource.CheckCompatible(b.Webhook.Webhook); err != nil {
		return b, err
	}
	page := store.Page{Parent: r.name.Parent(), Filter: b.GetFilter(), Limit: r.limit, MaxBytes: maxRoundBytes}
	b.events, b.end, err = r.store.Replay(ctx, page, b.Cursor, min(b.Log.Head.Position, b.Cursor.Position+roundSpan))
	return b, err
}

// sendBatch sends events one after the other, until one fails or the round's time is over.
func (r *run) sendBatch(ctx context.Context, b batch) (p progress) {
	if mutant.Is(mutant.SwappedEvents) && len(b.events) > 1 {
		b.events[0], b.events[1] = b.events[1], b.events[0]
	}
	began := time.Now()
	for i, event := range b.events {
		p.cursor = store.Cursor{Epoch: b.Cursor.Epoch, Position: event.Cursor.Position - 1}
		if time.Since(began) > roundTime {
			r.limit = max(minRoundEvents, min(2*i, maxRoundEvents))
			return p
		}
		if !wants(b.Webhook, event.Message) {
			continue
		}
		if p.result = r.send(ctx, b.Webhook, messageID(b.Webhook, event.Cursor), event.Message); !p.result.delivered() && !mutant.Is(mutant.NoRedelivery) {
			if ctx.Err() == nil {
				p.failed = &event
			}
			return p
		}
		p.delivered = true
	}
	p.cursor, r.limit = b.end, min(2*r.limit, maxRoundEvents)
	return p
}

// record adds a round's progress to the webhook as it is now, and returns what the log should say of it.
func (r *run) record(w *store.Webhook, b batch, p progress) (notice string) {
	if p.cursor != w.Cursor {
		moveTo(w, p.cursor)
	}
	if p.delivered {
		w.Status.LastDeliveryTime = timestamppb.New(w.Now)
	}
	// A failure under settings that have changed since says nothing of the new ones.
	if p.failed == nil || w.GetEtag() != b.GetEtag() || w.KeyID != b.KeyID {
		return ""
	}
	notice = recordFailure(w, *p.failed, p.result, r.interval)
	// A replica with the wrong key leaves the next attempt to whichever looks first.
	if next := w.GetStatus().GetNextAttemptTime(); next != nil && r.signsFor(w) {
		time.AfterFunc(next.AsTime().Sub(w.Now), r.waker.Wake)
	}
	return notice
}

// save lets edit change the webhook's state, and stores that under the lease. It does
// nothing if the webhook has been replayed or made anew since it was read.
func (r *run) save(ctx context.Context, read *store.Webhook, edit func(*store.Webhook) (notice string)) error {
	return r.lease.Write(ctx, r.name, func(tx *store.Tx) error {
		w, err := tx.LockWebhook(ctx, r.name)
		if err != nil || w.GetUid() != read.GetUid() || w.Replays != read.Replays {
			return err
		}
		before := resource.Writable(w.Webhook)
		event := &v1.Event{Type: v1.Event_DELIVERY_FAILED, Message: edit(w)}
		tx.SetWebhookState(w)
		if w.GetDisabled() != before.GetDisabled() {
			after := resource.Writable(w.Webhook)
			event.Changes = resource.Changes(fieldpath.Diff(before, after), before, after)
			resource.SetMetadata(after, r.name, w.GetUid(), resource.Etag(w.GetUid(), after), w.GetCreateTime().AsTime(), w.Now)
			store.Webhooks.Update(tx, after)
		}
		if event.GetMessage() == "" {
			return nil
		}
		return emit(ctx, tx, txn.Request{Caller: txn.SystemActor}, r.name, event)
	})
}
