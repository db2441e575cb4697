package remote

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fleetgate/fleetgate/api/client"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// explainRefusal is errorAtLines for an item that may have been taken to be new only because it could not be read.
func (item *planItem) explainRefusal(err error) error {
	switch code := status.Code(err); {
	case item.unreadable != nil && code == codes.AlreadyExists:
		return item.errorAtLines(item.unreadable)
	case item.unreadable != nil && code == codes.PermissionDenied:
		return item.errorAtLines(fmt.Errorf("you may neither read nor create it: %w", err))
	}
	return item.errorAtLines(err)
}

// errorAtLines adds to each of the server's violations the file and line of its field.
func (item *planItem) errorAtLines(err error) error {
	var errs []error
	for _, violation := range client.Violations(err) {
		about, field := item.manifestField(violation.GetField())
		errs = append(errs, about.Errorf(field, "%s", about.describeViolation(field, violation.GetDescription())))
	}
	switch {
	case len(errs) > 0:
		return errors.Join(errs...)
	case client.Reason(err) == problem.EtagMismatch.Name:
		return item.Errorf("", "someone changed it after the plan was made; run the command again (%s)", client.Reason(err))
	default:
		return fmt.Errorf("%s: %s: %w", item.Place(), item.Name, err)
	}
}

// describeViolation returns the server's words about a field, for someone who reads the manifest.
func (item *planItem) describeViolation(field, description string) string {
	if field == "annotations" && resource.OwnerOf(item.Resource) != "" {
		description += fmt.Sprintf("; %d of them are --owner's list of the fields that this file sets", len(item.Resource.GetAnnotations()[resource.FieldsAnnotation]))
	}
	return camelText(item.Collection.Descriptor(), field, description)
}

// manifestField turns a path in the request into a manifest and a path in it.
func (item *planItem) manifestField(path string) (*planItem, string) {
	field := strings.TrimPrefix(path, item.Collection.Field()+".")
	if path == item.Collection.Field()+"_id" {
		return item, "name"
	}
	if item.Collection == resource.NodePools { // A blueprint's lock is named by its path from the cluster.
		field = strings.TrimPrefix(field, resource.NodePools.Segment+"."+item.Name.ID()+".")
	}
	for _, pool := range item.initialPools {
		if rest, ok := strings.CutPrefix(field+".", "initial_node_pools."+pool.Name.ID()+"."); ok {
			return pool, strings.TrimSuffix(rest, ".")
		}
	}
	return item, field
}
