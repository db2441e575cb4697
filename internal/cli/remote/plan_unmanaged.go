package remote

import (
	"google.golang.org/protobuf/types/known/structpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// unmanagedNote describes a change of the spec that is not sent to the platform, as in
// "no longer managed, stays 20". For any other change it returns "".
func (item *planItem) unmanagedNote(change *v1.Change) string {
	desired, onPlatform := item.desired.(resource.Doc)
	if !onPlatform || item.current == nil || item.state() == v1.State_FAILED || item.state() == v1.State_MISSING {
		return ""
	}
	path, err := fieldpath.Parse(desired.ProtoReflect().Descriptor(), change.GetField())
	if err != nil || !resource.IsSpec(path) {
		return ""
	}
	object := resource.Object{Type: resource.TypeOf(item.Name), Fields: desired}
	initOnly := len(object.ManagedPaths([]fieldpath.Path{path})) == 0
	// Of the fields that are unset, only these are removed from the platform.
	removable := path.Last().Keyed || path.Last().Field.IsList() || path.Fields() == resource.FieldAutoscaling

	var note string
	switch unset := change.GetTo() == nil; {
	case unset && (initOnly || !removable):
		note = "no longer managed, stays "
	case initOnly:
		note = diffValue(change.GetTo()) + " is not sent because of initOnlyFields, stays "
	default:
		return ""
	}
	if value := item.observedValue(path); value != nil {
		return note + diffValue(value)
	}
	if change.GetFrom() != nil {
		return note + diffValue(change.GetFrom())
	}
	return note + "as it is"
}

// observedValue returns what the platform had at path when it was last read, or nil.
// It leaves out messages, which the platform fills with defaults.
func (item *planItem) observedValue(path fieldpath.Path) *structpb.Value {
	field := "status.observed." + path.String()
	if path.In(resource.FieldVersion, resource.FieldNodeCount) {
		field = "status." + path.String()
	}
	observed, err := fieldpath.Parse(item.current.ProtoReflect().Descriptor(), field)
	if err != nil {
		return nil
	}
	if value := observed.JSON(item.current); value.GetStructValue() == nil {
		return value
	}
	return nil
}

// unmanagedNotes has a sentence for each change that is not sent to the platform.
func (item *planItem) unmanagedNotes() (notes []string) {
	for _, change := range item.shownChanges() {
		if note := item.unmanagedNote(change); note != "" {
			notes = append(notes, item.manifestPath(change.GetField())+": "+note)
		}
	}
	return notes
}
