// Package operations_test tests the engine from outside: through the REST API, against the simulator.
package operations_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// The cluster that most tests use and its pools, here and on the platform.
const (
	cluster = "projects/demo/clusters/c"
	poolA   = cluster + "/nodePools/a"
	poolB   = cluster + "/nodePools/b"

	upstream  = "projects/sim-project/locations/europe-west1-b/clusters/c"
	upstreamA = upstream + "/nodePools/a"
	upstreamB = upstream + "/nodePools/b"
)

const (
	twoPools = `{"provider": "providers/sim-gcp", "location": "europe-west1-b", "version": "1.33", "gke": {},
		"initialNodePools": {"a": {"nodeCount": 1}, "b": {"nodeCount": 1}}}`
	noPools = `{"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}}`
	// twoSteps upgrades the control plane, and then makes a second call.
	twoSteps = `{"version": "1.34", "gke": {"legacyAbac": {"enabled": true}}}`
)

type (
	answer  = gatewaytest.Answer
	options = gatewaytest.Options
)

// world is a gateway with shorthands.
type world struct {
	*gatewaytest.Gateway
	t *testing.T
}

// start makes the test parallel, and gives it a gateway of its own.
func start(t *testing.T, o options) world {
	t.Parallel()
	return world{gatewaytest.Start(t, o), t}
}

// withCluster is start with the cluster made, and the simulator's log empty.
func withCluster(t *testing.T) world { return start(t, options{}).made() }

func (w world) made() world {
	w.create().Succeeds()
	w.Sim.ClearRequests()
	return w
}

func (w world) create() *answer { return w.Post("projects/demo/clusters?clusterId=c", twoPools).OK() }
func (w world) remove() *answer { return w.Delete(cluster + "?force=true").OK() }
func (w world) apply() *answer  { return w.Post(cluster+":reconcile", `{"mode": "APPLY"}`).OK() }

func (w world) label(value string) *answer {
	return w.Patch(cluster, `{"gke": {"resourceLabels": {"team": "`+value+`"}}}`)
}

func (w world) resize(pool string, nodes int) *answer {
	return w.Patch(pool, fmt.Sprintf(`{"nodeCount": %d}`, nodes))
}

func (w world) manage(field, value string) {
	w.Patch(cluster, fmt.Sprintf(`{"management": {%q: %q}}`, field, value)).Succeeds()
}

func (w world) cancel(op *answer)        { w.Post(op.Name()+":cancel", `{}`).OK() }
func (w world) state(name string) string { return w.Get(name).OK().Text("state") }
func (w world) phase(op *answer) string  { return w.Get(op.Name()).OK().Text("metadata.phase") }
func (w world) team() string             { return w.Sim.GKE.Get(upstream).Text("resourceLabels.team") }

// started waits until the platform has accepted a step of op.
func (w world) started(op *answer) *answer {
	w.t.Helper()
	w.Until(op.Name(), func(now *answer) bool {
		for _, step := range now.Objects("metadata.steps") {
			if step.Text("state") == "RUNNING" {
				return true
			}
		}
		require.False(w.t, now.Bool("done"), "%s", now.JSON())
		return false
	})
	return op
}

// onWrite puts a fault in force for writes.
func (w world) onWrite(fault simkit.Fault) *simkit.Injection {
	fault.Match = simkit.Writes
	return w.Sim.Inject(fault)
}

// busy keeps the cluster busy upstream until finish is called.
func (w world) busy() (operation string, finish func()) {
	work, err := w.Sim.GKE.StartMaintenance(upstream)
	require.NoError(w.t, err)
	return work.Operation, work.Finish
}

func (w world) edit(path string, value any) {
	require.NoError(w.t, w.Sim.GKE.Edit(upstream, func(o simkit.Object) { o.Set(path, value) }))
}

// namesake makes another's cluster or pool in place of whatever has that name.
func (w world) namesake(name string) {
	if w.Sim.GKE.Get(name) != nil {
		require.NoError(w.t, w.Sim.GKE.Delete(name))
	}
	require.NoError(w.t, w.Sim.GKE.Create(name, simkit.Object{"initialNodeCount": 1}))
}

// sql runs a statement that must change a row.
func (w world) sql(statement string) {
	conn, err := pgx.Connect(w.t.Context(), w.DatabaseURL)
	require.NoError(w.t, err)
	defer conn.Close(w.t.Context())
	done, err := conn.Exec(w.t.Context(), statement)
	require.NoError(w.t, err)
	require.Positive(w.t, done.RowsAffected(), statement)
}

func (w world) eventually(holds func() bool) {
	w.t.Helper()
	require.Eventually(w.t, holds, time.Minute, 10*time.Millisecond)
}

func steps(op *answer, field string) (values []string) {
	for _, step := range op.Objects("metadata.steps") {
		values = append(values, step.Text(field))
	}
	return values
}
