package resource

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// CheckNew returns what is wrong with a resource that is about to be created.
// cluster is a pool's cluster, else nil.
func (r *Rules) CheckNew(o, cluster *Object) problem.Violations {
	if v := r.checkSize(nil, o.Fields); len(v) > 0 {
		return v
	}
	v := r.check(nil, o, cluster)
	switch {
	case cluster != nil:
	case o.Location == "":
		v.Add("location", "is required")
	default:
		r.Locations.Check(&v, "location", o.Location)
	}
	return v
}

var uuids = IDRule{regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`), "a UUID in lowercase"}

// CheckImport adds what is wrong with a resource that is about to be adopted. Its spec is empty, so no field is required.
func (r *Rules) CheckImport(v *problem.Violations, o *Object, upstreamID string) {
	ids := r.IDs
	if r.AssignsID {
		ids = uuids
	}
	ids.Check(v, "upstream_id", upstreamID)
	CheckLabels(v, "labels", o.Fields.GetLabels())
	r.checkManagement(v, o.Fields.GetManagement())
}

// CheckChange returns what is wrong with changing the given paths of before to
// their values in after.
func (r *Rules) CheckChange(before, after, cluster *Object, changed []fieldpath.Path) problem.Violations {
	if v := r.checkSize(before.Fields, after.Fields); len(v) > 0 {
		return v
	}
	v := r.check(before, after, cluster)
	if before.Absent() {
		return v
	}
	// Setting a create-only field to the platform's value is no change, and neither is unsetting it.
	actual := cmp.Or(before.Observed, before.Fields)
	for _, path := range changed {
		switch {
		case r.CreateOnly(path) && len(r.UnmetPaths([]fieldpath.Path{path}, after.Fields, actual)) > 0:
			v.Add(path.String(), "is create-only, and cannot change from %s to %s%s", show(path, actual), show(path, after.Fields), r.createOnlyAdvice())
		case path.In(FieldNodeCount) && path.Has(after.Fields) && r.autoscaled(after.Fields):
			v.Add(FieldNodeCount, "cannot change to %s while autoscaling is on; change the limits, or unset autoscaling",
				show(path, after.Fields))
		}
	}
	return v
}

func (r *Rules) createOnlyAdvice() string {
	if r.Type != NodePool {
		return ""
	}
	return "; replace the pool instead, with :replace or `fleetgate nodepools replace`"
}

// check returns the violations of after that before, which may be nil, did not have.
// A value that was taken over from the platform must not block every later update.
func (r *Rules) check(before, after, cluster *Object) (v problem.Violations) {
	// Each check has its own list, so that old violations that fill one hide nothing from the others.
	for _, check := range []func(v *problem.Violations, o, cluster *Object){r.checkOwnFields, checkSpecEnums, r.Validate} {
		var found, old problem.Violations
		if check != nil {
			check(&found, after, cluster)
		}
		if len(found) > 0 && before != nil {
			check(&old, before, cluster)
		}
		// If the old list is cut short there is no telling what is new, and the platform decides.
		if !old.Full() {
			v.Nest("", slices.DeleteFunc(found, func(each problem.Violation) bool { return slices.Contains(old, each) }))
		}
	}
	// Protobuf walks fields in no fixed order, and the same request should get the same answer.
	slices.SortStableFunc(v, func(a, b problem.Violation) int { return cmp.Compare(a.Field, b.Field) })
	return v
}

func checkSpecEnums(v *problem.Violations, o, _ *Object) { *v = checkEnums(o.Fields.ProtoReflect()) }

// checkOwnFields checks what fleetgate defines, as opposed to the platform.
func (r *Rules) checkOwnFields(v *problem.Violations, o, _ *Object) {
	CheckCommon(v, o.Fields)
	r.checkManagement(v, o.Fields.GetManagement())
	checkFinalizers(v, o.Fields)
	r.checkPortable(v, o.Fields)
	if r.MarkerPath != "" {
		if mark := r.Type.Path(r.MarkerPath + "." + MarkerKey); mark.Has(o.Fields) {
			v.Add(mark.String(), "is reserved for fleetgate's ownership mark")
		}
	}
	if name := r.TemplateOf(o.Fields); name != "" && !Templates.Contains(Name(name)) {
		v.Add(r.TemplatePath, "%s must have the form %s", problem.Quote(name), Templates.form())
	}
}

func (r *Rules) checkManagement(v *problem.Violations, management *v1.Management) {
	if policy := management.GetDeletionPolicy(); policy != 0 && !slices.Contains(r.deletionPolicies(), policy) {
		v.Add("management.deletion_policy", "%s is not for the kind %s; use one of %v", policy, r.Kind, r.deletionPolicies())
	}
	r.Type.specPaths(v, "management.init_only_fields", management.GetInitOnlyFields())
}

func (r *Rules) checkPortable(v *problem.Violations, doc Doc) {
	for _, portable := range slices.Sorted(maps.Keys(r.Unsupported)) {
		if r.Type.Path(portable).Has(doc) {
			v.Add(portable, "the kind %s has no such notion; use %s", r.Kind, r.Unsupported[portable])
		}
	}
	m := doc.ProtoReflect()
	if version := field(m, FieldVersion); version != nil && m.Has(version) && !IsVersion(VersionOf(doc)) {
		v.Add(FieldVersion, "%s must be a release that :queryVersions lists, or a prefix such as 1.33", problem.Quote(VersionOf(doc)))
	}
	pool, _ := doc.(*v1.NodePool)
	switch limits := pool.GetAutoscaling(); {
	case limits == nil:
	case limits.MaxNodeCount == nil:
		v.Add("autoscaling.max_node_count", "is required")
	case limits.GetMinNodeCount() > limits.GetMaxNodeCount():
		v.Add("autoscaling.min_node_count", "%d is above max_node_count, which is %d", limits.GetMinNodeCount(), limits.GetMaxNodeCount())
	}
}
