package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// Family is all that one lock covers: a cluster with its pools, or a template,
// and their unfinished operations.
type Family struct {
	// Objects has the root first, then its pools by name. It is empty if there is no such root.
	Objects []*resource.Object
	// Queue is in the order of acceptance.
	Queue []*resource.Operation
	// Now is the database's clock, which all replicas share, just after the lock was taken.
	Now time.Time
}

// Lock locks the family of the given root until the transaction ends, and reads it.
func (tx *Tx) Lock(ctx context.Context, root resource.Name) (*Family, error) {
	if resource.TypeOf(root) == nil {
		return tx.lockAlone(ctx, root)
	}
	const rootUID = `(SELECT uid FROM resources WHERE type = $1 AND name = $2)`
	var (
		f      Family
		locked []string
		batch  pgx.Batch
		kind   = resource.TypeOf(root).Segment
	)
	// Each statement has its own snapshot, so those after the lock see what its last holder wrote.
	collect(batch.Queue(`SELECT uid::text FROM resources WHERE type = $1 AND name = $2 FOR UPDATE`, kind, root),
		&locked, pgx.RowTo[string])
	collect(batch.Queue(selectWhole+` WHERE uid = `+rootUID+` OR cluster_uid = `+rootUID+` ORDER BY name`, kind, root),
		&f.Objects, scanObject)
	collect(batch.Queue(selectOperation+` WHERE project = $3 AND root_uid = `+rootUID+` AND end_time IS NULL ORDER BY seq`,
		kind, root, root.Project()), &f.Queue, scanOperation)
	batch.Queue(`SELECT clock_timestamp()`).QueryRow(func(row pgx.Row) error { return row.Scan(&f.Now) })
	if err := tx.tx.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, explain(err)
	}
	// A root that was created just after the lock found none is not ours to change.
	if len(locked) == 0 {
		return &Family{Now: f.Now}, nil
	}
	for _, o := range f.Objects {
		if o.Applied == nil {
			o.Applied = resource.Spec(o.Fields)
		}
	}
	return &f, nil
}

// lockAlone makes a family of an operation that is in no queue.
func (tx *Tx) lockAlone(ctx context.Context, operation resource.Name) (*Family, error) {
	var (
		f     Family
		batch pgx.Batch
	)
	collect(batch.Queue(selectOperation+` WHERE uid = $1 AND end_time IS NULL FOR UPDATE`, operation.ID()), &f.Queue, scanOperation)
	batch.Queue(`SELECT clock_timestamp()`).QueryRow(func(row pgx.Row) error { return row.Scan(&f.Now) })
	return &f, explain(tx.tx.SendBatch(ctx, &batch).Close())
}

func collect[T any](query *pgx.QueuedQuery, into *[]T, scan pgx.RowToFunc[T]) {
	query.Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, scan)
		return err
	})
}
