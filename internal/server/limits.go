package server

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/fleetgate/fleetgate/internal/iam"
)

// How many calls a replica has in progress, unless Config says otherwise.
const (
	DefaultMaxCalls = 512
	DefaultMaxWaits = 10_000
)

const (
	// maxBodyBytes bounds the requests in progress. Handling one takes many times its size in
	// memory, and so much processor time that more at once would delay every other call.
	maxBodyBytes, bodyBytesPerCaller = 16 << 20, 4 << 20
	// A request up to freeBodyBytes is not counted, so that large ones never hold up ordinary ones.
	freeBodyBytes = 32 << 10
	// maxReceives bounds the gRPC messages that are arriving. gRPC tells their size only once it has them whole.
	maxReceives, receivesPerCaller = 16, 4
	// maxLists bounds the pages in memory, and keeps one caller's lists from taking every database connection.
	maxLists, listsPerCaller = 32, 4

	defaultQueueTimeout = 10 * time.Second
)

// limits are the capacities of one replica.
type limits struct {
	// A call is refused at once if the replica has no room in calls or waits.
	calls, waits *capacity
	// queued has the calls that wait for room in their caller's share of calls.
	queued *capacity
	// A call waits for room in these.
	bodies, receives, lists *capacity
}

func newLimits(config Config) limits {
	calls, waits := cmp.Or(config.MaxCalls, DefaultMaxCalls), cmp.Or(config.MaxWaits, DefaultMaxWaits)
	return limits{
		calls:    newCapacity(calls, calls/4, countOf("calls")),
		waits:    newCapacity(waits, waits/4, countOf("waits and watches")),
		queued:   newCapacity(2*calls, calls, countOf("queued calls")),
		bodies:   newCapacity(maxBodyBytes, bodyBytesPerCaller, func(bytes int64) string { return fmt.Sprintf("%d MiB of large requests", bytes>>20) }),
		receives: newCapacity(maxReceives, receivesPerCaller, countOf("gRPC uploads")),
		lists:    newCapacity(maxLists, listsPerCaller, countOf("lists")),
	}
}

// slotsFor keeps waits and watches apart from other calls, since they are long and mostly idle.
func (l limits) slotsFor(c *call) *capacity {
	if c.method.IsStreamingServer() || c.method.Name() == "WaitOperation" {
		return l.waits
	}
	return l.calls
}

// limitCalls refuses a call if the replica has no slot for it.
func (s *Server) limitCalls(ctx context.Context, c *call, next step) error {
	slots := s.limits.slotsFor(c)
	if !slots.total.TryAcquire(1) {
		return slots.full()
	}
	defer func() {
		if !c.leftSlot {
			slots.total.Release(1)
		}
	}()
	return next(ctx, c)
}

// limitCallsOfCaller keeps a caller to a share of the slots. Past it a call is queued.
// A wait or a watch is refused, since the ones ahead of it may never end.
func (s *Server) limitCallsOfCaller(ctx context.Context, c *call, next step) error {
	slots, principal := s.limits.slotsFor(c), iam.CallerFrom(ctx).Principal
	share := slots.join(principal)
	defer slots.leave(principal, share)
	switch {
	case share.TryAcquire(1):
		defer share.Release(1)
		return next(ctx, c)
	case slots == s.limits.waits:
		return slots.overShare(principal)
	}
	held, err := s.queueCall(ctx, c, principal)
	if err != nil {
		return err
	}
	defer held.release()
	return next(ctx, c)
}

// queueCall waits for a slot in the caller's share. It first gives up the slot that
// limitCalls took, so that one caller's burst leaves the others their room.
func (s *Server) queueCall(ctx context.Context, c *call, principal string) (*holding, error) {
	place, err := s.limits.queued.acquire(ctx, principal, 1, 0)
	if err != nil {
		return nil, err
	}
	defer place.release()
	c.leftSlot = true
	s.limits.calls.total.Release(1)
	return s.acquire(ctx, s.limits.calls, 1)
}

// limitBodies lets the call reserve memory for its request, until it ends.
func (s *Server) limitBodies(ctx context.Context, c *call, next step) error {
	var held *holding
	c.reserve = func(bytes int) (err error) {
		if held != nil {
			held.shrink(int64(bytes))
		} else if bytes > freeBodyBytes {
			held, err = s.acquire(ctx, s.limits.bodies, bytes)
		}
		return err
	}
	defer func() {
		if held != nil {
			held.release()
		}
	}()
	return next(ctx, c)
}

// limitLists makes a list wait for its turn.
func (s *Server) limitLists(ctx context.Context, c *call, next step) error {
	if name := string(c.method.Name()); !strings.HasPrefix(name, "List") && !strings.HasPrefix(name, "Summarize") {
		return next(ctx, c)
	}
	held, err := s.acquire(ctx, s.limits.lists, 1)
	if err != nil {
		return err
	}
	// The page stays in memory after the handler returns, while the transport writes it.
	defer func() { context.AfterFunc(c.transport, held.release) }()
	return next(ctx, c)
}

func (s *Server) acquire(ctx context.Context, c *capacity, amount int) (*holding, error) {
	return c.acquire(ctx, iam.CallerFrom(ctx).Principal, int64(amount), s.config.QueueTimeout)
}
