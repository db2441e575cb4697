package simkit

import (
	"cmp"
	"context"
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

// Fault describes a misbehaviour. If several match a request, the oldest applies.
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
	// Echo adds the request's headers and body to Message, or to FailOperation.
	Echo bool
	// Body replaces the platform's own format. Without a Status, the request is carried out
	// and the body comes with 200.
	Body Body
	// CarryOut lets the request have its effect in spite of Status.
	CarryOut bool

	// Hang stops the request until Release.
	Hang Hang
	// LoseAnswer carries the request out and then drops the connection.
	LoseAnswer bool

	// FailOperation accepts the request, and ends its operation with this message and no effect
	// (a failed create leaves a broken object). Only requests that start an operation count.
	FailOperation string
	// Ignore accepts the request, and ends its operation successfully with no effect.
	// Only requests that start an operation count.
	Ignore bool

	// RepeatPage answers with a list's first page, and a token that leads to that page again.
	// Only requests for a list that has pages count.
	RepeatPage bool
}

// site is where in the handling of a request a fault strikes.
type site int

const (
	onWire site = iota
	onOperation
	onPage
)

func (f Fault) site() site {
	switch {
	case f.FailOperation != "" || f.Ignore:
		return onOperation
	case f.RepeatPage:
		return onPage
	}
	return onWire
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

// take uses up one strike of the first matching fault that strikes at the site.
func (l *faultList) take(r Request, at site) *Injection {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, in := range l.active {
		f := in.fault
		if f.site() != at || !f.Match.selects(r) {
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

// Fate decides the end of the operation that the request in ctx is starting on target,
// which is named as in a Task. Call it inside Do.
func (k *Kit) Fate(ctx context.Context, target string) Fate {
	if rehearsal := k.rehearsalOf(target); rehearsal != nil && rehearsal.FailNext && ctx.Value(requestKey{}) != nil {
		rehearsal.FailNext = false
		return Fate{Failure: RehearsedFailure}
	}
	f, r := k.strikeAt(ctx, onOperation)
	return Fate{Failure: f.echo(f.FailOperation, r), Ignored: f.Ignore}
}

// RepeatsPage reports whether the list that the request in ctx asks for must lead back to its first page.
func (k *Kit) RepeatsPage(ctx context.Context) bool {
	f, _ := k.strikeAt(ctx, onPage)
	return f.RepeatPage
}

// strikeAt returns the request in ctx and the fault that strikes it at the site, or else a zero Fault.
func (k *Kit) strikeAt(ctx context.Context, at site) (Fault, Request) {
	r, ok := ctx.Value(requestKey{}).(Request)
	if !ok {
		return Fault{}, r
	}
	in := k.faults.take(r, at)
	if in == nil {
		return Fault{}, r
	}
	in.strike()
	return in.fault, r
}

func (f Fault) echo(message string, r Request) string {
	if !f.Echo {
		return message
	}
	return message + ": " + r.quote()
}
