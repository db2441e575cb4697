package google

import (
	"regexp"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// The location becomes part of a host that gets the user's token, so the syntax is strict.
var membershipSyntax = regexp.MustCompile(
	`^(?://gkehub\.googleapis\.com/)?(projects/[a-z0-9][a-z0-9.:-]*/locations/([a-z][a-z0-9-]*)/memberships/[a-z0-9][a-z0-9-]*)$`)

// GatewayURL returns where the Connect gateway serves the Kubernetes API of a
// fleet member that runs outside Google Cloud. Its certificate is publicly trusted.
func GatewayURL(membership string) (string, error) {
	parts := membershipSyntax.FindStringSubmatch(membership)
	if parts == nil {
		return "", platform.Errorf(platform.Refused,
			"the Connect gateway needs the cluster's fleet membership, and the platform gives %s", problem.Quote(membership))
	}
	name, location := parts[1], parts[2]
	if location == "global" {
		return "https://connectgateway.googleapis.com/v1/" + name, nil
	}
	return "https://" + location + "-connectgateway.googleapis.com/v1/" + name, nil
}
