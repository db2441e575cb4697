package rollouts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

const (
	gke133 = "1.33.12-gke.1080000"
	gke134 = "1.34.9-gke.1065000"
)

// example starts to create a file in examples. Each pair of changes is a path and its JSON.
func (w world) example(file, id string, changes ...string) *answer {
	w.t.Helper()
	body := simkit.MustParse(testfiles.Example(w.t, file))
	for i := 0; i < len(changes); i += 2 {
		body.Set(changes[i], simkit.MustParse(`{"value": ` + changes[i+1] + `}`)["value"])
	}
	if file == "magnum-template" {
		return w.Post("projects/demo/clusterTemplates?clusterTemplateId="+id, string(body.JSON()))
	}
	return w.Post(w.project+"/clusters?clusterId="+id, string(body.JSON())).OK()
}

func TestAMixedFleetOfEveryKindGoesUpTwoMinors(t *testing.T) {
	w := start(t)
	w.project = "projects/demo"
	files := map[string]string{"rack-admin": "bare-metal-admin", "vsphere-admin": "vmware-admin"}
	first := []*answer{w.example("magnum-template", "standard"), w.example("bare-metal-admin", "rack-admin"), w.example("vmware-admin", "vsphere-admin")}
	for _, op := range first {
		op.Succeeds()
	}
	var rest []*answer
	for id := range strings.FieldsSeq("gke gke-autopilot eks aks aws azure attached bare-metal vmware magnum") {
		files[id], rest = id, append(rest, w.example(id, id))
	}
	kinds := map[string]bool{}
	for _, op := range append(rest, first[1:]...) {
		kinds[op.Succeeds().Text("response.kind")] = true
	}
	require.Len(t, kinds, len(v1.Kind_name)-1)

	together := w.planAs("together", `"upgrade": {"version": "1.35"}`)
	together.is("vmware", "SKIPPED", "its admin cluster must be upgraded first")
	together.is("bare-metal", "SKIPPED", "its admin cluster must be upgraded first")

	w.Sim.ClearRequests()
	r := w.plan(`"upgrade": {"version": "1.35"}`, `"stages": [
		{"id": "admin", "filter": "kind=VMWARE_ADMIN OR kind=BARE_METAL_ADMIN", "maxConcurrent": 2}, {"id": "rest", "maxConcurrent": 10}]`)
	assert.Empty(t, w.Sim.Writes(), "a plan changes nothing")
	r.is("magnum", "SKIPPED", "roll out a patch")
	assert.Equal(t, []string{"RESTARTS_CONTROL_PLANE", "ROLLS_NODES"}, r.is("gke", "PENDING", "upgrade the cluster, the pool general to 1.35").Texts("impacts"))

	r.do("start").comesTo("SUCCEEDED")
	for id := range files {
		if id == "magnum" {
			continue
		}
		versions := r.is(id, "SUCCEEDED", "").Texts("versions")
		require.Len(t, versions, 2, id)
		assert.Equal(t, versions[1], w.Get(w.cluster(id)).Text("status.version"), id)
		assert.True(t, strings.HasPrefix(versions[1], "1.35"), id)
		for _, pool := range w.Get(w.cluster(id) + "/nodePools").Objects("nodePools") {
			assert.True(t, id == "bare-metal" || pool.Text("status.version") == versions[1], "%s", pool.JSON())
		}
	}
	assert.Equal(t, []string{"eks 1.34", "general 1.34", "eks 1.35", "general 1.35"}, r.writes("eks"))
	assert.Len(t, r.writes("bare-metal"), 2, "its pools follow it")
}

func TestUpgrades(t *testing.T) {
	runAll(t, map[string]func(*testing.T, world){
		"production gets the patch that the canary ran": func(t *testing.T, w world) {
			w.create("dev", `"version": "1.34", "gke": {"releaseChannel": {"channel": "RAPID"}}`)
			w.create("prod", `"version": "1.34", "gke": {"releaseChannel": {"channel": "STABLE"}}`)
			for _, target := range w.plan(`"upgrade": {"version": "1.35"}`, twoStages).targets() {
				assert.Equal(t, []string{"1.35.3-gke.1120000"}, target.Texts("versions"))
			}
		},
		"a prefix moves to the newest patch, and each skip has its reason": func(t *testing.T, w world) {
			w.fleet("dev-old", "dev-observed", "other")
			w.create("dev-there", `"version": "1.33.12"`)
			w.create("dev-newer", `"version": "1.34"`)
			w.create("dev-auto", `"management": {"initOnlyFields": ["version"]}`)
			w.Patch(w.cluster("dev-observed"), `{"management": {"mode": "OBSERVE"}}`).Succeeds()
			r := w.plan(`"upgrade": {"version": "1.33"}`, `"stages": [{"id": "dev", "filter": "labels.env=dev"}]`)
			assert.Equal(t, []string{gke133}, r.is("dev-old", "PENDING", "").Texts("versions"))
			r.is("dev-there", "SKIPPED", "already there")
			r.is("dev-newer", "SKIPPED", "already there")
			r.is("dev-observed", "SKIPPED", "not managed")
			r.is("dev-auto", "SKIPPED", "init_only_fields")
			assert.Empty(t, r.is("other", "SKIPPED", "no stage takes it").Text("stage"))
			w.planAs("unknown", `"upgrade": {"version": "1.40"}`).is("dev-old", "SKIPPED", "does not offer it 1.40")
		},
		"only ALL moves pools in between": func(t *testing.T, w world) {
			w.create("dev", `"version": "1.31"`, withPool)
			w.planAs("skewed", `"upgrade": {"version": "1.34", "scope": "CONTROL_PLANE"}`).is("dev", "SKIPPED", "would trail")
			w.planAs("leading", `"upgrade": {"version": "1.32", "scope": "NODE_POOLS"}`).is("dev", "SKIPPED", "newer than its control plane")

			controlPlane := w.planAs("control", `"upgrade": {"version": "1.33", "scope": "CONTROL_PLANE"}`)
			controlPlane.do("start").comesTo("SUCCEEDED")
			assert.Equal(t, []string{"dev 1.32.13-gke.1150000", "dev " + gke133}, controlPlane.writes("dev"))

			pool := w.cluster("dev") + "/nodePools/main"
			w.Patch(pool, `{"management": {"mode": "OBSERVE"}}`).Succeeds()
			w.planAs("unmanaged", `"upgrade": {"version": "1.34"}`).is("dev", "SKIPPED", "would trail")
			w.Patch(pool, `{"management": {"mode": "MANAGE"}}`).Succeeds()

			pools := w.planAs("pools", `"upgrade": {"version": "1.33", "scope": "NODE_POOLS"}`)
			pools.do("start").comesTo("SUCCEEDED")
			assert.Equal(t, []string{"main 1.32.13-gke.1150000", "main " + gke133}, pools.writes("dev"))
		},
		"what someone else has done meanwhile is not done again": func(t *testing.T, w world) {
			w.create("dev", withPool)
			w.create("prod")
			r := w.plan(`"upgrade": {"version": "1.34"}`, twoStages)
			for _, id := range []string{"dev", "prod"} {
				w.Patch(w.cluster(id), `{"version": "`+gke134+`"}`).Succeeds()
			}
			r.do("start").comesTo("SUCCEEDED")
			assert.Equal(t, []string{"main " + gke134}, r.writes("dev"))
			r.is("prod", "SKIPPED", "already there")
		},
		"a higher impact than planned fails the target": func(t *testing.T, w world) {
			w.create("dev")
			r := w.plan(`"upgrade": {"version": "1.34"}`)
			w.Post(w.cluster("dev")+"/nodePools?nodePoolId=late", `{"nodeCount": 1}`).Succeeds()
			r.do("start").comesTo("TOO_MANY_FAILURES")
			r.is("dev", "FAILED", "would now have the impact ROLLS_NODES")
			assert.Len(t, r.writes("dev"), 1)
		},
		"the plan names the add-ons that the new version does not support": func(t *testing.T, w world) {
			w.example("eks", "addons", "eks.addons", `{"coredns": {"addonVersion": "v1.11.4-eksbuild.1"}, "vpc-cni": {}}`).Succeeds()
			w.Patch(w.cluster("addons")+"?updateMask=eks.addons.coredns", `{}`).Succeeds() // It stays installed.
			assert.Equal(t, "1.34 does not support the add-on coredns at v1.11.4-eksbuild.1, which the rollout leaves alone; it supports v1.12.1-eksbuild.1",
				warningsOf(w.plan(`"upgrade": {"version": "1.34"}`).is("addons", "PENDING", "")))
		},
		"AKS upgrades no control plane that it upgrades itself": func(_ *testing.T, w world) {
			w.example("aks", "auto", "aks.autoUpgradeProfile", `{"upgradeChannel": "stable"}`).Succeeds()
			w.plan(`"upgrade": {"version": "1.34"}`).is("auto", "SKIPPED", "while it follows an upgrade channel")
		},
	})
}

func TestVersionsAreLookedUpOnceForEachLocation(t *testing.T) {
	w := start(t)
	w.fleet("a", "b", "c")
	w.create("d", `"location": "europe-west4-a"`)
	w.Sim.ClearRequests()
	w.plan(`"upgrade": {"version": "1.35"}`)
	assert.Len(t, w.Sim.Requests(nil), 2)
}

func TestAReleaseThatIsWithdrawnHalfwayFailsTheTarget(t *testing.T) {
	w := start(t)
	w.example("aks", "dev").Succeeds()
	w.example("aks", "prod", "labels.env", `"prod"`).Succeeds()
	r := w.plan(`"upgrade": {"version": "1.34"}`, `"stages": [{"id": "dev", "filter": "labels.env=dev"}, {"id": "prod", "approvers": ["allAuthenticatedUsers"]}]`)
	r.do("start").comesTo("AWAITING_APPROVAL")
	w.Sim.AKS.SetLongTermOnly("1.34")
	r.do("approve", `"stage": "prod"`).comesTo("TOO_MANY_FAILURES")
	r.is("dev", "SUCCEEDED", "")
	r.is("prod", "FAILED", "1.34")
	assert.Contains(t, w.Get(w.cluster("prod")).Text("status.version"), "1.33")
}
