package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/fleetgate/fleetgate/migrations"
)

// ErrSchemaTooOld means that the database needs Migrate.
var ErrSchemaTooOld = errors.New("the database's schema is older than this program; run `fleetgate migrate` first")

// Migrate brings our schema and River's up to date, and returns how many
// migrations it ran. Several may run at once: they take turns.
func (s *Store) Migrate(ctx context.Context) (ran int, err error) {
	ours, rivers, err := s.migrators()
	if err != nil {
		return 0, err
	}
	defer ours.Close()

	// One lock covers both migrators. It polls, so a waiter holds no snapshot that an index build would wait for.
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 3600))
	if err != nil {
		return 0, err
	}
	session := stdlib.OpenDB(*s.pool.Config().ConnConfig)
	defer session.Close() // Releases the lock.
	conn, err := session.Conn(ctx)
	if err != nil {
		return 0, fmt.Errorf("connect to the database: %w", err)
	}
	defer conn.Close()
	if err := locker.SessionLock(ctx, conn); err != nil {
		return 0, fmt.Errorf("wait for another migration: %w", err)
	}

	jobs, err := rivers.Migrate(ctx, rivermigrate.DirectionUp, nil)
	if err != nil {
		return 0, fmt.Errorf("migrate the job queue: %w", err)
	}
	results, err := ours.Up(ctx)
	if err != nil {
		return 0, fmt.Errorf("migrate: %w", err)
	}
	return len(jobs.Versions) + len(results), nil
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
	ours, rivers, err := s.migrators()
	if err != nil {
		return err
	}
	defer ours.Close()
	current, wanted, err := ours.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	jobs, err := rivers.Validate(ctx, nil)
	if err != nil {
		return fmt.Errorf("read the job queue's version: %w", err)
	}
	if current < wanted || !jobs.OK {
		return ErrSchemaTooOld
	}
	return nil
}

func (s *Store) migrators() (*goose.Provider, *rivermigrate.Migrator[pgx.Tx], error) {
	rivers, err := rivermigrate.New(riverpgxv5.New(s.pool), &rivermigrate.Config{Logger: s.jobConfig().Logger})
	if err != nil {
		return nil, nil, err
	}
	ours, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(s.pool), migrations.Files)
	return ours, rivers, err
}
