package manifest

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Export returns the manifest of a cluster or pool: its name, and what a create would not give it anyway.
// rendered is what its blueprint gives it, or nil. A manifest that repeated that would override the next revision.
func Export[M *v1.Cluster | *v1.NodePool](current, rendered M) resource.Doc {
	doc := any(current).(resource.Doc)
	name := resource.Name(doc.GetName())
	t, fields := resource.TypeOf(name), resource.Writable(doc)

	given := t.New()
	t.Path("upstream_id").Set(given, protoreflect.ValueOfString(name.ID()))
	t.Path("management").Set(given, protoreflect.ValueOfMessage((&v1.Management{
		Mode: v1.Management_MANAGE.Enum(), DeletionPolicy: v1.Management_DELETE.Enum(), DriftPolicy: v1.Management_REPORT.Enum(),
	}).ProtoReflect()))
	if rendered != nil {
		fieldpath.Merge(given, resource.Writable(any(rendered).(resource.Doc)))
	}

	exported := t.New()
	t.Path("name").Copy(exported, doc)
	for _, path := range fieldpath.Leaves(fields) {
		if path.In("blueprint") || !keptByOthers(path, doc) && !proto.Equal(path.JSON(fields), path.JSON(given)) {
			path.Copy(exported, fields)
		}
	}
	return exported
}

// keptByOthers reports whether a value is not the files' to set: that of another system, of apply itself, or of the platform.
func keptByOthers(path fieldpath.Path, doc resource.Doc) bool {
	switch {
	case path.In("annotations"):
		return path.Last().Key == resource.OwnerAnnotation || path.Last().Key == resource.FieldsAnnotation
	case path.In("upstream_id"):
		return resource.KindOf(doc) == v1.Kind_MAGNUM && resource.Clusters.Contains(resource.Name(doc.GetName()))
	}
	return path.In(resource.FieldFinalizers)
}
