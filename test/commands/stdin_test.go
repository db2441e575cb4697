package commands_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// piped is a program that is reading its standard input.
type piped struct {
	*exec.Cmd
	stdin  io.WriteCloser
	output strings.Builder
}

func startPiped(t *testing.T, name string, args ...string) *piped {
	t.Helper()
	p := &piped{Cmd: exec.CommandContext(t.Context(), name, args...)}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), asProgram+"=1"), &p.output, &p.output
	var err error
	p.stdin, err = p.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, p.Start())
	require.NoError(t, p.feed(""))
	return p
}

// feed adds more blank lines than a pipe holds, so that the program has read text by the time it returns.
func (p *piped) feed(text string) error {
	_, err := io.WriteString(p.stdin, text+strings.Repeat("\n", 2<<20))
	return err
}

func TestInterruptEndsAReadOfStandardInput(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	for _, command := range []string{"plan", "convert"} {
		program := startPiped(t, self, command, "-f", "-", "--server", "127.0.0.1:0")
		require.NoError(t, program.Process.Signal(os.Interrupt))
		require.EqualError(t, program.Wait(), "exit status 1")
		assert.Equal(t, "fleetgate: stopped reading standard input\n", program.output.String())
	}
}

func TestAHangUpIsIgnoredUnderNohup(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	program := startPiped(t, "nohup", self, "convert", "-f", "-")
	require.NoError(t, program.Process.Signal(syscall.SIGHUP))
	require.NoError(t, errors.Join(program.feed("name: projects/late"), program.stdin.Close(), program.Wait()), &program.output)
	assert.Contains(t, program.output.String(), "projects/late")
}
