package gke

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/gkesim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestExampleLivesAndDies(t *testing.T) {
	t.Parallel()
	w := newHarness(t)
	pool := w.creation(batchRef, string(readShared(t, "examples/gke-node-pool.json")))
	cluster := w.creation(webRef, string(readShared(t, "examples/gke-cluster.json")), pool)
	cluster.Spec = resource.Spec(cluster.Spec)

	assert.Equal(t, []string{"clusters.create"}, w.run(cluster))
	assert.Empty(t, unmet(webRef, cluster.Spec, w.observe(webRef)))
	assert.Empty(t, unmet(batchRef, pool.Spec, w.observe(batchRef)))
	assert.EqualValues(t, 4, *w.observe(webRef).NodeCount)

	w.run(w.edit(webRef, `{"version": "1.34"}`))
	w.run(w.edit(batchRef, `{"version": "1.34", "nodeCount": 6}`))
	assert.Equal(t, 6, w.sim.GKE.NodeCount(batchName))
	assert.Equal(t, w.sim.GKE.Get(webName).Text("currentMasterVersion"), w.sim.GKE.Get(batchName).Text("version"))

	assert.Equal(t, []string{"nodePools.delete"}, w.run(&platform.Change{Verb: platform.Delete, Ref: batchRef}))
	assert.Equal(t, []string{"clusters.delete"}, w.run(&platform.Change{Verb: platform.Delete, Ref: webRef}))
	assert.Empty(t, w.sim.GKE.Clusters("sim-project"))
}

func TestClusterWithoutPoolsEndsWithNone(t *testing.T) {
	t.Parallel()
	w := newHarness(t)
	assert.Len(t, w.run(w.creation(webRef, `{"version": "1.31", "gke": {}}`)), 2)
	assert.Empty(t, w.sim.GKE.Get(webName).Get("nodePools"))

	t.Log("A pool that merely has the placeholder's name is left alone.")
	require.NoError(t, w.sim.GKE.Create(webName+"/nodePools/"+placeholderPool, simkit.Object{}))
	assert.Empty(t, w.run(w.creation(webRef, `{"gke": {}}`)))
}

func TestPlaceholderOnlyWhereGKENeedsOne(t *testing.T) {
	t.Parallel()
	w := newHarness(t)
	w.sim.GKE.Restrict(gkesim.Restrictions{NoDefaultServiceAccount: true})
	assert.Equal(t, []string{"clusters.create"}, w.run(w.creation(webRef, `{"version": "1.33", "gke": {}}`)))
	assert.NotContains(t, w.lastWrite(), "nodePools")

	old := webRef
	old.ID = "old"
	assert.Len(t, w.run(w.creation(old, `{"version": "1.31", "gke": {"autoscaling": {"autoprovisioningNodePoolDefaults": {"serviceAccount": "nodes@p"}}}}`)), 2)
}

func TestSizeDuringABlueGreenUpgrade(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"version": "1.32", "nodeCount": 4, "gke": {"upgradeSettings": {"strategy": "BLUE_GREEN"}}}`)
	release := w.sim.Hold()
	_, err := w.start(w.edit(batchRef, `{"version": "1.33"}`))
	require.NoError(t, err)
	require.Equal(t, 8, w.sim.GKE.NodeCount(batchName))
	assert.EqualValues(t, 4, resource.AsPool(w.observe(batchRef).Spec).GetNodeCount())
	release()
	assert.EqualValues(t, 4, resource.AsPool(w.observe(batchRef).Spec).GetNodeCount())
	assert.Equal(t, 4, w.sim.GKE.NodeCount(batchName))
}

func TestARefusedLocationDoesNotHideACluster(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"gke": {}}`)
	seen, other := webRef, webRef
	seen.UID, other.ID = w.observe(webRef).UID, "other"
	w.sim.GKE.Restrict(gkesim.Restrictions{Regions: []string{"europe-west1"}})
	for ref, want := range map[*platform.Ref]platform.Class{&seen: platform.Refused, &webRef: platform.Refused, &other: platform.NotFound} {
		_, err := w.Observe(t.Context(), *ref)
		assert.True(t, platform.Is(err, want), "%+v: %v", ref, err)
	}

	t.Log("A list that leaves the location out proves nothing, and a gap elsewhere does not matter.")
	w.sim.GKE.SetMissingZones("europe-west1")
	_, err := w.Observe(t.Context(), webRef)
	assert.True(t, platform.Is(err, platform.Refused), err)
	w.sim.GKE.SetMissingZones("us-east1-b")
	_, err = w.Observe(t.Context(), other)
	assert.True(t, platform.Is(err, platform.NotFound), err)
}

func TestAutopilot(t *testing.T) {
	t.Parallel()
	w := newHarness(t)
	create := w.creation(webRef, `{"gke": {"autopilot": {"enabled": true}}}`)
	assert.Equal(t, []string{"clusters.create"}, w.run(create))

	imported := &resource.Object{Fields: &v1.Cluster{}, Observed: w.observe(webRef).Spec}
	assert.True(t, problem.Is(admitPools(imported), problem.NotSupported))
	assert.True(t, problem.Is(admitPools(&resource.Object{Fields: create.Spec}), problem.NotSupported))
	assert.NoError(t, admitPools(&resource.Object{Fields: parse(t, webRef, twoZones)}))
}

func TestInitialSizes(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]int{
		`{"gke": {}}`:                 0,
		`{"nodeCount": 6, "gke": {}}`: 6,
		`{"nodeCount": 3, "gke": {"locations": ["europe-west1-b"]}}`:                        3,
		`{"autoscaling": {"minNodeCount": 3, "maxNodeCount": 8}, "gke": {}}`:                4,
		`{"autoscaling": {"minNodeCount": 3, "maxNodeCount": 3}, "gke": {}}`:                2,
		`{"gke": {"autoscaling": {"enabled": true, "minNodeCount": 2, "maxNodeCount": 3}}}`: 4,
	} {
		w := newHarness(t)
		w.run(w.creation(webRef, twoZones))
		pool := w.creation(batchRef, spec)
		w.run(pool)
		assert.Equal(t, want, w.sim.GKE.NodeCount(batchName), spec)
		assert.Empty(t, unmet(batchRef, pool.Spec, w.observe(batchRef)), spec)
	}
}

func TestFalseAndZeroReachTheWire(t *testing.T) {
	t.Parallel()
	w := newHarness(t)
	w.run(w.creation(webRef, `{"gke": {"shieldedNodes": {"enabled": false}}}`, w.creation(batchRef, `{"nodeCount": 3, "gke": {}}`)))
	assert.Contains(t, w.lastWrite(), `"shieldedNodes":{"enabled":false}`)
	w.run(w.edit(batchRef, `{"gke": {"management": {"autoRepair": false}}}`))
	assert.JSONEq(t, `{"management": {"autoRepair": false, "autoUpgrade": true}}`, w.lastWrite())
	w.run(w.edit(batchRef, `{"nodeCount": 0}`))
	assert.JSONEq(t, `{"nodeCount": 0}`, w.lastWrite())
}

func TestConsoleChangesSurvive(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"gke": {"config": {"labels": {"old": "x"}, "sandboxConfig": {"type": "GVISOR"}}}}`)

	w.editUpstream(webName, "resourceLabels.theirs", "kept")
	w.run(w.edit(webRef, `{"gke": {"resourceLabels": {"ours": "new"}}}`))
	assert.Equal(t, map[string]string{"theirs": "kept", "ours": "new", resource.MarkerKey: webRef.Marker},
		resource.AsCluster(w.observe(webRef).Spec).GetGke().GetResourceLabels())

	t.Log("An explicit false is theirs too, and the official structs would lose it.")
	w.editUpstream(batchName, "config.kubeletConfig.cpuCfsQuota", false)
	w.run(w.edit(batchRef, `{"gke": {"config": {"kubeletConfig": {"podPidsLimit": "2048"}}}}`))
	assert.Contains(t, w.lastWrite(), `"cpuCfsQuota":false`)

	w.run(w.edit(batchRef, `{}`, "gke.config.labels.old"))
	assert.Contains(t, w.lastWrite(), `"labels":{"labels":{}}`)

	t.Log("GKE merges addons, so one that is newer than our spec is not sent and stays.")
	w.editUpstream(webName, "addonsConfig.futureConfig.enabled", true)
	w.run(w.edit(webRef, `{"gke": {"addonsConfig": {"httpLoadBalancing": {"disabled": true}, "dnsCacheConfig": {"enabled": true}}}}`))
	assert.True(t, w.sim.GKE.Get(webName).Bool("addonsConfig.futureConfig.enabled"))
}

func TestReplacingAllLabelsKeepsTheMark(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"gke": {}}`)
	change := w.edit(webRef, `{"gke": {"resourceLabels": {"only": "this"}}}`)
	change.Fields[0] = resource.Cluster.Path(clusterLabels)
	assert.NotEmpty(t, w.run(change))
	assert.Equal(t, webRef.Marker, w.observe(webRef).Marker)
}

func TestAutoscalingChangesForm(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"nodeCount": 2, "gke": {"autoscaling": {"enabled": true, "minNodeCount": 1, "maxNodeCount": 3, "locationPolicy": "ANY"}}}`)
	for _, step := range []struct {
		change *platform.Change
		want   string
	}{
		{w.edit(batchRef, `{"autoscaling": {"maxNodeCount": 8}}`), `"enabled": true, "locationPolicy": "ANY", "totalMinNodeCount": 0, "totalMaxNodeCount": 8`},
		{w.edit(batchRef, `{"gke": {"autoscaling": {"locationPolicy": "BALANCED"}}}`), `"enabled": true, "locationPolicy": "BALANCED", "totalMinNodeCount": 0, "totalMaxNodeCount": 8`},
		{w.edit(batchRef, `{"gke": {"autoscaling": {"enabled": true, "maxNodeCount": 2}}}`, "autoscaling"), `"enabled": true, "locationPolicy": "BALANCED", "maxNodeCount": 2`},
		{w.edit(batchRef, `{"autoscaling": {"minNodeCount": 2, "maxNodeCount": 4}}`), `"enabled": true, "locationPolicy": "BALANCED", "totalMinNodeCount": 2, "totalMaxNodeCount": 4`},
		{w.edit(batchRef, `{}`, "autoscaling"), `"enabled": false`},
	} {
		assert.Len(t, w.run(step.change), 1)
		assert.JSONEq(t, `{"autoscaling": {`+step.want+`}}`, w.lastWrite())
	}
}

func TestNewMaintenanceWindowDisplacesTheOld(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"gke": {}}`)
	w.run(w.edit(webRef, `{"gke": {"maintenancePolicy": {"window": {"dailyMaintenanceWindow": {"startTime": "03:00"},
		"maintenanceExclusions": {"sale": {"startTime": "2027-01-01T00:00:00Z", "endTime": "2027-01-05T00:00:00Z"}}}}}}`))
	w.run(w.edit(webRef, `{"gke": {"maintenancePolicy": {"window": {"recurringWindow": {"recurrence": "FREQ=DAILY",
		"window": {"startTime": "2027-01-03T03:00:00+01:00", "endTime": "2027-01-03T10:00:00Z"}}}}}}`))
	assert.NotContains(t, w.lastWrite(), "dailyMaintenanceWindow")
	assert.Contains(t, w.lastWrite(), `"sale"`)
}

func TestOrderOfCalls(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"nodeCount": 4, "gke": {}}`)
	const addons, policy = "clusters.update desiredAddonsConfig", "clusters.setNetworkPolicy networkPolicy"
	assert.Equal(t, []string{addons, policy},
		w.run(w.edit(webRef, `{"gke": {"networkPolicy": {"enabled": true}, "addonsConfig": {"networkPolicyConfig": {"disabled": false}}}}`)))
	assert.Equal(t, []string{policy, addons},
		w.run(w.edit(webRef, `{"gke": {"networkPolicy": {"enabled": false}, "addonsConfig": {"networkPolicyConfig": {"disabled": true}}}}`)))
	assert.Equal(t, []string{"clusters.update desiredLocations add", "clusters.update desiredLocations remove"},
		w.run(w.edit(webRef, `{"gke": {"locations": ["europe-west1-b", "europe-west1-d"]}}`)))
	assert.Equal(t, []string{"nodePools.update machineType"},
		w.run(w.edit(batchRef, `{"gke": {"config": {"machineType": "n4-standard-4", "diskType": "hyperdisk-balanced", "diskSizeGb": 50}}}`)))

	shrink := w.edit(batchRef, `{"gke": {"locations": ["europe-west1-b"]}}`)
	resource.AsPool(shrink.Spec).NodeCount = new(int32(4))
	assert.Equal(t, []string{"nodePools.setSize", "nodePools.update locations"}, w.run(shrink))
	assert.Equal(t, 4, w.sim.GKE.NodeCount(batchName))
}

func TestPlansSayWhatTheyDo(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"nodeCount": 2, "gke": {}}`)
	change, steps := w.plan(*w.edit(webRef, `{"version": "1.34", "gke": {"shieldedNodes": {"enabled": false}, "resourceLabels": {"a": "b"}}}`))
	var said []string
	for _, step := range steps {
		said = append(said, step.Impact.String()+" "+step.Description)
	}
	assert.Equal(t, []string{
		"RESTARTS_CONTROL_PLANE upgrade the control plane to 1.34",
		"ROLLS_NODES update gke.shielded_nodes",
		"IN_PLACE update gke.resource_labels",
	}, said)

	change.Observed.Private = nil
	stored, err := Driver{}.Plan(change)
	require.NoError(t, err)
	assert.Equal(t, steps, stored)
}

func TestPlanRefusals(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"nodeCount": 2, "gke": {}}`)
	for want, change := range map[string]*platform.Change{
		"node_count: 5 nodes cannot be spread evenly over the pool's 2 zones; use 4 or 6": w.edit(batchRef, `{"nodeCount": 5}`),
		"node_count: cannot change while":                                                 w.edit(batchRef, `{"nodeCount": 4, "gke": {"autoscaling": {"enabled": true}}}`),
		"gke.network: GKE cannot change":                                                  w.edit(webRef, `{"gke": {"network": "other"}}`),
		"gke.locations: GKE needs at least one ":                                          w.edit(webRef, `{}`, "gke.locations"),
	} {
		change.Observed = w.observe(change.Ref)
		_, err := Driver{}.Plan(change)
		assert.ErrorContains(t, err, want)
		assert.True(t, problem.Is(err, problem.InvalidArgument))
	}
}

func TestWritesFromAnOldReadAreStale(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		ref          platform.Ref
		ours, theirs string
	}{
		{webRef, `{"verticalPodAutoscaling": {"enabled": true}}`, `{"shieldedNodes": {"enabled": false}}`},
		{webRef, `{"resourceLabels": {"a": "1"}}`, `{"resourceLabels": {"b": "2"}}`},
		{webRef, `{"maintenancePolicy": {"window": {"dailyMaintenanceWindow": {"startTime": "01:00"}}}}`,
			`{"maintenancePolicy": {"window": {"dailyMaintenanceWindow": {"startTime": "02:00"}}}}`},
		{batchRef, `{"config": {"tags": ["a"]}}`, `{"config": {"tags": ["b"]}}`},
	} {
		w := withPool(t, `{"gke": {}}`)
		change, steps := w.plan(*w.edit(c.ref, `{"gke": `+c.ours+`}`))
		w.run(w.edit(c.ref, `{"gke": `+c.theirs+`}`))
		_, err := w.Start(t.Context(), change, steps[0])
		assert.True(t, platform.Is(err, platform.Stale), "%s: %v", c.ours, err)
	}
}

func TestTroubleUpstream(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"gke": {}}`)
	upgrade := w.edit(webRef, `{"version": "1.34"}`)

	maintenance, err := w.sim.GKE.StartMaintenance(webName)
	require.NoError(t, err)
	_, err = w.start(upgrade)
	assert.True(t, platform.Is(err, platform.Busy), err)
	assert.ErrorContains(t, err, maintenance.Operation)
	maintenance.Finish()

	w.sim.Inject(simkit.Fault{FailOperation: "out of stock"})
	receipt, err := w.start(upgrade)
	require.NoError(t, err)
	progress, err := w.Poll(t.Context(), webRef, receipt.Handle)
	require.NoError(t, err)
	require.NotNil(t, progress.Failure)
	assert.Equal(t, "out of stock", progress.Failure.Message)

	_, err = w.Poll(t.Context(), webRef, "operation-forgotten")
	assert.True(t, platform.Is(err, platform.NotFound), err)
}

func TestNoWriteIsSentTwice(t *testing.T) {
	t.Parallel()
	for _, fault := range []simkit.Fault{{Status: http.StatusServiceUnavailable}, {LoseAnswer: true}} {
		w := withPool(t, `{"gke": {}}`)
		fault.Match = simkit.Writes
		w.sim.Inject(fault)
		_, err := w.start(&platform.Change{Verb: platform.Delete, Ref: webRef})
		assert.True(t, platform.Is(err, platform.Unavailable), err)
		assert.Len(t, w.sim.Writes(), 1)
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"version": "1.32", "gke": {}}`)
	release := w.sim.Hold()
	nodes, err := w.start(w.edit(batchRef, `{"version": "1.33"}`))
	require.NoError(t, err)
	progress, err := w.Poll(t.Context(), batchRef, nodes.Handle)
	require.NoError(t, err)
	assert.False(t, progress.Done)
	assert.NoError(t, w.Cancel(t.Context(), batchRef, nodes.Handle))
	release()

	defer w.sim.Hold()()
	labels, err := w.start(w.edit(webRef, `{"gke": {"resourceLabels": {"a": "b"}}}`))
	require.NoError(t, err)
	assert.True(t, platform.Is(w.Cancel(t.Context(), webRef, labels.Handle), platform.Refused))
}

func TestLiveSize(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"nodeCount": 2, "gke": {}}`)
	require.NoError(t, w.sim.GKE.Autoscale(batchName, 5))
	assert.EqualValues(t, 10, resource.AsPool(w.observe(batchRef).Spec).GetNodeCount())

	compute := simkit.On(http.MethodGet, "^/compute/")
	w.sim.Inject(simkit.Fault{Match: compute, Status: http.StatusTooManyRequests})
	_, err := w.Observe(t.Context(), batchRef)
	assert.True(t, platform.Is(err, platform.RateLimited), err)

	w.sim.Inject(simkit.Fault{Match: compute, Status: http.StatusForbidden, Times: simkit.Always})
	observed := w.observe(batchRef)
	assert.Nil(t, resource.AsPool(observed.Spec).NodeCount)
	require.Len(t, observed.Conditions, 1)
	assert.Equal(t, conditionSizeUnknown, observed.Conditions[0].GetType())

	_, err = w.start(w.edit(batchRef, `{"nodeCount": 4}`))
	require.NoError(t, err)
	assert.Equal(t, 4, w.sim.GKE.NodeCount(batchName))
}

func TestSecretsAreNotObserved(t *testing.T) {
	t.Parallel()
	w := withPool(t, `{"gke": {}}`)
	w.editUpstream(webName, "masterAuth", json.RawMessage(`{"username": "admin", "password": "hush", "clientKey": "hush"}`))
	observed := protojson.Format(w.observe(webRef).Spec)
	assert.Contains(t, observed, "admin")
	assert.NotContains(t, observed, "hush")
}
