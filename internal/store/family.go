package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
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
	// Provider and Project are nil if there is none. The lock does not cover them.
	Provider *v1.Provider
	Project  *v1.Project
	// GuardrailRevisions identify the guardrails that cover it.
	GuardrailRevisions GuardrailRevisions
}

const (
	isRoot  = ` FROM resources WHERE type = $1 AND name = $2`
	rootUID = `(SELECT uid` + isRoot + `)`
)

// contextColumns returns what scanContext reads, for a provider and a project that are given in SQL.
func contextColumns(provider, project string) string {
	return `clock_timestamp(), (SELECT body || status FROM providers WHERE name = ` + provider + `),
		(SELECT body FROM projects WHERE name = ` + project + `), ` + guardrailRevisions(project)
}

// selectRootContext takes the root's provider, or else the one in $3.
var selectRootContext = `SELECT ` + contextColumns(`coalesce((SELECT provider`+isRoot+`), $3)`, "$4")

// Lock locks the family of the given root until the transaction ends, and reads it.
//
// A caller who may create the root names its provider, which is read in place of the root's if there is none.
func (tx *Tx) Lock(ctx context.Context, root, provider resource.Name) (*Family, error) {
	if tx.preloaded != nil && tx.preloaded.Objects[0].Name == root {
		return tx.preloaded, nil
	}
	if resource.Operations.Contains(root) {
		return tx.lockOperation(ctx, root)
	}
	if resource.TypeOf(root) == nil {
		return nil, root.NeedsNewerRelease()
	}
	// A transaction that has begun must not wait for a second connection.
	if l := (lane{root.Project(), string(provider)}); provider != "" && tx.conn == nil && tx.preloaded == nil {
		if f, err := tx.store.lookUpNewRoot(ctx, l, root); f != nil || err != nil {
			tx.newRootIn = &l
			return f, err
		}
	}

	var (
		f     Family
		pools []*resource.Object
		batch pgx.Batch
		kind  = resource.TypeOf(root).Segment
	)
	// The lock returns the row as its last holder left it, and each later statement has a new snapshot.
	// Each WHERE matches exactly one index, so Postgres chooses correctly even without statistics.
	batch.Queue(selectObject+` WHERE type = $1 AND name = $2 FOR UPDATE`, kind, root).Query(into(&f.Objects, scanObject))
	batch.Queue(selectObject+` WHERE cluster_uid = `+rootUID+` ORDER BY name`, kind, root).Query(into(&pools, scanObject))
	batch.Queue(selectOperation+` WHERE root_uid = `+rootUID+` AND end_time IS NULL ORDER BY seq`, kind, root).Query(into(&f.Queue, scanOperation))
	batch.Queue(selectRootContext, kind, string(root), string(provider), string(root.Project())).QueryRow(func(row pgx.Row) error { return f.scanContext(row) })
	if err := tx.send(ctx, &batch); err != nil {
		return nil, err
	}
	// A root that was created just after the lock found none is not ours to change.
	if len(f.Objects) == 0 {
		f.Queue = nil
		return &f, nil
	}
	f.Objects = append(f.Objects, pools...)
	return &f, nil
}

// scanContext reads contextColumns, and any columns after them into more.
func (f *Family) scanContext(row pgx.Row, more ...any) error {
	var (
		provider, project []byte
		d                 decoder
	)
	columns := []any{&f.Now, &provider, &project, &f.GuardrailRevisions.Root, &f.GuardrailRevisions.Project}
	if err := row.Scan(append(columns, more...)...); err != nil {
		return err
	}
	if provider != nil {
		f.Provider = decode(&d, provider, &v1.Provider{})
	}
	if project != nil {
		f.Project = decode(&d, project, &v1.Project{})
	}
	return d.err
}

// lockOperation locks an operation that is in no queue, and so is its own family.
func (tx *Tx) lockOperation(ctx context.Context, operation resource.Name) (*Family, error) {
	var (
		f     Family
		batch pgx.Batch
	)
	batch.Queue(selectOperation+` WHERE uid = $1 AND end_time IS NULL FOR UPDATE`, operation.ID()).Query(into(&f.Queue, scanOperation))
	batch.Queue(`SELECT clock_timestamp()`).QueryRow(func(row pgx.Row) error { return row.Scan(&f.Now) })
	return &f, tx.send(ctx, &batch)
}
