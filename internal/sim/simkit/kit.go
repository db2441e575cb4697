// Package simkit holds what all simulated platforms share: one lock, long-running work,
// injected faults, the request log, persistence and errors.
package simkit

import (
	"sync"
	"sync/atomic"
	"time"
)

// Options configures a Kit.
type Options struct {
	// Delay is how long an upstream operation takes. At zero, the next request finds it done.
	Delay time.Duration
	// StateDir keeps the state across restarts. If empty, the state lives in memory only.
	StateDir string
	// LogRequests keeps every request for Requests and WaitFor. The log grows without bound.
	LogRequests bool
	// OnRequest, if set, sees each request as it arrives, before any fault or effect. It may use the platforms' controls.
	OnRequest func(Request)
}

// Kit holds what the simulated platforms share. Platforms touch their state, Schedule
// and the Store only inside Do; every other method is safe for concurrent use.
type Kit struct {
	// Store persists the platforms' state.
	Store *Store

	delay     atomic.Int64 // a time.Duration
	faults    faultList
	log       requestLog
	onRequest func(Request)

	closed    chan struct{}
	closeOnce sync.Once

	mu     sync.Mutex
	queue  []Task // by due time
	parked []Task // due, but held
	holds  []*hold

	rehearsals []*Rehearsal
}

// New returns a Kit.
func New(opts Options) *Kit {
	k := &Kit{
		Store:     &Store{dir: opts.StateDir, lag: readLag{replicas: map[string]follower{}}},
		log:       requestLog{enabled: opts.LogRequests, grown: make(chan struct{})},
		onRequest: opts.OnRequest,
		closed:    make(chan struct{}),
	}
	k.SetDelay(opts.Delay)
	return k
}

// Do runs f under the simulator's lock, after finishing the work that is due. Since nothing
// can be seen without Do, operations need no timers. It returns f's error, or the Store's.
func (k *Kit) Do(f func() error) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.finishDue()
	if err := f(); err != nil {
		return err
	}
	return k.Store.err
}

// Locked is Do for an f that cannot fail. If the Store has failed, the next request says so.
func (k *Kit) Locked(f func()) {
	_ = k.Do(func() error {
		f()
		return nil
	})
}

// Close drops the requests that hang on a fault.
func (k *Kit) Close() {
	k.closeOnce.Do(func() { close(k.closed) })
}
