// Package rehearsal_test causes trouble over the simulator's HTTP API, and sees it through a gateway.
package rehearsal_test

import (
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func send(t *testing.T, s *simtest.Sim, method, path string) (status int, answer simkit.Object) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+"/rehearsal/clusters/"+path, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, simkit.MustParse(body)
}

func rehearse(t *testing.T, s *simtest.Sim, path string) simkit.Object {
	t.Helper()
	status, answer := send(t, s, http.MethodPost, path)
	require.Equal(t, http.StatusOK, status, "%s", answer.JSON())
	return answer
}

func TestEveryPlatformRehearses(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Post("projects/demo/clusterTemplates?clusterTemplateId=standard", testfiles.Example(t, "magnum-template")).Succeeds()
	for _, id := range []string{"gke", "eks", "aks", "aws", "vmware", "magnum"} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			api, cluster := g.In(t), "projects/demo/clusters/"+id
			api.Post("projects/demo/clusters?clusterId="+id, testfiles.Example(t, id)).Succeeds()
			read := func() *gatewaytest.Answer {
				api.Post(cluster+":reconcile", `{"mode": "REFRESH"}`).Succeeds()
				return api.Get(cluster)
			}

			rehearse(t, g.Sim, id+":degrade")
			degraded := read()
			assert.Equal(t, "DEGRADED", degraded.Text("state"))
			assert.Contains(t, degraded.Objects("status.conditions")[0].Text("message"), simkit.RehearsedTrouble)
			rehearse(t, g.Sim, id+":heal")
			assert.Equal(t, "ACTIVE", read().Text("state"))

			rehearse(t, g.Sim, id+":fail")
			rehearse(t, g.Sim, id+":hold")
			change := `{"nodeCount": 4}`
			if id == "aws" {
				change = `{"autoscaling": {"minNodeCount": 1, "maxNodeCount": 7}}`
			}
			var pool string
			for _, each := range api.Get(cluster + "/nodePools").Objects("nodePools") {
				pool = each.Text("name")
			}
			resize := api.Patch(pool, change)
			api.Until(resize.Name(), func(a *gatewaytest.Answer) bool {
				steps := a.Objects("metadata.steps")
				return len(steps) > 0 && steps[0].Text("state") == "RUNNING"
			})
			assert.False(t, api.Post(resize.Name()+":wait", `{"timeout": "0.2s"}`).Bool("done"))
			assert.Equal(t, false, rehearse(t, g.Sim, id+":release")["failNext"], "the failure is used up")
			assert.Contains(t, resize.Wait().Text("error.message"), simkit.RehearsedFailure)
		})
	}
}

func TestARehearsalKeepsToItsCluster(t *testing.T) {
	t.Parallel()
	const web, webTwo = "projects/p/locations/us-central1/clusters/web", "projects/p/locations/us-central1/clusters/web2"
	s := simtest.Start(t)
	for _, name := range []string{web, webTwo} {
		require.NoError(t, s.GKE.Create(name, simkit.Object{}))
	}
	rehearse(t, s, "web:hold")
	for _, name := range []string{web, webTwo} {
		repair, err := s.GKE.StartMaintenance(name)
		require.NoError(t, err)
		repair.Finish()
	}
	rehearse(t, s, "web:degrade")
	assert.Equal(t, "RECONCILING", s.GKE.Get(web).Text("status"))
	assert.Equal(t, "RUNNING", s.GKE.Get(webTwo).Text("status"))
	rehearse(t, s, "web:release")
	assert.Equal(t, "DEGRADED", s.GKE.Get(web).Text("status"), "it shows once the operation has ended")

	require.NoError(t, s.EKS.Create(ekssim.ClusterName(ekssim.Region, "web"), simkit.Object{}))
	for call, want := range map[[2]string]string{
		{"POST", "web:heal"}:              "one of: 123456789012/eu-west-1/clusters/web, " + web,
		{"POST", "web2:heal?name=" + web}: "one of: " + webTwo,
		{"POST", "absent:fail"}:           `No simulated platform has a cluster "absent"`,
		{"POST", "web2:explode"}:          "fail, hold, release, degrade or heal",
		{"GET", "web2:fail"}:              "POST /rehearsal/clusters/ID:VERB",
	} {
		_, answer := send(t, s, call[0], call[1])
		assert.Contains(t, answer.Text("error.message"), want)
	}
	rehearse(t, s, "web:heal?name="+url.QueryEscape(web))
	assert.Equal(t, "RUNNING", s.GKE.Get(web).Text("status"))
}
