package commands_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGuardrailsAtTheRootAndInAProject(t *testing.T) {
	w := start(t).withWeb()
	assert.Contains(t, w.run("guardrails create small --expression true").fails(), "Set --root or --project")
	assert.Contains(t, w.run("guardrails create small --root -p demo").fails(), "--root cannot go with --project")
	assert.Contains(t, w.run("guardrails create Small --root").fails(), "each id must be")
	assert.Contains(t, w.run("guardrails create small --root --enforcement block").fails(), `--enforcement: "block" must be one of DENY, WARN, AUDIT`)
	assert.Contains(t, w.run("guardrails create small --root --expression cluster.lables").fails(), "guardrail.expression: ")

	assert.Contains(t, w.run("guardrails create none --root --expression false --dry-run").ok(), "it is broken now by "+web)
	w.Get("guardrails/none").Refused("NOT_FOUND")

	w.run("guardrails create small --root --applies-to node-pool --label a=1 --label b=2", "--expression", "maxNodes <= 100", "--message", "Stay small.").ok()
	w.run("guardrails create small -p demo -f", w.file("expression: 'true'\nmessage: From the file.\nfilter: kind = GKE\n"), "--message", "From the flag.").ok()
	assert.Regexp(t, `guardrails/small +DENY +NODE_POOL +Stay small.\nprojects/demo/guardrails/small +DENY +CLUSTER +From the flag.\n$`, w.run("guardrails list -p demo").ok())
	assert.Len(t, w.run("guardrails list -o json").objects(), 2)
	assert.Len(t, w.run("guardrails list --root -o json").objects(), 1)
	assert.Contains(t, w.run("guardrails get small -p demo").ok(), "covers: kind = GKE\n  allows: true\n")

	w.run("guardrails update guardrails/small --enforcement warn --label a- --message=").ok()
	stored := w.Get("guardrails/small")
	assert.Equal(t, []any{"WARN", map[string]any{"b": "2"}, nil, "maxNodes <= 100"}, []any{stored.Get("enforcement"), stored.Get("labels"), stored.Get("message"), stored.Get("expression")})
	saved := w.file(w.run("guardrails get small --root -o yaml").ok())
	assert.Contains(t, w.run("guardrails update small --root -f", saved).ok(), "nothing to change")
	assert.Contains(t, w.run("guardrails update small -p demo -f", saved).fails(), "is guardrails/small, and not projects/demo/guardrails/small")

	w.run("guardrails delete small -p demo --yes").ok()
	assert.Contains(t, w.run("guardrails delete small -p demo --yes").fails(), "for a guardrail at the root, add --root")
	w.run("guardrails delete small --root --yes").ok()
	assert.Empty(t, w.run("guardrails list -o json").objects())
}

func TestBlueprintsComeFromFiles(t *testing.T) {
	w := start(t)
	const head = "parameters: {zone: {type: STRING}}\ncluster:\n  provider: providers/sim-gcp\n  gke: {}\n"
	assert.Regexp(t, `m.yaml:5: cluster.locaton: .*did you mean location`, w.run("blueprints create small --root -f", w.file(head+"  locaton: a\n")).fails())
	w.run("blueprints create small --root -f", w.file(head+"  location: ${params.zone}\n")).ok()
	w.run("blueprints update small --root --description Tiny -f", w.file(head+"  location: europe-west4-${params.zone}\n")).ok()
	assert.Regexp(t, `blueprints/small +2 +zone +Tiny`, w.run("blueprints list").ok())
	assert.Contains(t, w.run("blueprints update small --root -f", w.file(w.run("blueprints get small --root -o yaml").ok())).ok(), "nothing to change")
	w.run("blueprints delete small --root --yes").ok()
}

func TestQuotasAndWarningsInOrdinaryCommands(t *testing.T) {
	w := start(t)
	w.run("projects create shop --max-clusters 0 --description Shop").ok()
	assert.Regexp(t, `projects/shop +\S+ +Shop\n  usage: clusters 0/0, nodes 0\n`, w.run("projects get shop").ok())
	assert.Contains(t, w.run("projects update shop --max-clusters=").fails(), `--max-clusters: "" must be a whole number`)
	w.run("projects update shop --max-clusters none").ok()
	assert.False(t, w.Get("projects/shop").Has("quota"))

	w.Post("projects/demo/clusters?clusterId=web", `{"provider": "providers/sim-gcp", "location": "europe-west4-a", "version": "1.33", "gke": {},
		"initialNodePools": {"general": {"nodeCount": 1}}}`).Succeeds()
	w.run("projects update demo --max-nodes 4").ok()
	w.Post("guardrails?guardrailId=tiny", `{"expression": "maxNodes < 2", "message": "Stay tiny.", "enforcement": "WARN"}`).OK()
	w.Sim.ClearRequests()

	plan := w.run("nodepools resize " + general + " 3 --dry-run").ok()
	for _, line := range []string{"~ nodeCount: 1 -> 3", "step 1: ", "warning: guardrails/tiny: Stay tiny.", "quota: clusters 1 (+0), nodes 3/4 (+2)", "dry run"} {
		assert.Contains(t, plan, line)
	}
	assert.Contains(t, w.run("clusters upgrade "+web+" 1.34 --dry-run").ok(), `~ version: "1.33" -> "1.34"`)
	w.run("reconcile " + web + " --mode apply --dry-run").ok()
	assert.Contains(t, w.run("nodepools resize "+general+" 5 --dry-run").fails(), "QUOTA_EXCEEDED")
	assert.Empty(t, w.Sim.Writes())
	assert.Len(t, w.Get("projects/demo/operations").Objects("operations"), 1)

	resize := w.run("nodepools resize " + general + " 3")
	resize.ok()
	assert.Contains(t, resize.stderr.String(), "warning: guardrails/tiny: Stay tiny.\n  quota: clusters 1 (+0), nodes 3/4 (+2)")
	assert.Regexp(t, `projects/demo +\S+ +1 +3/4`, w.onTerminal("projects list").ok())
}

func TestAPipeGetsTheColumnsOfTheFirstRelease(t *testing.T) {
	w := start(t).withWeb()
	for command, columns := range map[string]string{
		"providers":  "NAME ACCOUNT PROJECTS CONDITIONS",
		"projects":   "NAME CREATED DESCRIPTION",
		"clusters":   "NAME KIND LOCATION VERSION STATE CONDITIONS",
		"nodepools":  "NAME NODES VERSION STATE CONDITIONS",
		"templates":  "NAME PROVIDER LOCATION STATE CONDITIONS",
		"operations": "NAME VERB TARGET STATE STARTED",
	} {
		lines := strings.Split(strings.TrimSpace(w.run(command+" list").ok()), "\n")
		assert.Equal(t, strings.Fields(columns), strings.Fields(lines[0]))
		if command == "clusters" {
			assert.Regexp(t, `ACTIVE +-$`, lines[1])
		}
	}
}
