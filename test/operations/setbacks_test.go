package operations_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestSetbacksAreShownAndOutlasted(t *testing.T) {
	w := withCluster(t)
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusUnauthorized} {
		value := fmt.Sprint("status-", status)
		fault := w.onWrite(simkit.Fault{Status: status, Message: value, Times: simkit.Always})
		op := w.label(value).Says(value)
		fault.Release()
		op.Succeeds()
		assert.Equal(t, value, w.team())
	}

	other, finish := w.busy()
	op := w.label("x").Says(other)
	finish()
	op.Succeeds()
}

func TestRefusalFailsAtOnce(t *testing.T) {
	w := withCluster(t)
	w.onWrite(simkit.Fault{Status: http.StatusBadRequest, Message: "no such team"})
	assert.Contains(t, w.label("x").Fails("UPSTREAM_REFUSED").Text("error.message"), "no such team")
	assert.Len(t, w.Sim.Writes(), 1)
}

func TestStaleFingerprintIsPlannedAgain(t *testing.T) {
	w := withCluster(t)
	slow := w.onWrite(simkit.Fault{Hang: simkit.HangBefore})
	op := w.label("x").OK()
	<-slow.Struck()
	w.edit("resourceLabels.theirs", "kept")
	slow.Release()
	op.Succeeds()
	assert.Equal(t, "x", w.team())
	assert.Equal(t, "kept", w.Sim.GKE.Get(upstream).Text("resourceLabels.theirs"))
}

func TestMendedCredentialsTakeEffect(t *testing.T) {
	w := start(t, options{})
	const provider = "providers/sim-gcp"
	install := func(account string) {
		require.NoError(t, os.WriteFile(filepath.Join(w.CredentialsDir, "key.json"), w.Sim.ServiceAccountJSON(t, account), 0o600))
	}
	w.Sim.Google.RequireToken()
	install("old@example.com")
	w.Sim.Google.Revoke("old@example.com")
	w.Patch(provider, `{"credentials": {"file": "key.json"}}`).OK()
	op := w.create()
	w.Until(provider, func(p *answer) bool { return len(p.Objects("status.conditions")) == 1 })

	install("new@example.com")
	op.Succeeds()
	assert.Empty(t, w.Get(provider).Objects("status.conditions"))
}

func TestDeadlineEndsAnOperationWithoutProgress(t *testing.T) {
	w := start(t, options{Timing: engine.Timing{Deadline: time.Second}})
	w.Sim.Hold()
	assert.Equal(t, []string{"ABANDONED"}, steps(w.create().Fails("OUTCOME_UNKNOWN"), "state"))
	assert.Equal(t, "FAILED", w.state(cluster))
}

// unplanning is a driver whose plans end in an error of no known sort.
type unplanning struct{ platform.Driver }

func (unplanning) Plan(*platform.Change) ([]platform.Step, error) { return nil, errors.ErrUnsupported }

func TestDeadlineHoldsForOurOwnErrors(t *testing.T) {
	w := start(t, options{NoWorkers: true})
	gke, _ := cli.Drivers().Find(resource.Cluster, v1.Kind_GKE)
	w.Replica(options{Drivers: platform.NewRegistry(unplanning{gke.Driver}), Timing: engine.Timing{Deadline: time.Second}})
	w.create().Fails("OUTCOME_UNKNOWN")
}

func TestARetryAfterPausesAnOperationForTenMinutesAtMost(t *testing.T) {
	w := start(t, options{})
	w.Sim.Inject(simkit.Fault{Status: http.StatusServiceUnavailable, Message: "next year", RetryAfter: 365 * 24 * time.Hour})
	op := w.create().Says("next year")
	w.sql(`UPDATE operations SET due_time = due_time - interval '10 minutes'`)
	op.Succeeds()
}
