package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// Changes to different clusters can share a transaction: their group locks and reads the
// families together, lets each caller change its own, and commits all their writes.

// Past either limit a group is rolled back, and its members run alone.
const (
	// maxGroupBytes keeps a group's families together smaller than the largest that one connection can load.
	maxGroupBytes = 4 << 20
	// maxMemberWait is well below the time after which Postgres ends an idle transaction.
	maxMemberWait = 2 * time.Second
)

// update is one caller's part in a group. Each channel is used once, in this order.
type update struct {
	ctx  context.Context
	root resource.Name
	// family gets nil if the group could not lock it, and then the others are not used.
	family    chan *Family
	writes    chan []*pgx.QueuedQuery
	committed chan error
}

// WriteFamily is Write for a worker's fn that locks the family of root. It shares a transaction with other such
// calls for the project and provider. If the family is already locked, if fn reads anything else, or if
// the group is rolled back, then fn runs in a transaction of its own. So it may be called twice.
func (s *Store) WriteFamily(ctx context.Context, root, provider resource.Name, wait LockWait, fn func(*Tx) error) error {
	return s.writeInGroup(ctx, s.workerUpdates, string(provider), root, wait, fn)
}

// WriteFamilyFor is WriteFamily for a caller's request. A group waits for its slowest member,
// and a caller's input decides how slow that is, so callers share with nobody else.
func (s *Store) WriteFamilyFor(ctx context.Context, root resource.Name, caller string, fn func(*Tx) error) error {
	return s.writeInGroup(ctx, s.callerUpdates, caller, root, WaitInFull, fn)
}

func (s *Store) writeInGroup(ctx context.Context, groups *grouper[*update], key string, root resource.Name, wait LockWait, fn func(*Tx) error) error {
	if resource.Clusters.Contains(root) {
		u := &update{ctx, root, make(chan *Family, 1), make(chan []*pgx.QueuedQuery, 1), make(chan error, 1)}
		groups.join(lane{root.Project(), key}, u)
		tx := &Tx{}
		if err := u.run(tx, s.writers.maxWait, fn); !errors.Is(err, errGroupFailed) {
			return s.finish(ctx, root, tx, err)
		}
	}
	return s.write(ctx, root, wait, fn)
}

// run waits for its family, calls fn, hands its writes to the group, and waits for the commit.
func (u *update) run(tx *Tx, maxWait time.Duration, fn func(*Tx) error) error {
	defer close(u.writes) // The group goes on without these writes, even after a panic.
	select {
	case tx.preloaded = <-u.family:
	case <-u.ctx.Done():
		return u.ctx.Err()
	case <-time.After(maxWait):
		return errContended()
	}
	if tx.preloaded == nil {
		return errGroupFailed
	}
	switch err := fn(tx); {
	case u.ctx.Err() != nil: // As in a transaction of its own, a caller who has gone commits nothing.
		return u.ctx.Err()
	// A read would miss the writes of the group's other members, such as those that count against a quota.
	case errors.Is(tx.err, errNotPreloaded), tx.DryRun:
		return errGroupFailed
	case err != nil || tx.err != nil:
		return cmp.Or(err, tx.err)
	}
	u.writes <- tx.writes.QueuedQueries
	return <-u.committed
}

func (s *Store) runUpdates(l lane, group []*update) {
	if group = slices.DeleteFunc(group, func(u *update) bool { return u.ctx.Err() != nil }); len(group) == 0 {
		return
	}
	err := s.inGroupTurn(group[0].ctx, l, func(ctx context.Context, conn *pgxpool.Conn) error { return updateGroup(ctx, conn, group) })
	for _, u := range group {
		close(u.family)
		u.committed <- err
	}
}

// updateGroup runs one group's transaction.
func updateGroup(ctx context.Context, conn *pgxpool.Conn, group []*update) (err error) {
	defer func() {
		// If decoding a row panics, it does so again in its own member's transaction, whose caller recovers.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a group: %v", cause)
		}
	}()
	roots := make([]resource.Name, len(group))
	for i, u := range group {
		roots[i] = u.root
	}
	reader, reads := familyReader{maxBytes: maxGroupBytes}, beginGroup()
	reader.queue(reads, roots, ` FOR UPDATE SKIP LOCKED`)
	if err := conn.SendBatch(ctx, reads).Close(); err != nil {
		return err
	}

	var members []*update
	families := reader.families()
	for _, u := range group {
		if u.family <- families[u.root]; families[u.root] != nil {
			members = append(members, u)
		}
		delete(families, u.root) // A second change of one family must see the first.
	}
	var writes pgx.Batch
	tooLate := time.After(maxMemberWait)
	for _, u := range members {
		select {
		case queries := <-u.writes:
			writes.QueuedQueries = append(writes.QueuedQueries, queries...)
		case <-tooLate:
			return errGroupFailed
		}
	}
	if writes.Len() == 0 {
		return nil
	}
	return commitGroup(ctx, conn, &writes)
}
