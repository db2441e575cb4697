package mutant

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyATestCanBeAMutant(t *testing.T) {
	t.Parallel()
	run := func(tag string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "go", "run", "-tags="+tag, "./testdata/program")
		cmd.Env = append(cmd.Environ(), "FLEETGATE_MUTANT="+string(NoFence))
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	output, err := run("")
	require.NoError(t, err, output)
	assert.Equal(t, "false\n", output)
	output, err = run("mutant")
	require.Error(t, err)
	assert.Contains(t, output, "built with the tag mutant")
}
