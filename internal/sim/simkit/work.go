package simkit

import (
	"slices"
	"sort"
	"sync"
	"time"
)

// Task is a platform's long-running work.
type Task struct {
	// ID names the upstream operation.
	ID string
	// Type is the platform's word for the work, such as CREATE_CLUSTER.
	Type string
	// Target is the name of the resource that it changes.
	Target string
	// Due is when it finishes, unless it is held.
	Due time.Time
	// Finish applies the effect. It runs once, under the lock of Do.
	Finish func()
}

type hold struct{ match func(Task) bool }

// Due returns when work that starts now will finish.
func (k *Kit) Due() time.Time { return time.Now().Add(time.Duration(k.delay.Load())) }

// SetDelay changes how long the operations that start from now on take.
func (k *Kit) SetDelay(delay time.Duration) { k.delay.Store(int64(delay)) }

// Schedule queues a task. Call it inside Do.
func (k *Kit) Schedule(t Task) {
	at := sort.Search(len(k.queue), func(i int) bool { return k.queue[i].Due.After(t.Due) })
	k.queue = slices.Insert(k.queue, at, t)
}

// Hold keeps every upstream operation running until release is called.
func (k *Kit) Hold() (release func()) {
	return k.HoldWhere(func(Task) bool { return true })
}

// HoldWhere keeps the matching operations running until release is called, which may be
// done more than once. match runs under the simulator's lock and must not call into it.
func (k *Kit) HoldWhere(match func(Task) bool) (release func()) {
	h := &hold{match}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.finishDue()
	k.holds = append(k.holds, h)
	return sync.OnceFunc(func() { k.release(h) })
}

func (k *Kit) release(h *hold) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.holds = slices.DeleteFunc(k.holds, func(other *hold) bool { return other == h })
	k.unpark()
}

// unpark finishes the work that is no longer held.
func (k *Kit) unpark() {
	for i := range k.parked {
		k.parked[i].Due = time.Now()
	}
	k.queue, k.parked = append(k.parked, k.queue...), nil
	k.finishDue()
}

func (k *Kit) finishDue() {
	now := time.Now()
	for len(k.queue) > 0 && !k.queue[0].Due.After(now) {
		t := k.queue[0]
		k.queue = k.queue[1:]
		rehearsal := k.rehearsalOf(t.Target)
		if rehearsal != nil && rehearsal.Held || slices.ContainsFunc(k.holds, func(h *hold) bool { return h.match(t) }) {
			k.parked = append(k.parked, t)
		} else {
			// The work is only noticed now, but the lag of reads counts from when it was due.
			k.Store.lag.backdated = t.Due
			t.Finish()
			if rehearsal != nil {
				k.showHealth(rehearsal)
			}
			k.Store.lag.backdated = time.Time{}
		}
	}
}
