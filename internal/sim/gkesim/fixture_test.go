package gkesim_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	container "google.golang.org/api/container/v1beta1"
	"google.golang.org/api/option"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
)

const (
	parent      = "projects/p/locations/us-central1"
	clusterName = parent + "/clusters/c"
	poolA       = clusterName + "/nodePools/a"
	poolB       = clusterName + "/nodePools/b"
)

type fixture struct {
	*simtest.Sim

	t   *testing.T
	api *container.ProjectsLocationsService
}

func connect(t *testing.T, s *simtest.Sim) *fixture {
	t.Helper()
	service, err := container.NewService(t.Context(), option.WithEndpoint(s.URL), option.WithoutAuthentication())
	require.NoError(t, err)
	return &fixture{Sim: s, t: t, api: service.Projects.Locations}
}

// withCluster starts a simulator that has a 1.33 cluster with two pools of one node per zone.
func withCluster(t *testing.T) *fixture {
	t.Helper()
	f := connect(t, simtest.Start(t))
	f.addCluster()
	return f
}

func (f *fixture) addCluster() {
	f.t.Helper()
	require.NoError(f.t, f.GKE.Create(clusterName, simkit.MustParse(`{"initialClusterVersion": "1.33",
		"nodePools": [{"name": "a", "initialNodeCount": 1}, {"name": "b", "initialNodeCount": 1}]}`)))
}

// send makes a call to v1beta1, or to a path from the root, and returns the answer.
func (f *fixture) send(method, path, body string) simkit.Object {
	f.t.Helper()
	if !strings.HasPrefix(path, "/") {
		path = "/v1beta1/" + path
	}
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.URL+path, strings.NewReader(body))
	require.NoError(f.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	var answer simkit.Object
	require.NoError(f.t, json.Unmarshal(data, &answer), "%s", data)
	return answer
}

func (f *fixture) get(path string) simkit.Object {
	f.t.Helper()
	return f.send(http.MethodGet, path, "")
}

// begin makes a call that must be accepted, and returns its operation's name.
func (f *fixture) begin(method, path, body string) string {
	f.t.Helper()
	op := f.send(method, path, body)
	require.Equal(f.t, "RUNNING", op.Text("status"), "%s %s %s: %v", method, path, body, op)
	_, name, _ := strings.Cut(op.Text("selfLink"), "/v1beta1/")
	return name
}

// do makes a call that must succeed, and returns its finished operation.
func (f *fixture) do(method, path, body string) simkit.Object {
	f.t.Helper()
	op := f.get(f.begin(method, path, body))
	require.Equal(f.t, "DONE", op.Text("status"))
	require.Nil(f.t, op["error"])
	return op
}
