package store

import (
	"context"
	"errors"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// This file reads several families with the statements that Lock needs for one.

const (
	// Each name gets a look-up of its own. For name = ANY, a plan made while the table was small reads the whole type.
	rootUIDs     = `ANY (ARRAY(SELECT (SELECT uid FROM resources WHERE type = $1 AND name = root) FROM unnest($2::text[]) root))`
	isAmongRoots = ` WHERE uid = ` + rootUIDs
)

var selectContexts = `SELECT ` + contextColumns("r.provider", "r.project") + `, r.provider, r.project
	FROM (SELECT DISTINCT provider, project FROM resources` + isAmongRoots + `) r`

// errNotPreloaded is the answer to any read of a transaction that has only its preloaded family.
var errNotPreloaded = errors.New("the transaction needs more than its family")

// familyReader collects the rows of some clusters.
type familyReader struct {
	// maxBytes, unless zero, fails the read once its rows are larger than this together.
	maxBytes, bytesRead int

	roots, pools []*resource.Object
	operations   []*resource.Operation
	// contexts has a Family without objects for each provider and project.
	contexts map[[2]resource.Name]*Family
}

// queue adds the statements to a batch. locking ends the one that reads the roots.
func (r *familyReader) queue(batch *pgx.Batch, roots []resource.Name, locking string) {
	kind, names := resource.Clusters.Segment, make([]string, len(roots))
	r.contexts = map[[2]resource.Name]*Family{}
	for i, root := range roots {
		names[i] = string(root)
	}
	batch.Queue(selectObject+isAmongRoots+locking, kind, names).Query(into(&r.roots, counted(r, scanObject)))
	batch.Queue(selectObject+` WHERE cluster_uid = `+rootUIDs+` ORDER BY name`, kind, names).Query(into(&r.pools, counted(r, scanObject)))
	batch.Queue(selectOperation+` WHERE root_uid = `+rootUIDs+` AND end_time IS NULL ORDER BY seq`, kind, names).Query(into(&r.operations, counted(r, scanOperation)))
	batch.Queue(selectContexts, kind, names).Query(r.scanContexts)
}

// counted is scan, but it decodes no row past the reader's maxBytes.
func counted[T any](r *familyReader, scan pgx.RowToFunc[T]) pgx.RowToFunc[T] {
	return func(row pgx.CollectableRow) (none T, err error) {
		for _, value := range row.RawValues() {
			r.bytesRead += len(value)
		}
		if r.maxBytes > 0 && r.bytesRead > r.maxBytes {
			return none, errors.New("the families are too large to read together")
		}
		return scan(row)
	}
}

func (r *familyReader) scanContexts(rows pgx.Rows) error {
	for rows.Next() {
		var (
			f   Family
			key [2]resource.Name
		)
		if err := f.scanContext(rows, (*string)(&key[0]), (*string)(&key[1])); err != nil {
			return err
		}
		r.contexts[key] = &f
	}
	return rows.Err()
}

// families returns what was read, by root.
func (r *familyReader) families() map[resource.Name]*Family {
	byName, byUID := map[resource.Name]*Family{}, map[string]*Family{}
	for _, root := range r.roots {
		f := *r.contexts[[2]resource.Name{root.Provider, root.Name.Project()}]
		f.Objects = []*resource.Object{root}
		byName[root.Name], byUID[root.UID] = &f, &f
	}
	for _, pool := range r.pools {
		if f := byUID[pool.RootUID]; f != nil {
			f.Objects = append(f.Objects, pool)
		}
	}
	for _, op := range r.operations {
		if f := byUID[op.RootUID]; f != nil {
			f.Queue = append(f.Queue, op)
		}
	}
	return byName
}

// ReadFamilies returns the families of those of roots that are a provider's clusters. They are as of one moment, and not locked.
func (s *Store) ReadFamilies(ctx context.Context, provider resource.Name, roots []resource.Name) (map[resource.Name]*Family, error) {
	var (
		batch  pgx.Batch
		reader familyReader
	)
	batch.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ`)
	batch.Queue(`SELECT ` + byIndex)
	reader.queue(&batch, roots, "")
	batch.Queue(`ROLLBACK`)
	if err := s.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, explain(err)
	}
	families := reader.families()
	maps.DeleteFunc(families, func(_ resource.Name, f *Family) bool { return f.Objects[0].Provider != provider })
	return families, nil
}

// ChangesNothing reports whether fn succeeds and writes nothing when its Lock returns f. It does not use the database.
func ChangesNothing(f *Family, fn func(*Tx) error) bool {
	tx := &Tx{preloaded: f}
	return fn(tx) == nil && tx.err == nil && !tx.HasWrites()
}
