package deploy

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
)

type service struct {
	Command     []string
	Environment map[string]string
	Volumes     []struct{ Type, Source, Target string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
}

func services(t *testing.T) map[string]service {
	t.Helper()
	var file struct{ Services map[string]service }
	config := output(t, tool(t, "docker-compose", "--profile", "observe", "config", "--format", "json"))
	require.NoError(t, json.Unmarshal([]byte(config), &file))
	return file.Services
}

func (s service) local(database string) *container {
	c := &container{args: s.Command}
	for name, value := range s.Environment {
		if strings.HasPrefix(value, "postgres://") {
			value = database
		}
		c.env = append(c.env, name+"="+value)
	}
	return c
}

func TestComposePublishesOnLoopbackAndMountsWhatExists(t *testing.T) {
	t.Parallel()
	all := services(t)
	require.Contains(t, all, "grafana")
	for name, each := range all {
		for _, port := range each.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
		for _, volume := range each.Volumes {
			if volume.Type == "bind" && name != "fleetgate" { // new-token makes that one's.
				found, _ := filepath.Glob(volume.Source)
				assert.NotEmpty(t, found, volume.Source)
			}
		}
	}
}

// stack is the compose file's services, run here.
type stack struct {
	// env has the variables that the docs' commands expect.
	env     []string
	metrics string
}

func up(t *testing.T) stack {
	t.Helper()
	all, database, tokens := services(t), pgtest.Database(t), t.TempDir()
	token := strings.TrimSpace(output(t, tool(t, "sh", "deploy/compose/new-token", tokens)))
	output(t, all["migrate"].local(database).command(t))
	sim, gateway := all["sim"].local(database), all["fleetgate"].local(database)
	gateway.mounts = []string{all["fleetgate"].Volumes[0].Target, tokens}
	sim.start(t)
	gateway.start(t)

	s := stack{metrics: "http://" + gateway.addresses["9464"] + "/metrics"}
	s.env = []string{
		"TOKEN=" + token, "API=http://" + gateway.addresses["8080"] + "/v1", "SIM=http://" + sim.addresses["8090"],
		"METRICS=" + s.metrics, "FLEETGATE_DATABASE_URL=" + database,
	}
	await(t, http.DefaultClient, s.metrics)
	s.shell(t, "deploy/compose/seed; deploy/compose/seed")
	return s
}

// shell runs a script after the runbook's first block, which defines its helpers.
func (s stack) shell(t *testing.T, script string) string {
	t.Helper()
	return output(t, tool(t, "bash", "-euo", "pipefail", "-c", runbookBlocks(t)[0]+script), s.env...)
}

func runbookBlocks(t *testing.T) []string {
	t.Helper()
	return matches("(?s)```sh\n(.*?)```", read(t, "docs/runbook.md"))
}

func TestComposeStack(t *testing.T) {
	t.Parallel()
	s := up(t)
	const create = `
		api "projects/demo/operations/$(api 'projects/demo/clusters?clusterId=web' -d @examples/gke.json | jq -r '.name | split("/")[-1]'):wait"`
	require.Contains(t, s.shell(t, create), `"response"`)

	// A platform that rejects us brings out the metrics that only trouble has.
	denying := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	t.Cleanup(denying.Close)
	s.env = append(s.env, "DENYING="+denying.URL)
	s.shell(t, `
		api 'providers?providerId=denying' -d "$(jq -n '{gcp: {project: "other-project", endpoint: env.DENYING}, allowedProjects: ["*"]}')"
		api 'projects/demo/clusters?clusterId=stuck' -d '{"provider": "providers/denying", "location": "europe-west4", "gke": {}}'`)
	scrape := await(t, http.DefaultClient, s.metrics, `type="CredentialsFailing"`)

	t.Run("metrics exist", func(t *testing.T) { checkMetrics(t, scrape) })
	t.Run("runbook works", func(t *testing.T) {
		s.env = append(s.env, "PROVIDER=providers/sim-gcp", "CLUSTER=projects/demo/clusters/web")
		s.shell(t, strings.Join(runbookBlocks(t)[1:], ""))
	})
}
