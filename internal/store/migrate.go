package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/fleetgate/fleetgate/migrations"
)

// ErrSchemaTooOld means that the database needs Migrate.
var ErrSchemaTooOld = errors.New("the database's schema is older than this program; run `fleetgate migrate` first")

// Migrate brings the schema up to date, and returns how many migrations it ran.
// Several may run at once: they take turns.
func (s *Store) Migrate(ctx context.Context) (ran int, err error) {
	migrator, err := s.migrator()
	if err != nil {
		return 0, err
	}
	defer migrator.Close()

	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return 0, fmt.Errorf("connect to the database: %w", err)
	}
	defer conn.Close(context.WithoutCancel(ctx)) // Releases the lock.
	if err := takeTurn(ctx, conn); err != nil {
		return 0, fmt.Errorf("wait for another migration: %w", err)
	}

	results, err := migrator.Up(ctx)
	if err != nil {
		return 0, fmt.Errorf("migrate: %w", err)
	}
	return len(results), nil
}

// takeTurn takes the migrations' lock in a transaction that it leaves open: goose's own
// lock is a session's, and would outlive us behind PgBouncer. It polls, so a waiter
// holds no snapshot that an index build would wait for.
func takeTurn(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0`)
	for tick := time.Tick(200 * time.Millisecond); err == nil; <-tick {
		var locked bool
		err = conn.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1)`, pgx.QueryExecModeSimpleProtocol, lock.DefaultLockID).Scan(&locked)
		if locked {
			break
		}
	}
	return err
}

// CheckSchema returns ErrSchemaTooOld if a migration is missing. A newer schema
// passes, so that replicas can be upgraded one by one.
func (s *Store) CheckSchema(ctx context.Context) error {
	// goose would create its table to answer, and a check should write nothing.
	var migrated bool
	if err := s.pool.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, goose.DefaultTablename).Scan(&migrated); err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	if !migrated {
		return ErrSchemaTooOld
	}
	migrator, err := s.migrator()
	if err != nil {
		return err
	}
	defer migrator.Close()
	current, wanted, err := migrator.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if current < wanted {
		return ErrSchemaTooOld
	}
	return nil
}

func (s *Store) migrator() (*goose.Provider, error) {
	return goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(s.pool), migrations.Files)
}
