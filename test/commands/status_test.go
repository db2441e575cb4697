package commands_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestStatusAndGetShowWhatNeedsALook(t *testing.T) {
	w := start(t)
	assert.Equal(t, "No clusters.\n\nNothing is failing, drifted, in violation or running.\n", w.run("status").ok())
	w.withFleet().create("projects/demo/clusters?clusterId=eks", "eks")

	w.Sim.Inject(simkit.Fault{FailOperation: "out of \x1b[2Jcapacity"})
	w.run("nodepools resize", general, "4").fails()
	w.run("guardrails create small --root --applies-to node-pool --expression maxNodes<1 --message Smaller. --enforcement audit --filter name=" + web).ok()
	w.Until(general, func(a *gatewaytest.Answer) bool { return a.Has("status.violations") })
	require.NoError(t, w.Sim.GKE.Edit(upstreamWeb, func(o simkit.Object) { o.Set("resourceLabels.owner", "other") }))
	require.NoError(t, w.Sim.GKE.Delete(strings.TrimSuffix(upstreamWeb, "web")+"api"))
	w.Sync()
	w.Patch(web, `{"ttl": "7200s", "management": {"mode": "PAUSED"}}`).Succeeds()
	waiting := w.Patch(general, `{"labels": {"a": "b"}, "nodeCount": 0}`).Name()

	status := w.run("status").ok()
	for _, want := range []string{
		`^3 clusters with \d+ nodes: 2 active, 1 missing; 1 paused\n`,
		`\nGKE +2 +\d+ +1\.33 \(2\)\n`,
		`Failing \(1\)\n  ` + api + ` +MISSING`,
		`Failed in the last day \(1\)\n  ` + general + ` +update by .*out of \\x1b\[2Jcapacity`,
		`\n  ` + web + ` +gke.resourceLabels.owner\n`,
		`In violation \(1\)\n  ` + general + ` +guardrails/small\n`,
		`Expiring within a day \(1\)\n  ` + web + ` +in (2h|1h\d+m)\n`,
		`Running \(1\)\n  ` + general + ` +update by .*waiting, ` + web + ` is PAUSED\n$`,
	} {
		assert.Regexp(t, want, status)
	}
	fleet := simkit.MustParse(w.run("status -o json").ok())
	assert.Equal(t, 2, fleet.Int("kinds.GKE.clusters"))
	assert.Equal(t, waiting, fleet.Objects("running.items")[0].Text("operation"))

	w.Grant(api, "viewer", "user:guest", "")
	guest := w.run("status --token", gatewaytest.Token("user:guest")).ok()
	assert.Contains(t, guest, "1 cluster with")
	assert.NotContains(t, guest, web)
	assert.Contains(t, w.run("clusters get", api, "--token", gatewaytest.Token("user:guest")).ok(), "Node pools")
	assert.Regexp(t, `user:guest +a,b `, w.run("whoami --token", gatewaytest.Token("user:guest", "a", "b")).ok())

	cluster := w.run("clusters get", web).ok()
	for _, want := range []string{
		`^NAME +KIND +LOCATION +VERSION +STATE +CONDITIONS\n` + web + ` +GKE `,
		`  mode: PAUSED; `,
		`  labels: env=staging, team=storefront\n`,
		`Node pools\n.*\n  general +2 .*\n  general: breaks guardrails/small: Smaller.\n`,
		`Drift\n  web +gke.resourceLabels.owner +"other" on the platform, "storefront" in the spec\n`,
		`Running\n  general +` + waiting,
	} {
		assert.Regexp(t, want, cluster)
	}
	assert.Contains(t, w.run("nodepools get", general).ok(), "its cluster's mode: PAUSED")
	assert.NotContains(t, w.run("clusters get", api).ok(), waiting)

	assert.Regexp(t, `^KIND +LABELS.ENV +CLUSTERS +NODES\nGKE +prod +1 +\d+\n$`, w.run("clusters summarize --group-by kind,labels.env --filter name="+api).ok())
	assert.Contains(t, w.run("clusters summarize --group-by shape").fails(), "group_by")
	for order, want := range map[string]string{"name desc": "web.*eks.*api", "create_time": "web.*api.*eks", " createTime  DESC": "eks.*api.*web"} {
		assert.Regexp(t, "(?s)"+want, w.run("clusters list --order-by", order).ok())
	}
	assert.Regexp(t, `(?s)sim-openstack.*sim-gcp`, w.run("providers list --order-by", "name desc").ok())
	assert.Contains(t, w.run("clusters list --order-by size").fails(), "name or create_time")
}

func TestEventsSayWhatChangedAndWhy(t *testing.T) {
	w := start(t).withFleet()
	w.Sim.Inject(simkit.Fault{FailOperation: "out of capacity"})
	w.run("nodepools resize", general, "4", "--reason", "sale \u202e day").fails()
	w.run("iam grant", web, "viewer", "user:a").ok()

	events := w.run("events --since 1h", web).ok()
	assert.Regexp(t, `UPDATED +`+general+` .* nodeCount: 2 -> 4; reason: sale \\u202e day\n`, events)
	assert.Regexp(t, `DONE: .*out of capacity`, events)
	assert.Contains(t, events, "user:a got roles/fleetgate.viewer")
	assert.NotContains(t, events, api)
	assert.Equal(t, len(w.run("events -o json", web).objects())+1, strings.Count(events, "\n"), "in a pipe, each event is one line")
	onTerminal := colors.ReplaceAllString(w.onTerminal("events "+general).ok(), "")
	assert.Contains(t, onTerminal, "\n    nodeCount: 2 -> 4\r\n")
	assert.Regexp(t, `DONE\r\n    error: .*out of capacity`, onTerminal)

	for i := range 50 {
		w.Patch("projects/demo", fmt.Sprintf(`{"description": "%d"}`, i)).OK()
	}
	const either = "type = POLICY_CHANGED OR type = UPDATED"
	assert.Len(t, w.run("events -o json --since 1d --filter", either).objects(), 53)
	assert.Len(t, w.run("events -o json --since 1d --limit 3").objects(), 3)
	assert.Empty(t, w.run("events -o json --since 2100-01-01T00:00:00Z --filter", either).objects())
	w.run("iam grant root viewer user:b").ok()
	assert.Contains(t, w.run("events root -p demo").ok(), "user:b got")
	assert.Contains(t, w.run("events --since yesterday").fails(), "such as 2h")
}
