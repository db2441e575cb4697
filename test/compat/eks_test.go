package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/testfiles"
)

func TestTheReleaseLeavesEKSAlone(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const name, provider = clusters + "/web", "providers/sim-aws"
	g := newDatabase(t)
	old := released(t, g, true)
	creation := g.Post(clusters+"?clusterId=web", testfiles.Example(t, "eks")).OK()

	// Its workers serve another cluster, and pass over the EKS cluster's create.
	old.Post(clusters+"?clusterId=other", example(t, "gke")).Succeeds()
	assert.False(t, old.Get(creation.Name()).OK().Bool("done"))
	old.Get(clusters).OK()
	old.Delete(name + "?force=true").Refused("UNAVAILABLE")
	old.Patch(provider+"?updateMask=*", string(old.Get(provider).OK().JSON())).Refused("INVALID_ARGUMENT")

	today(t, g, true)
	creation.Succeeds()
	g.Patch(name, `{"eks": {"addons": {"coredns": {}}}}`).Succeeds()
	old.Get("projects/demo/operations").OK()
	old.Get("projects/demo/events").OK()
}
