package access_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const reasonHeader = "X-Goog-Request-Reason"

// reasons returns the reasons of the events that a filter selects, newest first.
func reasons(g *gatewaytest.Gateway, filter string) []string {
	return g.Get("events?pageSize=1000&filter="+url.QueryEscape(filter)).Column("events", "reason")
}

func TestEveryWriteKeepsItsReason(t *testing.T) {
	g := start(t)
	const why = "OPS-7"
	g.Grant("root", "admin", tenant, "")
	c := g.As(tenant).With(reasonHeader, why)
	// A parent's children, and the workers' events, have it too.
	var check func(name string)
	check = func(name string) {
		op := g.Get(name).OK()
		assert.Equal(t, why, op.Text("metadata.reason"), op.Text("metadata.verb"))
		found := reasons(g, `operation = "`+name+`"`)
		assert.NotEmpty(t, found)
		assert.Subset(t, []string{why}, found, op.Text("metadata.verb"))
		for _, child := range op.Texts("metadata.children") {
			check(child)
		}
	}

	defer g.Work()()
	createRules(c, "")
	check(c.Patch(web, `{"version": "1.34"}`).Succeeds().Name())
	replaced := c.Post(pool+":replace", `{}`).Succeeds()
	require.GreaterOrEqual(t, len(replaced.Texts("metadata.children")), 2)
	check(replaced.Name())
	c.Delete(replaced.Name()).OK()
	c.Post(web+":generateKubeconfig", `{}`).OK()
	c.Grant(demo, "viewer", userOf("viewer"), "")
	c.Patch("guardrails/x", `{"expression": "!has(cluster.labels.bad)"}`).OK()
	c.Patch(web, `{"labels": {"bad": "yes"}}`).Refused("GUARDRAIL_VIOLATED")
	c.Delete("guardrails/x").OK()
	check(c.Delete(web + "?force=true").Succeeds().Name())

	assert.Subset(t, g.Get("events?pageSize=1000&filter="+url.QueryEscape(`actor = "`+tenant+`"`)).Column("events", "type"), []string{
		"CREATED", "UPDATED", "DELETED", "REPLACE_REQUESTED", "OPERATION_DELETED", "KUBECONFIG_GENERATED", "POLICY_CHANGED", "GUARDRAIL_DENIED",
	})
	assert.Subset(t, []string{why}, reasons(g, `actor = "`+tenant+`"`))
	g.As(userOf("stranger")).With(reasonHeader, "curious").Delete(demo).Refused(denied)
	assert.Equal(t, []string{"curious"}, reasons(g, "type = REFUSED"))
}

func TestACancelHasItsOwnReasonOrNone(t *testing.T) {
	g := start(t)
	for _, why := range []string{"wrong cluster", ""} {
		name := g.With(reasonHeader, "upgrade").Patch(web, `{"version": "1.34"}`).Name()
		g.With(reasonHeader, why).Post(name+":cancel", `{}`).OK()
		assert.Equal(t, []string{why}, reasons(g, `type = CANCEL_REQUESTED AND operation = "`+name+`"`))
		assert.Equal(t, "upgrade", g.Get(name).Text("metadata.reason"))
	}
}

func TestARolloutsWritesHaveTheLastReasonThatItWasGiven(t *testing.T) {
	g := start(t)
	defer g.Work()()
	for id, c := range map[string]struct{ start, resume, want string }{
		"created": {want: "create"},
		"started": {start: "start", want: "start"},
		"resumed": {start: "start", resume: "resume", want: "resume"},
	} {
		name := demo + "/rollouts/" + id
		g.With(reasonHeader, "create").PlanRollout(name, `{"patch": {"cluster": {"labels": {"last": "`+id+`"}}, "updateMask": "labels.last"},
			"stages": [{"id": "all", "approvers": ["allAuthenticatedUsers"]}]}`)
		g.With(reasonHeader, c.start).Post(name+":start", `{}`).OK()
		g.With(reasonHeader, "pause").Post(name+":pause", `{}`).OK()
		g.With(reasonHeader, c.resume).Post(name+":resume", `{}`).OK()
		g.With(reasonHeader, "approve").Post(name+":approve", `{"stage": "all"}`).OK()
		g.Until(name, func(r *gatewaytest.Answer) bool { return r.Text("state") == "SUCCEEDED" })

		operation := g.Get(name + "/targets").Objects("targets")[0].Texts("operations")[0]
		assert.Equal(t, c.want, g.Get(operation).Text("metadata.reason"), id)
		assert.Subset(t, reasons(g, `target = "`+name+`"`), []string{"create", "pause", "approve", c.want})
	}
}

func TestHowAReasonIsSpelt(t *testing.T) {
	g := start(t)
	longest := strings.Repeat("é", 512)
	for sent, want := range map[string]string{
		"50% of https://example.com/a%20b+c": "50% of https://example.com/a%20b+c",
		"café":                               "café",
		"UTF-8''caf%C3%A9%20%2B+":            "café ++",
		"utf-8''text%0A":                     "text",
		"UTF-8''" + url.PathEscape(longest):  longest,
	} {
		assert.Equal(t, want, g.With(reasonHeader, sent).Patch(web+"?validateOnly=true", `{}`).Text("metadata.reason"))
	}
	for sent, want := range map[string]string{
		longest + "x": "the limit is 1024", "caf\xe9": "is not UTF-8", "UTF-8''50%": "must be percent-encoded", "UTF-8''a%0Ab": "one line", "UTF-8''%1B[2J": "one line",
	} {
		refusal := g.With(reasonHeader, sent).Patch(web, `{}`).Refused("INVALID_ARGUMENT")
		assert.Equal(t, []string{reasonHeader}, refusal.Fields())
		assert.Contains(t, refusal.Text("error.message"), want)
		g.With(reasonHeader, sent).Get(web).OK()
	}

	// It is no part of the request, so a repeat with another gets the first answer.
	first := g.With(reasonHeader, "first").Patch(web+"?requestId=once", `{"description": "new"}`).Name()
	repeat := g.With(reasonHeader, "second").Patch(web+"?requestId=once", `{"description": "new"}`)
	assert.Equal(t, []string{first, "first"}, []string{repeat.Name(), repeat.Text("metadata.reason")})
}
