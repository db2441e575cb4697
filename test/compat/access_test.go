package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestTheReleaseBesideAPlannerAndAReason(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const planner = "serviceAccount:ci"
	f := newFixture(t)
	f.Grant("projects/demo", "planner", planner, "")
	operation := create(f.With("X-Goog-Request-Reason", "OPS-7"), "web", "sim-gcp").Name()
	old := released(t, f.Gateway, true)

	// It runs the operation, and keeps its reason.
	old.Get(operation).Succeeds()
	assert.Equal(t, "OPS-7", f.Get(operation).Text("metadata.reason"))

	// It shows the binding, and refuses to write a policy that has it, so none is lost unnoticed.
	policy := old.Get("projects/demo:getIamPolicy").OK()
	assert.Equal(t, "roles/fleetgate.planner", policy.Objects("bindings")[0].Text("role"))
	old.Post("projects/demo:setIamPolicy", string(simkit.Object{"policy": policy.Object}.JSON())).Refused("INVALID_ARGUMENT")
}
