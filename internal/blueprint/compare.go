package blueprint

import (
	"maps"
	"slices"

	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// creationOnly are the fields of a blueprint that count only when a resource is created.
var creationOnly = []string{"ttl", "expire_time", "management", "deletion_protection"}

// differences returns the paths at which two clusters, or two pools, differ. Each is a scalar,
// a list or an empty message. `blueprint` and `version` are left out, since neither is compared for equality.
// So is what `apply --owner` records, which is no override and breaks no lock.
func differences(a, b resource.Doc) []fieldpath.Path {
	found := map[string]fieldpath.Path{}
	for _, path := range slices.Concat(fieldpath.DeepLeaves(a), fieldpath.DeepLeaves(b)) {
		isKind := len(path) == 1 && resource.IsSpec(path) && path.Last().Field.ContainingOneof() != nil && isObject(path.Last().Field)
		if !isKind && !path.In("blueprint", resource.FieldVersion) && !resource.IsOwnership(path) && !same(path, a, b) {
			found[path.String()] = path
		}
	}
	paths := make([]fieldpath.Path, 0, len(found))
	for _, text := range slices.Sorted(maps.Keys(found)) {
		paths = append(paths, found[text])
	}
	return paths
}

// lastingDifferences is differences for a resource that has been created from rendered.
func lastingDifferences(rendered, fields resource.Doc) []fieldpath.Path {
	return slices.DeleteFunc(differences(rendered, fields), func(path fieldpath.Path) bool {
		return path.In(creationOnly...) || path.In("upstream_id") && !path.Has(rendered) // fleetgate fills that in.
	})
}

// same reports whether a and b agree at a leaf. Of a message, only its presence counts.
func same(path fieldpath.Path, a, b resource.Doc) bool {
	x, inA := path.Get(a)
	y, inB := path.Get(b)
	return inA == inB && (!inA || path.IsBlock() || x.Equal(y))
}

// belowMinimum reports whether version is older than a rendering's, which is only a minimum.
func belowMinimum(version string, rendered resource.Doc) bool {
	return resource.CompareVersions(version, resource.VersionOf(rendered)) < 0
}
