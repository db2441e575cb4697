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
)

const maxGroupSize = 64

// A group gives up on a lock at once, so that one member's wait holds up no other.
var groupSettings = `SELECT set_config('idle_in_transaction_session_timeout', '10s', true), set_config('lock_timeout', '100ms', true), ` + byIndex

// errGroupFailed says that a group was rolled back, perhaps because of another member.
var errGroupFailed = errors.New("the group was rolled back")

// groupCommitter commits the writes of several requests in one transaction. They must hold no locks.
//
// It never waits for a group to fill. The writes that arrive during one commit are the next group.
type groupCommitter struct {
	pool *pgxpool.Pool

	mu      sync.Mutex
	waiting []*groupMember
	running bool
}

type groupMember struct {
	ctx    context.Context
	writes []*pgx.QueuedQuery
	done   chan error
}

// commit returns when the writes are committed. After errGroupFailed, the caller must try them alone.
func (g *groupCommitter) commit(ctx context.Context, writes []*pgx.QueuedQuery) error {
	member := &groupMember{ctx, writes, make(chan error, 1)}
	g.mu.Lock()
	g.waiting = append(g.waiting, member)
	if !g.running {
		g.running = true
		go g.run()
	}
	g.mu.Unlock()

	select {
	case err := <-member.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *groupCommitter) run() {
	for group := g.next(); len(group) > 0; group = g.next() {
		err := g.send(group)
		for _, member := range group {
			member.done <- err
		}
	}
}

// next takes the next group. If nobody waits, the run is over.
func (g *groupCommitter) next() []*groupMember {
	g.mu.Lock()
	defer g.mu.Unlock()
	waiting := slices.DeleteFunc(g.waiting, func(member *groupMember) bool { return member.ctx.Err() != nil })
	size := min(len(waiting), maxGroupSize)
	g.waiting, g.running = slices.Clone(waiting[size:]), size > 0
	return waiting[:size]
}

func (g *groupCommitter) send(group []*groupMember) error {
	// One member that hangs up must not cancel the others. The first one's trace shows the commit.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(group[0].ctx), maxLockWait)
	defer cancel()
	conn, err := g.pool.Acquire(ctx)
	if err != nil {
		return explain(err)
	}
	defer release(ctx, conn)

	batch := beginGroup()
	for _, member := range group {
		for _, write := range member.writes {
			// A copy, because pgx ties a query to the first connection that it is sent on.
			batch.QueuedQueries = append(batch.QueuedQueries, new(*write))
		}
	}
	return commitGroup(ctx, conn, batch)
}

func beginGroup() *pgx.Batch {
	return &pgx.Batch{QueuedQueries: []*pgx.QueuedQuery{{SQL: beginSQL}, {SQL: groupSettings}}}
}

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
