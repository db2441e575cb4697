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
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/time/rate"
)

const (
	defaultConnections = 16
	connectTimeout     = 3 * time.Second
)

// Store is a pool of connections to one database.
type Store struct {
	pool          *pgxpool.Pool
	writers       *writers
	lookups       *grouper[*lookup]
	inserts       *grouper[*insert]
	workerUpdates *grouper[*update]
	callerUpdates *grouper[*update]
	logger        *slog.Logger
	watchdog      *watchdog
	stopWatching  func()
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
	s := &Store{watchdog: newWatchdog(config.ConnConfig.Config.Copy(), logger), stopWatching: func() {}, logger: logger}
	s.writers = newWriters(int(config.MaxConns))
	config.ConnConfig.OnPgError = s.resetIfReadOnly(config.ConnConfig.OnPgError)
	config.ConnConfig.DialFunc = s.watchdog.dial
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	s.lookups, s.inserts, s.workerUpdates = newGrouper(1, s.runLookups), newGrouper(1, s.runInserts), newGrouper(1, s.runUpdates)
	s.callerUpdates = newGrouper(2, s.runUpdates) // One group's checks can run while the other waits for Postgres.
	return s, nil
}

// resetIfReadOnly replaces the pool's connections when a write finds the database read-only.
// After a failover they may lead to the old primary, or keep a setting from before the promotion.
func (s *Store) resetIfReadOnly(next pgconn.PgErrorHandler) pgconn.PgErrorHandler {
	resets := &rate.Sometimes{Interval: time.Second}
	return func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if err.Code == readOnlyTransaction {
			resets.Do(s.pool.Reset)
			return false
		}
		return next(conn, err)
	}
}

// LogFailure logs an error of background work, if there is one. It stays silent if
// the replica is stopping, or if the database is down, which is logged once elsewhere.
func (s *Store) LogFailure(ctx context.Context, activity string, err error) {
	if err != nil && ctx.Err() == nil && s.Ready(ctx) == nil {
		s.logger.WarnContext(ctx, activity+" failed", "error", err)
	}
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
