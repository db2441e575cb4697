package google

import (
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
)

// Kubeconfig reaches a server with the user's own Google identity. ca may be empty.
func Kubeconfig(server string, ca []byte, admin bool) (*platform.Kubeconfig, error) {
	if admin {
		return nil, problem.New(problem.NotSupported, "Google's platforms issue no administrator's key; leave admin unset, and sign in as yourself")
	}
	return &platform.Kubeconfig{
		Server: server, CA: ca,
		Plugin: "gke-gcloud-auth-plugin", InstallHint: "Install it with: gcloud components install gke-gcloud-auth-plugin",
	}, nil
}
