package commands_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestUndoRestoresWhatItCanAndSaysTheRest(t *testing.T) {
	w := start(t).withWeb()
	change := w.Patch(web, `{"version": "1.34", "description": "new", "labels": {"env": "prod", "team": "a"},
		"gke": {"resourceLabels": {"owner": "other", "added": "1"}, "addonsConfig": {"httpLoadBalancing": {"disabled": true}}}}`).Succeeds().Name()
	w.Patch(web, `{"labels": {"team": "b"}}`).Succeeds()
	before := w.Get(web).Text("etag")

	plan := w.run("operations undo --dry-run", change).ok()
	assert.Contains(t, plan, `~ labels.env: "prod" -> "staging"`)
	assert.Contains(t, plan, `cannot restore labels.team: it has been changed since, to "b"`)
	assert.Regexp(t, `cannot restore version: it runs 1\.34\..*downgraded`, plan)
	assert.Contains(t, plan, "cannot restore gke.addonsConfig.httpLoadBalancing.disabled on the platform")
	assert.Contains(t, w.run("operations undo", change).fails(), "--yes")
	assert.Equal(t, before, w.Get(web).Text("etag"))

	undone := simkit.MustParse(w.run("operations undo --yes -o json", change).ok())
	assert.Equal(t, "undo "+change, undone.Text("metadata.reason"))
	got := w.Get(web)
	assert.Equal(t, map[string]any{"env": "staging", "team": "b"}, got.Get("labels"))
	assert.False(t, got.Has("description") || got.Has("gke.addonsConfig") || got.Has("status.observed.gke.resourceLabels.added"))
	assert.Equal(t, "storefront", got.Text("status.observed.gke.resourceLabels.owner"))
	assert.Contains(t, w.run("operations undo --yes", change).fails(), "nothing that "+change+" changed can be restored")

	scaled := w.Patch(general, `{"autoscaling": {"minNodeCount": 2, "maxNodeCount": 6}}`).Succeeds().Name()
	w.run("operations undo --yes", scaled).ok()
	assert.False(t, w.Get(general).Has("autoscaling") || w.Get(general).Bool("status.observed.gke.autoscaling.enabled"))
	assert.Contains(t, w.run("operations undo", scaled).ok(), "nothing to undo")

	// The server refuses one of the two fields.
	both := w.Patch(general, `{"nodeCount": 4, "description": "big"}`).Succeeds().Name()
	assert.Contains(t, w.run("operations undo --dry-run", both).ok(), "it removes 2 of the pool's 4 nodes")
	w.Patch(general, `{"autoscaling": {"minNodeCount": 2, "maxNodeCount": 6}}`).Succeeds()
	partly := w.run("operations undo --yes", both)
	partly.ok()
	assert.Contains(t, partly.stderr.String(), "cannot restore nodeCount: cannot change to 2 while autoscaling is on")
	assert.False(t, w.Get(general).Has("description"))
}

func TestUndoSaysWhenItLetsAnExpiryGoAhead(t *testing.T) {
	w := start(t).withWeb()
	const warning = "nothing will hold back its expiry"
	protected := w.Patch(web, `{"deletionProtection": true}`).Succeeds().Name()
	assert.NotContains(t, w.run("operations undo --dry-run", protected).ok(), warning)
	w.Patch(web, `{"ttl": "7200s"}`).Succeeds()
	assert.Contains(t, w.run("operations undo --dry-run", protected).ok(), warning)
	paused := w.Patch(web, `{"management": {"mode": "PAUSED"}}`).Succeeds().Name()
	assert.NotContains(t, w.run("operations undo --dry-run", paused).ok(), warning, "it is still protected")
}

func TestUndoIsRefusedIfTheResourceChangesWhileItAsks(t *testing.T) {
	w := start(t).withWeb()
	undo := w.onTerminal("operations undo " + w.Patch(web, `{"labels": {"env": "prod"}}`).Name())
	undo.stdout.await(t, question)
	w.Patch(web, `{"labels": {"env": "qa"}}`).Succeeds()
	assert.Contains(t, undo.answer(question, "y\n").exits(1), "ETAG_MISMATCH")
	assert.Equal(t, "qa", w.Get(web).Text("labels.env"))
}

func TestUndoOfOtherVerbs(t *testing.T) {
	w := start(t)
	w.run("apply -f ../../examples/blueprints/gke-dev.yaml").ok()
	operation := func(line string) string { return simkit.MustParse(w.run(line + " -p demo -o json").ok()).Text("name") }
	create := operation("clusters create web --blueprint gke-dev --set team=shop")
	assert.Contains(t, w.run("operations undo", create).fails(), "fleetgate clusters delete "+web)

	undo := w.run("operations undo --yes", operation("clusters update web --set team=bank --set maxNodes=5"))
	undo.ok()
	assert.NotContains(t, undo.stderr.String(), "cannot restore")
	assert.Equal(t, "shop", w.Get(web).Text("gke.resourceLabels.team"))
	assert.Equal(t, 3, w.Get(general).Int("autoscaling.maxNodeCount"))
	assert.False(t, w.Get(web).Has("status.overrides") || w.Get(web).Has("blueprint.parameters.maxNodes"))

	w.Patch("blueprints/gke-dev", `{"parameters": {"maxNodes": {"type": "INT", "defaultValue": 4}}}`).OK()
	w.run("operations undo --yes", operation("clusters update web --revision newest")).ok()
	assert.Equal(t, 1, w.Get(web).Int("blueprint.revision"))

	described := w.Patch(web, `{"description": "a", "management": {"mode": "PAUSED"}}`).Name()
	assert.Contains(t, w.run("operations undo", w.Patch(web, `{"version": "1.34"}`).Name()).fails(), "operations cancel")
	w.Patch(web, `{"management": {"deletionPolicy": "ORPHAN"}}`).Succeeds()
	assert.Contains(t, w.run("operations undo", operation("clusters delete web --force --yes")).fails(), "cannot be undone")
	w.run("import sim-gcp web --kind gke --location europe-west4-a -p demo").ok()
	assert.Contains(t, w.run("operations undo --yes", described).fails(), "an earlier cluster")
}
