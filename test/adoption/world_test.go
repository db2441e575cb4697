// Package adoption_test tests discover, import and sync from outside: through the REST API, against the simulator.
package adoption_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) {
	if os.Getenv(fleetVariable) != "" {
		serveFleet()
		return
	}
	pgtest.Main(m)
}

const (
	gcp      = "providers/sim-gcp"
	zone     = "europe-west1-b"
	clusters = "projects/demo/clusters"
	web      = clusters + "/web"
	mainPool = web + "/nodePools/main"

	inZone      = "projects/sim-project/locations/" + zone + "/clusters/"
	upstreamWeb = inZone + "web"

	managed = `"management": {"mode": "MANAGE"}`
)

type answer = gatewaytest.Answer

// lists matches GKE's list of clusters.
var lists = simkit.On("GET", `/sim-project/locations/-/clusters$`)

// world is a gateway with shorthands.
type world struct {
	*gatewaytest.Gateway
	t *testing.T
}

// start makes the test parallel, and gives it a gateway of its own.
func start(t *testing.T) world {
	t.Parallel()
	return world{gatewaytest.Start(t, gatewaytest.Options{}), t}
}

// theirs makes GKE clusters as someone else, each with the pool main.
func (w world) theirs(ids ...string) {
	for _, id := range ids {
		require.NoError(w.t, w.Sim.GKE.Create(inZone+id, simkit.MustParse(`{"nodePools": [{"name": "main", "initialNodeCount": 1}]}`)))
	}
}

// importOf returns the body that imports a GKE cluster, with more JSON members.
func importOf(provider, id string, members ...string) string {
	where := fmt.Sprintf(`"provider": %q, "kind": "GKE", "location": %q, "upstreamId": %q`, provider, zone, id)
	return "{" + strings.Join(append(members, where), ", ") + "}"
}

// adopted makes a cluster as someone else, and imports it.
func (w world) adopted(id string, members ...string) {
	w.theirs(id)
	w.Post(clusters+":import", importOf(gcp, id, members...)).Succeeds()
}

func addProvider(g *gatewaytest.Gateway, id, project, endpoint string) string {
	return g.Post("providers?providerId="+id, fmt.Sprintf(`{"gcp": {"project": %q, "endpoint": %q}, "allowedProjects": ["*"]}`, project, endpoint)).Name()
}

// setTeam sets a label of web in the console.
func (w world) setTeam(team string) {
	require.NoError(w.t, w.Sim.GKE.Edit(upstreamWeb, func(o simkit.Object) { o.Set("resourceLabels.team", team) }))
}

func (w world) observedTeam() string {
	return w.Get(web).OK().Text("status.observed.gke.resourceLabels.team")
}

// condition returns the message of a resource's condition, or "".
func (w world) condition(name, kind string) string {
	for _, c := range w.Get(name).OK().Objects("status.conditions") {
		if c.Text("type") == kind {
			return c.Text("message")
		}
	}
	return ""
}

// syncStalled starts a sync that stops at the first matching request, until finish is called.
func (w world) syncStalled(match simkit.Match, where simkit.Hang) (finish func()) {
	stall, done := w.Sim.Inject(simkit.Fault{Match: match, Hang: where}), make(chan struct{})
	go func() {
		defer close(done)
		w.Sync()
	}()
	<-stall.Struck()
	return func() {
		stall.Release()
		<-done
	}
}

// sql runs a statement that returns one column of text.
func sql(tb testing.TB, g *gatewaytest.Gateway, query string) []string {
	conn, err := pgx.Connect(tb.Context(), g.DatabaseURL)
	require.NoError(tb, err)
	defer conn.Close(tb.Context())
	rows, _ := conn.Query(tb.Context(), query)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(tb, err)
	return values
}

// rowVersions returns a text for each resource that changes whenever its row is rewritten.
func rowVersions(tb testing.TB, g *gatewaytest.Gateway) []string {
	return sql(tb, g, `SELECT name || ' ' || xmin FROM resources ORDER BY name`)
}
