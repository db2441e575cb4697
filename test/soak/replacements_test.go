package soak

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// replacements replaces one cluster's pool again and again. In another cluster the new pool
// breaks each time, at the last moment at which the replacement can notice.
func (w *workload) replacements() feature {
	const (
		replaced = "replacements: an old pool was deleted beside a ready one"
		kept     = "replacements: an old pool was kept, since the new one broke"
	)
	project := w.addProject("replacing", `{}`)
	w.succeed(w.begin("POST", project+"/clusters?clusterId=sound", gke.cluster), w.begin("POST", project+"/clusters?clusterId=fragile", gke.cluster))

	// successors maps the short names of old pools to those of their new ones.
	var successors sync.Map
	w.watchers.Store("replacement", func(r simkit.Request) {
		old := gkeTarget(r)
		next, isOld := successors.Load(old)
		if r.Method != http.MethodDelete || !isOld || w.sim.GKE.Get(onGKE+old) == nil {
			return
		}
		name := onGKE + next.(string)
		assert.True(w, w.sim.GKE.Get(name).Text("status") == "RUNNING" && w.sim.GKE.NodeCount(name) >= w.sim.GKE.NodeCount(onGKE+old),
			"replacement: %s was deleted, and %s is not ready", old, next)
		w.saw(replaced)
	})
	record := func(pool string) string { return project + "/clusters/" + pool }
	replace := func(old string, round int, spot bool) (next string, op simkit.Object) {
		next = fmt.Sprint(path.Dir(old), "/round-", round)
		successors.Store(old, next)
		body := fmt.Sprintf(`{"nodePool": {"gke": {"config": {"spot": %t}}}, "nodePoolId": %q, "soak": "1s"}`, spot, path.Base(next))
		w.until(old+" has a size", func() (accepted bool) {
			if op, accepted = w.try("POST", record(old)+":replace", body); !accepted {
				require.True(w, isSizeUnknown(op), "%s", op.JSON())
				w.await(w.begin("POST", record(old)+":reconcile", `{"mode": "REFRESH"}`))
			}
			return accepted
		})
		return next, op
	}

	present := "sound/nodePools/main"
	succeed := func(round int) {
		next, op := replace(present, round, round%2 == 1)
		w.succeed(op)
		present = next
	}
	fail := func(round int) {
		const old = "fragile/nodePools/main"
		// The finalizer holds the delete until even lagging reads show the new pool broken.
		w.succeed(w.begin("PATCH", record(old), `{"finalizers": ["example.com/drain"]}`))
		next, op := replace(old, round, true)
		w.until(old+" is to be deleted", func() bool { return w.must("GET", record(old), "").Text("state") == "DELETING" })
		require.NoError(w, w.sim.GKE.Edit(onGKE+next, func(pool simkit.Object) { pool["status"] = "ERROR" }))
		time.Sleep(maxReadLag)
		w.begin("PATCH", record(old)+"?updateMask=finalizers", `{}`)
		if op = w.await(op); assert.Equal(w, "WRONG_STATE", reasonOf(op), "%s", op.JSON()) {
			w.saw(kept)
		}
		w.succeed(w.begin("DELETE", record(next), ""))
	}
	return feature{lanes: []func(int){succeed, fail}, proofs: []string{replaced, kept}}
}

// isSizeUnknown reports whether a replacement was refused because a fault struck the last read of the pool's size.
func isSizeUnknown(refusal simkit.Object) bool {
	return strings.Contains(refusal.Text("error.message"), "the platform does not say how many nodes")
}
