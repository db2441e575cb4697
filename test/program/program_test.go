// Package program tests the fleetgate binary as its users run it.
package program

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const asProgram = "TEST_AS_FLEETGATE"

// The test binary stands in for the program, which saves linking another.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	pgtest.Main(m)
}

var anyPorts = []string{"--http-listen=127.0.0.1:0", "--grpc-listen=127.0.0.1:0"}

func command(t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), self, args...)
	cmd.Env = append(append(os.Environ(), asProgram+"=1"), env...)
	return cmd
}

// refuses runs a command that must exit with 1, and returns what it printed.
func refuses(t *testing.T, env []string, args ...string) string {
	t.Helper()
	cmd := command(t, env, args...)
	output, _ := cmd.CombinedOutput()
	require.Equal(t, 1, cmd.ProcessState.ExitCode(), "%s", output)
	return string(output)
}

type process struct {
	cmd *exec.Cmd
	// url is its REST address.
	url  string
	wait func() error
	// log is what it has printed since it said where it listens.
	log gatewaytest.Transcript
}

var restAddress = regexp.MustCompile(`(?:REST +http://|"http":")([\d.:]+)`)

// start runs a server until it says where it listens.
func start(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	p := &process{cmd: command(t, env, append(args, anyPorts...)...)}
	output, err := p.cmd.StdoutPipe()
	require.NoError(t, err)
	p.cmd.Stderr = p.cmd.Stdout
	require.NoError(t, p.cmd.Start())

	var printed bytes.Buffer
	lines := bufio.NewReader(output)
	for p.url == "" && err == nil {
		var line string
		line, err = lines.ReadString('\n')
		printed.WriteString(line)
		if match := restAddress.FindStringSubmatch(line); match != nil {
			p.url = "http://" + match[1]
		}
	}
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(io.MultiWriter(t.Output(), &p.log), lines) })
	p.wait = sync.OnceValue(func() error {
		copying.Wait()
		return p.cmd.Wait()
	})
	t.Cleanup(func() { _ = p.stop(syscall.SIGTERM) })
	require.NotEmpty(t, p.url, printed.String())
	return p
}

func (p *process) stop(signal os.Signal) error {
	_ = p.cmd.Process.Signal(signal)
	return p.wait()
}

func occupiedAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}
