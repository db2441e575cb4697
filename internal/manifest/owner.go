package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Owned is a manifest as an owner applies it to the resource's present state.
type Owned struct {
	*Manifest
	// Dropped has the fields that the owner's files set before, and now leave out. They are among Unset.
	Dropped []fieldpath.Path
	// Notes say where the write does not follow the file, and why.
	Notes []string
}

// OwnedBy returns m with what an owner adds: the two annotations, the unsetting of the fields that its
// files have dropped, and no version below the present one. current is nil if the resource does not exist.
// With the owner "", the write only removes the annotations.
func (m *Manifest) OwnedBy(owner string, current resource.Message) Owned {
	o := Owned{Manifest: &Manifest{Name: m.Name, Collection: m.Collection, Resource: proto.CloneOf(m.Resource), Unset: slices.Clone(m.Unset), nodes: m.nodes}}
	annotations := resource.OwnershipPaths(m.Resource)
	if owner == "" {
		o.Unset = append(o.Unset, annotations...)
		return o
	}
	if current != nil {
		if resource.OwnerOf(current) == owner { // Another owner's record is of other files.
			o.dropFields(resource.Writable(current))
		}
		o.spareOwnership(current)
		o.leaveOutOldVersion(current)
		o.leaveOutOldRevision(current)
	}
	for i, value := range []string{owner, m.fieldList()} {
		annotations[i].Set(o.Resource, protoreflect.ValueOfString(value))
	}
	return o
}

// ignoreOwnership keeps a file from setting or unsetting the two annotations.
func (m *Manifest) ignoreOwnership() {
	resource.ClearOwnership(m.Resource)
	m.Unset = slices.DeleteFunc(m.Unset, resource.IsOwnership)
}

// spareOwnership makes `annotations: null` remove every annotation but the owner's two.
func (o *Owned) spareOwnership(current resource.Message) {
	i := slices.IndexFunc(o.Unset, func(path fieldpath.Path) bool { return path.In("annotations") && !path[0].Keyed })
	if i < 0 {
		return
	}
	field := o.Unset[i][0].Field
	o.Unset = slices.Delete(o.Unset, i, i+1)
	for _, key := range slices.Sorted(maps.Keys(current.GetAnnotations())) {
		if path := (fieldpath.Path{{Field: field, Key: key, Keyed: true}}); !resource.IsOwnership(path) {
			o.Unset = append(o.Unset, path)
		}
	}
}

// fieldList returns the value of resource.FieldsAnnotation. It leaves out what counts only at creation.
func (m *Manifest) fieldList() string {
	var texts []string
	for _, path := range fieldpath.DeepLeaves(resource.Writable(m.Resource)) {
		if !path.In("initial_node_pools", "ttl") {
			texts = append(texts, path.CamelCase())
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, ",")
}

// leaveOutOldVersion keeps a file from undoing an upgrade. That includes the file's 1.33 where a rollout has set 1.33.12.
func (o *Owned) leaveOutOldVersion(current resource.Message) {
	given, stored := resource.StringField(o.Resource, resource.FieldVersion), resource.StringField(current, resource.FieldVersion)
	var running string
	var state v1.State
	switch current := current.(type) {
	case *v1.Cluster:
		running, state = current.GetStatus().GetVersion(), current.GetState()
	case *v1.NodePool:
		running, state = current.GetStatus().GetVersion(), current.GetState()
	}
	// The server refuses a malformed version. After a failed create, a lower one may be the remedy.
	if !resource.IsVersion(given) || state == v1.State_FAILED {
		return
	}
	if slices.Compare(resource.VersionKey(given), resource.VersionKey(stored)) < 0 || resource.CompareVersions(given, running) < 0 {
		present := cmp.Or(stored, running)
		if resource.CompareVersions(present, running) < 0 {
			present = running
		}
		fieldpath.MustParse(o.Collection.Descriptor(), resource.FieldVersion).Clear(o.Resource)
		o.notef("version %s is below the present %s, and is left out", given, present)
	}
}

// leaveOutOldRevision is leaveOutOldVersion for a cluster's blueprint.
func (o *Owned) leaveOutOldRevision(current resource.Message) {
	cluster, _ := o.Resource.(*v1.Cluster)
	stored, _ := current.(*v1.Cluster)
	given, present := cluster.GetBlueprint(), stored.GetBlueprint()
	if given.GetRevision() > 0 && given.GetRevision() < present.GetRevision() && cmp.Or(given.GetName(), present.GetName()) == present.GetName() {
		o.notef("blueprint.revision %d is below the present %d, and is left out", given.GetRevision(), present.GetRevision())
		given.Revision = nil
	}
}

func (o *Owned) notef(format string, args ...any) {
	o.Notes = append(o.Notes, fmt.Sprintf(format, args...))
}
