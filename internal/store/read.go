package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// Reader is a *Store or a *Tx.
type Reader interface {
	read(ctx context.Context, scan func(pgx.Rows) error, sql string, args ...any) error
}

func (s *Store) read(ctx context.Context, scan func(pgx.Rows) error, sql string, args ...any) error {
	rows, _ := s.pool.Query(ctx, sql, args...) // The rows hold the error too.
	defer rows.Close()
	return explain(scan(rows))
}

// These add to the settings in byIndex.
const (
	byIndexWithoutBitmaps = byIndex + `, set_config('enable_bitmapscan', 'off', true)`
	byIndexWithoutSorting = byIndex + `, set_config('enable_sort', 'off', true)`
)

// readWith is read under settings for the planner, such as byIndex.
func (s *Store) readWith(ctx context.Context, settings string, scan func(pgx.Rows) error, sql string, args ...any) error {
	// A batch is one transaction, so the settings end with it.
	var batch pgx.Batch
	batch.Queue(`SELECT ` + settings)
	batch.Queue(sql, args...).Query(scan)
	return explain(s.pool.SendBatch(ctx, &batch).Close())
}

// into returns a scan that collects all rows.
func into[T any](found *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*found, err = pgx.CollectRows(rows, scan)
		return err
	}
}

// readAll returns a query's rows.
func readAll[T any](ctx context.Context, from Reader, scan pgx.RowToFunc[T], sql string, args ...any) (found []T, err error) {
	err = from.read(ctx, into(&found, scan), sql, args...)
	return found, err
}

// readNamed returns the row of a named resource, or NOT_FOUND.
func readNamed[T any](ctx context.Context, from Reader, name resource.Name, scan pgx.RowToFunc[T], sql string, args ...any) (none T, err error) {
	switch found, err := readAll(ctx, from, scan, sql, args...); {
	case err != nil:
		return none, err
	case len(found) == 0:
		return none, name.NotFound()
	default:
		return found[0], nil
	}
}

// readValue returns the answer of a query that always has one value.
func readValue[T any](ctx context.Context, from Reader, sql string, args ...any) (value T, err error) {
	err = from.read(ctx, func(rows pgx.Rows) (err error) {
		value, err = pgx.CollectOneRow(rows, pgx.RowTo[T])
		return err
	}, sql, args...)
	return value, err
}
