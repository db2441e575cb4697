package remote

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// ownership is what --owner adds to a planItem.
type ownership struct {
	// file is the manifest as it was read. The item's own has the owner's additions.
	file *manifest.Manifest
	// dropped has the fields that are unset because the file no longer has them.
	dropped []fieldpath.Path
	// deviations say where the write does not follow the file.
	deviations []string
}

// newOwnedItem is newItem for plan and apply, which respect and record owners.
func (p manifestPlan) newOwnedItem(r *reading, options planOptions) *planItem {
	owned := manifest.Owned{Manifest: r.Manifest}
	contested := r.current != nil && resource.HasOtherOwner(r.current, options.owner)
	if options.owner != "" || contested {
		owned = r.OwnedBy(options.owner, r.current)
	}
	item := p.newItem(owned.Manifest, r.current, r.current != nil)
	item.ownership, item.unreadable = ownership{r.Manifest, owned.Dropped, owned.Notes}, r.denial
	if contested && !options.takeOver {
		item.err = item.Errorf("", "it has the owner %s; change it in that owner's files, or give --take-over", problem.Quote(resource.OwnerOf(r.current)))
	}
	return item
}

// keepFieldsRefused puts back the dropped fields that a refusal is about, and reports whether there were any.
// Some lists cannot be emptied, and a blueprint may lock a field. Their lines could otherwise never be deleted.
func (item *planItem) keepFieldsRefused(refusal error) (kept bool) {
	for _, violation := range client.Violations(refusal) {
		_, field := item.manifestField(violation.GetField())
		refused, err := fieldpath.Parse(item.Collection.Descriptor(), field)
		if err != nil {
			continue
		}
		for _, path := range item.dropped {
			if (path.Covers(refused) || refused.Covers(path)) && !path.Has(item.desired) {
				path.Copy(item.desired, item.current)
				item.deviations = append(item.deviations, fmt.Sprintf("%s is no longer in the file, but cannot be unset, so it stays: %s",
					path.CamelCase(), item.describeViolation(field, violation.GetDescription())))
				kept = true
			}
		}
	}
	if kept {
		item.changes = writableChanges(item.current, item.desired)
	}
	return kept
}

// forecastUnrecorded tries a denied write again without the owner's annotations, and returns the refusal that is left.
//
// Writing annotations takes the right to update, which an operator lacks, and so does a project's admin for the
// project itself. The server must not let them: whoever sets an owner can have that owner prune the resource.
func (s *session) forecastUnrecorded(ctx context.Context, p manifestPlan, item *planItem, refusal error) error {
	if status.Code(refusal) != codes.PermissionDenied || item.current == nil || !slices.ContainsFunc(item.changes, item.isOwnership) ||
		resource.HasOtherOwner(item.current, resource.OwnerOf(item.desired)) {
		return refusal
	}
	for _, path := range resource.OwnershipPaths(item.desired) {
		path.Copy(item.desired, item.current)
	}
	item.changes = writableChanges(item.current, item.desired)
	var err error
	if item.hasChanges() {
		err = s.forecast(ctx, p, item)
	}
	item.warnings = append(item.warnings, "its owner and fields are not recorded, since you may not change its annotations")
	return err
}

func (item *planItem) isOwnership(change *v1.Change) bool {
	path, err := fieldpath.Parse(item.Collection.Descriptor(), change.GetField())
	return err == nil && resource.IsOwnership(path)
}

// shownChanges returns the changes as people should see them. It leaves out the owner's list of
// fields, and names each dropped field where the server names only the block that they were in.
func (item *planItem) shownChanges() (changes []*v1.Change) {
	for _, change := range item.changes {
		path, err := fieldpath.Parse(item.Collection.Descriptor(), change.GetField())
		if err != nil {
			changes = append(changes, change)
			continue
		}
		var inside []fieldpath.Path
		if path.IsBlock() && !path.Last().Keyed && change.GetTo() == nil {
			inside = slices.DeleteFunc(slices.Clone(item.dropped), func(dropped fieldpath.Path) bool { return !path.Covers(dropped) })
		}
		switch {
		case resource.IsOwnership(path) && path.Last().Key == resource.FieldsAnnotation:
		case len(inside) > 0:
			changes = append(changes, resource.Changes(inside, item.current, item.desired)...)
		default:
			changes = append(changes, change)
		}
	}
	return changes
}

func (item *planItem) ownerNotes() []string {
	notes := slices.Clone(item.deviations)
	if len(item.changes) == 1 && len(item.shownChanges()) == 0 {
		notes = append(notes, "only the record of which fields the file sets changes")
	}
	return notes
}
