package onprem_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

func TestRecordedBodiesConverge(t *testing.T) {
	t.Parallel()
	files := testfiles.GlobData(t, "recordings/gkeonprem/*/*.json")
	samples := map[string]sample{"bare-metal": metal, "bare-metal-admin": metalAdmin, "vmware": vmware, "vmware-admin": vmwareAdmin}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			if example, _, isPool := strings.Cut(filepath.Base(file), "-node-pool-"); isPool {
				w, body := startWith(t, samples[example]), portable(t, samples[example], readObject(t, file))
				w.Post(cluster+"/nodePools?nodePoolId=recorded", string(body.JSON())).Succeeds()
				w.converged(cluster + "/nodePools/recorded")
				return
			}
			example, _, _ := strings.Cut(filepath.Base(file), "-cluster-")
			w, body := start(t), portable(t, samples[example], readObject(t, file))
			body["provider"], body["location"] = "providers/sim-gcp", "us-west1"
			w.create(body, "").Succeeds()
			w.converged(cluster)
		})
	}
}

// portable turns a body of the platform's into a resource, with a version that the simulator offers.
func portable(t *testing.T, s sample, native simkit.Object) simkit.Object {
	t.Helper()
	body := simkit.Object{s.field: native}
	if native.Has(s.versionField) {
		body["version"] = "1.33.100-gke.89"
	}
	if native.Has("config.replicas") {
		count, err := strconv.Atoi(native.Text("config.replicas"))
		require.NoError(t, err)
		body["nodeCount"] = count
	}
	if limits := native.Object("nodePoolAutoscaling"); limits != nil {
		body["autoscaling"] = simkit.Object{"minNodeCount": limits["minReplicas"], "maxNodeCount": limits["maxReplicas"]}
	}
	for _, twin := range []string{s.versionField, "config.replicas", "nodePoolAutoscaling"} {
		native.Set(twin, nil)
	}
	return body
}
