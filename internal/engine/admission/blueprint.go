package admission

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Blueprints works out what a cluster's `blueprint` asks for. Admission turns that into operations.
type Blueprints interface {
	// Expand completes the body of a new cluster that names a blueprint, or of a new pool in a cluster that has one.
	Expand(ctx context.Context, w *Write, name resource.Name, body resource.Doc) (Expansion, error)
	// Merge returns what must change for the family to follow another blueprint, revision or
	// set of parameters, or none. It returns nil if wanted turns out to be what the cluster has.
	Merge(ctx context.Context, w *Write, wanted *v1.BlueprintReference) (*Merge, error)
	// Origin returns the blueprint that a pool comes from, or "".
	Origin(w *Write, pool resource.Name) (resource.Name, error)
}

// Expansion is a create's body, laid over what the blueprint gives.
type Expansion struct {
	Body resource.Doc
	// Rendering is set for a cluster.
	Rendering *record.Rendering
	// Management is what the blueprint gives each new resource, and Maintenance what it gives
	// the cluster. An admin wrote them, so using them takes none.
	Management  map[resource.Name]*v1.Management
	Maintenance *v1.Maintenance
}

// Merge is the changes that bring a family in line with a new rendering.
type Merge struct {
	// Rendering is empty if the cluster is to have no blueprint.
	Rendering *record.Rendering
	// Updates has one entry for the cluster, and one for each pool that follows the rendering, by name.
	Updates  map[resource.Name]MergedFields
	NewPools map[string]*v1.NodePool
	// Retries are the pools whose failed create is tried again.
	Retries  []*resource.Object
	Warnings []string
}

// MergedFields is all the fields that a resource is to have.
type MergedFields struct {
	Fields resource.Doc
	// Resent are paths to send even if the spec has those values already.
	Resent []fieldpath.Path
}

const fieldBlueprint = "blueprint"

// BlueprintOf returns the blueprint that doc names, or nil.
func BlueprintOf(doc resource.Doc) *v1.BlueprintReference {
	cluster, _ := doc.(*v1.Cluster)
	return cluster.GetBlueprint()
}

// expand replaces a draft's body with what it stands for, if a blueprint has a say in that.
func (w *Write) expand(ctx context.Context, d *draft) (expansion Expansion, err error) {
	cluster, name := w.ByName(d.parent), d.Name(d.parent, d.id)
	inherits := cluster != nil && cmp.Or(cluster.Status.GetNextRendering(), cluster.Status.GetRendering()).GetBlueprint() != nil
	if BlueprintOf(d.body) == nil && !inherits {
		return expansion, nil
	}
	if expansion, err = w.blueprints.Expand(ctx, w, name, d.body); err != nil {
		return expansion, err
	}
	d.body = expansion.Body
	// The lock read only a provider that the request itself names.
	if provider := providerOf(d.body); w.Provider == nil && resource.Providers.Contains(provider) {
		switch found, err := store.Providers.Get(ctx, w.Tx, provider); {
		case err == nil:
			w.Provider = found
		case !problem.Is(err, problem.NotFound):
			return expansion, err
		}
	}
	return expansion, resource.CheckCompatible(w.Provider)
}

// updateWithBlueprint is update for a request that may change `blueprint`.
func (w *Write) updateWithBlueprint(ctx context.Context, o *resource.Object, body resource.Doc, mask resource.Mask) error {
	present := BlueprintOf(o.Fields)
	if present == nil && BlueprintOf(body) == nil {
		return w.update(o, body, mask)
	}
	var inner, v problem.Violations
	edit := w.KindInfo(o).Edit(&inner, o, resource.ResolveTTL(&inner, o.Fields, body, w.Now), mask)
	wanted := BlueprintOf(edit.After)
	if proto.Equal(wanted, present) {
		return w.update(o, body, mask)
	}
	if wanted.GetName() != present.GetName() && wanted != nil {
		wanted.Revision = nil // The present number means nothing for another blueprint.
		if given := BlueprintOf(body); given != nil {
			wanted.Revision = given.Revision
		}
	}
	v.Nest(o.Type.Field(), inner)
	if err := cmp.Or(resource.CheckEtag(o.Name, w.Request.Etag, o.Etag), w.authorize(resource.Update, o, o.Fields), v.Err()); err != nil {
		return err
	}
	merge, err := w.blueprints.Merge(ctx, w, wanted)
	if err != nil {
		return err
	}
	// What the request itself changes is laid over the merge.
	own := slices.DeleteFunc(slices.Concat(edit.Changed, edit.Patch.Paths), func(path fieldpath.Path) bool { return path.In(fieldBlueprint) })
	if merge == nil {
		return w.update(o, edit.After, resource.MaskOf(own))
	}
	cluster := merge.Updates[o.Name]
	for _, path := range own {
		path.Copy(cluster.Fields, edit.After)
	}
	merge.Updates[o.Name] = MergedFields{cluster.Fields, append(cluster.Resent, edit.Patch.Paths...)}
	return w.beginUpdateBlueprint(ctx, o, merge)
}

// beginUpdateBlueprint begins the parent operation, and a child for each resource that changes.
func (w *Write) beginUpdateBlueprint(ctx context.Context, cluster *resource.Object, merge *Merge) error {
	if err := family.CheckNotDeleting(cluster); err != nil {
		return err
	}
	if len(w.Parents) > 0 {
		return problem.New(problem.WrongState, "%s is still changing %s; wait for it, or cancel it", w.Parents[0].Name(), w.Parents[0].Target())
	}
	family.EditStatus(cluster, func(status *record.Status) { status.NextRendering = merge.Rendering })
	next := family.WithNextBlueprint(cluster)
	parent := w.begin(family.UpdateBlueprint, cluster, resource.Changes(fieldpath.Diff(cluster.Fields, next), cluster.Fields, next)...)
	parent.Meta.Warnings = merge.Warnings

	// The cluster goes first, since no pool may be newer than it. New pools come before others shrink.
	pools := w.PoolsOf(cluster)
	if err := w.updateAsChild(cluster, merge); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(merge.NewPools)) {
		d := draft{Type: resource.NodePool, parent: cluster.Name, id: id, body: merge.NewPools[id], idField: PoolPath(id), bodyField: PoolPath(id)}
		if err := w.beginChild(func(child *Write) error { return child.create(ctx, d) }); err != nil {
			return err
		}
	}
	for _, pool := range pools {
		if err := w.updateAsChild(pool, merge); err != nil {
			return namePool(pool, err)
		}
	}
	for _, pool := range merge.Retries {
		if err := w.beginChild(func(child *Write) error { return child.reconcile(pool, v1.ReconcileMode_APPLY, nil) }); err != nil {
			return namePool(pool, err)
		}
	}
	return nil
}

// updateAsChild begins a child that gives o its merged fields, if it needs one.
func (w *Write) updateAsChild(o *resource.Object, merge *Merge) error {
	merged, follows := merge.Updates[o.Name]
	if !follows || o.Type == resource.NodePool && mutant.Is(mutant.PoolsLeftBehind) {
		return nil
	}
	paths := append(fieldpath.Diff(o.Fields, merged.Fields), merged.Resent...)
	if len(paths) == 0 {
		return nil
	}
	return w.beginChild(func(child *Write) error { return child.update(o, merged.Fields, resource.MaskOf(paths)) })
}

// namePool has the violations of a child's request say which pool they are about.
func namePool(pool *resource.Object, err error) error {
	invalid, ok := errors.AsType[*problem.Error](err)
	if !ok || invalid.Reason != problem.InvalidArgument || len(invalid.Violations) == 0 {
		return err
	}
	var v problem.Violations
	for _, each := range invalid.Violations {
		v.Add(PoolPath(pool.Name.ID())+strings.TrimPrefix(each.Field, pool.Type.Field()), "%s", each.Description)
	}
	return v.Err()
}
