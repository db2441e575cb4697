package syncer

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/family/adoption"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// record lets change record observations in a family, and then corrects its drift.
// An object that differs only in the time of its observation is not rewritten.
//
// unlocked, unless nil, is a recent read of the family. change is tried on that first, and if it finds nothing new, no lock is taken.
func (s *Syncer) record(ctx context.Context, root resource.Name, unlocked *store.Family, change func(*family.Family)) error {
	var drifted []resource.Name
	write := func(tx *store.Tx) error {
		drifted = nil
		t, err := s.txns.Lock(ctx, tx, root, "", txn.SystemActor)
		if err != nil || len(t.Objects) == 0 {
			return err
		}
		change(t.Family)
		for _, o := range t.Objects {
			stored := t.Stored(o.UID)
			// Only a fresh observation counts for or against a correction.
			if stored != nil && stored.Status != o.Status && t.ReviewDrift(o) {
				drifted = append(drifted, o.Name)
			}
			if stored != nil && equalButForTime(stored, o) {
				*o = *stored
			}
		}
		if err := t.Save(ctx); err != nil {
			return err
		}
		tx.DryRun = !tx.HasWrites() // A rollback spares the disk a commit that holds only the lock.
		return nil
	}
	if unlocked != nil && store.ChangesNothing(unlocked, write) && len(drifted) == 0 {
		return nil
	}
	err := s.txns.Store.Write(ctx, root, write)
	for _, name := range drifted {
		if err == nil {
			err = s.correct(ctx, name)
		}
	}
	return err
}

func equalButForTime(stored, o *resource.Object) bool {
	status := proto.CloneOf(o.Status)
	status.ObserveTime = stored.Status.GetObserveTime()
	return stored.BaseState == o.BaseState && proto.Equal(stored.Status, status) && proto.Equal(stored.Observed, o.Observed)
}

// recordListed records what a list shows to exist. It reports whether that covers the root and all its pools.
func recordListed(f *family.Family, found platform.Listed, at time.Time) (confirmed bool) {
	observed := family.ClusterObservation{
		Root: f.CheckOwnership(f.Root(), found.Observation, at), ListedPools: found.Pools, Pools: map[string]family.Observation{},
	}
	if observed.Root.Own == nil || mayBeIncomplete(f, found) {
		return false
	}
	confirmed = true
	for _, pool := range f.PoolsOf(f.Root()) {
		if listed := f.FindListedPool(pool, found.Pools, at); listed.Own != nil {
			observed.Pools[pool.UID] = listed
		} else if found.PoolsErr == nil && family.WasCreated(pool) && !pool.Absent() && f.IdleSince(pool, at) {
			confirmed = false
		}
	}
	adoption.RecordClusterObservation(f, observed, f.IdleSince)
	return confirmed
}

// mayBeIncomplete reports whether a list lacks a field that the root had or should have, and that lists may leave out.
func mayBeIncomplete(f *family.Family, found platform.Listed) bool {
	root := f.Root()
	// A root that was absent is never read directly, so only a list can bring it back.
	return root.Observed != nil && slices.ContainsFunc(f.KindInfo(root).UnreliableInLists, func(field string) bool {
		path := root.Type.Path(field)
		return !path.Has(found.Spec) && (path.Has(root.Observed) || path.Has(root.Applied))
	})
}
