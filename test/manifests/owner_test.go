package manifests_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const (
	web     = "projects/demo/clusters/web"
	webPool = web + "/nodePools/a"
)

// gke returns the manifest of a cluster in projects/demo, with more lines.
func gke(id string, lines ...string) string {
	return "---\nname: projects/demo/clusters/" + id + "\nprovider: providers/sim-gcp\nlocation: europe-west4-a\ngke: {}\n" + strings.Join(lines, "\n") + "\n"
}

func pool(name string, lines ...string) string {
	return "---\nname: " + name + "\n" + strings.Join(lines, "\n") + "\n"
}

// owned runs a command on some manifests as the owner "fleet".
func (u user) owned(code int, command, text string, flags ...string) string {
	u.t.Helper()
	if command == "apply" {
		flags = append(flags, "--yes")
	}
	return u.run(code, command, u.file(text), append([]string{"--owner=fleet"}, flags...)...)
}

func (u user) ownerOf(name string) any {
	annotations, _ := u.Get(name).OK().Object["annotations"].(map[string]any)
	return annotations["fleetgate.dev/owner"]
}

func token(principal string) string { return "--token=" + gatewaytest.Token(principal) }

func TestADeletedLineUnsetsItsField(t *testing.T) {
	u := start(t)
	const scaled = web + "/nodePools/scaled"
	before := gke("web", "labels: {team: shop, env: dev}", "deletionProtection: true", "finalizers: [example.com/dns]", "management: {driftPolicy: CORRECT}", "expireTime: 2100-01-01T00:00:00Z") +
		pool(webPool, "nodeCount: 20", "gke: {config: {machineType: e2-standard-2, labels: {a: b}}, management: {autoRepair: true}}") +
		pool(scaled, "autoscaling: {maxNodeCount: 3}")
	u.owned(0, "apply", before)
	assert.Equal(t, "fleet", u.ownerOf(webPool))
	assert.Equal(t, "0 to create, 0 to update, 3 unchanged.\n", u.owned(0, "plan", before))
	u.Patch(web, `{"labels": {"theirs": "x"}}`).Succeeds()
	u.Patch(scaled, `{"autoscaling": {"minNodeCount": 1}}`).Succeeds()

	after := pool(web, "labels: {team: shop}") + pool(webPool) + pool(scaled)
	out := u.owned(0, "apply", after)
	for _, line := range []string{
		`- labels.env: "dev"`, `- expireTime: `, `- gke.config.labels.a: "b"`, `- autoscaling: `,
		`= nodeCount: no longer managed, stays 20`, `= gke.config.machineType: no longer managed, stays "e2-standard-2"`,
		`= gke.management.autoRepair: no longer managed, stays true`, "note: deletionProtection is no longer in the file, and stays",
	} {
		assert.Contains(t, out, "  "+line)
	}
	assert.NotContains(t, out, "fleetgate.dev/fields")
	got := u.Get(web)
	assert.Equal(t, map[string]any{"team": "shop", "theirs": "x"}, got.Object["labels"])
	assert.True(t, got.Bool("deletionProtection"))
	assert.True(t, got.Has("finalizers"))
	assert.Equal(t, "CORRECT", got.Text("management.driftPolicy"))
	assert.False(t, u.Get(webPool).Has("status.observed.gke.config.labels.a"))
	assert.False(t, u.Get(scaled).Has("autoscaling"))
	u.owned(0, "plan", after)

	// A field that someone sets later is theirs.
	u.Patch(web, `{"labels": {"env": "prod"}, "annotations": {"note": "x"}}`).Succeeds()
	u.owned(0, "plan", after)
	u.owned(0, "apply", pool(web, "labels: {team: shop}", "deletionProtection: null", "annotations: null"))
	assert.False(t, u.Get(web).Bool("deletionProtection"))
	assert.False(t, u.Get(web).Has("annotations.note"))
	assert.Equal(t, "fleet", u.ownerOf(web))
}

func TestALineThatCannotBeUnsetCanStillBeDeleted(t *testing.T) {
	u := start(t)
	u.run(0, "apply", examples+"/gke.yaml", "--owner=fleet")
	out := u.owned(0, "apply", pool(shop))
	assert.Contains(t, out, "note: gke.locations is no longer in the file, but cannot be unset, so it stays: ")
	assert.False(t, u.Get(shop).Has("status.observed.gke.resourceLabels.owner"))
	u.owned(0, "plan", pool(shop))
}

func TestAnotherOwnersResourceIsRefused(t *testing.T) {
	u := start(t)
	u.owned(0, "apply", gke("web", "labels: {a: b}"))
	file := u.file(pool(web, "description: mine"))
	for _, flags := range [][]string{nil, {"--owner=other"}} {
		assert.Contains(t, u.run(1, "apply", file, flags...), `it has the owner "fleet"`)
	}
	assert.Contains(t, u.run(1, "apply", file, "--owner="), "--owner: ")

	// A file cannot name an owner, so a copy of `get -o yaml` under a new name is nobody's.
	u.owned(0, "plan", pool(web, "labels: {a: b}", "provider: providers/sim-gcp", "location: europe-west4-a", "gke: {}", "annotations: {fleetgate.dev/owner: other}"))
	u.run(0, "apply", u.file(gke("copy", "annotations: {fleetgate.dev/owner: fleet}")))
	assert.Nil(t, u.ownerOf("projects/demo/clusters/copy"))

	u.run(0, "apply", file, "--owner=other", "--take-over")
	assert.Equal(t, "other", u.ownerOf(web))
	assert.Equal(t, "b", u.Get(web).Text("labels.a"), "the new owner's files never set it")
	u.run(0, "apply", file, "--take-over")
	assert.False(t, u.Get(web).Has("annotations"))
}

func TestGitDoesNotFightAnUpgrade(t *testing.T) {
	u := start(t)
	files := gke("web", "version: 1.33")
	u.owned(0, "apply", files)
	running := u.Get(web).Text("status.version")
	for _, version := range []string{running, "1.34"} {
		u.Patch(web, `{"version": "`+version+`"}`).Succeeds()
		assert.Contains(t, u.owned(0, "plan", files), "note: version 1.33 is below the present "+version+", and is left out")
	}
	u.owned(0, "apply", files+"description: new")
	assert.Equal(t, "1.34", u.Get(web).Text("version"))
	assert.Contains(t, u.run(1, "plan", u.file(files), "--take-over"), "VERSION_SKEW")
}

func TestOwningAClusterOfABlueprint(t *testing.T) {
	u := start(t)
	blueprint := func(description string) string {
		return u.file(`{name: blueprints/b, lockedFields: [annotations, labels.tier, nodePools.*.annotations, nodePools.a.nodeCount],
cluster: {provider: providers/sim-gcp, location: europe-west4-a, description: ` + description + `, labels: {tier: gold}, gke: {}, initialNodePools: {a: {nodeCount: 1}}}}`)
	}
	u.run(0, "apply", blueprint("one"))
	files := pool(web, "blueprint: {name: blueprints/b, revision: 1}", "labels: {tier: gold}") + pool(webPool, "nodeCount: 1")
	u.owned(0, "apply", files)
	assert.False(t, u.Get(web).Has("status.overrides"))

	u.run(0, "apply", blueprint("two"))
	u.Patch(web, `{"blueprint": {"revision": 2}}`).Succeeds()
	assert.Contains(t, u.owned(0, "plan", files), "note: blueprint.revision 1 is below the present 2")

	u.run(0, "apply", blueprint("three"))
	u.owned(0, "apply", pool(web, "blueprint: {name: blueprints/b}")+pool(webPool))
	assert.Equal(t, "two", u.Get(web).Text("description"), "a deleted revision line must not choose the newest")
	assert.Equal(t, "gold", u.Get(web).Text("labels.tier"))

	u.owned(0, "apply", pool(web)+pool(webPool))
	assert.False(t, u.Get(web).Has("blueprint"))
}

func TestOwningTakesNoHigherRole(t *testing.T) {
	u := start(t)
	u.Grant("projects/demo", "operator", "user:oncall@example.com", "")
	u.Grant("projects/demo", "editor", "serviceAccount:ci", "")
	files := "name: projects/demo\n" + gke("web") + pool(webPool)
	assert.Contains(t, u.owned(0, "apply", files, token("serviceAccount:ci")), "keep projects/demo\n  warning: its owner and fields are not recorded")
	assert.Equal(t, "fleet", u.ownerOf(web))

	u.owned(0, "apply", files+"nodeCount: 4", token("user:oncall@example.com"))
	assert.EqualValues(t, 4, u.Get(webPool).Object["nodeCount"])
	assert.Contains(t, u.owned(1, "apply", files+"description: x", token("user:oncall@example.com")), "PERMISSION_DENIED")
	assert.Contains(t, u.run(1, "apply", u.file(pool(webPool, "nodeCount: 5")), "--owner=other", "--take-over", token("user:oncall@example.com")), "PERMISSION_DENIED")
}

func TestTheListOfFieldsCountsTowardsTheLimitOnAnnotations(t *testing.T) {
	u := start(t)
	labels := func(count int) string {
		text := "name: projects/big\nlabels:\n"
		for i := range count {
			text += fmt.Sprintf("  a-label-with-a-long-name-%05d: x\n", i)
		}
		return text
	}
	u.owned(0, "apply", labels(2000), "--summary")
	assert.Contains(t, u.owned(1, "apply", labels(8000)), "of them are --owner's list of the fields")
}

func TestAGrantOnLabelsCanCreate(t *testing.T) {
	u := start(t)
	u.Grant("projects/demo", "editor", "user:dev@example.com", `resource.labels.env == "dev"`)
	u.run(0, "apply", u.file(gke("prod", "labels: {env: prod}")))
	dev := token("user:dev@example.com")
	files := gke("web", "labels: {env: dev}") + pool(webPool)
	u.owned(0, "apply", files, dev)
	u.owned(0, "apply", files+pool(web+"/nodePools/b"), dev)
	u.Get(web + "/nodePools/b").OK()

	for _, refused := range []string{gke("prod", "labels: {env: dev}"), gke("other", "labels: {env: prod}")} {
		assert.Contains(t, u.run(1, "apply", u.file(refused), dev), "PERMISSION_DENIED")
	}
	assert.Equal(t, "prod", u.Get("projects/demo/clusters/prod").Text("labels.env"))
}
