package adoption_test

import (
	"net/http"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/multicloudsim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestDisabledAPIHidesOnlyItsOwnKinds(t *testing.T) {
	w := start(t)
	w.adopted("web")
	w.Post(clusters+"?clusterId=aws", testfiles.Example(w.t, "aws")).Succeeds()
	enable := w.Sim.Google.DisableAPI(multicloudsim.Service)

	found := w.Get(gcp + ":discoverClusters")
	assert.Equal(t, []string{"web"}, found.Column("clusters", "upstreamId"))
	assert.Regexp(t, `AWS: .*disabled`, found.Texts("unreachable"))
	w.Get(gcp + ":discoverClusters?kind=AWS").Refused("UPSTREAM_UNAVAILABLE")

	before := w.Get(clusters + "/aws").OK()
	w.setTeam("a")
	w.Sync()
	assert.Equal(t, "a", w.observedTeam())
	assert.Equal(t, before.Object, w.Get(clusters+"/aws").Object)
	assert.Regexp(t, `^AWS: .*disabled`, w.condition(gcp, "SyncIncomplete"))
	assert.Empty(t, w.condition(gcp, "CredentialsFailing"))

	enable()
	w.Sync()
	assert.Empty(t, w.Get(gcp).OK().Objects("status.conditions"))
}

func TestObservationIsDiscardedIfAnOperationRanMeanwhile(t *testing.T) {
	w := start(t)
	w.adopted("web", `"management": {"mode": "MANAGE", "driftPolicy": "CORRECT"}`)
	w.setTeam("old")
	finish := w.syncStalled(lists, simkit.HangAfter)
	w.Patch(web, `{"gke": {"resourceLabels": {"team": "new"}}}`).Succeeds()
	w.Delete(mainPool).Succeeds()
	before := rowVersions(t, w.Gateway)
	finish()
	assert.Equal(t, before, rowVersions(t, w.Gateway))
	assert.Equal(t, "new", w.observedTeam())
	w.Get(mainPool).Refused("NOT_FOUND")
}

func TestOthersPoolsComeAndGo(t *testing.T) {
	w := start(t)
	w.adopted("web", managed)
	const extra, upstreamExtra = web + "/nodePools/extra", upstreamWeb + "/nodePools/extra"
	require.NoError(t, w.Sim.GKE.Create(upstreamExtra, simkit.Object{"initialNodeCount": 2}))
	w.Sync()
	assert.Equal(t, "OBSERVE", w.Get(extra).OK().Text("management.mode"))
	assert.Equal(t, 2, w.Get(extra).Int("status.nodeCount"))
	w.Patch(extra, `{"nodeCount": 3}`).Refused("OBSERVE_ONLY")

	require.NoError(t, w.Sim.GKE.Delete(upstreamExtra))
	require.NoError(t, w.Sim.GKE.Delete(upstreamWeb+"/nodePools/main"))
	outage := w.Sim.Inject(simkit.Fault{Match: simkit.On("GET", `/nodePools/`), Status: http.StatusServiceUnavailable, Times: simkit.Always})
	w.Sync()
	assert.Equal(t, "ACTIVE", w.Get(extra).OK().Text("state"), "a list alone proves nothing")

	outage.Release()
	w.Sync()
	w.Get(extra).Refused("NOT_FOUND")
	assert.Equal(t, "MISSING", w.Get(mainPool).OK().Text("state"), "a managed pool keeps its record")
	assert.Empty(t, w.Sim.Writes())
}

func TestInitOnlyFieldsAreLeftToOthers(t *testing.T) {
	for _, field := range []string{"gke.resourceLabels", "*"} {
		t.Run(field, func(t *testing.T) {
			w := start(t)
			w.Post(clusters+"?clusterId=web", `{"provider": "`+gcp+`", "location": "`+zone+`", "gke": {"resourceLabels": {"team": "first"}},
				"management": {"driftPolicy": "CORRECT", "initOnlyFields": ["`+field+`"]}}`).Succeeds()
			assert.Equal(t, "first", w.observedTeam())
			w.Sim.ClearRequests()
			w.setTeam("theirs")
			w.Sync()
			assert.Empty(t, w.Get(web).OK().Objects("status.drift"))
			w.Patch(web, `{"gke": {"resourceLabels": {"team": "second"}}}`).Succeeds()
			w.Post(web+":reconcile", `{"mode": "APPLY"}`).Succeeds()
			assert.Equal(t, "second", w.Get(web).Text("gke.resourceLabels.team"))
			assert.Equal(t, "theirs", w.observedTeam())
			assert.Empty(t, w.Sim.Writes())
		})
	}
}

func TestMagnumDuplicateIsReportedUntilItIsGone(t *testing.T) {
	t.Parallel()
	w := world{gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true}), t}
	stop := w.Work()
	w.createTemplate().Succeeds()
	stop()

	create := w.Post(clusters+"?clusterId=web", testfiles.Example(w.t, "magnum"))
	finish := w.syncStalled(simkit.On("GET", `clusters/detail`), simkit.HangBefore)
	w.Work()
	create.Succeeds()
	finish()
	assert.Empty(t, w.condition(web, "Duplicate"), "a cluster that was made during a sync is not its own duplicate")

	twin := w.twinOfWeb()
	w.Sim.ClearRequests()
	w.Sync()
	assert.Contains(t, w.condition(web, "Duplicate"), path.Base(twin))
	before := rowVersions(t, w.Gateway)
	w.Sync()
	assert.Equal(t, before, rowVersions(t, w.Gateway))

	require.NoError(t, w.Sim.Magnum.Delete(twin))
	w.Sync()
	assert.Empty(t, w.condition(web, "Duplicate"))
	assert.Empty(t, w.Sim.Writes())
}

func TestObserveTimeFollowsASyncThatRewritesNothing(t *testing.T) {
	w := start(t)
	w.adopted("web")
	observed := func(name string) time.Time {
		at, err := time.Parse(time.RFC3339Nano, w.Get(name).OK().Text("status.observeTime"))
		require.NoError(t, err)
		return at
	}
	rows := rowVersions(t, w.Gateway)
	for _, name := range []string{web, mainPool} {
		before := observed(name)
		w.Sync()
		assert.Greater(t, observed(name), before)
	}
	before := observed(web)
	w.Sim.Inject(simkit.Fault{Match: lists, Status: http.StatusServiceUnavailable})
	w.Sync()
	assert.Equal(t, before, observed(web), "a sync that failed has seen nothing")
	assert.Equal(t, rows, rowVersions(t, w.Gateway))
}

func TestASyncLocksNoClusterThatIsUnchanged(t *testing.T) {
	w := start(t)
	w.adopted("web")
	w.Sync()
	// Postgres notes in xmax the last transaction that locked a row.
	const lockers = `SELECT xmax::text FROM resources ORDER BY name`
	before := sql(t, w.Gateway, lockers)
	w.Sync()
	assert.Equal(t, before, sql(t, w.Gateway, lockers))
}

func TestOneReplicaTakesEachTurn(t *testing.T) {
	w := start(t)
	w.adopted("web")
	for _, replica := range []*gatewaytest.Gateway{w.Gateway, w.Replica(gatewaytest.Options{}), w.Replica(gatewaytest.Options{})} {
		replica.SyncEvery(time.Hour)
	}
	for turn, team := range []string{"a", "b", "c"} {
		w.Until(web, func(*answer) bool { return len(w.Sim.Requests(lists)) > turn })
		w.setTeam(team)
		require.Len(t, w.Sim.Requests(lists), turn+1)
		w.Until(web, func(*answer) bool {
			return len(sql(t, w.Gateway, `UPDATE tasks SET due_time = now() WHERE name = '`+gcp+`' AND due_time > now() RETURNING name`)) > 0
		})
	}
	w.Until(web, func(*answer) bool { return w.observedTeam() == "c" })
	assert.LessOrEqual(t, len(w.Sim.Requests(lists)), 4)
}

func TestObservationIsDiscardedIfAnOperationRanMeanwhileAndWasPaused(t *testing.T) {
	w := start(t)
	w.Post(clusters+"?clusterId=web", `{"provider": "`+gcp+`", "location": "`+zone+`", "version": "1.33", "gke": {}}`).Succeeds()
	w.Sim.ClearRequests()
	finish, release := w.syncStalled(lists, simkit.HangAfter), w.Sim.Hold()
	op := w.Patch(web, `{"version": "1.34", "gke": {"legacyAbac": {"enabled": true}}}`).OK()
	w.Sim.Await(t, simkit.Writes)
	w.Patch(web, `{"management": {"mode": "PAUSED"}}`).Succeeds()
	release()
	op.Says("is PAUSED")
	finish()
	assert.Empty(t, w.Get(web).OK().Objects("status.drift"))
}
