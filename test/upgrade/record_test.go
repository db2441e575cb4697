package upgrade_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

var record = flag.String("record", "", "write a new dump into testdata/`NAME`")

const (
	demo     = "projects/demo"
	clusters = demo + "/clusters"
)

func TestRecord(t *testing.T) {
	t.Parallel()
	if *record == "" {
		t.Skip("pass -record NAME to write a new dump")
	}
	dir, state := filepath.Join("testdata", *record), t.TempDir()
	require.NoDirExists(t, dir, "a dump never changes: choose a new name")

	g, _ := open(t, pgtest.Database(t), state)
	stop := g.Work()
	said := answers{Request: buildFleet(t, g), Reads: map[string]simkit.Object{}}
	said.Unfinished = leaveUnfinished(t, g, stop)
	said.readAll(g)
	golden, err := json.MarshalIndent(said, "", "\t")
	require.NoError(t, err)
	sql := dump(t, g.DatabaseURL)

	require.NoError(t, os.CopyFS(filepath.Join(dir, simFolder), os.DirFS(state)))
	require.NoError(t, os.WriteFile(filepath.Join(dir, answersFile), append(golden, '\n'), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, dumpFile), sql, 0o600))
}

func example(t *testing.T, name string) string {
	return string(read(t, "../../examples", name+".json"))
}

// buildFleet makes every type of resource and every kind of cluster, and returns the last create.
func buildFleet(t *testing.T, g *gatewaytest.Gateway) (last request) {
	g.Post("projects?projectId=demo", `{"description": "Für alle", "labels": {"env": "test"}}`).OK()
	g.Post("providers?providerId=sim-gcp", `{"gcp": {"project": "sim-project", "endpoint": "`+g.Sim.URL+`"}, "allowedProjects": ["*"], "requestsPerSecond": 1000}`).OK()
	g.Post("providers?providerId=sim-openstack", `{"openstack": {"cloud": "sim"}, "credentials": {"file": "sim-clouds.yaml"}, "allowedProjects": ["*"]}`).OK()
	g.Post(demo+"/clusterTemplates?clusterTemplateId=standard", example(t, "magnum-template")).Succeeds()
	for _, kind := range []string{"gke", "aws", "azure", "attached", "bare-metal-admin", "bare-metal", "vmware-admin", "vmware", "magnum"} {
		last = request{Path: clusters + "?clusterId=" + kind + "&requestId=create-" + kind, Body: example(t, kind)}
		last.Operation = g.Post(last.Path, last.Body).Succeeds().Name()
	}
	for _, name := range []string{"root", demo, "providers/sim-gcp", clusters + "/gke"} {
		g.Grant(name, "viewer", "group:auditors", "")
	}
	g.Grant(demo, "editor", "user:dev@example.com", `resource.labels.env == "staging"`)
	g.Sync()
	return last
}

// leaveUnfinished leaves a create at the platform, and other operations that have not begun.
func leaveUnfinished(t *testing.T, g *gatewaytest.Gateway, stopWorkers func()) []string {
	g.Sim.Hold()
	sent := g.Post(clusters+"/gke/nodePools?nodePoolId=spot", example(t, "gke-pool")).Name()
	g.Until(sent, func(op *gatewaytest.Answer) bool {
		steps := op.Objects("metadata.steps")
		return len(steps) > 0 && steps[0].Has("upstreamOperation")
	})
	stopWorkers()
	return []string{
		sent,
		g.Patch(clusters+"/gke", `{"gke": {"resourceLabels": {"owner": "checkout"}}}`).Name(),
		g.Patch(clusters+"/magnum/nodePools/default-worker", `{"nodeCount": 3}`).Name(),
		g.Post(clusters+"?clusterId=autopilot", example(t, "gke-autopilot")).Name(),
		g.Delete(clusters + "/attached").Name(),
	}
}

func (a *answers) readAll(g *gatewaytest.Gateway) {
	for _, list := range []string{"projects", "providers", demo + "/clusterTemplates", clusters, clusters + "/-/nodePools"} {
		for _, each := range g.Get(list).OK().Objects(filepath.Base(list)) {
			a.Resources = append(a.Resources, each.Text("name"))
		}
	}
	const policy = ":getIamPolicy?options.requestedPolicyVersion=3"
	paths := []string{"root" + policy, demo + "/operations?pageSize=1000", "events?pageSize=1000"}
	for _, name := range a.Resources {
		paths = append(paths, name, name+policy)
	}
	for _, path := range paths {
		a.Reads[path] = g.Get(path).OK().Object
	}
}

// unportable matches comments, blank lines, psql's own commands, and a setting that only PostgreSQL 17 and later have.
var unportable = regexp.MustCompile(`(?m)^(--.*|\\.*|SET transaction_timeout.*|)\n`)

func dump(t *testing.T, database string) []byte {
	programs, err := localpg.Find(t.Context())
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), programs.Path("pg_dump"), "--inserts", "--no-owner", "--no-privileges", "--dbname", database)
	cmd.Stderr = t.Output()
	sql, err := cmd.Output()
	require.NoError(t, err)
	return unportable.ReplaceAll(sql, nil)
}
