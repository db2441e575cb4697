package commands_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/cli/remote"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// readOnly matches the commands that write nothing.
var readOnly = regexp.MustCompile(`\b(list|get|wait|watch|targets|render|revisions|summarize)$|^(plan|status|whoami|drift|violations|versions|discover|events|export|convert)$`)

// leaves returns the commands that hold no others, as they are typed.
func leaves(commands []*cobra.Command) (paths []string) {
	for _, cmd := range commands {
		if !cmd.HasSubCommands() {
			paths = append(paths, cmd.CommandPath())
		}
		paths = append(paths, leaves(cmd.Commands())...)
	}
	return paths
}

func TestEveryWriteKeepsItsReason(t *testing.T) {
	w := start(t)
	untried := slices.DeleteFunc(leaves(remote.Commands(nil)), readOnly.MatchString)
	write := func(command, args string, more ...string) string {
		t.Helper()
		require.Contains(t, leaves(remote.Commands(nil)), command)
		untried = slices.DeleteFunc(untried, func(other string) bool { return other == command })
		reason := "für " + command + " " + args
		out := w.run(command+" -p demo "+args, append(more, "--reason", "für\n"+command+" "+args)...).ok()
		assert.True(t, slices.ContainsFunc(w.Get("events?pageSize=100").Objects("events"), func(e simkit.Object) bool {
			return e.Text("reason") == strings.TrimSpace(reason)
		}), "no event has the reason %q", reason)
		return strings.TrimSpace(out)
	}
	blueprint := w.file(`{parameters: {note: {type: STRING, defaultValue: a}}, cluster: {provider: providers/sim-gcp, location: europe-west4-a,
      version: "1.33", description: "${params.note}", gke: {}}}`)

	write("projects create", "other")
	write("projects update", "other --max-nodes 5")
	write("projects delete", "other -y")
	write("iam grant", "projects/demo viewer user:a")
	write("iam revoke", "projects/demo viewer user:a")
	write("guardrails create", "all --expression true --message no")
	write("guardrails update", "all --enforcement warn")
	write("guardrails delete", "all -y")
	write("webhooks create", "hook --uri "+gatewaytest.NewReceiver(t).URL)
	write("webhooks update", "hook --format text")
	write("webhooks secret", "hook")
	write("webhooks rotate", "hook")
	write("webhooks test", "hook")
	write("webhooks replay", "hook --resume-token", w.Get("events").Text("resumeToken"))
	write("webhooks delete", "hook -y")
	write("blueprints create", "small -f", blueprint)
	write("blueprints update", "small --description small")
	write("clusters create", "web --blueprint small")
	write("clusters update", "web --set note=b")
	write("nodepools create", "web/general --nodes 1")
	write("apply", "-f", w.file("{name: "+web+", labels: {a: b}}"))
	write("clusters set-expiry", "web --ttl 3d")
	write("finalizers add", "web dns")
	write("finalizers remove", "web dns")
	write("reconcile", "web")
	write("kubeconfig", "web")

	resize := write("nodepools resize", "web/general 2 --no-wait")
	w.run("operations wait", resize).ok()
	write("operations undo", "-y", resize)
	w.Patch(web, `{"management": {"mode": "PAUSED"}}`).Succeeds()
	write("operations cancel", "-y", w.Patch(general, `{"nodeCount": 3}`).Name())

	write("rollouts create", "q1 --upgrade 1.34 --stage all --approver all=allAuthenticatedUsers --soak all=1d")
	write("rollouts update", "q1 --description first")
	write("rollouts start", "q1")
	write("rollouts pause", "q1")
	write("rollouts approve", "q1 all")
	write("rollouts resume", "q1")
	w.run("rollouts pause q1 -p demo").ok()
	write("rollouts skip", "q1 web")
	write("rollouts cancel", "q1")
	write("rollouts delete", "q1 -y")

	w.Patch(web, `{"management": {"mode": "OBSERVE"}}`).Succeeds()
	write("clusters delete", "web --force -y")
	write("blueprints delete", "small -y")
	write("import", "sim-gcp web --kind gke --location europe-west4-a")
	write("clusters take-over", "web")
	write("clusters upgrade", "web 1.34")
	write("nodepools upgrade", "web/general 1.34")
	write("nodepools replace", "web/general --id next --set gke.config.spot=true -y")
	write("nodepools delete", "web/next -y")
	w.create("projects/demo/clusterTemplates?clusterTemplateId=small", "magnum-template")
	write("templates delete", "small -y")
	write("providers delete", "sim-openstack -y")

	assert.Empty(t, untried, "each command that writes needs a line in this test")
}
