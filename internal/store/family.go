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

// selectContext has the time, whether the root exists, its provider or else the one in $3, the project in $4, and its guardrails' revisions.
var selectContext = `SELECT clock_timestamp(), root.provider IS NOT NULL,
		(SELECT body || status FROM providers WHERE name = coalesce(root.provider, $3)),
		(SELECT body FROM projects WHERE name = $4), ` + guardrailRevisions("$4") + `
		FROM (SELECT (SELECT provider` + isRoot + `) OFFSET 0) root`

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
	var (
		f      Family
		exists bool
		pools  []*resource.Object
		kind   = resource.TypeOf(root).Segment
	)
	contextArgs := []any{kind, string(root), string(provider), string(root.Project())}
	// A new root has nothing to lock: of two creates, its name lets only one in. So its transaction need not begin yet.
	if provider != "" {
		err := tx.readUnlocked(ctx, func(row pgx.Row) error { return f.scanContext(row, &exists) }, selectContext, contextArgs...)
		if tx.newRoot = !exists; err != nil || !exists {
			return &f, err
		}
	}

	var batch pgx.Batch
	// The lock returns the row as its last holder left it, and each later statement has a new snapshot.
	// Each WHERE matches exactly one index, so Postgres chooses correctly even without statistics.
	batch.Queue(selectObject+` WHERE type = $1 AND name = $2 FOR UPDATE`, kind, root).Query(into(&f.Objects, scanObject))
	batch.Queue(selectObject+` WHERE cluster_uid = `+rootUID+` ORDER BY name`, kind, root).Query(into(&pools, scanObject))
	batch.Queue(selectOperation+` WHERE root_uid = `+rootUID+` AND end_time IS NULL ORDER BY seq`, kind, root).Query(into(&f.Queue, scanOperation))
	batch.Queue(selectContext, contextArgs...).QueryRow(func(row pgx.Row) error { return f.scanContext(row, &exists) })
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

func (f *Family) scanContext(row pgx.Row, exists *bool) error {
	var (
		provider, project []byte
		d                 decoder
	)
	f.Provider, f.Project = nil, nil
	if err := row.Scan(&f.Now, exists, &provider, &project, &f.GuardrailRevisions.Root, &f.GuardrailRevisions.Project); err != nil {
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
