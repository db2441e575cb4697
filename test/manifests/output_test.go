package manifests_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestAPlannerGetsACommentForAPullRequest(t *testing.T) {
	u := start(t)
	u.owned(0, "apply", gke("web")+gke("api"))
	u.Grant("projects/demo", "planner", "serviceAccount:pr", "")
	comment := func(code int, text string) string {
		var out strings.Builder
		args := []string{"plan", "--server", u.Conn.Target(), "-f", u.file(text), "--owner=fleet", "--prune", "-o", "markdown", token("serviceAccount:pr")}
		require.Equal(t, code, cli.Main(args, &out, t.Output()))
		return out.String()
	}
	// prose returns what is outside the code blocks.
	prose := func(markdown string) string {
		return regexp.MustCompile("(?ms)^```\\w+\n.*?^```$").ReplaceAllString(markdown, "")
	}

	out := comment(2, gke("web", "description: \"@everyone\\n```\\n[a](http://example.com) <img>\"")+gke("new"))
	assert.Contains(t, prose(out), "1 to create, 1 to update, 1 to delete, 0 unchanged.")
	assert.Contains(t, out, "\n+   description: \"@everyone")
	assert.Contains(t, out, "destroy\n\n```text\ndelete "+api+"\n```")
	assert.NotRegexp(t, "@|http|img|```", prose(out))

	out = comment(1, gke("web", "lables: {}"))
	assert.Contains(t, out, "did you mean labels?")

	var large strings.Builder
	for i := range 40 {
		large.WriteString(gke(fmt.Sprint("c", i), "description: "+strings.Repeat("x", 2000)))
	}
	out = comment(2, large.String())
	assert.Contains(t, out, "40 × create cluster")
	assert.Less(t, len(out), 65_536)
	assert.Contains(t, u.owned(1, "apply", gke("new"), "--token-command=echo "+gatewaytest.Token("serviceAccount:pr")), "serviceAccount:pr lacks")
}

func TestASummaryGroupsWhatChangesAlike(t *testing.T) {
	u := start(t)
	files := func(line string) (text string) {
		for i := range 7 {
			text += gke(fmt.Sprint("c", i), line)
		}
		return text
	}
	assert.True(t, strings.HasSuffix(u.owned(0, "apply", files("version: 1.33"), "--summary"), "7 to create, 0 to update, 0 unchanged.\n7 × cluster done\n"))
	assert.Regexp(t, `^7 × update cluster: version \[RESTARTS_CONTROL_PLANE\]\n  .*c4 and 2 more\n\n0 to create, 7 to update, 0 unchanged.\n$`,
		u.owned(2, "plan", files("version: 1.34"), "--summary"))
}

func TestATimeoutLeavesTheOperationsRunning(t *testing.T) {
	t.Parallel()
	u := user{gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true}), t}
	file := u.file(gke("web"))
	u.run(0, "apply", file, "--no-wait")
	assert.Contains(t, u.run(1, "apply", file, "--timeout=50ms"), "the --timeout of 50ms has passed")
	u.Work()
	u.run(0, "apply", file, "--timeout=1h")
	assert.Equal(t, "ACTIVE", u.Get(web).Text("state"))
}

func TestFieldsAreSpelledAsInManifests(t *testing.T) {
	u := start(t)
	u.run(0, "apply", u.file(pool("blueprints/b", "parameters: {n: {type: INT}}",
		`cluster: {provider: providers/sim-gcp, location: europe-west4-a, gke: {}, initialNodePools: {a: {nodeCount: "${params.n}"}}}`)+
		pool(web, "blueprint: {name: blueprints/b, parameters: {n: 1}}")))
	assert.Contains(t, u.run(2, "plan", u.file(pool(web, "blueprint: {parameters: {n: 2}}"))), "~ nodePools.a.nodeCount: 1 -> 2")
	assert.Contains(t, u.run(1, "plan", u.file(pool(webPool, "autoscaling: {minNodeCount: 1}"))), "autoscaling.maxNodeCount: ")
	assert.Contains(t, u.run(1, "plan", u.file(pool(webPool, "autoscaling: {minNodeCount: 2, maxNodeCount: 1}"))), "is above maxNodeCount")
	assert.Contains(t, u.run(2, "plan", u.file(pool(webPool, "nodeCount: 3")), "-o", "json"), `"field": "node_count"`, "scripts read this")
}

func TestAPlanShowsOnlyTheHostOfAWebhook(t *testing.T) {
	u := start(t)
	file := u.file(pool("projects/demo/webhooks/chat", "uri: https://bot:s3cret@chat.example.com/hooks/s3cret?key=s3cret", "disabled: true"))
	for _, format := range []string{"table", "json", "markdown"} {
		var out strings.Builder
		cli.Main([]string{"plan", "--server", u.Conn.Target(), "-f", file, "--owner=fleet", "-o", format}, &out, &out)
		assert.Contains(t, out.String(), `"chat.example.com"`)
		assert.NotContains(t, out.String(), "s3cret")
	}
}

func TestATokenCommandOnTheCommandLineComesBeforeATokenInAVariable(t *testing.T) {
	t.Setenv("FLEETGATE_TOKEN", gatewaytest.Token("user:variable@example.com"))
	u := user{gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true}), t}
	assert.Contains(t, u.owned(1, "plan", gke("web"), "--token-command=echo "+gatewaytest.Token("serviceAccount:pr")), "serviceAccount:pr lacks")
}
