package commands_test

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInterruptEndsAReadOfStandardInput(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	for _, command := range []string{"plan", "convert"} {
		var stderr strings.Builder
		program := exec.CommandContext(t.Context(), self, command, "-f", "-", "--server", "127.0.0.1:0")
		program.Env, program.Stderr = append(os.Environ(), asProgram+"=1"), &stderr
		stdin, err := program.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, program.Start())
		// More than a pipe holds, so that the program is reading by the time this returns.
		_, err = stdin.Write(bytes.Repeat([]byte("\n"), 2<<20))
		require.NoError(t, err)
		require.NoError(t, program.Process.Signal(os.Interrupt))
		require.EqualError(t, program.Wait(), "exit status 1")
		assert.Equal(t, "fleetgate: stopped reading standard input\n", stderr.String())
	}
}
