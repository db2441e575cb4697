package adoption_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func (w world) create(provider, id string) *answer {
	return w.Post(clusters+"?clusterId="+id, fmt.Sprintf(
		`{"provider": %q, "location": %q, "gke": {}, "management": {"driftPolicy": "CORRECT"}}`, provider, zone)).OK()
}

func TestRefusedSpecsAreTriedOnce(t *testing.T) {
	w := start(t)
	w.Sim.Inject(simkit.Fault{Match: simkit.Writes, Status: http.StatusBadRequest, Times: simkit.Always})
	creates := make([]*answer, 100)
	for i := range creates {
		creates[i] = w.create(gcp, fmt.Sprint("c", i))
	}
	for _, create := range creates {
		create.Fails("UPSTREAM_REFUSED")
	}
	w.Sync()
	assert.Empty(t, w.Get("projects/demo/operations?filter=done%3Dfalse").OK().Objects("operations"))
	assert.Len(t, w.Sim.Writes(), len(creates))
}

func TestRateLimitRestsThatProviderAloneOnAllReplicas(t *testing.T) {
	w := start(t)
	w.adopted("web", managed)
	limited := simkit.On("", `/sim-project/`)
	w.Sim.ClearRequests()
	w.Sim.Inject(simkit.Fault{Match: limited, Status: http.StatusTooManyRequests, RetryAfter: time.Hour})
	w.Sync()
	assert.NotEmpty(t, w.condition(gcp, "SyncIncomplete"))

	other := world{w.Replica(gatewaytest.Options{}), t}
	other.create(gcp, "waits").Says("slow down")
	other.Sync()
	other.Get(gcp + ":discoverClusters").Refused("UPSTREAM_UNAVAILABLE")
	other.create(addProvider(w.Gateway, "free", "free-project", w.Sim.URL), "free").Succeeds()
	assert.Len(t, w.Sim.Requests(limited), 1)
}

func TestRateLimitEndsASyncsDirectReads(t *testing.T) {
	w := start(t)
	w.adopted("a")
	w.adopted("b")
	w.Sim.GKE.SetMissingZones(zone)
	limit := w.Sim.Inject(simkit.Fault{
		Match: simkit.On("GET", `/clusters/[ab]$`), Status: http.StatusTooManyRequests, RetryAfter: time.Minute, Times: simkit.Always,
	})
	w.Sync()
	assert.Equal(t, 1, limit.Hits())
}

func TestRateLimitOnPoolsRestsTheProvider(t *testing.T) {
	w := start(t)
	w.adopted("web")
	w.Sim.Inject(simkit.Fault{Match: simkit.On("GET", `^/compute/`), Status: http.StatusTooManyRequests, RetryAfter: time.Hour})
	w.Sync()
	w.Sim.ClearRequests()
	w.Sync()
	assert.Empty(t, w.Sim.Requests(nil))
	assert.Equal(t, 1, w.Get(mainPool).OK().Int("status.nodeCount"))
}

func TestRetryAfterIsWaitedOut(t *testing.T) {
	w := start(t)
	const retryAfter = 2 * time.Second
	w.Sim.Inject(simkit.Fault{Match: simkit.Writes, Status: http.StatusTooManyRequests, RetryAfter: retryAfter})
	began := time.Now()
	w.create(gcp, "web").Succeeds()
	assert.GreaterOrEqual(t, time.Since(began), retryAfter)
}

// Only a lower bound is asserted, which a slow machine cannot break.
func TestRequestsPerSecondHoldsAcrossReplicas(t *testing.T) {
	const gap = 200 * time.Millisecond
	for name, work := range map[string]func(world){
		"syncs":      func(w world) { w.Sync(); w.Sync() },
		"operations": func(w world) { w.Post(web+":reconcile", `{"mode": "REFRESH"}`).Succeeds() },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			w.adopted("web")
			w.Patch(gcp, fmt.Sprintf(`{"requestsPerSecond": %d}`, time.Second/gap)).OK()
			other := world{w.Replica(gatewaytest.Options{}), t}
			w.Sim.ClearRequests()
			began := time.Now()
			var both sync.WaitGroup
			both.Go(func() { work(w) })
			both.Go(func() { work(other) })
			both.Wait()
			calls := len(w.Sim.Requests(nil))
			assert.GreaterOrEqual(t, calls, 4)
			assert.GreaterOrEqual(t, time.Since(began), time.Duration(calls-1)*gap)
			assert.Empty(t, w.condition(gcp, "SyncIncomplete"))
		})
	}
}
