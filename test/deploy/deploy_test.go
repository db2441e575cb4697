// Package deploy checks the chart, the compose file, the alerts, the dashboard
// and the runbook against the program. It reaches no cluster, engine or registry.
package deploy

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
)

const (
	root      = "../.."
	asProgram = "TEST_AS_FLEETGATE"
	patience  = time.Minute
	pause     = 100 * time.Millisecond
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	pgtest.Main(m)
}

// tool prepares a program to run in the repository's root, without the user's settings.
func tool(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	if cmd.Err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is not on PATH; .ci/run shows how to install it", name)
	}
	cmd.Dir = root
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "KUBECONFIG=" + write(t, t.TempDir(), "empty", nil)}
	return cmd
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd, env ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(cmd.Env, env...), &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, stdout, &stderr)
	return string(stdout)
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, name))
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// matches returns the first group of each match.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// container stands in for one: it runs the program with folders and loopback addresses swapped in.
type container struct {
	args, env []string
	// mounts has pairs of a path in the container and a folder here.
	mounts []string
	// addresses says where each of the container's ports is.
	addresses map[string]string
}

func (c *container) command(t *testing.T) *exec.Cmd {
	t.Helper()
	c.addresses = map[string]string{}
	var args []string
	for _, arg := range c.args {
		if flag, port, listens := strings.Cut(arg, "0.0.0.0:"); listens {
			c.addresses[port] = freeAddress(t)
			arg = flag + c.addresses[port]
		}
		args = append(args, strings.NewReplacer(c.mounts...).Replace(arg))
	}
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append([]string{asProgram + "=1", "FLEETGATE_GRPC_LISTEN=127.0.0.1:0"}, c.env...)
	return cmd
}

func (c *container) start(t *testing.T) {
	t.Helper()
	cmd := c.command(t)
	cmd.Stderr = t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// await returns the first answer from url that is OK and holds all of want.
func await(t *testing.T, client *http.Client, url string, want ...string) (body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(context.WithoutCancel(t.Context()), http.MethodGet, url, nil)
	require.NoError(t, err)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		response, err := client.Do(request)
		require.NoError(c, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(c, err)
		require.Equal(c, http.StatusOK, response.StatusCode)
		body = string(text)
		for _, each := range want {
			require.Contains(c, body, each)
		}
	}, patience, pause)
	return body
}
