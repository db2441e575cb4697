package commands_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The program is reading by the time that a write of this returns.
var moreThanAPipeHolds = bytes.Repeat([]byte("\n"), 2<<20)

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
		_, err = stdin.Write(moreThanAPipeHolds)
		require.NoError(t, err)
		require.NoError(t, program.Process.Signal(os.Interrupt))
		require.EqualError(t, program.Wait(), "exit status 1")
		assert.Equal(t, "fleetgate: stopped reading standard input\n", stderr.String())
	}
}

func TestAHangUpIsIgnoredUnderNohup(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	var output strings.Builder
	program := exec.CommandContext(t.Context(), "nohup", self, "convert", "-f", "-")
	program.Env, program.Stdout, program.Stderr = append(os.Environ(), asProgram+"=1"), &output, &output
	stdin, err := program.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, program.Start())
	_, err = stdin.Write(moreThanAPipeHolds)
	require.NoError(t, err)
	require.NoError(t, program.Process.Signal(syscall.SIGHUP))
	_, err = stdin.Write(append([]byte("name: projects/late"), moreThanAPipeHolds...))
	require.NoError(t, errors.Join(err, stdin.Close(), program.Wait()), &output)
	assert.Contains(t, output.String(), "projects/late")
}
