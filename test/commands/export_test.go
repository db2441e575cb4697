package commands_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// withEveryKind has a cluster from each kind's example, named after the kind.
func (w world) withEveryKind() world {
	w.create("projects/demo/clusterTemplates?clusterTemplateId=standard", "magnum-template")
	var creates []*gatewaytest.Answer
	for number, kind := range v1.Kind_name {
		if id := strings.ToLower(strings.ReplaceAll(kind, "_", "-")); number != 0 {
			creates = append(creates, w.Post("projects/demo/clusters?clusterId="+id, testfiles.Example(w.t, id)))
		}
	}
	for _, create := range creates {
		create.Succeeds()
	}
	return w
}

// exportsWithNoChange returns the manifests.
func (w world) exportsWithNoChange() string {
	w.t.Helper()
	resources := len(w.run("clusters list -o json").objects()) + len(w.run("nodepools list -o json").objects())
	var manifests string
	for _, format := range []string{"json", "table"} {
		manifests = w.run("export -o", format).ok()
		assert.Len(w.t, w.run("plan -o json -f", w.file(manifests)).objects(), resources)
	}
	return manifests
}

func TestAnExportOfEveryKindAppliesWithNoChange(t *testing.T) {
	w := start(t).withEveryKind()
	const gke = "projects/demo/clusters/gke"
	w.Patch(gke, `{"ttl": "864000s", "finalizers": ["dns"], "description": "two\nlines: 1.30", "labels": {"a": "no", "b": "007", "c": "null", "d": ""},
		"maintenance": {"windows": [{"start": "02:00", "duration": "14400s"}]}, "management": {"driftPolicy": "CORRECT"}}`).Succeeds()
	created := w.exportsWithNoChange()
	assert.NotRegexp(t, `etag|status|uid|upstreamId|finalizers|MANAGE`, created)

	// The files are whole: they make the same clusters elsewhere.
	other := startAlone(t)
	other.create("projects/demo/clusterTemplates?clusterTemplateId=standard", "magnum-template")
	other.run("apply --yes -f", w.file(created)).ok()
	assert.Equal(t, created, other.run("export").ok())

	for _, cluster := range w.Get("projects/demo/clusters").Objects("clusters") {
		name := cluster.Text("name")
		w.Patch(name, `{"management": {"mode": "OBSERVE"}, "deletionProtection": false}`).Succeeds()
		w.Patch(name+"?updateMask=finalizers", `{}`).Succeeds()
		w.Delete(name + "?force=true").Succeeds()
		w.run("import -p demo --id", filepath.Base(name), "--kind", cluster.Text("kind"), "--location", cluster.Text("location"),
			cluster.Text("provider"), cluster.Text("upstreamId")).ok()
	}
	assert.Contains(t, w.exportsWithNoChange(), "mode: OBSERVE")
	export := w.run("export")
	export.ok()
	assert.Contains(t, export.stderr.String(), "the spec of 11 clusters is empty")

	for _, list := range []string{"clusters", "nodepools"} {
		for _, each := range w.run(list + " list -o json").objects() {
			w.run("reconcile --mode accept --fields *", each.Text("name")).ok()
		}
	}
	assert.Contains(t, w.exportsWithNoChange(), "machineType: e2-standard-2")
}

func TestAnExportLeavesToTheBlueprintWhatItGives(t *testing.T) {
	w := start(t)
	w.run("apply -f ../../examples/blueprints").ok()
	for _, id := range []string{"gke-dev", "eks-dev", "aks-dev"} {
		w.run("clusters create -p demo --set team=shop --set maxNodes=4 --label own=yes", id, "--blueprint", id).ok()
	}
	const dev = "projects/demo/clusters/gke-dev"
	w.Post(dev+"/nodePools?nodePoolId=spot", `{"nodeCount": 1, "gke": {"config": {"spot": true}}}`).Succeeds()
	w.exportsWithNoChange()

	manifests := w.run("export", dev).ok()
	assert.Contains(t, manifests, `own: "yes"`)
	assert.Contains(t, manifests, "spot: true")
	assert.NotContains(t, manifests, "releaseChannel")
	w.run("apply --yes -f", w.file(strings.Replace(manifests, "team: shop", "team: bank", 1))).ok()
	assert.Equal(t, "bank", w.Get(dev).Text("gke.resourceLabels.team"))

	dir := t.TempDir()
	assert.Equal(t, filepath.Join(dir, "demo", "gke-dev.yaml")+"\n", w.run("export --filter kind=GKE --dir", dir).ok())
	assert.Len(t, w.run("plan -o json -f", dir).objects(), 3)
	assert.Contains(t, w.run("export --dir", dir).fails(), "gke-dev.yaml: file already exists")
	assert.NoFileExists(t, filepath.Join(dir, "demo", "aks-dev.yaml"))
}

func TestTakeOverAnImportedCluster(t *testing.T) {
	w := start(t)
	require.NoError(t, w.Sim.GKE.Create(upstreamWeb, simkit.MustParse(
		`{"resourceLabels": {"a": "1"}, "nodePools": [{"name": "general", "initialNodeCount": 1}, {"name": "held", "initialNodeCount": 1}]}`)))
	w.run("guardrails create never --root --filter labels.env=prod --expression false --message no").ok()
	w.run("import sim-gcp --all -p demo --label env=prod --label team=shop").ok()
	assert.Equal(t, "shop", w.Get(web).Text("labels.team"))
	assert.Contains(t, w.run("violations").exits(2), web, "a guardrail does not refuse an import's labels")
	w.run("guardrails delete never --root --yes").ok()

	w.Patch(web+"/nodePools/held", `{"management": {"mode": "PAUSED"}}`).Succeeds()
	w.run("reconcile --mode accept --fields gke.resourceLabels", web).ok()
	w.Patch(web, `{"management": {"driftPolicy": "CORRECT"}}`).Succeeds()
	require.NoError(t, w.Sim.GKE.Edit(upstreamWeb, func(o simkit.Object) { o.Set("resourceLabels.a", "2") }))
	w.run("reconcile", web).ok()
	assert.Contains(t, w.run("clusters take-over", web).fails(), `"2" on the platform, "1" in the spec`)
	w.run("reconcile --mode accept", web).ok()

	assert.Contains(t, w.run("clusters take-over --dry-run", web).ok(), general+`: management.mode: "OBSERVE" -> "MANAGE"`)
	assert.Equal(t, "OBSERVE", w.Get(general).Text("management.mode"))
	w.run("clusters take-over --protect", web).ok()
	assert.Regexp(t, `general .* MANAGE\r\n.*held .* PAUSED\r\n`, w.onTerminal("nodepools list").ok())
	assert.Equal(t, "MANAGE", w.Get(web).Text("management.mode"))
	assert.True(t, w.Get(web).Bool("deletionProtection"))
	assert.Empty(t, w.run("clusters take-over --protect -o json", web).objects())
	assert.Empty(t, w.Sim.Writes())
}
