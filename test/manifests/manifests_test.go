// Package manifests_test runs plan and apply as a user would, against a whole gateway.
package manifests_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	examples = "../../examples/manifests"
	shop     = "projects/demo/clusters/shop"
	general  = shop + "/nodePools/general"
)

type user struct {
	*gatewaytest.Gateway
	t *testing.T
}

func start(t *testing.T) user {
	t.Parallel()
	return user{gatewaytest.Start(t, gatewaytest.Options{}), t}
}

func startWithShop(t *testing.T) user {
	u := start(t)
	u.run(0, "apply", examples+"/gke.yaml")
	return u
}

func (u user) file(text string) string {
	path := filepath.Join(u.t.TempDir(), "m.yaml")
	require.NoError(u.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// run requires an exit code, and returns standard output followed by standard error.
func (u user) run(code int, command, path string, flags ...string) string {
	u.t.Helper()
	var out, log strings.Builder
	got := cli.Main(append([]string{command, "--server", u.Conn.Target(), "-f", path}, flags...), &out, &log)
	require.Equal(u.t, code, got, "%s%s", &out, &log)
	return out.String() + log.String()
}

func TestTheExamplesApplyOnce(t *testing.T) {
	u := start(t)
	plan := u.run(2, "plan", examples)
	assert.Contains(t, plan, "7 to create, 0 to update, 0 unchanged.")
	assert.Contains(t, plan, `+ gke.config.machineType: "e2-standard-2"`)
	assert.Empty(t, u.Sim.Writes())
	u.Get("projects/research").Refused("NOT_FOUND")

	u.run(0, "apply", examples)
	for _, pool := range []string{general, shop + "/nodePools/spot", "projects/research/clusters/lab/nodePools/default-worker"} {
		assert.Equal(t, "ACTIVE", u.Get(pool).OK().Text("state"), pool)
	}
	operations := u.Get("projects/demo/operations").Objects("operations")
	require.Len(t, operations, 1, "the pools go with their cluster")
	assert.NotEmpty(t, operations[0].Text("metadata.requestId"))

	writes := len(u.Sim.Writes())
	assert.Equal(t, "0 to create, 0 to update, 7 unchanged.\n", u.run(0, "plan", examples))
	u.run(0, "apply", examples)
	assert.Len(t, u.Sim.Writes(), writes)
	assert.Len(t, u.Get("projects/demo/operations").Objects("operations"), 1)

	for _, name := range []string{"providers/sim-gcp", "projects/research", "projects/research/clusterTemplates/small", "projects/research/clusters/lab", shop, general} {
		exported, err := json.Marshal(u.Get(name).OK().Object)
		require.NoError(t, err)
		assert.Contains(t, u.run(0, "apply", u.file(string(exported))), "1 unchanged", name)
	}
}

func TestAMagnumPoolFollowsItsClustersNewTemplate(t *testing.T) {
	u := start(t)
	const set = `{name: projects/demo/clusterTemplates/tTAG, provider: providers/sim-openstack, location: RegionOne,
  magnum: {coe: kubernetes, imageId: fedora-coreos, labels: {kube_tag: v1.TAG.1}}}
---
{name: projects/demo/clusters/a, provider: providers/sim-openstack, location: RegionOne, magnum: {clusterTemplate: projects/demo/clusterTemplates/tTAG}}
---
{name: projects/demo/clusters/a/nodePools/extra, magnum: {kubeTag: v1.TAG.1}}`
	u.run(0, "apply", u.file(strings.ReplaceAll(set, "TAG", "32")))
	u.run(0, "apply", u.file(strings.ReplaceAll(set, "TAG", "33")), "--yes")
	assert.Equal(t, "1.33.1", u.Get("projects/demo/clusters/a/nodePools/extra").OK().Text("status.version"))
}

func TestAPlanBuildsOnANewProviderAndProject(t *testing.T) {
	u := start(t)
	set := `{name: projects/new/clusters/a, provider: providers/new, location: europe-west4-a, gke: {}}
---
{name: projects/demo/clusters/b, provider: providers/new, location: europe-west4-a, version: 1.33, gke: {}}
---
name: projects/new
---
{name: providers/new, allowedProjects: ["*"], gcp: {project: other-project, endpoint: "` + u.Sim.URL + `"}}`
	out := u.run(1, "plan", u.file(strings.Replace(set, "1.33", "latest", 1)))
	assert.Contains(t, out, "m.yaml:3: version: ")
	assert.NotContains(t, out, "does not exist")
	assert.Contains(t, u.run(2, "plan", u.file(set)), "only after the create of providers/new")
	u.run(0, "apply", u.file(set))
	u.run(0, "plan", u.file(set))
}

func TestViolationsPointAtTheirLinesAndNothingIsWritten(t *testing.T) {
	u := start(t)
	out := u.run(1, "apply", u.file(`name: projects/sound
---
name: `+general+`
autoscaling:
  maxNodeCount: 3
  minNodeCount: 5
---
name: `+shop+`
provider: providers/sim-gcp
location: europe-west4-a
gke:
  releaseChannel: {channel: SOMETIMES}
---
name: projects/demo/clusters/absent/nodePools/a
`))
	assert.Contains(t, out, "m.yaml:6: autoscaling.minNodeCount: 5 is above")
	assert.Contains(t, out, "m.yaml:12: gke.releaseChannel.channel: ")
	assert.Contains(t, out, "m.yaml:14: projects/demo/clusters/absent/nodePools/a: projects/demo/clusters/absent does not exist")
	u.Get("projects/sound").Refused("NOT_FOUND")
}

func TestRollingNodesNeedsYes(t *testing.T) {
	u := startWithShop(t)
	writes := len(u.Sim.Writes())
	resize := u.file("name: projects/other\n---\nname: " + general + "\ngke: {config: {machineType: e2-standard-4}}")
	out := u.run(1, "apply", resize)
	assert.Contains(t, out, `~ gke.config.machineType: "e2-standard-2" -> "e2-standard-4"`)
	assert.Contains(t, out, "[ROLLS_NODES]")
	assert.Contains(t, out, "--yes")
	assert.Contains(t, u.run(2, "plan", resize, "-o", "json"), `"impact": "ROLLS_NODES"`)

	// The pool's steps cannot be planned before its cluster's upgrade.
	upgrade := u.file("name: " + general + "\nversion: 1.34\n---\nname: " + shop + "\nversion: 1.34")
	assert.Contains(t, u.run(1, "apply", upgrade), "--yes")
	assert.Contains(t, u.run(1, "plan", u.file("name: "+general+"\nversion: 1.35\n---\nname: "+shop+"\nversion: 1.34")), "VERSION_SKEW")
	assert.Len(t, u.Sim.Writes(), writes)
	u.Get("projects/other").Refused("NOT_FOUND")

	u.run(0, "apply", upgrade, "--yes")
	assert.Contains(t, u.Get(general).Text("status.version"), "1.34.")
}

func TestRemovingNodesNeedsYes(t *testing.T) {
	u := startWithShop(t)
	size := func(text string) string { return u.file("name: " + general + "\n" + text) }
	u.run(0, "apply", size("nodeCount: 6"))
	writes := len(u.Sim.Writes())
	for text, note := range map[string]string{
		"nodeCount: 0": "it removes 6 of the pool's 6 nodes",
		"nodeCount: 4": "it removes 2 of the pool's 6 nodes",
		"autoscaling: {minNodeCount: 2, maxNodeCount: 4}": "it may remove nodes, to leave at most 4",
	} {
		out := u.run(1, "apply", size(text))
		assert.Contains(t, out, "note: "+note)
		assert.Contains(t, out, "--yes")
		assert.Contains(t, u.run(2, "plan", size(text), "-o", "json"), `"disrupts": true`)
	}
	assert.Len(t, u.Sim.Writes(), writes)

	u.run(0, "apply", size("nodeCount: 4"), "--yes")
	u.run(0, "apply", size("autoscaling: {minNodeCount: 2, maxNodeCount: 4}"))
}

// AWS does not tell how many nodes an autoscaled pool has.
func TestLoweringTheLimitOfAPoolOfUnknownSizeNeedsYes(t *testing.T) {
	u := start(t)
	u.Post("projects/demo/clusters?clusterId=shop", testfiles.Example(t, "aws")).Succeeds()
	size := func(text string) string { return u.file("name: " + shop + "/nodePools/workers\n" + text) }
	u.run(0, "apply", size("autoscaling: {minNodeCount: 1, maxNodeCount: 5}"))
	u.run(0, "apply", size("autoscaling: {maxNodeCount: 8}"))
	assert.Contains(t, u.run(1, "apply", size("autoscaling: {maxNodeCount: 7}")), "to leave at most 7")
	assert.Contains(t, u.run(1, "apply", size("autoscaling: null")), "to leave at most 3")
}

func TestWhatIsLeftOutStaysAndNullUnsets(t *testing.T) {
	u := startWithShop(t)
	u.Patch(shop, `{"deletionProtection": true, "management": {"deletionPolicy": "ORPHAN", "initOnlyFields": ["version"]}}`).Succeeds()
	u.run(0, "apply", u.file("name: "+shop+"\ndescription: \"a\\e[2Jb\"\ngke: {resourceLabels: {tier: 007}}"))
	got := u.Get(shop)
	assert.True(t, got.Bool("deletionProtection"))
	assert.Equal(t, "ORPHAN", got.Text("management.deletionPolicy"))
	assert.True(t, got.Has("management.initOnlyFields"))
	assert.Equal(t, "storefront", got.Text("status.observed.gke.resourceLabels.owner"))
	assert.Equal(t, "007", got.Text("status.observed.gke.resourceLabels.tier"))

	unset := u.file("name: " + shop + "\ndescription: null\ngke: {resourceLabels: {owner: null}}")
	out := u.run(0, "apply", unset)
	assert.Contains(t, out, `- gke.resourceLabels.owner: "storefront"`)
	assert.NotContains(t, out, "\x1b")
	assert.False(t, u.Get(shop).Has("status.observed.gke.resourceLabels.owner"))
	u.run(0, "plan", unset)
}

// onWrite runs a function when the plan starts to be printed, which is before the first write.
type onWrite func()

func (f onWrite) Write(p []byte) (int, error) { f(); return io.Discard.Write(p) }

func TestAChangeByOthersIsNotOverwritten(t *testing.T) {
	u := startWithShop(t)
	old := u.Get(shop).Text("etag")
	for _, c := range []struct{ etag, theirs string }{{"etag: null", "first"}, {"", "theirs"}} {
		var log strings.Builder
		meddle := onWrite(sync.OnceFunc(func() { u.Patch(shop, `{"description": "`+c.theirs+`"}`).Succeeds() }))
		code := cli.Main([]string{"apply", "--server", u.Conn.Target(), "-f", u.file("name: " + shop + "\ndescription: ours\n" + c.etag)}, meddle, &log)
		assert.Equal(t, 1, code, c.etag)
		assert.Contains(t, log.String(), "ETAG_MISMATCH")
	}
	assert.Contains(t, u.run(1, "apply", u.file("name: "+shop+"\netag: "+old+"\ndescription: ours")), "m.yaml:2: etag: ")
	assert.Equal(t, "theirs", u.Get(shop).Text("description"))
}

func TestASecondApplyResumesWaiting(t *testing.T) {
	t.Parallel()
	u := user{gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true}), t}
	assert.Contains(t, u.run(0, "apply", examples+"/gke.yaml", "--no-wait"), shop+": projects/demo/operations/")
	work := onWrite(sync.OnceFunc(func() { u.Work() }))
	require.Zero(t, cli.Main([]string{"apply", "--server", u.Conn.Target(), "-f", examples + "/gke.yaml"}, work, t.Output()))
	assert.Equal(t, "ACTIVE", u.Get(general).Text("state"))
}

func TestAFailedCreateNeverPassesForApplied(t *testing.T) {
	u := startWithShop(t)
	u.Patch(shop, `{"management": {"deletionPolicy": "ORPHAN"}}`).Succeeds()
	u.Delete(shop + "?force=true").Succeeds()
	assert.Contains(t, u.run(1, "apply", examples+"/gke.yaml"), "UPSTREAM_NAMESAKE")
	assert.Contains(t, u.run(1, "apply", examples+"/gke.yaml"), "its create failed")
}

func TestAnExportOfADeletedResourceDoesNotMakeItAnew(t *testing.T) {
	u := startWithShop(t)
	exported, err := json.Marshal(u.Get(general).OK().Object)
	require.NoError(t, err)
	u.Delete(general).Succeeds()
	assert.Contains(t, u.run(1, "apply", u.file(string(exported))), "remove the etag to create it")
	u.Get(general).Refused("NOT_FOUND")
}

func TestAPlanTellsWhatTheDiffDoesNot(t *testing.T) {
	u := startWithShop(t)
	u.run(0, "apply", u.file("name: "+general+"\nnodeCount: null"))
	none := u.file("name: " + general + "\nnodeCount: 0")
	out := u.run(2, "plan", none, "-p", "demo")
	assert.Contains(t, out, "note: it removes 2 of the pool's 2 nodes")
	assert.NotContains(t, out, "warning")
	assert.Contains(t, u.run(2, "plan", none, "-p", "staging"), "warning: --project does not move")
}

func TestAPlatformsRefusalPointsAtItsLine(t *testing.T) {
	u := startWithShop(t)
	assert.Contains(t, u.run(1, "plan", u.file("name: "+shop+"\ngke:\n  locations: []")), "m.yaml:3: gke.locations: ")
}

func TestAPlanSaysWhichValuesStayOnThePlatform(t *testing.T) {
	u := startWithShop(t)
	u.run(0, "apply", u.file("name: "+general+"\ngke: {config: {labels: {a: b}, tags: [x]}}"), "--yes")
	writes := len(u.Sim.Writes())
	unset := u.file("name: " + general + "\nnodeCount: null\ngke: {config: {machineType: null}}\n---\nname: " + shop + "\nversion: null")
	assert.Contains(t, u.run(2, "plan", unset, "-o", "json"), `"nodeCount: no longer managed, stays 2"`)
	out := u.run(0, "apply", unset)
	assert.Contains(t, out, "  = nodeCount: no longer managed, stays 2\n")
	assert.Contains(t, out, `  = gke.config.machineType: no longer managed, stays "e2-standard-2"`)
	assert.Contains(t, out, `  = version: no longer managed, stays "`+u.Get(shop).Text("status.version")+`"`)
	assert.NotContains(t, out, "  - ")

	out = u.run(0, "apply", u.file("name: "+general+"\nnodeCount: 6\nmanagement: {initOnlyFields: [nodeCount]}"))
	assert.Contains(t, out, "  = nodeCount: 6 is not sent because of initOnlyFields, stays 2\n")
	assert.Len(t, u.Sim.Writes(), writes)

	out = u.run(0, "apply", u.file("name: "+general+"\ngke: {config: {labels: {a: null}, tags: []}}"), "--yes")
	assert.Contains(t, out, `  - gke.config.labels.a: "b"`)
	assert.Contains(t, out, `  - gke.config.tags: ["x"]`)
	assert.False(t, u.Get(general).Has("status.observed.gke.config.tags"))
}
