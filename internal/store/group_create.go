package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// A new root has nothing to lock: of two creates, its name lets only one in. So creates
// share the read that comes before their checks, and the transaction that comes after.

// lookup is one create's part in a shared read.
type lookup struct {
	ctx  context.Context
	root resource.Name
	// family is set before done gets its value. It stays nil if the root exists.
	family *Family
	done   chan error
}

// lookUpNewRoot returns the empty family of a root that does not exist, or else nil. The read begins after the call.
func (s *Store) lookUpNewRoot(ctx context.Context, l lane, root resource.Name) (*Family, error) {
	member := &lookup{ctx: ctx, root: root, done: make(chan error, 1)}
	s.lookups.join(l, member)
	if err := await(ctx, member.done); err != nil {
		return nil, err
	}
	return member.family, nil
}

var selectLookups = `SELECT ` + contextColumns("$1", "$2") + `,
	ARRAY(SELECT (SELECT name FROM resources WHERE type = root.type AND name = root.name) FROM unnest($3::text[], $4::text[]) root (type, name))`

func (s *Store) runLookups(l lane, group []*lookup) {
	ctx, cancel := groupContext(group[0].ctx)
	defer cancel()
	types, names := make([]string, len(group)), make([]string, len(group))
	for i, member := range group {
		types[i], names[i] = resource.TypeOf(member.root).Segment, string(member.root)
	}
	var (
		shared Family
		found  []*string
	)
	scan := func(rows pgx.Rows) error {
		_, err := pgx.CollectOneRow(rows, func(row pgx.CollectableRow) (any, error) { return nil, shared.scanContext(row, &found) })
		return err
	}
	err := s.readWith(ctx, byIndex, scan, selectLookups, l.key, string(l.project), types, names)
	for i, member := range group {
		if err == nil && found[i] == nil {
			member.family = new(shared)
		}
		member.done <- err
	}
}

// insert is one create's part in a shared transaction.
type insert struct {
	ctx    context.Context
	writes []*pgx.QueuedQuery
	done   chan error
}

// commitInGroup returns when the writes are committed. After errGroupFailed, the caller must try them alone.
func (s *Store) commitInGroup(ctx context.Context, l lane, writes []*pgx.QueuedQuery) error {
	member := &insert{ctx, writes, make(chan error, 1)}
	s.inserts.join(l, member)
	return await(ctx, member.done)
}

func (s *Store) runInserts(l lane, group []*insert) {
	if group = slices.DeleteFunc(group, func(member *insert) bool { return member.ctx.Err() != nil }); len(group) == 0 {
		return
	}
	batch := beginGroup()
	for _, member := range group {
		for _, write := range member.writes {
			// A copy, because pgx ties a query to the first connection that it is sent on.
			batch.QueuedQueries = append(batch.QueuedQueries, new(*write))
		}
	}
	err := s.inGroupTurn(group[0].ctx, l, func(ctx context.Context, conn *pgxpool.Conn) error { return commitGroup(ctx, conn, batch) })
	for _, member := range group {
		member.done <- err
	}
}

func await(ctx context.Context, done <-chan error) error {
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
