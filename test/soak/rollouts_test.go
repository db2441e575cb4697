package soak

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

const (
	canarySoak    = 5 * time.Second
	maxConcurrent = 2

	soaked   = "rollouts: a stage began after a soak"
	atLimit  = "rollouts: a stage was held at max_concurrent"
	approved = "rollouts: a stage waited for its approval"
)

// stages has the ids of the clusters in the stages canary, wave and prod.
var stages = [][]string{{"canary"}, {"wave-1", "wave-2", "wave-3", "wave-4"}, {"prod"}}

// rollouts sets the label round on six clusters, in one rollout after another.
func (w *workload) rollouts() feature {
	project := w.addProject("staged", `{}`)
	var creates []simkit.Object
	for stage, ids := range stages {
		for _, id := range ids {
			creates = append(creates, w.begin("POST", project+"/clusters?clusterId="+id, with(gke.cluster, "labels.stage", strconv.Itoa(stage))))
		}
	}
	w.succeed(creates...)

	roll := func(round int) {
		g := &gates{workload: w, round: strconv.Itoa(round), arrived: map[string]time.Time{}}
		w.watchers.Store("gates", g.watch)
		name := project + "/rollouts/round-" + g.round
		w.mustOnce("POST", project+"/rollouts?rolloutId="+path.Base(name), fmt.Sprintf(`{"patch": {"cluster": {"gke": {"resourceLabels": {"round": %q}}}}, "stages": [
			{"id": "canary", "filter": "labels.stage=\"0\"", "soak": "%gs"}, {"id": "wave", "filter": "labels.stage=\"1\"", "maxConcurrent": %d},
			{"id": "prod", "approvers": ["user:soak"]}]}`, g.round, canarySoak.Seconds(), maxConcurrent))
		var rollout simkit.Object
		// reaches also returns once the rollout has stopped, and leaves the complaint to the end.
		reaches := func(what string, holds func() bool) bool {
			w.until(name+" "+what, func() bool {
				rollout = w.must("GET", name, "")
				return holds() || rollout.Text("state") != "PLANNING" && rollout.Text("state") != "RUNNING"
			})
			return holds()
		}
		reaches("is planned", func() bool { return false })

		// Each gate is kept shut for a while, so that a write which ignores it has the time to arrive.
		release := w.sim.HoldWhere(func(task simkit.Task) bool { return strings.HasPrefix(task.Target, onGKE+"wave-") })
		defer release()
		w.mustOnce("POST", name+":start", `{}`)
		if reaches("is at its limit", g.isAtLimit) {
			time.Sleep(time.Second)
			w.saw(atLimit)
		}
		release()
		if reaches("awaits approval", func() bool { return rollout.Text("status.reason") == "AWAITING_APPROVAL" }) {
			time.Sleep(time.Second)
			g.approved.Store(true)
			w.mustOnce("POST", name+":approve", `{"stage": "prod"}`)
		}
		reaches("has ended", func() bool { return false })
		require.Equal(w, "SUCCEEDED", rollout.Text("state"), "%s", w.must("GET", name+"/targets", "").JSON())
		assert.Empty(w, g.unchanged(slices.Concat(stages...)), "%s left these out", name)
	}
	return feature{lanes: []func(int){roll}, proofs: []string{soaked, atLimit, approved}}
}

// gates judges one rollout's writes as they reach the platform, by what the platform has then.
type gates struct {
	*workload
	round    string
	approved atomic.Bool

	arrivals sync.Mutex
	// arrived has the time of the first write to each cluster.
	arrived map[string]time.Time
}

func (g *gates) watch(r simkit.Request) {
	id := gkeTarget(r)
	stage := slices.IndexFunc(stages, func(ids []string) bool { return slices.Contains(ids, id) })
	if !r.Write || stage < 0 || simkit.MustParse(r.Body).Text("resourceLabels.round") != g.round {
		return
	}
	g.arrivals.Lock()
	defer g.arrivals.Unlock()
	if _, repeated := g.arrived[id]; repeated {
		return
	}
	g.arrived[id] = time.Now()
	assert.Empty(g, g.unchanged(slices.Concat(stages[:stage]...)), "stage-order: %s was changed before these", id)
	assert.LessOrEqual(g, len(g.running()), maxConcurrent, "max-concurrent: %s was one too many", id)
	switch stage {
	case 1:
		assert.GreaterOrEqual(g, time.Since(g.arrived["canary"]), canarySoak, "soak: %s was changed before the canary had soaked", id)
		if len(g.arrived) == len(stages[0])+1 {
			g.saw(soaked)
		}
	case 2:
		assert.True(g, g.approved.Load(), "approval: %s was changed without one", id)
		g.saw(approved)
	}
}

// unchanged returns those of the clusters that lack this rollout's change.
func (g *gates) unchanged(ids []string) []string {
	return slices.DeleteFunc(ids, func(id string) bool { return g.sim.GKE.Get(onGKE+id).Text("resourceLabels.round") == g.round })
}

// running returns the clusters whose write has arrived, and has not ended.
func (g *gates) running() []string { return g.unchanged(slices.Collect(maps.Keys(g.arrived))) }

func (g *gates) isAtLimit() bool {
	g.arrivals.Lock()
	defer g.arrivals.Unlock()
	return len(g.running()) >= maxConcurrent
}
