package soak

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// quotas has clients compete for the room in one project, and counts what the platform runs for it.
func (w *workload) quotas() feature {
	const (
		names, lanes, maxClusters, maxNodes = 5, 4, 3, 10

		clusterRefused = "quotas: a cluster too many was refused"
		nodesRefused   = "quotas: nodes too many were refused"
		full           = "quotas: a count on the platform found the most clusters allowed"
	)
	project := w.addProject("capped", fmt.Sprintf(`{"quota": {"maxClusters": %d, "maxNodes": %d}}`, maxClusters, maxNodes))

	// Every write is confirmed by a read, so a count at each request misses no growth. The lock
	// keeps new writes out of a count, which could otherwise include both a delete's room and what took it.
	var counting sync.Mutex
	w.watchers.Store("quota", func(r simkit.Request) {
		if !strings.Contains(r.Path, "capped-") && !bytes.Contains(r.Body, []byte("capped-")) {
			return
		}
		counting.Lock()
		defer counting.Unlock()
		running, nodes := 0, 0
		for i := range names {
			if name := fmt.Sprint(onGKE, "capped-", i); w.sim.GKE.Get(name) != nil {
				running++
				nodes += w.sim.GKE.NodeCount(name)
			}
		}
		assert.True(w, running <= maxClusters && nodes <= maxNodes, "quota: the platform runs %d clusters with %d nodes", running, nodes)
		if running == maxClusters {
			w.saw(full)
		}
	})

	act := func(random *rand.Rand) (simkit.Object, bool) {
		id := fmt.Sprint("capped-", random.IntN(names))
		name := project + "/clusters/" + id
		switch status, _ := w.call("GET", name, ""); {
		case status == http.StatusNotFound:
			return w.try("POST", project+"/clusters?clusterId="+id, gke.cluster)
		case random.IntN(6) == 0:
			return w.try("DELETE", name+"?force=true", "")
		}
		return w.try("PATCH", name+"/nodePools/main", with("{}", "nodeCount", 1+random.IntN(maxNodes)))
	}
	f := feature{proofs: []string{clusterRefused, nodesRefused, full}}
	for lane := range lanes {
		random := rand.New(rand.NewPCG(*seed, uint64(clients+1+lane)))
		f.lanes = append(f.lanes, func(int) {
			switch answer, accepted := act(random); {
			case accepted:
				w.await(answer)
			case strings.Contains(answer.Text("error.message"), "quota.max_clusters"):
				w.saw(clusterRefused)
			case strings.Contains(answer.Text("error.message"), "quota.max_nodes"):
				w.saw(nodesRefused)
			}
		})
	}
	return f
}
