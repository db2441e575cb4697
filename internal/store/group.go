package store

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const maxGroupSize = 64

// errGroupFailed says that a group was rolled back, perhaps because of another member.
var errGroupFailed = errors.New("the group was rolled back")

// lane says which calls may share a group. They are of one project, so a group can hold up no other.
type lane struct {
	project resource.Name
	// key is a provider's name, or the principal of a caller who updates clusters.
	key string
}

// grouper lets calls share a round trip to the database. It never waits for a
// group to fill: the members that arrive while their lane is busy are its next group.
type grouper[M any] struct {
	run func(lane, []M)
	// width is how many of a lane's groups may run at once.
	width int

	mu      sync.Mutex
	running map[lane]int
	waiting map[lane][]M
}

func newGrouper[M any](width int, run func(lane, []M)) *grouper[M] {
	return &grouper[M]{run: run, width: width, running: map[lane]int{}, waiting: map[lane][]M{}}
}

// join adds a member to a group that has not begun yet.
func (g *grouper[M]) join(l lane, member M) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.waiting[l] = append(g.waiting[l], member); g.running[l] < g.width {
		g.running[l]++
		go g.drain(l)
	}
}

func (g *grouper[M]) drain(l lane) {
	for group := g.next(l); len(group) > 0; group = g.next(l) {
		g.run(l, group)
	}
}

// next takes a lane's next group. If nobody waits, its caller must stop.
func (g *grouper[M]) next(l lane) []M {
	g.mu.Lock()
	defer g.mu.Unlock()
	waiting := g.waiting[l]
	size := min(len(waiting), maxGroupSize)
	if g.waiting[l] = slices.Clone(waiting[size:]); size == 0 {
		delete(g.waiting, l)
		if g.running[l]--; g.running[l] == 0 {
			delete(g.running, l)
		}
	}
	return waiting[:size]
}

// groupContext makes a group's context from its first member's, whose trace then
// shows the group. One member that hangs up must not cancel the others.
func groupContext(first context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(first), maxLockWait)
}

// inGroupTurn calls write with a connection, which counts against the project's share.
func (s *Store) inGroupTurn(first context.Context, l lane, write func(context.Context, *pgxpool.Conn) error) error {
	return s.writers.inTurnFor(context.WithoutCancel(first), resource.Root, l.project, func() error {
		ctx, cancel := groupContext(first)
		defer cancel()
		conn, err := s.pool.Acquire(ctx)
		if err != nil {
			return explain(err)
		}
		defer release(ctx, conn)
		return write(ctx, conn)
	})
}

// beginGroup gives up on a lock soon, so that one member's wait does not hold up the others.
func beginGroup() *pgx.Batch { return &pgx.Batch{QueuedQueries: begin(WaitBriefly)} }

// commitGroup sends a batch, and commits.
func commitGroup(ctx context.Context, conn *pgxpool.Conn, batch *pgx.Batch) error {
	batch.Queue(`COMMIT`)
	err := conn.SendBatch(ctx, batch).Close()
	_, refused := errors.AsType[*problem.Error](err)
	// Only an error of one statement proves a rollback. After any other it may have committed, and must not be tried again.
	if server, ok := errors.AsType[*pgconn.PgError](err); refused || ok && server.SeverityUnlocalized == "ERROR" {
		return errGroupFailed
	}
	return explain(err)
}
