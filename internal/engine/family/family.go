// Package family holds the rules for one cluster, its node pools and their queue
// of operations. A cluster template is a family of one.
//
// The package is pure: it reads no database, platform or clock. Package txn loads
// a Family under its lock, the caller changes it in memory, and txn stores its Diff.
package family

import (
	"cmp"
	"slices"
	"time"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Config is what all families share.
type Config struct {
	Drivers platform.Registry
	Timing  Timing
}

// Family is a cluster with its pools and unfinished operations, while it is being changed.
//
// An object's messages are replaced, never modified, so that Finalize can tell what
// changed. Operations are modified in place, and must be passed to MarkChanged.
type Family struct {
	*Config
	// Objects has the root (the cluster or template) first, then its pools. It is empty if the root does not exist.
	Objects []*resource.Object
	// Queue has the unfinished operations, in the order of acceptance.
	Queue []*resource.Operation
	// Parents has the unfinished parent operations, which take no place in the queue.
	Parents []*resource.Operation
	// Now is the database's time when the family was locked.
	Now time.Time
	// Provider is the root's provider, or nil if there is none.
	Provider *v1.Provider
	// Actor is who the events and new operations name, and Reason is why they say that they act.
	Actor, Reason string
	// DryRun says that nothing will be stored, so new operations are only plans.
	DryRun bool

	// loaded has a copy of each object as it was stored, by uid.
	loaded map[string]*resource.Object
	diff   Diff
}

// New returns a family whose objects and operations are as they are stored.
func New(config *Config, now time.Time, objects []*resource.Object, unfinished []*resource.Operation) *Family {
	f := &Family{Config: config, Now: now, Objects: objects, loaded: make(map[string]*resource.Object, len(objects))}
	for _, o := range objects {
		f.loaded[o.UID] = new(*o)
	}
	for _, op := range unfinished {
		f.add(op)
	}
	return f
}

// Stored returns the object with the given uid as it was before any change, or nil if it is new.
func (f *Family) Stored(uid string) *resource.Object { return f.loaded[uid] }

// KindInfo returns what o's driver says about its kind.
func (c *Config) KindInfo(o *resource.Object) platform.RegisteredKind {
	kind, _ := c.Drivers.Find(o.Type, o.Kind) // Package txn refuses a family without a driver.
	return kind
}

func find[T any](among []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(among, match); i >= 0 {
		return among[i]
	}
	return nil
}

// Root returns the cluster or template, which must exist.
func (f *Family) Root() *resource.Object { return f.Objects[0] }

// ByName returns the object with the given name, or nil.
func (f *Family) ByName(name resource.Name) *resource.Object {
	return find(f.Objects, func(o *resource.Object) bool { return o.Name == name })
}

// ByUID returns the object with the given uid, or nil.
func (f *Family) ByUID(uid string) *resource.Object {
	return find(f.Objects, func(o *resource.Object) bool { return o.UID == uid })
}

// Target returns the object that op changes, or nil if that has no record.
func (f *Family) Target(op *resource.Operation) *resource.Object { return f.ByUID(op.TargetUID) }

// Result returns the object that op's response shows: its target, or the pool that replaces that.
func (f *Family) Result(op *resource.Operation) *resource.Object {
	return cmp.Or(f.Successor(op), f.Target(op))
}

// Operation returns the unfinished operation with the given uid, or nil.
func (f *Family) Operation(uid string) *resource.Operation {
	return find(f.Unfinished(), func(op *resource.Operation) bool { return op.UID == uid })
}

// Unfinished returns the operations in the queue, and then the parents.
func (f *Family) Unfinished() []*resource.Operation {
	return append(slices.Clip(f.Queue), f.Parents...)
}

// ClusterOf returns a pool's cluster, and nil for anything else.
func (f *Family) ClusterOf(o *resource.Object) *resource.Object {
	if o.UID == o.RootUID {
		return nil
	}
	return f.ByUID(o.RootUID)
}

// ClusterLabels returns the labels of the named pool's cluster, whether or not the pool exists. Other names have none.
func (f *Family) ClusterLabels(name resource.Name) map[string]string {
	if cluster := f.ByName(name.Parent()); cluster != nil {
		return cluster.Fields.GetLabels()
	}
	return nil
}

// PoolsOf returns a cluster's pools, and nothing for anything else.
func (f *Family) PoolsOf(o *resource.Object) []*resource.Object {
	if o.UID != o.RootUID {
		return nil
	}
	return slices.Clone(f.Objects[1:])
}

// WithPools returns o's pools, if it has any, and then o.
func (f *Family) WithPools(o *resource.Object) []*resource.Object {
	return append(f.PoolsOf(o), o)
}

// QueueOf returns the unfinished operations on o and on its pools.
func (f *Family) QueueOf(o *resource.Object) []*resource.Operation {
	return slices.DeleteFunc(slices.Clone(f.Queue), func(op *resource.Operation) bool {
		return op.TargetUID != o.UID && op.RootUID != o.UID
	})
}

// Ref tells a driver where o is on its platform.
func (f *Family) Ref(o *resource.Object) platform.Ref {
	ref := platform.Ref{
		Type: o.Type, Kind: o.Kind, Location: o.Location,
		ID: o.UpstreamID(), UID: o.Status.GetUpstreamUid(), Marker: o.UID, Account: o.Status.GetAccount(),
		Specs: []resource.Doc{o.Applied},
	}
	for _, patch := range PatchesOn(o, f.Queue) {
		if patch.Values != nil {
			ref.Specs = append(ref.Specs, patch.Values)
		}
	}
	if cluster := f.ClusterOf(o); cluster != nil {
		ref.Cluster = new(f.Ref(cluster))
	}
	return ref
}

// PoolKey is a pool's upstream key, which keeps one upstream pool from having two records.
func PoolKey(cluster *resource.Object, upstreamID string) string {
	return cluster.UID + "/" + upstreamID
}
