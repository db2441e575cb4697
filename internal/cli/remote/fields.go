package remote

import (
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

func nameOf(m proto.Message) string { return m.(namedResource).GetName() }
func idOf(m proto.Message) string   { return resource.Name(nameOf(m)).ID() }

// stateOf returns the zero value for a type that is not on a platform.
func stateOf(m proto.Message) v1.State {
	if stateful, ok := m.(interface{ GetState() v1.State }); ok {
		return stateful.GetState()
	}
	return v1.State_STATE_UNSPECIFIED
}

// isAbsent reports whether a record has no working object on its platform.
func isAbsent(m proto.Message) bool {
	return stateOf(m) == v1.State_MISSING || stateOf(m) == v1.State_FAILED
}

func managementOf(m proto.Message) *v1.Management { return m.(resource.Doc).GetManagement() }

// conditionsOf returns none for a type that has no conditions.
func conditionsOf(m proto.Message) []*v1.Condition {
	if status, ok := statusOf(m).(interface{ GetConditions() []*v1.Condition }); ok {
		return status.GetConditions()
	}
	return nil
}

// fieldName spells a path of the resource with the given name as manifests do.
func fieldName(name, path string) string {
	if c := resource.CollectionOf(resource.Name(name)); c != nil {
		return camelPath(c.Descriptor(), path)
	}
	return path
}
