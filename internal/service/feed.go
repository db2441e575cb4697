package service

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/fleetgate/fleetgate/internal/store"
)

const (
	pollInterval = 50 * time.Millisecond
	pollTimeout  = 30 * time.Second
	// maxLag is how many events a feed keeps, and so how far a watch may fall behind.
	maxLag = 10_000
	// eventBatch bounds one read of the log, and what a watch takes from the feed at once.
	eventBatch = 500
)

// feed follows the log. It knows nothing of its readers but their number, so none can hold it up.
type feed struct {
	store  *store.Store
	window atomic.Pointer[window]
	stop   context.CancelFunc
	// readers is guarded by the hub's mutex.
	readers int
}

// window is the end of the log at one moment. It never changes.
type window struct {
	// events has no gaps, and ends at head.
	events []store.Event
	head   store.Cursor
	// err is why the feed ended.
	err error
	// replaced is closed once there is a newer window.
	replaced chan struct{}
}

func (w *window) serves(c store.Cursor) bool { return w.err == nil && w.head.Epoch == c.Epoch }

// start is the position just before the window's events.
func (w *window) start() int64 { return w.head.Position - int64(len(w.events)) }

// after returns a batch of the events after a position that is not below start.
func (w *window) after(position int64) []store.Event {
	rest := w.events[min(int(position-w.start()), len(w.events)):]
	return rest[:min(len(rest), eventBatch)]
}

func (f *feed) run(ctx context.Context) {
	tick := time.Tick(pollInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if err := f.poll(ctx); err != nil {
			f.replace(&window{err: err})
			return
		}
	}
}

func (f *feed) poll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	log, err := f.store.Publish(ctx)
	if err != nil {
		return err
	}
	for w := f.window.Load(); w.head != log.Head; w = f.window.Load() {
		if err := log.Check(w.head); err != nil {
			return err
		}
		events, head, err := f.store.Replay(ctx, store.Page{Limit: eventBatch}, w.head, log.Head.Position)
		if err != nil {
			return err
		}
		// Older windows may share the array, but end before what is written to it.
		events = append(w.events, events...)
		f.replace(&window{events: events[max(0, len(events)-maxLag):], head: head})
	}
	return nil
}

func (f *feed) replace(next *window) {
	next.replaced = make(chan struct{})
	close(f.window.Swap(next).replaced)
}
