package resource

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
)

const fieldInitialPools = "initial_node_pools"

// Edit is the result of applying an update to a resource.
type Edit struct {
	// After is the whole of the new writable fields.
	After Doc
	// Changed is every path that differs, gateway fields included.
	Changed []fieldpath.Path
	// Patch is what is to go upstream.
	Patch Patch
}

// Edit merges an update's body into o's fields, without modifying o.
func (r *Rules) Edit(v *problem.Violations, o *Object, body Doc, mask Mask) Edit {
	body, _ = Input(body)
	if m := body.ProtoReflect(); r.AssignsID && body.GetUpstreamId() == o.Status.GetUpstreamUid() {
		m.Clear(field(m, "upstream_id")) // An assigned id is not stored here, so that the etag stays when the platform reports it.
	}
	after := Merge(v, o.Fields, body, mask)
	keepManagement(after, o.Fields.GetManagement())
	dropStrandedExpiry(o.Fields, after)
	if kind := KindOf(after); kind != o.Kind && kind != v1.Kind_KIND_UNSPECIFIED {
		v.Add(SpecName(kind), "the kind cannot change from %s to %s", o.Kind, kind)
	}
	after.ProtoReflect().Mutable(r.SpecField())

	changed := fieldpath.Diff(o.Fields, after)
	sent := slices.DeleteFunc(slices.Clone(changed), func(path fieldpath.Path) bool { return !IsSpec(path) })
	sent = append(sent, slices.DeleteFunc(mask.named(after, body), r.CreateOnly)...)
	return Edit{After: after, Changed: changed, Patch: NewPatch(sent, after)}
}

// MaskOf returns the mask that names exactly the given paths, which may be none.
func MaskOf(paths []fieldpath.Path) Mask { return Mask{explicit: true, paths: paths} }

// Input returns a copy of a request's resource with only the fields that are stored.
// A cluster's initial pools are returned separately.
func Input(body Doc) (fields Doc, pools map[string]*v1.NodePool) {
	fields = Writable(body)
	if cluster, ok := fields.(*v1.Cluster); ok {
		pools, cluster.InitialNodePools = cluster.InitialNodePools, nil
	}
	return fields, pools
}

// SetDefaults fills in what a new resource's fields leave to the gateway.
func (r *Rules) SetDefaults(fields Doc, id string) {
	if fields.GetUpstreamId() == "" && !r.AssignsID {
		set(fields.ProtoReflect(), "upstream_id", id)
	}
	fields.ProtoReflect().Mutable(r.SpecField())
	keepManagement(fields, &v1.Management{
		Mode:           v1.Management_MANAGE.Enum(),
		DeletionPolicy: r.deletionPolicies()[0].Enum(),
		DriftPolicy:    v1.Management_REPORT.Enum(),
	})
}

// ManagementWithDefaults returns the management of a new resource that asks for the given one, which may be nil.
func (r *Rules) ManagementWithDefaults(given *v1.Management) *v1.Management {
	fields := r.Type.New()
	if given != nil {
		set(fields.ProtoReflect(), "management", proto.CloneOf(given).ProtoReflect())
	}
	r.SetDefaults(fields, "")
	return fields.GetManagement()
}

// ImportedFields returns the fields of a resource that is adopted: a spec that is empty but for its kind.
func (r *Rules) ImportedFields(provider, location, upstreamID string, management *v1.Management, labels map[string]string) Doc {
	fields := r.Type.New()
	m := fields.ProtoReflect()
	set(m, "provider", provider)
	set(m, "location", location)
	for key, value := range labels {
		m.Mutable(field(m, "labels")).Map().Set(protoreflect.ValueOfString(key).MapKey(), protoreflect.ValueOfString(value))
	}
	if management != nil {
		set(m, "management", proto.CloneOf(management).ProtoReflect())
	}
	keepManagement(fields, &v1.Management{Mode: v1.Management_OBSERVE.Enum()})
	r.SetDefaults(fields, upstreamID)
	return fields
}

// keepManagement gives the enums that doc leaves unspecified their former values.
func keepManagement(doc Doc, former *v1.Management) {
	m := doc.ProtoReflect()
	management := m.Mutable(field(m, "management")).Message().Interface().(*v1.Management)
	management.Mode = cmp.Or(management.GetMode(), former.GetMode()).Enum()
	management.DeletionPolicy = cmp.Or(management.GetDeletionPolicy(), former.GetDeletionPolicy()).Enum()
	management.DriftPolicy = cmp.Or(management.GetDriftPolicy(), former.GetDriftPolicy()).Enum()
}

// ManagedPaths returns paths less those in o's management.init_only_fields.
func (o *Object) ManagedPaths(paths []fieldpath.Path) []fieldpath.Path {
	var initOnly fieldpath.Set
	for _, text := range o.Fields.GetManagement().GetInitOnlyFields() {
		if text == "*" {
			return nil
		}
		if path, err := fieldpath.Parse(o.Type.Descriptor(), text); err == nil {
			initOnly.Add(path)
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), initOnly.Covers)
}

// WithFields returns a shallow copy of o that has other fields, for checks that must not modify o.
func (o *Object) WithFields(fields Doc) *Object {
	other := *o
	other.Fields = fields
	return &other
}

// StringField returns the string field of that name, or "" if doc's type has none.
func StringField(doc proto.Message, name protoreflect.Name) string {
	m := doc.ProtoReflect()
	if field := m.Descriptor().Fields().ByName(name); field != nil {
		return m.Get(field).String()
	}
	return ""
}
