package resource

import (
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
)

// The annotations that `apply --owner` writes.
const (
	// OwnerAnnotation names the set of files that a resource is kept in.
	OwnerAnnotation = "fleetgate.dev/owner"
	// FieldsAnnotation lists the fields that those files set, in the syntax of an update mask.
	FieldsAnnotation = "fleetgate.dev/fields"
)

// WarningOtherOwnersPool is among the warnings of a cluster's delete. `apply --prune` looks
// for this text, since the caller may not be allowed to see the pool itself.
const WarningOtherOwnersPool = "this also deletes a node pool that has another owner"

// OwnerOf returns a resource's owner, or "".
func OwnerOf(m Message) string { return m.GetAnnotations()[OwnerAnnotation] }

// HasOtherOwner reports whether a resource has an owner, and it is not the given one.
func HasOtherOwner(m Message, owner string) bool { return OwnerOf(m) != "" && OwnerOf(m) != owner }

// IsOwnerName reports whether text can name an owner. It has the syntax of a label's key, such as acme/fleet.
func IsOwnerName(text string) bool { return isQualifiedName(text) }

// OwnershipPaths returns the paths of the two annotations in a resource.
func OwnershipPaths(m Message) []fieldpath.Path {
	annotations := field(m.ProtoReflect(), "annotations")
	return []fieldpath.Path{{{Field: annotations, Key: OwnerAnnotation, Keyed: true}}, {{Field: annotations, Key: FieldsAnnotation, Keyed: true}}}
}

// IsOwnership reports whether path is one of OwnershipPaths.
func IsOwnership(path fieldpath.Path) bool {
	return path.In("annotations") && (path[0].Key == OwnerAnnotation || path[0].Key == FieldsAnnotation)
}

// ClearOwnership removes the two annotations from a resource, and from a cluster's initial pools. What is
// made from a copy of `get -o yaml` would otherwise belong to an owner whose files lack it, and be pruned.
func ClearOwnership(m Message) {
	for _, path := range OwnershipPaths(m) {
		path.Clear(m)
	}
	cluster, _ := m.(*v1.Cluster)
	for _, pool := range cluster.GetInitialNodePools() {
		ClearOwnership(pool)
	}
}
