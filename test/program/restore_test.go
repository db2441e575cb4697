package program

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const (
	shopClusters = "projects/shop/clusters"
	shopUpstream = "projects/sim-project/locations/europe-west1-b/clusters/"
	shopCluster  = `{"provider": "providers/gcp", "location": "europe-west1-b", "management": {"driftPolicy": "CORRECT"},
		"gke": {"resourceLabels": {"team": "first"}}, "initialNodePools": {"main": {"nodeCount": 1, "gke": {}}}}`
)

// installation is one simulator, and one server at a time on the current database.
type installation struct {
	gatewaytest.Client
	t        *testing.T
	sim      *simtest.Sim
	database string
	server   *process
}

func TestARestoredBackupUndoesNothing(t *testing.T) {
	t.Parallel()
	in := &installation{t: t, sim: simtest.Start(t), database: pgtest.Database(t)}
	backup := filepath.Join(t.TempDir(), "backup")
	in.run("migrate")
	in.serve()
	in.Post("projects?projectId=shop", `{}`).OK()
	in.Post("providers?providerId=gcp", `{"gcp": {"project": "sim-project", "endpoint": "`+in.sim.URL+`"}, "allowedProjects": ["*"]}`).OK()
	for _, op := range []*gatewaytest.Answer{in.create("web"), in.create("spared"), in.create("gone")} {
		op.Succeeds()
	}

	// The backup catches a create that was sent, and an update and two deletes that were not.
	release := in.sim.Hold()
	create := in.create("sent").Name()
	in.Until(create, func(op *gatewaytest.Answer) bool {
		steps := op.Objects("metadata.steps")
		return len(steps) > 0 && steps[0].Has("upstreamOperation")
	})
	in.serve("--workers=0")
	update := in.setTeam("second").Name()
	regretted, meant := in.Delete(shopClusters+"/spared?force=true").Name(), in.Delete(shopClusters+"/gone?force=true").Name()
	history, tokenBefore := in.events(), in.Get(shopClusters).Text("resumeToken")
	postgresProgram(t, "pg_dump", "--format=custom", "--file", backup, "--dbname", in.database)

	// The world moves on.
	in.Post(regretted+":cancel", `{}`).OK()
	release()
	in.serve()
	for _, op := range []*gatewaytest.Answer{in.create("late"), in.setTeam("third"), in.Get(create), in.Get(meant)} {
		op.Succeeds()
	}
	tokenAfter, sentID := in.Get(shopClusters).Text("resumeToken"), in.sim.GKE.Get(shopUpstream+"sent").Text("id")
	require.NoError(t, in.server.stop(syscall.SIGTERM))
	in.sim.ClearRequests()

	in.database = pgtest.Database(t)
	assert.Contains(t, refuses(t, nil, "restored", "--database-url", in.database), "fleetgate migrate")
	postgresProgram(t, "pg_restore", "--no-owner", "--single-transaction", "--dbname", in.database, backup)
	assert.Contains(t, in.run("restored"), "Operations failed: 4. Clusters and templates paused: 4.")
	assert.Contains(t, in.run("restored"), "Operations failed: 0. Clusters and templates paused: 0.")
	assert.Empty(t, in.sim.Requests(func(simkit.Request) bool { return true }))
	in.serve("--sync-interval=1s")

	for _, op := range []string{create, update, regretted, meant} {
		in.Get(op).Fails("DATABASE_RESTORED")
	}
	for _, id := range []string{"web", "spared", "gone", "sent"} {
		assert.Equal(t, "PAUSED", in.cluster(id).Text("management.mode"), id)
	}
	for _, token := range []string{tokenBefore, tokenAfter} {
		assert.Equal(t, "OUT_OF_RANGE", in.Get("events:watch?resumeToken="+token).Refused("RESUME_TOKEN_EXPIRED").Text("error.status"))
	}
	in.Until(shopClusters+"/gone", func(a *gatewaytest.Answer) bool { return a.Text("state") == "MISSING" })
	in.acceptsTheNewerChange()
	in.adoptsTheFailedCreate(sentID)
	in.importsTheLateCluster()
	in.manage("gone")
	in.Delete(shopClusters + "/gone?force=true").Succeeds()
	in.manage("spared")
	assert.Equal(t, "ACTIVE", in.cluster("spared").Text("state"))
	assert.Empty(t, in.sim.Writes(), "the whole way back writes nothing upstream")

	in.setTeam("fourth").Succeeds()
	assert.Equal(t, "fourth", in.sim.GKE.Get(shopUpstream+"web").Text("resourceLabels.team"))
	assert.Len(t, in.sim.GKE.Clusters("sim-project"), 4)
	events := in.events()
	assert.Greater(t, len(events), len(history))
	assert.Subset(t, events, history)
}

func (in *installation) acceptsTheNewerChange() {
	in.reconcile("web", "REFRESH")
	assert.Equal(in.t, []simkit.Object{{"field": "gke.resource_labels.team", "want": "first", "got": "third"}}, in.cluster("web").Objects("status.drift"))
	in.reconcile("web", "ACCEPT")
	in.manage("web")
	assert.Equal(in.t, "third", in.cluster("web").Text("gke.resourceLabels.team"))
	assert.Empty(in.t, in.cluster("web").Objects("status.drift"))
}

func (in *installation) adoptsTheFailedCreate(upstreamUID string) {
	assert.Equal(in.t, "FAILED", in.cluster("sent").Text("state"))
	in.manage("sent")
	in.reconcile("sent", "APPLY")
	assert.Equal(in.t, "ACTIVE", in.cluster("sent").Text("state"))
	assert.Equal(in.t, "ACTIVE", in.cluster("sent/nodePools/main").Text("state"))
	require.NotEmpty(in.t, upstreamUID)
	assert.Equal(in.t, upstreamUID, in.cluster("sent").Text("status.upstreamUid"))
}

func (in *installation) importsTheLateCluster() {
	var unknown []string
	for _, found := range in.Get("providers/gcp:discoverClusters?kind=GKE").OK().Objects("clusters") {
		if found.Text("managedBy") == "" {
			unknown = append(unknown, found.Text("upstreamId"))
		}
	}
	assert.Equal(in.t, []string{"late"}, unknown)
	in.Post(shopClusters+":import", `{"provider": "providers/gcp", "kind": "GKE", "location": "europe-west1-b", "upstreamId": "late"}`).Succeeds()
	assert.Equal(in.t, "ACTIVE", in.cluster("late/nodePools/main").Text("state"))
}

// serve replaces the running server.
func (in *installation) serve(flags ...string) {
	if in.server != nil {
		require.NoError(in.t, in.server.stop(syscall.SIGTERM))
	}
	tokens := filepath.Join(in.t.TempDir(), "tokens.yaml")
	require.NoError(in.t, os.WriteFile(tokens, fmt.Appendf(nil, "- {principal: 'user:ops@example.com', sha256: %x}\n", sha256.Sum256([]byte("ops"))), 0o600))
	in.server = start(in.t, nil, append([]string{"serve", "--database-url", in.database, "--token-file", tokens, "--admin=user:ops@example.com"}, flags...)...)
	in.Client = gatewaytest.NewClient(in.t, in.server.url).With("Authorization", "Bearer ops")
}

func (in *installation) run(name string) string {
	output, err := command(in.t, nil, name, "--database-url", in.database).CombinedOutput()
	require.NoError(in.t, err, "%s", output)
	return string(output)
}

func (in *installation) create(id string) *gatewaytest.Answer {
	return in.Post(shopClusters+"?clusterId="+id, shopCluster)
}

func (in *installation) cluster(id string) *gatewaytest.Answer {
	return in.Get(shopClusters + "/" + id).OK()
}

func (in *installation) setTeam(team string) *gatewaytest.Answer {
	return in.Patch(shopClusters+"/web", `{"gke": {"resourceLabels": {"team": "`+team+`"}}}`)
}

func (in *installation) reconcile(id, mode string) {
	in.Post(shopClusters+"/"+id+":reconcile", `{"mode": "`+mode+`"}`).Succeeds()
}

func (in *installation) manage(id string) {
	in.Patch(shopClusters+"/"+id, `{"management": {"mode": "MANAGE"}}`).Succeeds()
}

// events returns the whole log less its resume tokens, and checks that no name comes twice.
func (in *installation) events() (events []string) {
	seen := map[string]bool{}
	for _, event := range in.Get("events?pageSize=1000").OK().Objects("events") {
		require.False(in.t, seen[event.Text("name")], event)
		seen[event.Text("name")] = true
		delete(event, "resumeToken")
		events = append(events, string(event.JSON()))
	}
	require.NotEmpty(in.t, events)
	return events
}

func postgresProgram(t *testing.T, name string, args ...string) {
	t.Helper()
	programs, err := localpg.Find(t.Context())
	require.NoError(t, err)
	output, err := exec.CommandContext(t.Context(), programs.Path(name), args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}
