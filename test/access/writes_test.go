package access_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestPermissionFollowsTheDiff(t *testing.T) {
	g := start(t)
	grantRoles(g)
	g.Patch(web, `{"deletionProtection": true, "gke": {"legacyAbac": {"enabled": false}}}`).OK()
	whole := func(field string, value any) string {
		body := g.Get(web).OK().Object
		body[field] = value
		return string(body.JSON())
	}
	for _, c := range []struct{ needs, name, query, body string }{
		{"operator", web, "", `{"version": "1.34"}`},
		{"operator", pool, "", `{"autoscaling": {"maxNodeCount": 3}}`},
		{"operator", pool, "", `{"gke": {"autoscaling": {"enabled": true, "maxNodeCount": 3}}}`},
		{"operator", web, "", whole("version", "1.34")},
		{"operator", web, "&updateMask=*", whole("version", "1.34")},
		{"operator", web, "&updateMask=version", `{"version": "1.34", "deletionProtection": false}`},
		{"operator", web, "&allowMissing=true", `{"version": "1.34"}`},
		{"editor", web, "", `{"version": "1.34", "labels": {"env": "prod"}}`},
		{"editor", web, "", whole("description", "new")},
		{"editor", web, "&updateMask=labels.team", `{}`},
		{"editor", web, "", `{"gke": {"resourceLabels": {"a": "b"}}}`},
		{"editor", pool, "", `{"deletionProtection": true}`},
		{"editor", web + "2", "&allowMissing=true", cluster()},
		{"editor", web + "2", "&allowMissing=true", cluster(`"management": {"mode": "MANAGE"}`)},
		{"admin", web + "2", "&allowMissing=true", cluster(`"management": {"deletionPolicy": "ORPHAN"}`)},
		{"admin", web + "2", "&allowMissing=true", cluster(`"initialNodePools": {"a": {"nodeCount": 1, "management": {"driftPolicy": "CORRECT"}}}`)},
		{"admin", web, "", `{"deletionProtection": false}`},
		{"admin", web, "&updateMask=deletionProtection", `{}`},
		{"admin", web, "&updateMask=*", cluster()},
		{"admin", web, "", `{"management": {"mode": "PAUSED"}}`},
		{"admin", web, "", `{"gke": {"legacyAbac": {"enabled": true}}}`},
		{"admin", web, "&updateMask=gke", `{"gke": {}}`},
		// Unchanged, but sent upstream since the mask names it.
		{"admin", web, "&updateMask=gke.legacyAbac.enabled", `{"gke": {"legacyAbac": {"enabled": false}}}`},
	} {
		for i, role := range roles {
			want := ""
			if i < slices.Index(roles, c.needs) {
				want = denied
			}
			answer := g.As(userOf(role)).Patch(c.name+"?validateOnly=true"+c.query, c.body)
			assert.Equal(t, want, answer.Reason(), "%s %s %.100s: %s", role, c.query, c.body, answer.Text("error.message"))
		}
	}
	g.As(userOf("operator")).Post(web+":reconcile", `{"mode": "APPLY"}`).Refused(denied)
	g.As(userOf("editor")).Post(web+":reconcile", `{"mode": "APPLY"}`).OK()
}

func TestCancelNeedsWhatTheOperationNeeded(t *testing.T) {
	g := start(t)
	grantRoles(g)
	for i, body := range []string{`{"version": "1.34"}`, `{"gke": {"resourceLabels": {"a": "b"}}}`, `{"gke": {"legacyAbac": {"enabled": true}}}`} {
		op := g.Patch(web, body)
		g.As(userOf(roles[i])).Post(op.Name()+":cancel", `{}`).Refused(denied)
		g.As(userOf(roles[i+1])).Post(op.Name()+":cancel", `{}`).OK()
		op.Fails("CANCELLED")
		g.As(userOf(roles[i])).Delete(op.Name()).Refused(denied)
	}
}

func TestAllowedProjects(t *testing.T) {
	g := start(t)
	g.Grant(demo, "admin", tenant, "")
	c := g.As(tenant)
	all := c.Get("providers").Column("providers", "name")
	require.Contains(t, all, provider)
	g.Patch(provider, `{"allowedProjects": ["projects/other"]}`).OK()

	require.ElementsMatch(t, all, append(c.Get("providers").Column("providers", "name"), provider))
	alike(t, provider, "providers/none", c.Get)
	hidden := create(c, web+"2").Refused("PROJECT_NOT_ALLOWED")
	missing := c.Post(clusters, strings.Replace(cluster(), "sim-gcp", "none", 1))
	require.Equal(t, strings.Replace(hidden.Text("error.message"), "sim-gcp", "none", 1), missing.Text("error.message"))
	c.Patch(pool, `{"nodeCount": 2}`).Refused("PROJECT_NOT_ALLOWED")
	c.Post(web+"/nodePools", `{"nodeCount": 1}`).Refused("PROJECT_NOT_ALLOWED")
	c.Delete(web + "?force=true").OK()
}

func TestConditionsHoldBeforeAndAfter(t *testing.T) {
	g := start(t)
	g.Grant(demo, "editor", tenant, teamA)
	create(g.Client, web+"2", `"labels": {"team": "b"}`).OK()
	c := g.As(tenant)
	c.Patch(web, `{"labels": {"env": "prod"}}`).OK()
	c.Patch(web, `{"labels": {"team": "b"}}`).Refused(denied)
	c.Patch(web+"2", `{"labels": {"team": "a"}}`).Refused(denied)
	c.Patch(web+"2?allowMissing=true", `{"labels": {"team": "a"}}`).Refused(denied)
	create(c, web+"3", `"labels": {"team": "b"}`).Refused(denied)
	create(c, web+"3", `"labels": {"team": "a"}`).OK()
	c.Patch(web+"4?allowMissing=true", cluster(`"labels": {"team": "a"}`)).OK()
}

func TestAConditionThatIsFalseOrFailsDisablesOnlyItsBinding(t *testing.T) {
	g := start(t)
	for _, condition := range []string{`request.time < timestamp("2020-01-01T00:00:00Z")`, `resource.labels.none != "x"`, `1 / 0 == 1`} {
		g.Grant(demo, "admin", tenant, condition)
		g.As(tenant).Get(web).Refused(denied)
	}
	g.As(tenant).Get(demo + ":getIamPolicy?options.requestedPolicyVersion=3").Refused(denied)
	g.Grant(demo, "viewer", tenant, `request.time < timestamp("2999-01-01T00:00:00Z") && resource.type == "fleetgate.dev/Cluster"`)
	g.As(tenant).Get(web).OK()
	g.As(tenant).Get(pool).Refused(denied)
	g.As(tenant).Delete(web).Refused(denied)
}

func TestPermissionComesBeforeExistenceAndValidation(t *testing.T) {
	g := start(t)
	g.Grant(demo, "admin", "user:not-a", `!("team" in resource.labels)`)
	g.Grant(demo, "operator", "user:only-b", `resource.labels.team == "b"`)
	for _, caller := range []string{"user:stranger", "user:not-a", "user:only-b"} {
		c := g.As(caller)
		for _, call := range []func(string) *gatewaytest.Answer{
			c.Get, c.Delete,
			func(name string) *gatewaytest.Answer { return c.Delete(name + "?allowMissing=true") },
			func(name string) *gatewaytest.Answer { return c.Get(name + ":getIamPolicy") },
			func(name string) *gatewaytest.Answer { return c.Patch(name, `{"version": "x", "etag": "old"}`) },
			func(name string) *gatewaytest.Answer { return c.Patch(name, `{"unknown": 1}`) },
			func(name string) *gatewaytest.Answer { return c.Post(name+":reconcile", `{}`) },
			func(name string) *gatewaytest.Answer {
				return c.Patch(name+"?allowMissing=true", `{"labels": {"team": "b"}, "etag": "old"}`)
			},
		} {
			alike(t, web, clusters+"/none", call)
		}
		require.Empty(t, c.Post(clusters+"/none:testIamPermissions", `{"permissions": ["fleetgate.clusters.get"]}`).OK().Object["permissions"])
	}
	alike(t, g.Patch(web, `{}`).Name(), demo+"/operations/00000000-0000-7000-8000-000000000000", g.As("user:not-a").Get)
	g.As("user:stranger").Get(g.Patch(web, `{}`).Name() + ":wait?timeout=-1s").Refused(denied)
	alike(t, demo, "projects/none", func(name string) *gatewaytest.Answer { return g.As(tenant).Get(name + "/clusters") })

	create(g.As("user:not-a"), web+"2").OK()
	g.As("user:not-a").Get(web + "2").OK()
	g.Grant(demo, "viewer", tenant, `resource.name.startsWith("`+clusters+`/n")`)
	g.As(tenant).Get(clusters + "/none").Refused("NOT_FOUND")
}

func TestRefusedWritesAreAudited(t *testing.T) {
	g := start(t)
	g.Grant(demo, "operator", tenant, "")
	g.Grant(demo, "editor", "user:raw", `resource.type == "fleetgate.dev/Project" && resource.labels.size() == 0`)
	g.As(tenant).Get(web + ":getIamPolicy").Refused(denied)
	g.As("unknown").Delete(web).Refused("UNAUTHENTICATED")
	g.As(tenant).Delete(pool).Refused(denied)
	g.As(tenant).Patch(web, `{"description": "new"}`).Refused(denied)
	create(g.As("user:raw"), clusters+"/NOT-AN-ID", `"labels": {"a": "b"}`).Refused(denied)

	log := g.Until(demo+"/events?filter="+url.QueryEscape("type = REFUSED"), func(a *gatewaytest.Answer) bool { return len(a.OK().Objects("events")) >= 3 })
	require.ElementsMatch(t, []string{pool, web, demo}, log.Column("events", "target"))
	require.ElementsMatch(t, []string{tenant, tenant, "user:raw"}, log.Column("events", "actor"))
	require.NotContains(t, string(log.JSON()), "NOT-AN-ID")
}

func TestARequestThatWasNeverReadIsNotTakenForOneAboutRoot(t *testing.T) {
	g := start(t)
	g.Grant(demo, "editor", tenant, "")
	huge := strings.Repeat("a", 4<<20)
	assert.Equal(t, "REQUEST_TOO_LARGE", g.As(tenant).Patch(web, `{"description": "`+huge+`"}`).Reason())

	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+tenant)
	_, err := v1.NewClusterServiceClient(g.Conn).UpdateCluster(ctx, &v1.UpdateClusterRequest{Cluster: &v1.Cluster{Name: web, Description: &huge}})
	assert.Equal(t, codes.InvalidArgument, status.Code(err), err)
	assert.Empty(t, g.Get("events?filter="+url.QueryEscape("type = REFUSED")).Column("events", "message"))
}

func TestARefusedPlanIsAuditedAsAPlan(t *testing.T) {
	g := start(t)
	g.Grant(demo, "operator", tenant, "")
	c := g.As(tenant)
	c.Delete(pool).Refused(denied)
	c.Delete(pool + "?validateOnly=true").Refused(denied)
	// This one passes the guard, and is refused for what it changes.
	c.Patch(web+"?validateOnly=true", `{"description": "new"}`).Refused(denied)

	var calls []string
	for _, message := range g.Get("events?filter="+url.QueryEscape("type = REFUSED")).Column("events", "message") {
		call, _, _ := strings.Cut(message, ":")
		calls = append(calls, call)
	}
	const plan = " (only a plan, with validateOnly)"
	require.Equal(t, []string{"UpdateCluster" + plan, "DeleteNodePool" + plan, "DeleteNodePool"}, calls)
}

func TestAConditionMayNameATimeZone(t *testing.T) {
	g := start(t)
	g.Grant(demo, "viewer", tenant, `request.time.getHours("Europe/Lisbon") >= 0`)
	g.As(tenant).Get(web).OK()

	refusal := g.Post(demo+":setIamPolicy", `{"policy": {"version": 3, "bindings": [{"role": "roles/fleetgate.viewer",
		"members": ["user:other"], "condition": {"expression": "request.time.getHours('Europe/Lisbn') >= 0"}}]}}`).Refused("INVALID_ARGUMENT")
	require.Contains(t, refusal.Text("error.message"), `"Europe/Lisbn" is not a time zone`)
	g.As(tenant).Get(web).OK()
}
