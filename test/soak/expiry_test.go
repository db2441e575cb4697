package soak

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// expiries lets one cluster expire in each round, beside three that must not: one with a later time, one protected and one postponed.
func (w *workload) expiries() feature {
	const (
		ttl = 5 * time.Second

		expired   = "expiry: a cluster that was due was deleted"
		spared    = "expiry: a protected cluster outlived its time"
		postponed = "expiry: a cluster was postponed in time"
	)
	project := w.addProject("expiring", `{}`)
	// notBefore has, by id, the earliest time at which the platform may be asked to delete a cluster.
	var notBefore sync.Map
	w.watchers.Store("expiry", func(r simkit.Request) {
		if earliest, watched := notBefore.Load(gkeTarget(r)); watched && r.Method == http.MethodDelete {
			assert.False(w, time.Now().Before(earliest.(time.Time)), "expiry: %s was deleted before its time", gkeTarget(r))
			w.saw(expired)
		}
	})
	record := func(id string) string { return project + "/clusters/" + id }
	create := func(id string, ttl time.Duration, body string) (op simkit.Object, earliest time.Time) {
		earliest = time.Now().Add(ttl)
		notBefore.Store(id, earliest)
		return w.begin("POST", project+"/clusters?clusterId="+id, with(body, "ttl", fmt.Sprint(ttl.Seconds(), "s"))), earliest
	}

	expire := func(round int) {
		id := func(role string) string { return fmt.Sprint(role, "-", round) }
		// staying has the creates of the clusters that must stay.
		staying := map[string]simkit.Object{}
		staying[id("later")], _ = create(id("later"), 50*time.Minute, gke.cluster)
		staying[id("protected")], _ = create(id("protected"), ttl, with(gke.cluster, "deletionProtection", true))
		// Under faults the postponement may come too late, and then either outcome is right.
		op, earliest := create(id("postponed"), ttl, gke.cluster)
		if w.write("PATCH", record(id("postponed")), `{"ttl": "7200s"}`) != nil && time.Now().Before(earliest) {
			staying[id("postponed")] = op
			w.saw(postponed)
		} else {
			notBefore.Delete(id("postponed"))
			defer w.write("DELETE", record(id("postponed"))+"?force=true", "")
		}
		create(id("due"), ttl, gke.cluster)
		w.until(id("due")+" has expired", func() bool {
			status, _ := w.call("GET", record(id("due")), "")
			return status == http.StatusNotFound
		})

		for id, op := range staying {
			w.await(op)
			require.Equal(w, "RUNNING", w.sim.GKE.Get(onGKE+id).Text("status"), "expiry: %s was not due, and does not run", id)
			notBefore.Delete(id)
			w.begin("PATCH", record(id), `{"deletionProtection": false}`)
			require.NotEqual(w, "DELETING", w.must("GET", record(id), "").Text("state"), "expiry: %s was not due, and is being deleted", id)
			w.begin("DELETE", record(id)+"?force=true", "")
		}
		w.saw(spared)
	}
	return feature{lanes: []func(int){expire}, proofs: []string{expired, spared, postponed}}
}
