package blueprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/admission"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/mutant"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const everyPool = "*"

// lock is one of a blueprint's locked_fields.
type lock struct {
	// pool is an id or everyPool, or empty for a field of the cluster.
	pool string
	path fieldpath.Path
}

func lockField(i int) string { return fmt.Sprintf("locked_fields[%d]", i) }

func parseLocks(texts []string) (locks []lock, v problem.Violations) {
	for i, text := range texts {
		if l, err := parseLock(text); err != nil {
			v.Add(lockField(i), "%s: %v", problem.Quote(text), err)
		} else {
			locks = append(locks, l)
		}
	}
	return locks, v
}

func parseLock(text string) (l lock, err error) {
	errPoolForm := errors.New("a pool's field is locked as nodePools.*.PATH or nodePools.ID.PATH")
	t := resource.Cluster
	if first, rest, _ := strings.Cut(text, "."); first == "nodePools" || first == "node_pools" {
		t = resource.NodePool
		if l.pool, text, _ = strings.Cut(rest, "."); l.pool == "" || text == "" {
			return l, errPoolForm
		}
	} else if first == "initialNodePools" || first == "initial_node_pools" {
		return l, errPoolForm
	}
	if l.path, err = fieldpath.Parse(t.Descriptor(), text); err != nil {
		return l, err
	}
	for _, segment := range l.path {
		err = cmp.Or(err, checkSettable(segment.Field))
	}
	return l, err
}

// locked returns the paths that are locked in a cluster or pool.
func (r *rendering) locked(name resource.Name) (paths []fieldpath.Path) {
	for _, l := range r.locks {
		switch isCluster := name == name.Root(); {
		case isCluster != (l.pool == ""), !isCluster && l.pool != everyPool && l.pool != name.ID():
		case l.path.In("ttl", "expire_time"): // They are two ways to say one thing.
			paths = append(paths, resource.Cluster.Path("ttl"), resource.Cluster.Path("expire_time"))
		default:
			paths = append(paths, l.path)
		}
	}
	return paths
}

// requires reports whether a pool is one of the blueprint's that a lock names.
func (r *rendering) requires(pool resource.Name) bool {
	return r.of(pool) != nil && len(r.locked(pool)) > 0
}

// models returns the resources whose values the locked fields of a cluster or pool may have.
// A pool that the blueprint lacks may have those of any of its pools, so adding one is no way round a lock.
func (r *rendering) models(name resource.Name) (models []resource.Doc) {
	if own := r.of(name); own != nil {
		return []resource.Doc{own}
	}
	for _, id := range slices.Sorted(maps.Keys(r.pools)) {
		models = append(models, r.pools[id])
	}
	if len(models) == 0 {
		return []resource.Doc{&v1.NodePool{}}
	}
	return models
}

// brokenLocks returns those of the given paths that are locked, and whose values in fields the blueprint does not give.
func (r *rendering) brokenLocks(name resource.Name, fields resource.Doc, paths []fieldpath.Path) (broken []string) {
	locked, models := fieldpath.NewSet(r.locked(name)), r.models(name)
	for _, path := range paths {
		agrees := func(model resource.Doc) bool {
			if path.In(resource.FieldVersion) {
				return !belowMinimum(resource.VersionOf(fields), model)
			}
			return same(path, model, fields)
		}
		if locked.Covers(path) && !slices.ContainsFunc(models, agrees) {
			broken = append(broken, pathFromCluster(name, path))
		}
	}
	return broken
}

// brokenByCreate returns the locks that a new resource would break.
func (r *rendering) brokenByCreate(name resource.Name, fields resource.Doc) []string {
	return r.brokenLocks(name, fields, append(differences(r.models(name)[0], fields), versionPath(name)))
}

// brokenByChange returns the locks that a change breaks. A field that differed already may stay as it is, and a version may rise.
func (r *rendering) brokenByChange(name resource.Name, before, after resource.Doc) []string {
	changed := slices.DeleteFunc(differences(before, after), func(path fieldpath.Path) bool { return path.In(creationOnly...) })
	if was, is := resource.VersionOf(before), resource.VersionOf(after); was == "" || resource.CompareVersions(is, was) < 0 {
		changed = append(changed, versionPath(name))
	}
	return r.brokenLocks(name, after, changed)
}

// CheckLocks is the admission check that keeps a blueprint's locked fields, and the pools that its locks name.
// Creates are checked earlier too, by Expand, which still sees the fields that count only at creation.
func CheckLocks(_ context.Context, w *admission.Write) error {
	if len(w.Objects) == 0 || w.OnlyRemovesFinalizers() || mutant.Is(mutant.NoLocks) {
		return nil
	}
	r, err := governing(w.Family)
	if err := cmp.Or(err, r.checkWrite(w)); err != nil {
		return err
	}
	status := w.Root().Status
	if status.GetNextRendering() == nil || family.OperationKindOf(w.Operation) == family.UpdateBlueprint {
		return nil
	}
	// The write outlasts a change of blueprint that is under way, which may yet be cancelled.
	present, err := openRendering(status.GetRendering())
	if present == nil {
		return err
	}
	var broken []string
	for _, o := range w.Affected(w.Operation) {
		if w.Stored(o.UID) == nil {
			broken = append(broken, present.brokenLocks(o.Name, o.Fields, lastingDifferences(present.models(o.Name)[0], o.Fields))...)
		}
	}
	return cmp.Or(present.errLocked(broken), present.checkWrite(w))
}

// checkWrite refuses a write that breaks one of r's locks in what exists already. r may be nil.
func (r *rendering) checkWrite(w *admission.Write) error {
	if r == nil || len(r.locks) == 0 {
		return nil
	}
	if target := w.Operation.Target(); family.OperationKindOf(w.Operation) == family.Delete {
		if target != target.Root() && w.Stored(w.Operation.TargetUID) != nil && r.requires(target) {
			return problem.New(problem.FieldLocked, "%s locks fields of the pool %s, which therefore goes only with its cluster", r.name(), target.ID())
		}
		return nil
	}
	var broken []string
	for _, o := range w.Affected(w.Operation) {
		stored := w.Stored(o.UID)
		if stored == nil {
			continue
		}
		broken = append(broken, r.brokenByChange(o.Name, stored.Fields, o.Fields)...)
		if stored.Applied != o.Applied { // A queued change may hide what an ACCEPT has put there.
			broken = append(broken, r.brokenByChange(o.Name, stored.Applied, o.Applied)...)
		}
	}
	return r.errLocked(broken)
}

// errLocked returns the refusal for some broken locks, or nil if there are none.
func (r *rendering) errLocked(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	refusal := problem.New(problem.FieldLocked, "%s locks %s; only the values that it gives are allowed", r.name(), listFew(paths))
	for _, path := range paths {
		refusal.Violations.Add(path, "is locked by %s", r.name())
	}
	return refusal
}

func versionPath(name resource.Name) fieldpath.Path {
	return resource.TypeOf(name).Path(resource.FieldVersion)
}

// pathFromCluster spells a path of a cluster or pool as status.overrides does.
func pathFromCluster(name resource.Name, path fieldpath.Path) string {
	if name == name.Root() {
		return path.String()
	}
	return admission.PoolPath(name.ID()) + "." + path.String()
}
