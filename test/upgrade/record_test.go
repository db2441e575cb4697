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
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

var record = flag.String("record", "", "write a new dump into testdata/`NAME`")

const (
	demo     = "projects/demo"
	clusters = demo + "/clusters"
	rollout  = "rollouts/review"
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
	said.Later = addFleetFeatures(g)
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
	g.Post("providers?providerId=sim-aws", `{"aws": {"accountId": "123456789012", "endpoint": "`+g.Sim.URL+`"}, "regions": ["eu-west-1"], "allowedProjects": ["*"]}`).OK()
	g.Post("providers?providerId=sim-azure", `{"azure": {"subscriptionId": "`+akssim.Subscription+`", "resourceGroup": "`+akssim.ResourceGroup+
		`", "endpoint": "`+g.Sim.URL+`"}, "allowedProjects": ["*"]}`).OK()
	g.Post(demo+"/clusterTemplates?clusterTemplateId=standard", example(t, "magnum-template")).Succeeds()
	for _, kind := range []string{"gke", "eks", "aks", "aws", "azure", "attached", "bare-metal-admin", "bare-metal", "vmware-admin", "vmware", "magnum"} {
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

// addFleetFeatures uses each feature that stores something of its own. It returns calls that show them still at work.
func addFleetFeatures(g *gatewaytest.Gateway) []call {
	g.Grant(demo, "planner", "serviceAccount:ci@example.com", "")
	g.Patch(demo, `{"quota": {"maxClusters": 40, "maxNodes": 500},
		"maintenance": {"timeZone": "Europe/Zurich", "freezes": [{"startTime": "2020-12-20T00:00:00Z", "endTime": "2021-01-04T00:00:00Z"}]}}`).OK()
	g.Post(demo+"/guardrails?guardrailId=small", `{"filter": "labels.size = small", "expression": "maxNodes <= 10",
		"exemptions": [{"cluster": "`+clusters+`/eks", "reason": "It is older than the rule."}]}`).OK()
	g.Post("blueprints?blueprintId=small", `{"parameters": {"nodes": {"type": "INT", "defaultValue": 1}}, "lockedFields": ["gke.legacyAbac"],
		"cluster": {"provider": "providers/sim-gcp", "location": "europe-west1-b", "labels": {"size": "small"},
			"gke": {"legacyAbac": {"enabled": false}}, "initialNodePools": {"general": {"nodeCount": "${params.nodes}"}}}}`).OK()
	g.Post("guardrails?guardrailId=described", `{"filter": "labels.size = small", "expression": "'team' in cluster.labels", "enforcement": "WARN"}`).OK()
	g.With("X-Goog-Request-Reason", "a trial").Post(clusters+"?clusterId=trial", `{"blueprint": {"name": "blueprints/small"},
		"expireTime": "2120-01-01T00:00:00Z", "finalizers": ["example.com/dns"], "annotations": {"fleetgate.dev/owner": "git"}}`).Succeeds()
	g.Patch(clusters+"/trial", `{"blueprint": {"name": "blueprints/small", "parameters": {"nodes": 2}}}`).Succeeds()
	g.Post(clusters+"/eks/nodePools/general:replace", `{}`).Succeeds()
	// It is disabled, so that nothing is sent to a port that is no longer ours.
	g.Post("webhooks?webhookId=portal", `{"uri": "http://127.0.0.1:1/events", "filter": "failed = true", "disabled": true, "secretVersion": 2}`).OK()

	// It is paused, since one that runs would pause by itself after 30 days.
	g.PlanRollout(rollout, `{"filter": "kind = EKS OR kind = AKS", "patch": {"cluster": {"labels": {"reviewed": "true"}}},
		"stages": [{"id": "first", "filter": "kind = EKS"}, {"id": "rest", "approvers": ["allAuthenticatedUsers"]}]}`)
	g.Post(rollout+":start", `{}`).OK()
	g.Until(rollout, func(r *gatewaytest.Answer) bool { return r.Text("status.stage") == "rest" })
	g.Post(rollout+":pause", `{}`).OK()

	return []call{
		{Method: "POST", Path: "webhooks/portal:revealSecret", Body: `{}`, Answer: g.Post("webhooks/portal:revealSecret", `{}`).OK().Object},
		{Method: "PATCH", Path: clusters + "/trial/nodePools/general", Body: `{"nodeCount": 11}`, Refusal: "GUARDRAIL_VIOLATED"},
		{Method: "PATCH", Path: clusters + "/trial", Body: `{"gke": {"legacyAbac": {"enabled": true}}}`, Refusal: "FIELD_LOCKED"},
		{Method: "PATCH", Path: clusters + "/aks/nodePools/general", Body: `{"nodeCount": 500}`, Refusal: "QUOTA_EXCEEDED"},
		{Method: "POST", Path: rollout + ":resume", Body: `{}`},
		{Method: "POST", Path: rollout + ":approve", Body: `{"stage": "rest"}`},
		{Method: "GET", Path: rollout, Answer: simkit.Object{"state": "SUCCEEDED"}},
		{Method: "GET", Path: clusters + "/aks", Answer: simkit.Object{"labels": map[string]any{"reviewed": "true"}}},
	}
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
	const policy = ":getIamPolicy?options.requestedPolicyVersion=3"
	paths := []string{
		"root" + policy, demo + "/operations?pageSize=1000", "events?pageSize=1000",
		rollout + "/targets", "blueprints/small/revisions/1", clusters + ":summarize?groupBy=kind,status.version",
	}
	for _, list := range []string{
		"projects", "providers", "blueprints", "guardrails", demo + "/guardrails", "webhooks", "rollouts",
		demo + "/clusterTemplates", clusters, clusters + "/-/nodePools",
	} {
		for _, each := range g.Get(list).OK().Objects(filepath.Base(list)) {
			name := each.Text("name")
			a.Resources, paths = append(a.Resources, name), append(paths, name)
			if resource.RootOrProjectCollection(resource.Name(name)) == nil {
				paths = append(paths, name+policy)
			}
		}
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
