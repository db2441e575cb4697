package manifests_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/cli"
)

const api = "projects/demo/clusters/api"

// folder writes files, given as names and contents by turns.
func (u user) folder(files ...string) string {
	dir := u.t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(u.t, os.WriteFile(path, []byte(file[1]), 0o600))
	}
	return dir
}

func TestPruneDeletesWhatTheFilesLack(t *testing.T) {
	u := start(t)
	const rule = "---\n{name: %s, expression: 'true'}\n"
	stays := gke("web", "initialNodePools: {first: {nodeCount: 1}}")
	u.owned(0, "apply", stays+pool(webPool)+pool(web+"/nodePools/moved")+gke("api", "initialNodePools: {first: {nodeCount: 1}}")+pool(api+"/nodePools/b")+
		pool("projects/demo")+pool("projects/other")+fmt.Sprintf(rule+rule+rule, "guardrails/root", "projects/demo/guardrails/g", "projects/other/guardrails/g"))
	u.run(0, "apply", u.file(gke("unowned")))
	u.run(0, "apply", u.file(gke("theirs")), "--owner=other")
	stays = strings.Replace(stays, "{first:", "{moved: {}, first:", 1)

	assert.Contains(t, u.owned(0, "apply", stays), "keep "+api+"\n  note: it is no longer in the files\n")
	assert.Contains(t, u.owned(1, "apply", stays+"description: new", "--prune", "--max-prune=2"), "the files lack 3 resources and --max-prune is 2")
	assert.Equal(t, "new", u.Get(web).Text("description"))
	assert.Contains(t, u.run(1, "apply", u.file(stays), "--owner=fleet", "--prune"), "This deletes ")
	assert.Contains(t, u.run(1, "apply", u.file(stays), "--prune"), "--prune needs --owner")
	assert.Contains(t, u.owned(1, "apply", stays, "--prune", "--no-wait"), "--no-wait")
	plan := u.owned(2, "plan", stays, "--prune", "--max-prune=3")
	assert.Contains(t, plan, "delete "+api+"\n  - "+api+"/nodePools/b\n  - "+api+"/nodePools/first\n")
	assert.Contains(t, plan, "never deletes a project")
	assert.Contains(t, plan, "3 to delete")
	u.Get(webPool).OK()

	u.owned(0, "apply", stays, "--prune", "--max-prune=3")
	for _, name := range []string{api, webPool, "projects/demo/guardrails/g"} {
		u.Get(name).Refused("NOT_FOUND")
	}
	for _, name := range []string{web + "/nodePools/first", web + "/nodePools/moved", "projects/demo/clusters/unowned", "projects/demo/clusters/theirs", "guardrails/root", "projects/other/guardrails/g"} {
		u.Get(name).OK()
	}
	u.owned(0, "plan", stays, "--prune")

	out := u.owned(0, "apply", stays+fmt.Sprintf(rule, "guardrails/new"), "--prune")
	assert.Contains(t, out, "keep projects/other\n")
	u.Get("guardrails/root").Refused("NOT_FOUND")
	u.Get("projects/other/guardrails/g").OK()
}

func TestPruneLeavesWhatIsGuarded(t *testing.T) {
	u := start(t)
	const in = "projects/demo/clusters/"
	stays := gke("web") + pool(in+"half/nodePools/a")
	u.owned(0, "apply", stays+gke("half")+gke("api")+
		gke("protected", "deletionProtection: true")+pool(in+"protected/nodePools/a")+
		gke("inner")+pool(in+"inner/nodePools/a", "deletionProtection: true")+
		gke("shared")+gke("paused")+gke("held", "finalizers: [example.com/dns]"))
	u.run(0, "apply", u.file(pool(in+"shared/nodePools/gpu")), "--owner=ml")
	u.Patch(in+"paused", `{"management": {"mode": "PAUSED"}}`).Succeeds()

	assert.Contains(t, u.owned(1, "plan", stays, "--prune"), "the files lack 7 resources and --max-prune is 5")
	out := u.owned(1, "apply", stays, "--prune", "--max-prune=7")
	for id, why := range map[string]string{"protected": "DELETION_PROTECTED", "inner": "DELETION_PROTECTED", "shared": `gpu has the owner "ml"`, "paused": "PAUSED", "half": "still has its pool a"} {
		assert.Regexp(t, "fleetgate: "+in+id+": it is not pruned: .*"+why, out)
		assert.Equal(t, "ACTIVE", u.Get(in+id).Text("state"))
	}
	assert.Equal(t, "ACTIVE", u.Get(in+"protected/nodePools/a").Text("state"))
	u.Get(api).Refused("NOT_FOUND")
	assert.Contains(t, out, "held: the delete is waiting for the finalizers example.com/dns")
	assert.Contains(t, u.owned(0, "plan", stays), "it is being deleted")
}

func TestPruneSparesAPoolThatTheCallerCannotSee(t *testing.T) {
	u := start(t)
	u.Grant("projects/demo", "editor", "user:dev@example.com", `resource.labels.env == "dev"`)
	stays := gke("web", "labels: {env: dev}")
	u.owned(0, "apply", stays+gke("api", "labels: {env: dev}")+gke("mine", "labels: {env: dev}")+gke("prod", "labels: {env: prod}"))
	u.run(0, "apply", u.file(pool(api+"/nodePools/gpu", "labels: {env: prod}")), "--owner=ml")
	out := u.owned(1, "apply", stays, "--prune", token("user:dev@example.com"))
	assert.Contains(t, out, "one of its pools has another owner")
	assert.NotContains(t, out, "gpu")
	u.Get(api + "/nodePools/gpu").OK()
	u.Get("projects/demo/clusters/prod").OK()
	u.Get("projects/demo/clusters/mine").Refused("NOT_FOUND")
}

func TestPruneSparesWhatChangesOwnerAfterThePlan(t *testing.T) {
	u := start(t)
	u.owned(0, "apply", gke("web")+gke("api")+gke("shop")+pool(general))
	meddle := onWrite(sync.OnceFunc(func() { u.run(0, "apply", u.file(pool(api)+pool(general)), "--owner=other", "--take-over") }))
	var log strings.Builder
	assert.Equal(t, 1, cli.Main([]string{"apply", "--server", u.Conn.Target(), "-f", u.file(gke("web")), "--owner=fleet", "--prune", "--yes"}, meddle, &log))
	assert.Contains(t, log.String(), api+": it is not pruned: someone changed it after the plan")
	assert.Contains(t, log.String(), shop+": it is not pruned: one of its pools has another owner")
	u.Get(api).OK()
	u.Get(general).OK()
}

func TestAnAccidentWithFilesPrunesNothing(t *testing.T) {
	u := start(t)
	u.owned(0, "apply", gke("web")+gke("api"))
	beside := func(files ...string) string { return u.folder(append(files, "web.yaml", gke("web"))...) }
	linked := beside()
	require.NoError(t, os.Symlink(u.folder("api.yaml", gke("api")), filepath.Join(linked, "more")))
	submodule := beside()
	require.NoError(t, os.Mkdir(filepath.Join(submodule, "prod"), 0o700))
	utf16 := "\xff\xfe" + strings.Join(strings.Split(gke("api"), ""), "\x00") + "\x00"
	for says, paths := range map[string][]string{
		"prod is an empty folder":          {submodule},
		".prod has " + api:                 {beside(".prod/eu/api.yaml", gke("api"))},
		"wide.txt has " + api:              {beside("wide.txt", utf16)},
		"no such file":                     {beside(), "-f", "no-such-folder"},
		"has no manifest; remove it":       {beside(), "-f", u.folder()},
		"found no manifest":                {u.folder("kustomization.yaml", "resources: []")},
		"api.yaml is empty":                {beside("api.yaml", "")},
		"blank.yaml is empty":              {beside("blank.yaml", "\ufeff\r\n---\n")},
		"list.json is empty":               {beside("list.json", "[]")},
		"more is a link":                   {linked},
		"because it does not end in .yaml": {beside("api.yaml.txt", gke("api"))},
		"because it is hidden":             {beside(".api.yaml", gke("api"))},
		"a manifest needs a name":          {beside("api.yaml", strings.Replace(gke("api"), "name", "title", 1))},
	} {
		assert.Contains(t, u.run(1, "apply", paths[0], append(paths[1:], "--owner=fleet", "--prune", "--yes", "--keep-going")...), says)
	}
	assert.Equal(t, "ACTIVE", u.Get(api).Text("state"))

	out := u.run(0, "apply", beside("kustomization.yaml", "resources: [web.yaml]", "api.yaml", "# gone", "README.md", "name: "+api, ".git/rr-cache/preimage", gke("api")), "--owner=fleet", "--prune", "--yes")
	assert.Regexp(t, `passed over \S+kustomization.yaml, which is another tool's file`, out)
	u.Get(api).Refused("NOT_FOUND")
}

func TestPruneFreesATemplateAndABlueprintFirst(t *testing.T) {
	u := start(t)
	const template, blueprint = "projects/demo/clusterTemplates/t", "projects/demo/blueprints/b"
	u.owned(0, "apply", pool("projects/demo")+
		pool(template, "provider: providers/sim-openstack", "location: RegionOne", "magnum: {coe: kubernetes, imageId: fedora-coreos}")+
		pool(blueprint, "cluster: {provider: providers/sim-openstack, location: RegionOne, magnum: {clusterTemplate: "+template+"}}")+
		pool(web, "blueprint: {name: "+blueprint+"}"))
	u.owned(0, "apply", pool("projects/demo"), "--prune")
	for _, name := range []string{web, template, blueprint} {
		u.Get(name).Refused("NOT_FOUND")
	}
}

func TestWhatMovesIntoABlueprintStays(t *testing.T) {
	u := start(t)
	u.Grant("projects/demo", "planner", "serviceAccount:pr", "")
	const name, scaled = "projects/demo/blueprints/b", web + "/nodePools/scaled"
	blueprint := func(id string) string {
		return pool(name, "cluster: {provider: providers/sim-gcp, location: europe-west4-a, labels: {team: shop}, gke: {},",
			"  initialNodePools: {"+id+": {nodeCount: 1}, scaled: {autoscaling: {maxNodeCount: 3}}}}")
	}
	u.owned(0, "apply", gke("web", "labels: {team: shop, old: x}")+pool(webPool, "nodeCount: 1")+pool(scaled, "autoscaling: {maxNodeCount: 3}")+pool(web+"/nodePools/extra"))

	files := blueprint("a") + pool(scaled) + pool(web, "blueprint: {name: "+name+"}")
	u.owned(0, "apply", files, "--prune")
	assert.Equal(t, map[string]any{"team": "shop"}, u.Get(web).Object["labels"])
	assert.True(t, u.Get(scaled).Has("autoscaling"))
	assert.Equal(t, "ACTIVE", u.Get(webPool).Text("state"))
	u.Get(web + "/nodePools/extra").Refused("NOT_FOUND")
	assert.Contains(t, u.owned(0, "plan", files, "--prune", token("serviceAccount:pr")), "never deletes a pool that its cluster's blueprint gives")

	u.owned(0, "apply", blueprint("b")+pool(scaled)+pool(web, "blueprint: {name: "+name+", revision: 2}"), "--prune")
	u.Get(webPool).Refused("NOT_FOUND")
}

func TestABlueprintGivesNoOwner(t *testing.T) {
	u := start(t)
	const copied = "annotations: {fleetgate.dev/owner: fleet}"
	u.run(0, "apply", u.file(pool("blueprints/b", "cluster: {provider: providers/sim-gcp, location: europe-west4-a, "+copied+", gke: {}, initialNodePools: {a: {"+copied+"}}}")+
		pool(web, "blueprint: {name: blueprints/b}")))
	assert.Nil(t, u.ownerOf(web))
	assert.Nil(t, u.ownerOf(webPool))
}

func TestKeepGoingConfinesAnErrorToItsCluster(t *testing.T) {
	u := start(t)
	u.owned(0, "apply", gke("web")+gke("api")+gke("old"))
	require.NoError(t, u.Sim.GKE.Delete(u.Get(api).Text("status.upstreamName")))
	u.Sync()
	require.Equal(t, "MISSING", u.Get(api).Text("state"))

	files := gke("api") + gke("web", "description: one")
	assert.Contains(t, u.owned(1, "apply", files), "unless you give --keep-going")
	assert.Empty(t, u.Get(web).Text("description"))
	assert.Contains(t, u.owned(1, "plan", files, "--keep-going"), "1 to update, 0 unchanged, 1 skipped")
	out := u.owned(1, "apply", files, "--keep-going", "--prune")
	assert.Contains(t, out, "--mode recreate")
	assert.Contains(t, out, "nothing is pruned, since not all else succeeded")
	assert.Equal(t, "one", u.Get(web).Text("description"))

	// Here the error comes only when the write is made.
	out = u.owned(1, "apply", gke("api", "description: saved")+gke("web")+pool(webPool), "--keep-going", "--prune")
	assert.Contains(t, out, "nothing is pruned")
	u.Get(webPool).OK()
	u.Get("projects/demo/clusters/old").OK()

	// A pool's error holds its cluster back, and a guardrail's holds everything back.
	u.owned(1, "apply", gke("web", "description: two")+pool(webPool, "nodeCount: -1")+gke("new"), "--keep-going")
	assert.Empty(t, u.Get(web).Text("description"))
	u.Get("projects/demo/clusters/new").OK()
	u.owned(1, "apply", gke("web", "description: two")+pool("guardrails/g", "expression: ("), "--keep-going")
	assert.Empty(t, u.Get(web).Text("description"))
}
