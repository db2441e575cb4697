// Package commands_test runs the client's commands against a whole gateway.
package commands_test

import (
	"encoding/json"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	pgtest.Main(m)
}

const (
	web         = "projects/demo/clusters/web"
	general     = web + "/nodePools/general"
	upstreamWeb = "projects/sim-project/locations/europe-west4/clusters/web"
)

// world is a gateway, and a user whose commands go to it.
type world struct {
	*gatewaytest.Gateway
	t *testing.T
}

func start(t *testing.T) world {
	t.Parallel()
	return startAlone(t)
}

// startAlone is for tests that use what the whole process shares: signals and variables.
func startAlone(t *testing.T) world { return world{gatewaytest.Start(t, gatewaytest.Options{}), t} }

func (w world) create(path, example string) {
	w.Post(path, testfiles.Example(w.t, example)).Succeeds()
}

func (w world) withWeb() world {
	w.create("projects/demo/clusters?clusterId=web", "gke")
	return w
}

func (w world) file(text string) string {
	path := filepath.Join(w.t.TempDir(), "m.yaml")
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// proxy passes gRPC calls on to the gateway.
func (w world) proxy() http.Handler {
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	w.t.Cleanup(transport.CloseIdleConnections)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: w.Conn.Target()})
	proxy.Transport = transport
	return proxy
}

// run starts a command line, which is split at spaces, with more arguments, which are not.
func (w world) run(line string, more ...string) *command {
	return run(w.t, line, append(more, "--server", w.Conn.Target())...)
}

type command struct {
	t              *testing.T
	stdout, stderr stream
	code           chan int
}

func run(t *testing.T, line string, more ...string) *command {
	c := &command{t: t, code: make(chan int, 1)}
	go func() { c.code <- cli.Main(append(strings.Fields(line), more...), &c.stdout, &c.stderr) }()
	return c
}

// exits waits for the command, and returns its standard output.
func (c *command) exits(code int) string {
	c.t.Helper()
	require.Equal(c.t, code, <-c.code, "%s%s", &c.stdout, &c.stderr)
	return c.stdout.String()
}

func (c *command) ok() string { c.t.Helper(); return c.exits(0) }

// fails waits for the command, and returns its standard error.
func (c *command) fails() string {
	c.t.Helper()
	c.exits(1)
	return c.stderr.String()
}

func (c *command) objects() (list []simkit.Object) {
	c.t.Helper()
	require.NoError(c.t, json.Unmarshal([]byte(c.ok()), &list))
	return list
}

// stream can be read while a command writes to it.
type stream struct{ gatewaytest.Transcript }

func (s *stream) await(t *testing.T, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(s.String(), text) }, time.Minute, 5*time.Millisecond, "no %q in %s", text, s)
}
