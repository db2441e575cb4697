package replace_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestAReplacement(t *testing.T) {
	g := shared(t)
	run(t, g, "does what its plan says", func(w world) {
		w.Patch(w.old, `{"labels": {"team": "shop"}, "management": {"driftPolicy": "CORRECT"}}`).Succeeds()
		w.Grant(w.project, "editor", "user:dev", "")
		dev := w
		dev.Gateway = new(*w.Gateway)
		dev.Client = w.As("user:dev")

		plan := dev.replace(spot + `, "validateOnly": true`).OK()
		assert.Equal(w.t, w.next, plan.Text("response.name"))
		assert.Equal(w.t, []string{"name", "gke.config.spot"}, each(plan, "metadata.changes", "field"))
		assert.Equal(w.t, []string{"IN_PLACE", "IN_PLACE", "DESTROYS", "IN_PLACE"}, each(plan, "metadata.steps", "impact"))
		assert.Contains(w.t, strings.Join(plan.Texts("metadata.warnings"), "\n"), "respects PodDisruptionBudgets")
		w.Get(w.next).Refused("NOT_FOUND")
		assert.Empty(w.t, w.writes())

		done := dev.replace(spot + `, "requestId": "once"`).Succeeds()
		w.assertReplaced()
		assert.Equal(w.t, done.Name(), dev.replace(spot+`, "requestId": "once"`).Name())
		assert.Equal(w.t, each(plan, "metadata.steps", "description"), each(done, "metadata.steps", "description"))
		assert.Equal(w.t, []string{"SUCCEEDED", "SUCCEEDED", "SUCCEEDED", "SUCCEEDED"}, each(done, "metadata.steps", "state"))
		assert.Equal(w.t, []any{w.next, "old-2", "shop", "CORRECT", true, 1, false}, []any{
			done.Text("response.name"), done.Text("response.upstreamId"), done.Text("response.labels.team"), done.Text("response.management.driftPolicy"),
			done.Bool("response.gke.config.spot"), done.Int("response.autoscaling.minNodeCount"), done.Bool("response.reconciling"),
		})
		var verbs []string
		for _, name := range done.Texts("metadata.children") {
			child := w.Get(name)
			verbs = append(verbs, child.Text("metadata.verb")+" by "+child.Text("metadata.requester"))
		}
		assert.Equal(w.t, []string{"create by user:dev", "delete by user:dev", "update by user:dev"}, verbs)
		assert.Contains(w.t, string(w.Sim.Requests(w.is(respectPDBs))[0].Body), `"respectPdbDuringNodePoolDeletion":true`)
		assert.Equal(w.t, []string{w.old}, each(w.Get(w.project+"/events?filter=type=REPLACE_REQUESTED"), "events", "target"))
	})
	run(t, g, "hands on the live size, the running version and what was set in the console", func(w world) {
		running := w.Get(w.old).Text("status.version")
		w.Patch(w.cluster, `{"version": "1.34"}`).Succeeds()
		require.NoError(w.t, w.Sim.GKE.Autoscale(w.upstreamOld, 4))
		require.NoError(w.t, w.Sim.GKE.Edit(w.upstreamOld, func(pool simkit.Object) { pool.Set("config.labels.tier", "web") }))
		w.Post(w.old+":reconcile", `{"mode": "REFRESH"}`).Succeeds()

		w.replace(`"nodePool": {"gke": {"config": {"diskSizeGb": 250}}}, "soak": "60s"`).Says("soaks until")
		made := w.Sim.GKE.Get(w.upstreamNext)
		assert.Equal(w.t, []any{running, "web", 250, 4, 4}, []any{
			made.Text("version"), made.Text("config.labels.tier"), made.Int("config.diskSizeGb"),
			made.Int("autoscaling.totalMinNodeCount"), w.Sim.GKE.NodeCount(w.upstreamNext),
		})
	})
	run(t, g, "changes how a pool is sized", func(w world) {
		w.replace(`"updateMask": "autoscaling"`).Succeeds()
		assert.False(w.t, w.Sim.GKE.Get(w.upstreamNext).Bool("autoscaling.enabled"))
		w.assertTakenOver()

		// Three nodes become two in each of two zones, and the limit per zone is held.
		op := w.Post(w.next+":replace", `{"soak": "60s", "nodePool": {"gke": {"locations": ["europe-west1-b", "europe-west1-c"],
			"autoscaling": {"enabled": true, "maxNodeCount": 4}}}}`).Says("soaks until")
		third := w.upstream + "/nodePools/old-3"
		assert.Equal(w.t, []int{4, 2}, []int{w.Sim.GKE.NodeCount(third), w.Sim.GKE.Get(third).Int("autoscaling.minNodeCount")})
		w.endSoak(op).Succeeds()
		assert.Zero(w.t, w.Sim.GKE.Get(third).Int("autoscaling.minNodeCount"))
	})
	run(t, g, "starts smaller only if asked, and says so", func(w world) {
		refusal := w.replace(`"nodePool": {"autoscaling": {"maxNodeCount": 2}}`).Refused("INVALID_ARGUMENT")
		assert.Equal(w.t, []string{"node_pool.node_count"}, refusal.Fields())
		done := w.replace(`"nodePool": {"nodeCount": 2, "autoscaling": {"maxNodeCount": 2}}`).Succeeds()
		assert.Contains(w.t, done.Texts("metadata.warnings"), "the new pool starts with 2 nodes, and old has 3")
	})
	run(t, g, "keeps both pools during its soak, and holds up nothing else", func(w world) {
		op := w.soaking()
		w.assertOldUntouched()
		assert.Equal(w.t, []string{"SUCCEEDED", "PENDING", "PENDING", "PENDING"}, each(op, "metadata.steps", "state"))
		assert.Equal(w.t, 10, w.Get(w.project).Int("status.usage.nodes"))
		w.Patch(w.cluster, `{"gke": {"resourceLabels": {"team": "shop"}}}`).Succeeds()

		w.Patch(w.next, `{"autoscaling": {"minNodeCount": 2}}`).Refused("WRONG_STATE")
		w.Patch(w.next+"?updateMask=autoscaling,nodeCount", `{"nodeCount": 2}`).Refused("WRONG_STATE")
		w.Delete(w.next).Refused("WRONG_STATE")
		w.Delete(w.old).Refused("WRONG_STATE")
		w.replace(spot).Refused("WRONG_STATE")
		w.Post(w.next+":replace", `{}`).Refused("WRONG_STATE")

		t.Log("A limit that someone has chosen meanwhile stays.")
		w.Patch(w.next, `{"autoscaling": {"minNodeCount": 4}}`).Succeeds()
		done := w.endSoak(op).Succeeds()
		assert.Equal(w.t, 4, done.Int("response.autoscaling.minNodeCount"))
		assert.Len(w.t, done.Objects("metadata.steps"), 3)
		assert.Equal(w.t, 5, w.Get(w.project).Int("status.usage.nodes"))
	})
	run(t, g, "leaves the old pool alone until its finalizers are gone", func(w world) {
		op := w.awaitingFinalizer()
		assert.Equal(w.t, []string{create}, w.writes())
		assert.Empty(w.t, w.Get(w.next).Texts("finalizers"))
		w.Patch(w.next, `{"autoscaling": {"minNodeCount": 2}}`).Refused("WRONG_STATE")
		w.removeFinalizer()
		op.Succeeds()
		w.assertReplaced()
	})
	run(t, g, "waits while the old pool is paused", func(w world) {
		held := w.hold(create)
		op := w.replace(spot)
		<-held.Struck()
		w.Patch(w.old, `{"management": {"mode": "PAUSED"}}`).Succeeds()
		held.Release()
		op.Says("is PAUSED")
		w.assertOldUntouched()
		w.Patch(w.old, `{"management": {"mode": "MANAGE"}}`).Succeeds()
		op.Succeeds()
		w.assertReplaced()
	})
	run(t, g, "starts its soak only when the new pool is ACTIVE", func(w world) {
		read := w.Sim.Inject(simkit.Fault{Hang: simkit.HangBefore, Match: func(r simkit.Request) bool {
			return strings.HasSuffix(r.Path, w.upstreamNext) && len(w.writes()) > 0
		}})
		op := w.replace(forDays)
		<-read.Struck()
		w.setStatus(w.upstreamNext, "RUNNING_WITH_ERROR")
		read.Release()
		op.Says("its soak starts once it is ACTIVE")
		w.setStatus(w.upstreamNext, "RUNNING")
		op.Says("soaks until")
	})
	for _, stage := range []string{"soak", "create"} {
		run(t, g, "ends with its cluster during the "+stage, func(w world) {
			op := w.replace(forDays).OK()
			if stage == "soak" {
				op.Says("soaks until")
			}
			w.Delete(w.cluster + "?force=true").Succeeds()
			op.Fails("CANCELLED")
		})
	}
	run(t, g, "ends when its cluster is orphaned", func(w world) {
		op := w.soaking()
		w.Patch(w.cluster, `{"management": {"deletionPolicy": "ORPHAN"}}`).Succeeds()
		w.Delete(w.cluster + "?force=true").Succeeds()
		op.Fails("CANCELLED")
		assert.Equal(w.t, []string{create}, w.writes())
	})
}

func TestASoakDoesNotCountTowardsTheDeadline(t *testing.T) {
	t.Parallel()
	const deadline = 4 * time.Second
	w := enter(t, gatewaytest.Start(t, gatewaytest.Options{Timing: engine.Timing{Deadline: deadline}}))
	op := w.replace(spot + `, "soak": "4.5s"`).Says("soaks until")
	// Only a run that has to wait looks at the deadline.
	outage := w.Sim.Inject(simkit.Fault{Status: 503, Match: func(r simkit.Request) bool { return strings.HasSuffix(r.Path, w.upstreamOld) }})
	done := op.Succeeds()
	assert.Equal(t, 1, outage.Hits())
	began, _ := time.Parse(time.RFC3339, done.Text("metadata.createTime"))
	deleted, _ := time.Parse(time.RFC3339, w.Get(done.Texts("metadata.children")[1]).Text("metadata.createTime"))
	assert.Greater(t, deleted.Sub(began), deadline)
	w.assertReplaced()
}

func TestARestoreFailsAReplacement(t *testing.T) {
	g := shared(t)
	soaking, deleting := enter(t, g), enter(t, g)
	ops := []*answer{soaking.soaking(), deleting.awaitingFinalizer()}
	var out bytes.Buffer
	require.Zero(t, cli.Main([]string{"restored", "--database-url", g.DatabaseURL}, &out, &out), out.String())
	assert.Contains(t, out.String(), "Operations failed: 3.")
	for i, w := range []world{soaking, deleting} {
		assert.NotContains(t, ops[i].Fails("DATABASE_RESTORED").Text("error.message"), "not deleted", "nobody knows that")
		w.assertOldUntouched()
	}
}

func TestRefusals(t *testing.T) {
	g := shared(t)
	run(t, g, "of bad input", func(w world) {
		for fields, field := range map[string]string{
			`"soak": "-1s"`:                                  "soak",
			`"soak": "2592001s"`:                             "soak",
			`"nodePoolId": "Not An Id"`:                      "node_pool_id",
			`"updateMask": "labels.cost-center,gke.nothing"`: "update_mask",
			`"nodePool": {"eks": {}}`:                        "node_pool.eks",
			`"nodePool": {"upstreamId": "new"}`:              "node_pool.upstream_id",
			`"nodePool": {"nodeCount": 6}`:                   "node_pool.node_count",
			`"nodePool": {"nodeCount": -1}`:                  "node_pool.node_count",
		} {
			assert.Equal(w.t, []string{field}, w.replace(fields).Refused("INVALID_ARGUMENT").Fields(), fields)
		}
		w.replace(`"nodePoolId": "old"`).Refused("ALREADY_EXISTS")
		w.replace(`"etag": "stale"`).Refused("ETAG_MISMATCH")
		w.replace(`"nodePool": {"version": "1.34"}`).Refused("VERSION_SKEW")
		w.Post(w.next+":replace", `{}`).Refused("NOT_FOUND")
		assert.Contains(w.t, w.Patch(w.old, `{"gke": {"config": {"spot": true}}}`).Refused("INVALID_ARGUMENT").Text("error.message"), "fleetgate nodepools replace")
		assert.Empty(w.t, w.writes())
	})
	run(t, g, "of a caller who may delete the pool, and not create the new one", func(w world) {
		w.Patch(w.old, `{"labels": {"team": "shop"}}`).Succeeds()
		w.Grant(w.project, "editor", "user:dev", `resource.labels["team"] == "shop"`)
		w.As("user:dev").Delete(w.old + "?validateOnly=true").OK()
		w.As("user:dev").Post(w.old+":replace", `{}`).Refused("PERMISSION_DENIED")
		w.Grant(w.project, "editor", "user:editor", "")
		w.As("user:editor").Post(w.old+":replace", `{"nodePool": {"management": {"driftPolicy": "CORRECT"}}}`).Refused("PERMISSION_DENIED")
	})
	run(t, g, "by guardrails, which see the new pool both during and after", func(w world) {
		for _, expression := range []string{
			"pool.autoscaling.minNodeCount >= 1", "pool.autoscaling.minNodeCount < 3", "old != null || !pool.gke.config.spot",
		} {
			rule := w.Post(w.project+"/guardrails", `{"appliesTo": "NODE_POOL", "expression": "`+expression+`"}`).Name()
			w.replace(`"nodePool": {"autoscaling": {"minNodeCount": 0}, "gke": {"config": {"spot": true}}}`).Refused("GUARDRAIL_VIOLATED")
			w.Delete(rule).OK()
		}
	})
	run(t, g, "of a blueprint's pool", func(w world) {
		blueprint := w.Post(w.project+"/blueprints?blueprintId=b", `{"cluster": {"provider": "providers/sim-gcp", "location": "europe-west1-b",
			"gke": {}, "initialNodePools": {"old": {"nodeCount": 3}}}}`).Name()
		w.Patch(w.cluster, `{"blueprint": {"name": "`+blueprint+`"}}`).Succeeds()
		assert.Contains(w.t, w.replace(spot).Refused("WRONG_STATE").Text("error.message"), "give the pool a new id in that blueprint")
	})
	run(t, g, "of a paused cluster's pool", func(w world) {
		w.Patch(w.cluster, `{"management": {"mode": "PAUSED"}}`).Succeeds()
		w.replace(spot).Refused("WRONG_STATE")
	})
	run(t, g, "of a pool that was never created", func(w world) {
		w.Sim.Inject(simkit.Fault{Match: w.is(create), Status: 400})
		w.Post(w.cluster+"/nodePools?nodePoolId=old-2", `{"nodeCount": 1}`).Fails("UPSTREAM_REFUSED")
		w.Post(w.next+":replace", `{}`).Refused("WRONG_STATE")
		assert.Equal(w.t, w.cluster+"/nodePools/old-3", w.replace(`"validateOnly": true`).Text("response.name"))
	})
}

// Each of these refuses a replacement, and stops one that is under way.
func TestWhatKeepsTheOldPoolHoldsWheneverItIsSet(t *testing.T) {
	g := shared(t)
	for name, c := range map[string]struct {
		onCluster    bool
		body, reason string
	}{
		"protection":            {false, `{"deletionProtection": true}`, "DELETION_PROTECTED"},
		"an owner":              {false, `{"annotations": {"fleetgate.dev/owner": "git"}}`, "WRONG_STATE"},
		"ORPHAN":                {false, `{"management": {"deletionPolicy": "ORPHAN"}}`, "WRONG_STATE"},
		"its cluster's OBSERVE": {true, `{"management": {"mode": "OBSERVE"}}`, "OBSERVE_ONLY"},
	} {
		set := func(w world) { w.Patch(map[bool]string{false: w.old, true: w.cluster}[c.onCluster], c.body).Succeeds() }
		run(t, g, name+" during the soak, and before", func(w world) {
			op := w.soaking()
			set(w)
			w.endSoak(op).Fails(c.reason)
			w.replace(spot).Refused(c.reason)
			w.assertOldUntouched()
		})
		run(t, g, name+" behind a finalizer", func(w world) {
			op := w.awaitingFinalizer()
			set(w)
			w.removeFinalizer()
			op.Fails(c.reason)
			w.assertOldUntouched()
		})
	}
}
