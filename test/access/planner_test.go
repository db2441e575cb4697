package access_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// checkPlanners is the part of TestEveryRPCAsEveryCaller for a planner of the project, and one of the root.
func checkPlanners(t *testing.T, g *gatewaytest.Gateway, method protoreflect.MethodDescriptor, needs string, request func() simkit.Object) {
	t.Helper()
	name, fields := string(method.Name()), method.Input().Fields()
	asViewer := slices.Index(callers, needs) <= slices.Index(callers, "viewer")
	// A viewer can read neither a webhook nor what an import would find.
	plans := fields.ByName("validate_only") != nil && !strings.Contains(name, "Webhook") && !strings.HasPrefix(name, "Import")
	outsideProject := slices.Contains([]string{"CreateProvider", "UpdateProvider", "DeleteProvider", "CreateProject", "DeleteProject"}, name)
	expect := func(allowed bool, caller string, r simkit.Object) {
		want := codes.PermissionDenied
		if allowed {
			want = codes.OK
		}
		_, err := overGRPC(t, g.Conn.Target(), method, userOf(caller), r)
		assert.Equal(t, want, status.Code(err), "%s with %s: %v", caller, r.JSON(), err)
	}
	for caller, mayPlan := range map[string]bool{"planner": plans && !outsideProject, "root-planner": plans} {
		if !mayPlan {
			expect(asViewer, caller, request())
			continue
		}
		before := contents(t, g)
		expect(true, caller, request())
		assert.Equal(t, before, contents(t, g), "a plan stored something")
		if asViewer {
			continue
		}
		write := request()
		write["validateOnly"] = false
		expect(false, caller, write)
		if fields.ByName("preflight") != nil {
			write["validateOnly"], write["preflight"] = true, true
			expect(false, caller, write)
		}
	}
}

// contents returns a digest of each table that only requests change. Events may be published meanwhile, so they are counted.
func contents(t *testing.T, g *gatewaytest.Gateway) []string {
	t.Helper()
	db, err := pgx.Connect(t.Context(), g.DatabaseURL)
	require.NoError(t, err)
	defer db.Close(t.Context())
	rows, _ := db.Query(t.Context(), `
		SELECT tablename || ' ' || md5(query_to_xml(format('SELECT t::text FROM %I t ORDER BY 1', tablename), false, false, '')::text)
		FROM pg_tables WHERE schemaname = current_schema() AND tablename NOT IN ('events', 'new_events', 'event_log', 'heartbeats')
		UNION ALL SELECT 'events ' || (SELECT count(*) FROM events) + (SELECT count(*) FROM new_events) ORDER BY 1`)
	digests, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	return digests
}

func TestAPlannerPlansOnlyWhatItCanGet(t *testing.T) {
	g := start(t)
	const plan, theirs = "?validateOnly=true", clusters + "/theirs"
	create(g.Client, theirs, `"labels": {"team": "b"}`).OK()
	g.Grant(demo, "planner", tenant, teamA)
	planner := g.As(tenant)

	// It gets the plan that an administrator gets, also of what takes admin.
	for _, change := range []string{`{"version": "1.34"}`, `{"management": {"mode": "PAUSED"}}`} {
		assert.Equal(t, g.Patch(web+plan, change).Objects("metadata.changes"), planner.Patch(web+plan, change).Objects("metadata.changes"))
	}
	planner.Post(clusters+plan+"&clusterId=new", cluster(`"labels": {"team": "a"}`)).OK()
	planner.Patch(clusters+"/new"+plan+"&allowMissing=true", cluster(`"labels": {"team": "a"}`)).OK()
	planner.Post(clusters+plan+"&clusterId=new", cluster(`"labels": {"team": "b"}`)).Refused(denied)
	planner.Patch(web+plan, `{"labels": {"team": "b"}}`).Refused(denied)
	alike(t, theirs, clusters+"/absent", func(name string) *gatewaytest.Answer { return planner.Patch(name+plan, `{"labels": {"team": "a"}}`) })
	alike(t, theirs, clusters+"/absent", func(name string) *gatewaytest.Answer { return planner.Delete(name + plan + "&allowMissing=true") })

	assert.Contains(t, planner.Patch(web, `{"version": "1.34"}`).Refused(denied).Text("error.message"), "allows only validate_only, without preflight")
	assert.Equal(t, []string{"fleetgate.clusters.get"},
		planner.Post(web+":testIamPermissions", `{"permissions": ["fleetgate.clusters.get", "fleetgate.clusters.update"]}`).Texts("permissions"))

	// Beside another role, it adds plans and nothing else. What is at the root takes a binding there.
	g.Grant(demo, "planner", userOf("operator"), "")
	g.Grant(demo, "operator", userOf("operator"), "")
	createRules(g.Client, "")
	operator := g.As(userOf("operator"))
	operator.Patch(web+plan, `{"description": "new"}`).OK()
	operator.Patch(web, `{"description": "new"}`).Refused(denied)
	operator.Patch(web+plan+"&preflight=true", `{"description": "new"}`).Refused(denied)
	operator.Delete("blueprints/x" + plan).Refused(denied)
}
