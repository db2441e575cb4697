// Package store keeps everything in Postgres. All of fleetgate's SQL is here.
package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/exaring/otelpgx"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const (
	defaultConnections = 16
	connectTimeout     = 3 * time.Second
	// A paused process must not keep a cluster locked for longer than its lease would last.
	idleInTransaction = "10s"
)

// Store is a pool of connections to one database.
type Store struct {
	pool   *pgxpool.Pool
	jobs   *river.Client[pgx.Tx]
	logger *slog.Logger

	watchdog     *watchdog
	stopWatching func()
}

// Open prepares connections to the database at url, and makes none yet.
func Open(ctx context.Context, url string, logger *slog.Logger) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message may repeat the password.
		return nil, errors.New("the database URL must look like postgres://user:password@host:5432/database")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// It traces only inside a span that is recorded, and never a query's arguments.
	config.ConnConfig.Tracer = otelpgx.NewTracer(otelpgx.WithDisableConnectionDetailsInAttributes())
	s := &Store{logger: logger, watchdog: newWatchdog(config.ConnConfig.Config.Copy(), logger), stopWatching: func() {}}
	config.ConnConfig.DialFunc = s.watchdog.dial
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if s.jobs, err = river.NewClient(riverpgxv5.New(s.pool), s.jobConfig()); err != nil {
		s.pool.Close()
		return nil, fmt.Errorf("open the job queue: %w", err)
	}
	return s, nil
}

// Close waits for the connections in use, and closes them all.
func (s *Store) Close() {
	s.pool.Close()
	s.stopWatching() // Last, since only it can free a connection that hangs.
}

// WatchForOutages makes queries fail at once, instead of hanging, while the
// database does not answer. It takes one more connection, until Close. Call it once.
func (s *Store) WatchForOutages(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	watching.Go(func() { s.watchdog.run(ctx) })
	s.stopWatching = func() {
		cancel()
		watching.Wait()
	}
}

// Ready returns the outage that WatchForOutages has found, or nil. It waits for nothing.
func (s *Store) Ready(context.Context) error { return context.Cause(s.watchdog.up()) }

// Tx is a transaction. Its reads run at once; its writes are sent together at
// the end, so their errors come from Write and its own reads do not see them.
type Tx struct {
	store  *Store
	tx     pgx.Tx
	writes pgx.Batch
	err    error
	then   []func()

	// Rehearsal, if set, rolls the transaction back after its writes have been checked.
	Rehearsal bool
}

// Write runs fn in a transaction, and commits if it returns nil.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	begun, err := s.pool.BeginTx(ctx, pgx.TxOptions{
		BeginQuery: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '" + idleInTransaction + "'",
	})
	if err != nil {
		return explain(err)
	}
	defer begun.Rollback(ctx) //nolint:errcheck // A failed rollback closes the connection, which rolls back too.

	tx := &Tx{store: s, tx: begun}
	if err := fn(tx); err != nil {
		return err
	}
	if tx.err != nil {
		return tx.err
	}
	if err := begun.SendBatch(ctx, &tx.writes).Close(); err != nil || tx.Rehearsal {
		return explain(err)
	}
	if err := begun.Commit(ctx); err != nil {
		return explain(err)
	}
	for _, then := range tx.then {
		then()
	}
	return nil
}

// Then has fn run if the transaction commits.
func (tx *Tx) Then(fn func()) { tx.then = append(tx.then, fn) }

// HasWrites reports whether anything has been written so far.
func (tx *Tx) HasWrites() bool { return tx.writes.Len() > 0 }

// exec queues a write. refusals maps the constraints that it may break to the caller's errors.
func (tx *Tx) exec(refusals refusals, sql string, args ...any) {
	tx.writes.Queue(sql, args...).Fn = func(results pgx.BatchResults) error {
		_, err := results.Exec()
		return refusals.explain(err)
	}
}
