package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/resource"
)

// lane is one project's clusters on one provider. A group stays within one, so it can hold up no other project.
type lane struct{ project, provider resource.Name }

// groupUpdater lets changes to different clusters share a transaction: it locks and reads their
// families together, lets each caller change its own, and commits all their writes.
//
// It never waits for a group to fill. The changes that arrive while a lane is busy are its next group.
type groupUpdater struct {
	mu sync.Mutex
	// waiting has an entry for each busy lane.
	waiting map[lane][]*update
}

// update is one caller's part in a group. Each channel is used once, in this order.
type update struct {
	ctx  context.Context
	root resource.Name
	// family gets nil if the group could not lock it, and then the others are not used.
	family    chan *Family
	writes    chan []*pgx.QueuedQuery
	committed chan error
}

// WriteFamily is Write for an fn that locks the family of root, which has the given provider. It shares
// a transaction with other such calls. If the family is already locked, if fn reads anything else, or if
// the group is rolled back, then fn runs in a transaction of its own. So it may be called twice.
func (s *Store) WriteFamily(ctx context.Context, root, provider resource.Name, fn func(*Tx) error) error {
	if resource.Clusters.Contains(root) {
		u := &update{ctx, root, make(chan *Family, 1), make(chan []*pgx.QueuedQuery, 1), make(chan error, 1)}
		if l := (lane{root.Project(), provider}); s.updates.join(l, u) {
			go s.runGroups(l)
		}
		tx := &Tx{preloaded: <-u.family}
		if err := u.run(tx, fn); !errors.Is(err, errGroupFailed) {
			return s.finish(ctx, root, tx, err)
		}
	}
	return s.Write(ctx, root, fn)
}

// run calls fn, hands its writes to the group, and waits for the commit.
func (u *update) run(tx *Tx, fn func(*Tx) error) error {
	if tx.preloaded == nil {
		return errGroupFailed
	}
	defer close(u.writes) // The group goes on without these writes, even after a panic.
	switch err := fn(tx); {
	// A read would miss the writes of the group's other members, such as those that count against a quota.
	case errors.Is(tx.err, errNotPreloaded), tx.DryRun:
		return errGroupFailed
	case err != nil || tx.err != nil:
		return cmp.Or(err, tx.err)
	}
	u.writes <- tx.writes.QueuedQueries
	return <-u.committed
}

// join adds u to its lane. It reports whether the lane was idle, and then the caller must start runGroups.
func (g *groupUpdater) join(l lane, u *update) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	waiting, busy := g.waiting[l]
	g.waiting[l] = append(waiting, u)
	return !busy
}

// next takes a lane's next group. If nobody waits, the lane is idle.
func (g *groupUpdater) next(l lane) []*update {
	g.mu.Lock()
	defer g.mu.Unlock()
	waiting := g.waiting[l]
	size := min(len(waiting), maxGroupSize)
	if g.waiting[l] = slices.Clone(waiting[size:]); size == 0 {
		delete(g.waiting, l)
	}
	return waiting[:size]
}

func (s *Store) runGroups(l lane) {
	for group := s.updates.next(l); len(group) > 0; group = s.updates.next(l) {
		// One member that gives up must not cancel the others. The first one's trace shows the transaction.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(group[0].ctx), maxLockWait)
		err := s.writers.inTurnFor(ctx, resource.Root, l.project, func() error { return s.updateGroup(ctx, l, group) })
		cancel()
		for _, u := range group {
			close(u.family)
			u.committed <- err
		}
	}
}

// updateGroup runs one group's transaction.
func (s *Store) updateGroup(ctx context.Context, l lane, group []*update) (err error) {
	defer func() {
		// If decoding a row panics, it does so again in its own member's transaction, whose caller recovers.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a group: %v", cause)
		}
	}()
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer release(ctx, conn)

	roots := make([]resource.Name, len(group))
	for i, u := range group {
		roots[i] = u.root
	}
	reader, reads := familyReader{provider: l.provider}, beginGroup()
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
	for _, u := range members {
		writes.QueuedQueries = append(writes.QueuedQueries, <-u.writes...)
	}
	if writes.Len() == 0 {
		return nil
	}
	return commitGroup(ctx, conn, &writes)
}
