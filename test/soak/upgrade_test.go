package soak

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func releasedBinary(t *testing.T) string {
	cmd := exec.CommandContext(t.Context(), "../../tools/ensure-release")
	cmd.Stderr = t.Output()
	folder, err := cmd.Output()
	require.NoError(t, err)
	return filepath.Join(strings.TrimSpace(string(folder)), "bin", "fleetgate")
}

// upgrade takes the step of docs/production.md that is due at the given kill. After an eighth
// of the run it migrates, and after each further eighth it replaces a replica.
func (f *faults) upgrade(kill int) {
	due := 8 * kill / f.kills
	if due > 0 && f.counts["migration"] == 0 {
		f.migrate("")
		f.counts["migration"]++
	}
	// One that is paused waits for a later turn.
	next := slices.IndexFunc(f.replicas, func(r *replica) bool { return r.released != "" && r.up.Load() })
	if next < 0 || due <= 1+f.counts["upgrade"] {
		return
	}
	r := f.replicas[next]
	assert.NoError(f, r.stop(syscall.SIGTERM), "a drain exits 0")
	r.released = ""
	f.start(r)
	f.counts["upgrade"]++
	f.Logf("replica %d was upgraded before kill %d", next, kill)
	if f.counts["upgrade"] == len(f.replicas) {
		f.beginNewFeatures()
	}
}

// checkHandovers checks that the two versions have worked on the same operations.
func (f *fleet) checkHandovers() {
	shared := f.sql(`SELECT operation FROM lease_writers GROUP BY operation
		HAVING bool_or(process LIKE '%released=true') AND bool_or(process LIKE '%released=false')`)
	assert.NotEmpty(f, shared, "no operation passed between the two versions")
	f.Logf("%d operations passed between the two versions", len(shared))
}
