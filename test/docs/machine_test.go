package docs

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
)

// tools are all that a page finds on its PATH, beside fleetgate. None of them is a cloud's or a cluster's client.
var tools = strings.Fields(`awk bash cat cp curl cut date diff grep grpcurl head jq ls mkdir mktemp openssl
	pg_dump pg_restore psql rm sed sha256sum sleep sort tail tee tr wc`)

var (
	loopbackAddress = regexp.MustCompile(`\b(?:localhost|127\.0\.0\.1):\d+`)
	emptyDatabase   = regexp.MustCompile(`\$EMPTY_DATABASE\b`)
)

// machine is a reader's computer: a folder with the examples, a few tools, and ports of its own.
type machine struct {
	t            *testing.T
	dir, records string
	env          []string
	// ports has the stand-in for each port that the page names.
	ports map[string]string
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	m := &machine{t: t, dir: t.TempDir(), records: t.TempDir(), ports: map[string]string{}}
	require.NoError(t, os.CopyFS(filepath.Join(m.dir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
	postgres, err := localpg.Find(t.Context())
	require.NoError(t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a command tried to reach %s, which is beyond loopback", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)

	m.env = []string{
		"PATH=" + m.install(postgres), "HOME=" + t.TempDir(), localpg.BinEnv + "=" + postgres.Dir,
		"http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "no_proxy=localhost,127.0.0.1",
		"GORACE=atexit_sleep_ms=0",
		m.localize("FLEETGATE_HTTP_LISTEN=127.0.0.1:8080"),
		m.localize("FLEETGATE_GRPC_LISTEN=127.0.0.1:9090"),
		m.localize("FLEETGATE_SERVER=127.0.0.1:9090"),
		m.localize("FLEETGATE_SIM_LISTEN=127.0.0.1:8090"),
		m.localize("FLEETGATE_LISTEN=127.0.0.1:8090"),
	}
	return m
}

// install fills bin, where make build puts the program too.
func (m *machine) install(postgres localpg.Programs) (bin string) {
	bin = filepath.Join(m.dir, "bin")
	require.NoError(m.t, os.Mkdir(bin, 0o700))
	self, err := os.Executable()
	require.NoError(m.t, err)
	require.NoError(m.t, os.Symlink(self, filepath.Join(bin, program)))
	for _, name := range tools {
		path, err := exec.LookPath(postgres.Path(name))
		if err != nil {
			path, err = exec.LookPath(name)
		}
		switch {
		case err != nil: // It matters only to a page that needs it.
		case name == "curl":
			require.NoError(m.t, os.WriteFile(filepath.Join(bin, name), fmt.Appendf(nil, curlWrapper, path), 0o700))
		default:
			require.NoError(m.t, os.Symlink(path, filepath.Join(bin, name)))
		}
	}
	return bin
}

// needs skips the rest of a page if a tool is not installed, except in CI.
func (m *machine) needs(programs []string) {
	for _, name := range programs {
		if _, err := os.Stat(filepath.Join(m.dir, "bin", name)); err != nil && slices.Contains(tools, name) {
			require.NotEqual(m.t, "true", os.Getenv("CI"), "%s is not installed", name)
			m.t.Skipf("%s is not installed", name)
		}
	}
}

// localize moves every loopback address to a port of this machine's own, and makes the databases that a page is given.
func (m *machine) localize(text string) string {
	text = loopbackAddress.ReplaceAllStringFunc(text, func(address string) string {
		host, port, _ := strings.Cut(address, ":")
		if m.ports[port] == "" {
			m.ports[port] = freePort(m.t)
		}
		return host + ":" + m.ports[port]
	})
	return emptyDatabase.ReplaceAllStringFunc(text, func(string) string { return "'" + pgtest.Database(m.t) + "'" })
}

var (
	firstPort  = 20000 + rand.Int32N(10000)
	portsTaken atomic.Int32
)

// freePort stays below the ports that the system hands out, so that no other test takes it before the page does.
func freePort(t *testing.T) string {
	t.Helper()
	var err error
	for range 100 {
		port := strconv.Itoa(int(firstPort + portsTaken.Add(1)))
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+port); err == nil {
			require.NoError(t, listener.Close())
			return port
		}
	}
	require.NoError(t, err)
	return ""
}
