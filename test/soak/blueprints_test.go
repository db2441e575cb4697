package soak

import (
	"fmt"
	"strconv"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// blueprints moves a cluster to one new revision after another, and tries to override its locked field.
func (w *workload) blueprints() feature {
	const (
		deniedOwner = "denied-by-lock"
		followed    = "blueprints: a cluster was moved to a new revision"
		lockHeld    = "blueprints: a change of a locked field was refused"
	)
	project := w.addProject("modelled", `{}`)
	blueprint, cluster := project+"/blueprints/standard", project+"/clusters/modelled"
	size := func(round int) int { return 1 + round%5 }
	revision := func(round int) string {
		labels := simkit.Object{"round": strconv.Itoa(round), "owner": "platform", "team": fmt.Sprint("default-", round)}
		body := with(`{"lockedFields": ["gke.resourceLabels.owner"], "cluster": `+gke.cluster+`}`, "cluster.gke.resourceLabels", labels)
		return with(body, "cluster.initialNodePools.main.nodeCount", size(round))
	}
	w.mustOnce("POST", project+"/blueprints?blueprintId=standard", revision(0))
	w.succeed(w.begin("POST", project+"/clusters?clusterId=modelled", with(`{"gke": {"resourceLabels": {"team": "own"}}}`, "blueprint.name", blueprint)))
	w.watchFor("lock", deniedOwner)

	revise := func(round int) {
		w.mustOnce("PATCH", blueprint+"?updateMask=cluster", revision(round))
		change := w.begin("PATCH", cluster, `{"blueprint": {"revision": 0}}`)
		if answer, _ := w.try("PATCH", cluster, with("{}", "gke.resourceLabels.owner", deniedOwner)); reasonOf(answer) == "FIELD_LOCKED" {
			w.saw(lockHeld)
		}
		w.succeed(change)
		labels := w.sim.GKE.Get(onGKE + "modelled").Object("resourceLabels")
		assert.Equal(w, []any{strconv.Itoa(round), "own", size(round)}, []any{labels["round"], labels["team"], w.sim.GKE.NodeCount(onGKE + "modelled")},
			"blueprint: the platform lacks the new revision's label, the override or the new size")
		w.saw(followed)
	}
	return feature{lanes: []func(int){revise}, proofs: []string{followed, lockHeld}}
}
