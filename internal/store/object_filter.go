package store

import (
	"maps"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store/filter"
)

// selectorColumns are the fields that only a write changes, so a filter over them can be tested before that write is stored.
var selectorColumns = filter.Columns[*resource.Object]{
	"name":           filter.NameColumn("name", func(o *resource.Object) string { return string(o.Name) }),
	"project":        filter.ProjectColumn("project", "name", func(o *resource.Object) string { return string(o.Name.Project()) }),
	"labels":         filter.LabelsColumn("labels", func(o *resource.Object) map[string]string { return o.Fields.GetLabels() }),
	"kind":           filter.EnumColumn("kind", v1.Kind(0).Descriptor(), func(o *resource.Object) string { return o.Kind.String() }),
	"provider":       filter.NameColumn("provider", func(o *resource.Object) string { return string(o.Provider) }),
	"location":       filter.TextColumn("location", func(o *resource.Object) string { return o.Location }),
	"blueprint.name": filter.OptionalNameColumn("blueprint", blueprintOf),
}

// objectFilter is what lists of clusters and templates can be filtered by. Each field needs a value in groupValues.
var objectFilter = func() filter.Fields {
	fields := selectorColumns.Fields()
	fields["state"] = filter.Enum(stateColumn, v1.State(0).Descriptor())
	fields["status.version"] = filter.Version("version_key")
	fields["violations"] = filter.Names("violations")
	fields["management.mode"] = filter.Enum("mode", v1.Management_Mode(0).Descriptor())
	fields["drifted"] = filter.Bool("drifted")
	fields["reconciling"] = filter.Bool("reconciling")
	fields["expire_time"] = filter.OptionalTime("expire_time")
	return fields
}()

// poolFilter is objectFilter for a query with joinCluster.
var poolFilter = func() filter.Fields {
	fields := maps.Clone(objectFilter)
	fields["cluster.labels"] = filter.Labels("cluster_labels")
	fields["blueprint.name"] = filter.OptionalName("cluster_blueprint")
	delete(fields, "expire_time")
	return fields
}()

// ClusterSelector returns the test of a cluster in memory that text stands for. It passes
// the clusters that a list with the same filter shows. Its error completes a sentence that starts with "the filter".
func ClusterSelector(text string) (filter.Test[*resource.Object], error) {
	return selectorColumns.Test(text)
}

// blueprintOf returns the name of a cluster's blueprint, or "".
func blueprintOf(o *resource.Object) string {
	cluster, _ := o.Fields.(*v1.Cluster)
	return cluster.GetBlueprint().GetName()
}

// violatedGuardrails returns the names of the guardrails that o breaks, or nil.
func violatedGuardrails(o *resource.Object) (names []string) {
	for _, violation := range o.Status.GetViolations() {
		names = append(names, violation.GetGuardrail())
	}
	return names
}
