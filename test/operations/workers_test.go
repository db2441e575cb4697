package operations_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestAnotherReplicaTakesOverFromAStoppedOne(t *testing.T) {
	w := start(t, options{NoWorkers: true})
	stop, release := w.Work(), w.Sim.Hold()
	op := w.started(w.create())
	stop()
	release()
	w.Replica(options{})
	op.Succeeds()
	assert.Len(t, w.Sim.Writes(), 1)
}

func TestWorkerThatLostItsLeaseSendsNothing(t *testing.T) {
	w := start(t, options{NoWorkers: true})
	// The first worker learns that there is no cluster, but too late.
	slow, release := w.Sim.Inject(simkit.Fault{Hang: simkit.HangAfter}), w.Sim.Hold()
	w.Work()
	op := w.create()
	<-slow.Struck()
	job := w.sql(`UPDATE operations SET lease_time = now(), overdue_time = now() RETURNING job_id::text`)[0]
	w.started(op)

	slow.Release()
	w.eventually(func() bool {
		return len(w.sql(`SELECT '' FROM river_job WHERE id::text = $1 AND state = 'running'`, job)) == 0
	})
	release()
	op.Succeeds()
	assert.Len(t, w.Sim.Writes(), 1)
}

func TestSweeperReplacesALostJob(t *testing.T) {
	w := start(t, options{NoWorkers: true})
	op := w.create()
	require.Len(t, w.sql(`DELETE FROM river_job RETURNING kind`), 1)
	w.sql(`UPDATE operations SET overdue_time = now() RETURNING verb`)
	w.Work()
	op.Succeeds()
}

// crowd asks for six clusters at sim-gcp.
func (w world) crowd() (ops []*answer) {
	for range 6 {
		ops = append(ops, w.Post("projects/demo/clusters", noPools).OK())
	}
	return ops
}

// turnedAway waits until all but the given number of jobs have been put off.
func (w world) turnedAway(inside int) {
	w.eventually(func() bool {
		return len(w.sql(`SELECT '' FROM river_job WHERE state <> 'completed' AND NOT metadata ? 'snoozes'`)) <= inside
	})
}

func TestHangingProviderGetsAQuarterOfTheWorkers(t *testing.T) {
	w := start(t, options{Workers: 8})
	hang := w.Sim.Inject(simkit.Fault{Match: simkit.On("", "/sim-project/"), Hang: simkit.HangBefore, Times: simkit.Always})
	ops := w.crowd()
	w.eventually(func() bool { return hang.Hits() >= 2 })
	w.turnedAway(2)

	w.Post("projects?projectId=other", `{}`).OK()
	w.Post("providers?providerId=other", `{"gcp": {"project": "other-project", "endpoint": "`+w.Sim.URL+`"}, "allowedProjects": ["*"]}`).OK()
	w.Post("projects/other/clusters", strings.Replace(noPools, "sim-gcp", "other", 1)).Succeeds()
	assert.Equal(t, 2, hang.Hits())
	hang.Release()
	for _, op := range ops {
		op.Succeeds()
	}
}

func TestFailingProviderGetsOneProbeAtATime(t *testing.T) {
	w := start(t, options{})
	w.Sim.Inject(simkit.Fault{Status: http.StatusServiceUnavailable, Times: 3})
	hang := w.Sim.Inject(simkit.Fault{Hang: simkit.HangBefore, Times: simkit.Always})
	probe := w.create()
	<-hang.Struck()
	w.crowd()
	w.turnedAway(0)
	assert.Equal(t, 1, hang.Hits())
	hang.Release()
	probe.Succeeds()
}

func TestRequestsPerSecondHoldsAcrossReplicas(t *testing.T) {
	w := start(t, options{})
	w.Replica(options{})
	const gap = 50 * time.Millisecond
	w.Patch("providers/sim-gcp", `{"requestsPerSecond": 20}`).OK()
	began := time.Now()
	for _, op := range w.crowd() {
		op.Succeeds()
	}
	// A lower bound, which a slow machine cannot break.
	assert.GreaterOrEqual(t, time.Since(began), time.Duration(len(w.Sim.Requests(nil))-1)*gap)
}
