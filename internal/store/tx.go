package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// byIndex is for statements that find a few rows by key. A cached plan lasts until the next ANALYZE,
// so without these settings a sequential scan planned for a small table would stay as the table grows.
const byIndex = `set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`

// LockWait says how long a transaction waits for a row's lock, before it fails with UNAVAILABLE.
type LockWait int

const (
	// WaitInFull is 15 seconds, or the operator's own lock_timeout.
	WaitInFull LockWait = iota
	// WaitBriefly is a tenth of a second.
	WaitBriefly
)

// The first time-out keeps a frozen process from holding a cluster's lock for longer than its lease would last.
const settingsFormat = `SELECT set_config('idle_in_transaction_session_timeout', '10s', true), set_config('lock_timeout', %s, true), ` + byIndex

var txSettings = map[LockWait]string{
	WaitInFull:  fmt.Sprintf(settingsFormat, fmt.Sprintf(`coalesce(nullif(current_setting('lock_timeout'), '0'), '%d')`, maxLockWait.Milliseconds())),
	WaitBriefly: fmt.Sprintf(settingsFormat, `'100ms'`),
}

// begin returns the statements that start a transaction.
func begin(wait LockWait) []*pgx.QueuedQuery {
	return []*pgx.QueuedQuery{{SQL: `BEGIN ISOLATION LEVEL READ COMMITTED`}, {SQL: txSettings[wait]}}
}

// Tx is a transaction. Its reads run at once; its writes are sent together at
// the end, so their errors come from Write and its own reads do not see them.
//
// BEGIN travels with the first read and COMMIT with the writes, so a change to a family takes two round trips.
type Tx struct {
	store *Store
	wait  LockWait
	// conn is nil until the transaction has begun.
	conn          *pgxpool.Conn
	writes        pgx.Batch
	err           error
	afterCommit   []func()
	afterRollback []func(*Tx)
	now           time.Time
	// preloaded, if set, is what Lock returns. Such a Tx never gets a connection, and only collects writes.
	preloaded *Family
	// newRootIn is set if Lock found nothing to lock.
	newRootIn *lane

	// DryRun, if set, rolls the transaction back after its writes have been checked.
	DryRun bool
}

// Write runs fn in a transaction, and commits if it returns nil. lock names the resource
// whose row fn will lock, or is resource.Root. Writers of one resource take turns before they take a connection.
func (s *Store) Write(ctx context.Context, lock resource.Name, fn func(*Tx) error) error {
	return s.write(ctx, lock, WaitInFull, fn)
}

func (s *Store) write(ctx context.Context, lock resource.Name, wait LockWait, fn func(*Tx) error) error {
	tx := &Tx{store: s, wait: wait}
	err := s.writers.inTurn(ctx, lock, func() error { return tx.run(ctx, fn) })
	if err == nil && tx.canJoinGroup() {
		if err = s.commitInGroup(ctx, *tx.newRootIn, tx.writes.QueuedQueries); errors.Is(err, errGroupFailed) {
			err = s.writers.inTurn(ctx, lock, func() error { defer tx.end(ctx); return tx.commit(ctx) })
		}
	}
	return s.finish(ctx, lock, tx, err)
}

// finish runs what was to follow a transaction that ended with err, and returns err.
func (s *Store) finish(ctx context.Context, lock resource.Name, tx *Tx, err error) error {
	switch {
	case tx.DryRun:
	case err != nil:
		for _, write := range tx.afterRollback {
			// A caller who hangs up must not keep their refusal out of the log.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxLockWait)
			s.LogFailure(ctx, "recording a refusal", s.Write(ctx, lock, func(tx *Tx) error { write(tx); return nil }))
			cancel()
		}
	default:
		for _, fn := range tx.afterCommit {
			fn()
		}
	}
	return err
}

// run calls fn, and commits unless a group can.
func (tx *Tx) run(ctx context.Context, fn func(*Tx) error) error {
	defer tx.end(ctx)
	if err := fn(tx); err != nil {
		return err
	}
	if tx.err != nil || tx.canJoinGroup() {
		return tx.err
	}
	return tx.commit(ctx)
}

// canJoinGroup reports whether the transaction creates a root, and has not begun in the database.
func (tx *Tx) canJoinGroup() bool { return tx.newRootIn != nil && tx.conn == nil && !tx.DryRun }

func (tx *Tx) commit(ctx context.Context) error {
	if tx.DryRun {
		tx.writes.Queue(`ROLLBACK`)
	} else {
		tx.writes.Queue(`COMMIT`).Exec(func(tag pgconn.CommandTag) error {
			// Postgres answers so, and with no error, if a read has failed.
			if tag.String() == "ROLLBACK" {
				return pgx.ErrTxCommitRollback
			}
			return nil
		})
	}
	return tx.send(ctx, &tx.writes)
}

func (tx *Tx) end(ctx context.Context) {
	if tx.conn != nil {
		release(ctx, tx.conn)
	}
}

// release gives a connection back to the pool, and rolls back what it has not committed.
func release(ctx context.Context, conn *pgxpool.Conn) {
	if inTransaction(conn) {
		_, _ = conn.Exec(ctx, `ROLLBACK`) // If this fails, the pool closes the connection, which rolls back too.
	}
	conn.Release()
}

func inTransaction(conn *pgxpool.Conn) bool { return conn.Conn().PgConn().TxStatus() != 'I' }

// send runs a batch in one round trip.
func (tx *Tx) send(ctx context.Context, batch *pgx.Batch) (err error) {
	if tx.preloaded != nil {
		tx.err = errNotPreloaded
		return tx.err
	}
	if tx.conn == nil {
		if tx.conn, err = tx.store.pool.Acquire(ctx); err != nil {
			return explain(err)
		}
	}
	if !inTransaction(tx.conn) {
		batch.QueuedQueries = append(begin(tx.wait), batch.QueuedQueries...)
	}
	return explain(tx.conn.SendBatch(ctx, batch).Close())
}

// read runs one query.
func (tx *Tx) read(ctx context.Context, scan func(pgx.Rows) error, sql string, args ...any) error {
	var batch pgx.Batch
	batch.Queue(sql, args...).Query(scan)
	return tx.send(ctx, &batch)
}

// AfterCommit has fn run if the transaction commits.
func (tx *Tx) AfterCommit(fn func()) { tx.afterCommit = append(tx.afterCommit, fn) }

// AfterRollback has write run in a transaction of its own, if this one fails and is no dry run.
func (tx *Tx) AfterRollback(write func(*Tx)) { tx.afterRollback = append(tx.afterRollback, write) }

// Now returns the database's clock as it was at the first call. Replicas' own clocks may disagree.
func (tx *Tx) Now(ctx context.Context) (_ time.Time, err error) {
	if tx.now.IsZero() {
		tx.now, err = readValue[time.Time](ctx, tx, `SELECT clock_timestamp()`)
	}
	return tx.now, err
}

// HasWrites reports whether anything has been written so far.
func (tx *Tx) HasWrites() bool { return tx.writes.Len() > 0 }

// exec queues a write. refusals maps the constraints that it may break to the caller's errors.
func (tx *Tx) exec(refusals refusals, sql string, args ...any) {
	for i, arg := range args {
		if name, ok := arg.(resource.Name); ok {
			args[i] = string(name) // pgx would find this out by reflection, each time.
		}
	}
	tx.writes.Queue(sql, args...).Fn = func(results pgx.BatchResults) error {
		_, err := results.Exec()
		return refusals.explain(err)
	}
}
