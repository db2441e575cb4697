package commands_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheExampleBlueprintsKeepTheExampleGuardrails(t *testing.T) {
	w := start(t)
	w.run("apply --yes -f ../../examples/guardrails -f ../../examples/blueprints").ok()
	w.run("plan -f ../../examples/blueprints").ok()
	files, err := os.ReadDir("../../examples/blueprints")
	require.NoError(t, err)
	require.Len(t, files, 3)
	for _, file := range files {
		id := strings.TrimSuffix(file.Name(), ".yaml")
		cluster := "projects/demo/clusters/" + id
		create := w.run("clusters create -p demo --set team=shop", id, "--blueprint", id)
		create.ok()
		assert.NotContains(t, create.stderr.String(), "warning")
		w.run("clusters update -p demo --set team=bank --set maxNodes=5", id).ok()
		assert.Equal(t, 5, w.Get(cluster+"/nodePools/general").Int("autoscaling.maxNodeCount"))
		w.Patch(cluster+"/nodePools/general", `{"autoscaling": {"maxNodeCount": 20}}`).Refused("FIELD_LOCKED")
	}
	w.Sync()
	for _, cluster := range w.Get("projects/demo/clusters").Objects("clusters") {
		assert.Equal(t, "ACTIVE", cluster.Text("state"))
		assert.True(t, cluster.Has("expireTime"))
		assert.False(t, cluster.Has("status.drift") || cluster.Has("status.overrides"), "%s", cluster.JSON())
	}
	w.run("violations").ok()
}

func TestBlueprintCommands(t *testing.T) {
	w := start(t)
	const blueprint = `{"parameters": {
			"note": {"type": "STRING", "description": "Any text."},
			"size": {"type": "INT", "defaultValue": 1, "max": 5},
			"spot": {"type": "BOOL", "defaultValue": false}},
		"cluster": {"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}, "description": "${id} ${params.note}",
			"initialNodePools": {"general": {"nodeCount": "${params.size}", "gke": {"config": {"spot": "${params.spot}"}}}}}}`
	w.Post("blueprints?blueprintId=small", blueprint).OK()
	w.Patch("blueprints/small", `{"lockedFields": ["location"]}`).OK()

	shown := w.run("blueprints get small --root").ok()
	assert.Contains(t, shown, "parameter note (string; required): Any text.\n  parameter size (int; default 1; at most 5)\n")
	assert.Contains(t, shown, "locked: location")
	assert.Regexp(t, `(?s)REVISION.*\n2 .*note,size,spot +1\n1 `, w.run("blueprints revisions blueprints/small").ok())
	assert.NotContains(t, w.run("blueprints revisions small 1 --root").ok(), "lockedFields")
	assert.Contains(t, w.run("blueprints render small --root --cluster-id web --set note=1.30").ok(), "description: web 1.30")

	const create = "clusters create web -p demo --blueprint small "
	for flags, says := range map[string]string{
		"":                                "parameters.note: is required",
		"--set note":                      "must be KEY=VALUE",
		"--set nope=1":                    "it has note,size,spot",
		"--set note=a --set note=b":       "given twice",
		"--set note=a --set size=two":     "size must be a whole number",
		"--set note=a --set size=6":       "must be 5 or less",
		"--set note=a --set spot=yes":     "spot must be true or false",
		"--set note=a --revision 0":       "a number from 1, or newest",
		"--set note=a --blueprint absent": "neither projects/demo nor the root",
	} {
		assert.Contains(t, w.run(create+flags).fails(), says)
	}
	assert.Contains(t, w.run(create+"--set note=a --dry-run").ok(), "step 1")
	w.Get(web).Refused("NOT_FOUND")

	w.run(create + "--set note=true=${id},b --set size=2 --set spot=true --revision 1 --label env=qa --ttl 3d").ok()
	cluster := w.Get(web)
	assert.Equal(t, "web true=${id},b", cluster.Text("description"))
	assert.True(t, cluster.Has("expireTime"))
	assert.True(t, w.Get(general).Bool("gke.config.spot"))
	shown = w.run("clusters get web -p demo").ok()
	assert.Contains(t, shown, "blueprint: blueprints/small, revision 1")
	assert.Contains(t, shown, "parameter size: 2")
	assert.Contains(t, shown, "override: labels.env")

	const update = "clusters update web -p demo "
	assert.Contains(t, w.run(update+"--set size=3 --dry-run").ok(), "~ nodePools.general.nodeCount: 2 -> 3")
	smaller := w.file("name: " + web + "\nblueprint: {parameters: {size: 1}}\n")
	assert.Contains(t, w.run("plan -f", smaller).exits(2), "it may remove nodes from general")
	w.run("apply -f", smaller).fails() // It would have to ask.
	w.run(update + "--unset size").ok()
	assert.Equal(t, 1, w.Get(general).Int("nodeCount"))
	assert.Equal(t, 1, w.Get(web).Int("blueprint.revision"))
	assert.Contains(t, w.run(update+"--unset size").fails(), "gives no value")
	w.run(update + "--revision newest").ok()
	assert.Equal(t, 2, w.Get(web).Int("blueprint.revision"))

	t.Log("The project's own blueprint comes before the root's.")
	w.Post("projects/demo/blueprints?blueprintId=small", blueprint).OK()
	w.run(update + "--blueprint small").ok()
	assert.Equal(t, "projects/demo/blueprints/small", w.Get(web).Text("blueprint.name"))
	w.run(update + "--leave-blueprint").ok()
	assert.False(t, w.Get(web).Has("blueprint"))
	assert.Contains(t, w.run(update+"--set size=2").fails(), "has no blueprint")
}
