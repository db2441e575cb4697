package commands_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAControlPlaneUpgradeAsksOnlyOnATerminal(t *testing.T) {
	w := start(t).withWeb()
	apply := "apply -f " + w.file("name: "+web+"\nversion: 1.34")
	writes := len(w.Sim.Writes())
	assert.Contains(t, w.onTerminal(apply).answer(question, "n\n").exits(1), "the control plane of "+web)
	assert.Len(t, w.Sim.Writes(), writes)
	w.run(apply).ok()
	assert.Contains(t, w.Get(web).Text("status.version"), "1.34.")
}
