package access_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestADenialSaysWhenAConditionFailed(t *testing.T) {
	g := start(t)
	const expired, teamB = `request.time < timestamp("2020-01-01T00:00:00Z")`, `resource.labels.team == "b"`
	type binding struct{ on, role, condition string }
	for name, c := range map[string]struct {
		bindings []binding
		// blames is where the binding is that the denial speaks of.
		blames string
	}{
		"labels":                {[]binding{{demo, "editor", teamB}}, demo},
		"expired":               {[]binding{{demo, "editor", expired}}, demo},
		"root":                  {[]binding{{"root", "admin", teamB}}, "root"},
		"too-low-anyway":        {[]binding{{demo, "viewer", teamB}}, ""},
		"on-a-hidden-cluster":   {[]binding{{web, "editor", expired}}, ""},
		"on-a-cluster-in-sight": {[]binding{{web, "editor", expired}, {demo, "viewer", ""}}, web},
	} {
		t.Run(name, func(t *testing.T) {
			for _, b := range c.bindings {
				g.In(t).Grant(b.on, b.role, userOf(name), b.condition)
			}
			caller := g.In(t).As(userOf(name))
			message := caller.Delete(web).Refused(denied).Text("error.message")
			if c.blames == "" {
				assert.NotContains(t, message, "condition")
			} else {
				assert.Contains(t, message, "; a binding on "+c.blames+" would allow it, but its condition is not met")
			}
			if c.blames != web {
				alike(t, web, clusters+"/absent", caller.Delete)
				alike(t, pool, clusters+"/absent/nodePools/main", caller.Delete)
				alike(t, demo, "projects/absent", caller.Get)
			}
		})
	}
}

func TestTheCallerIsWhoTheTokenSays(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true})
	assert.JSONEq(t, `{"principal": "`+tenant+`", "groups": ["a", "b"]}`, string(g.As(tenant, "a", "b").Get("caller").OK().JSON()))
}
