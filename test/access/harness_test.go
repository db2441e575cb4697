// Package access_test checks from outside that callers see and do what policies grant, and no more.
package access_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	demo     = "projects/demo"
	clusters = demo + "/clusters"
	web      = clusters + "/web"
	pool     = web + "/nodePools/main"
	template = demo + "/clusterTemplates/standard"
	provider = "providers/sim-gcp"

	tenant = "user:tenant@example.com"
	denied = "PERMISSION_DENIED"
	teamA  = `resource.labels.team == "a"`
)

// roles are in rising order.
var roles = []string{"viewer", "operator", "editor", "admin"}

func userOf(role string) string { return "user:" + role + "@example.com" }

// start returns a gateway with the cluster web, of team a, and its pool main. Its workers have stopped.
func start(t *testing.T) *gatewaytest.Gateway {
	t.Helper()
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true})
	defer g.Work()()
	create(g.Client, web, `"labels": {"team": "a"}, "version": "1.33", "initialNodePools": {"main": {"nodeCount": 1}}`).Succeeds()
	return g
}

func grantRoles(g *gatewaytest.Gateway) {
	for _, role := range roles {
		g.Grant(demo, role, userOf(role), "")
	}
}

// cluster returns the body of a cluster with more JSON members.
func cluster(members ...string) string {
	return `{` + strings.Join(append(members, `"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}`), ", ") + `}`
}

func create(c gatewaytest.Client, name string, members ...string) *gatewaytest.Answer {
	return c.Post(strings.Replace(name, "/clusters/", "/clusters?clusterId=", 1), cluster(members...))
}

// createTemplate makes a project's template standard. It needs workers.
func createTemplate(t *testing.T, c gatewaytest.Client, project string) {
	t.Helper()
	c.Post(project+"/clusterTemplates?clusterTemplateId=standard", testfiles.Example(t, "magnum-template")).Succeeds()
}

// alike requires that a caller is refused both names in the same words.
func alike(t *testing.T, hidden, missing string, call func(name string) *gatewaytest.Answer) {
	t.Helper()
	say := func(name string) string {
		return strings.ReplaceAll(string(call(name).Refused(denied).JSON()), name, "NAME")
	}
	require.JSONEq(t, say(hidden), say(missing))
}
