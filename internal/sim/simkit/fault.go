package simkit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
)

// Always is the Fault.Times that keeps a fault in force until it is released.
const Always = -1

// Hang says where a request stops until its fault is released.
type Hang int

const (
	// HangBefore stops a request before it has any effect. On release it is carried out even
	// if the client has given up, like a request that was slow on its way.
	HangBefore Hang = iota + 1
	// HangAfter carries a request out and withholds the answer.
	HangAfter
)

// Fault describes a misbehaviour. Of several that match a request, the oldest strikes.
type Fault struct {
	// Match selects the requests; nil selects all.
	Match Match
	// Skip lets that many matching requests pass first.
	Skip int
	// Times is how often it strikes: once if zero, or Always.
	Times int

	// Status refuses the request with this HTTP status, or the gRPC code that stands for it.
	Status int
	// Code refines Status where it stands for several codes, as 400 and 409 do.
	Code codes.Code
	// Message, Reason and RetryAfter are optional parts of the refusal.
	Message    string
	Reason     string
	RetryAfter time.Duration

	// Hang stops the request until Release.
	Hang Hang
	// LoseAnswer carries the request out and then drops the connection.
	LoseAnswer bool

	// FailOperation accepts the request, and ends its operation with this message and no effect
	// (a failed create leaves its wreck). Only requests that start an operation count.
	FailOperation string
	// Ignore accepts the request, and ends its operation successfully with no effect.
	// Only requests that start an operation count.
	Ignore bool
}

// Injection is a Fault in force.
type Injection struct {
	fault    Fault
	list     *faultList
	matched  int // guarded by list.mu, as is hits
	hits     int
	struck   chan struct{}
	released chan struct{}

	strike, release func()
}

// Inject puts a fault in force.
func (k *Kit) Inject(f Fault) *Injection {
	in := &Injection{fault: f, list: &k.faults, struck: make(chan struct{}), released: make(chan struct{})}
	in.strike = sync.OnceFunc(func() { close(in.struck) })
	in.release = sync.OnceFunc(func() { close(in.released) })
	k.faults.mu.Lock()
	defer k.faults.mu.Unlock()
	k.faults.active = append(k.faults.active, in)
	return in
}

// Struck is closed when the fault first strikes; with HangAfter or LoseAnswer, after the effect.
func (in *Injection) Struck() <-chan struct{} { return in.struck }

// Hits returns how many requests the fault has struck.
func (in *Injection) Hits() int {
	in.list.mu.Lock()
	defer in.list.mu.Unlock()
	return in.hits
}

// Release ends the fault and lets the requests that hang on it go on.
func (in *Injection) Release() {
	in.list.mu.Lock()
	defer in.list.mu.Unlock()
	in.list.remove(in)
	in.release()
}

type faultList struct {
	mu     sync.Mutex
	active []*Injection
}

func (l *faultList) remove(in *Injection) {
	l.active = slices.DeleteFunc(l.active, func(other *Injection) bool { return other == in })
}

// take uses up one strike of the first matching fault, either on operations or on the wire.
func (l *faultList) take(r Request, onOperation bool) *Injection {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, in := range l.active {
		f := in.fault
		if (f.FailOperation != "" || f.Ignore) != onOperation || !f.Match.selects(r) {
			continue
		}
		if in.matched++; in.matched <= f.Skip {
			continue
		}
		if in.hits++; in.hits == cmp.Or(f.Times, 1) {
			l.remove(in)
		}
		return in
	}
	return nil
}

// Fate is how an operation will end. The zero value is success. Platforms persist it.
type Fate struct {
	Failure string `json:"failure,omitempty"`
	Ignored bool   `json:"ignored,omitempty"`
}

type requestKey struct{}

// Fate decides the end of the operation that the request in ctx is starting.
func (k *Kit) Fate(ctx context.Context) Fate {
	r, ok := ctx.Value(requestKey{}).(Request)
	if !ok {
		return Fate{}
	}
	in := k.faults.take(r, true)
	if in == nil {
		return Fate{}
	}
	in.strike()
	return Fate{Failure: in.fault.FailOperation, Ignored: in.fault.Ignore}
}

// ErrNoAnswer tells a transport to drop the call without an answer.
var ErrNoAnswer = errors.New("the answer was lost")

// Intercept logs a request of any protocol and calls serve, unless a fault says otherwise.
// The transport must keep serve's answer back until Intercept returns, and send it only
// if the result is nil. Otherwise the result is ErrNoAnswer or an *Error to send instead.
func (k *Kit) Intercept(ctx context.Context, r Request, serve func(context.Context)) error {
	ctx = context.WithValue(ctx, requestKey{}, r)
	in := k.faults.take(r, false)
	if in == nil {
		serve(ctx)
		k.log.add(r)
		return nil
	}
	f := in.fault
	carryOut := func() {
		if f.Status == 0 {
			serve(ctx)
		}
	}
	if f.Hang != HangBefore {
		carryOut()
	}
	k.log.add(r)
	in.strike()
	if f.Hang != 0 {
		select {
		case <-in.released:
		case <-k.closed:
			return ErrNoAnswer
		}
	}
	if f.Hang == HangBefore {
		carryOut()
	}
	return f.outcome()
}

func (f Fault) outcome() error {
	switch {
	case f.LoseAnswer:
		return ErrNoAnswer
	case f.Status != 0:
		return &Error{
			Status:     f.Status,
			Code:       cmp.Or(f.Code, codeOfStatus[f.Status], codes.Unknown),
			Message:    cmp.Or(f.Message, http.StatusText(f.Status)),
			Reason:     f.Reason,
			RetryAfter: f.RetryAfter,
		}
	}
	return nil
}
