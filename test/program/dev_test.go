package program

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func devArgs(dir string, more ...string) []string {
	return append([]string{"dev", "--data-dir", dir, "--sim-listen=127.0.0.1:0", "--sim-delay=0"}, more...)
}

func TestDevKeepsItsClustersAcrossARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dev := start(t, nil, devArgs(dir)...)
	api := gatewaytest.NewClient(t, dev.url)
	api.Post("projects/demo/clusters?clusterId=web", testfiles.Example(t, "gke")).Succeeds()
	api.Post("projects/demo/clusters/web/nodePools?nodePoolId=spot", testfiles.Example(t, "gke-pool")).Succeeds()
	api.Post("projects/demo/clusters?clusterId=auto", testfiles.Example(t, "gke-autopilot")).Succeeds()
	api.Post("projects/demo/clusters?clusterId=shop", testfiles.Example(t, "eks")).Succeeds()
	api.With("Origin", "https://other.example.com").Delete("projects/demo/clusters/auto").Refused("PERMISSION_DENIED")
	before := api.Get("projects/demo/clusters/web").OK()
	postgresRuns := filepath.Join(dir, "postgres", "cluster", "data", "postmaster.pid")
	require.FileExists(t, postgresRuns)
	require.NoError(t, dev.stop(syscall.SIGINT))
	assert.NoFileExists(t, postgresRuns)

	// The simulator gets another port, and the provider follows it.
	api = gatewaytest.NewClient(t, start(t, nil, devArgs(dir)...).url)
	upgraded := api.Patch("projects/demo/clusters/web", `{"version": "1.34", "etag": "`+before.Text("etag")+`"}`).Succeeds()
	assert.Equal(t, before.Text("status.upstreamUid"), upgraded.Text("response.status.upstreamUid"))
	assert.Contains(t, upgraded.Text("response.status.version"), "1.34.")
	api.Delete("projects/demo/clusters/web?force=true").Succeeds()
	assert.Equal(t, "1.34", api.Patch("projects/demo/clusters/shop", `{"version": "1.34"}`).Succeeds().Text("response.status.version"))
}

func TestDevAddsAProviderThatItsFolderLacks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dev := start(t, nil, devArgs(dir)...)
	gatewaytest.NewClient(t, dev.url).Delete("providers/sim-azure").OK()
	gatewaytest.NewClient(t, dev.url).Delete("providers/sim-aws").OK()
	require.NoError(t, dev.stop(syscall.SIGINT))

	api := gatewaytest.NewClient(t, start(t, nil, devArgs(dir)...).url)
	assert.Equal(t, "ACTIVE", api.Post("projects/demo/clusters?clusterId=web", testfiles.Example(t, "aks")).Succeeds().Text("response.state"))
	assert.Equal(t, "ACTIVE", api.Post("projects/demo/clusters?clusterId=shop", testfiles.Example(t, "eks")).Succeeds().Text("response.state"))
}

func TestDevLeavesTheDatabaseOfServeAlone(t *testing.T) {
	t.Parallel()
	env := []string{"FLEETGATE_DATABASE_URL=" + pgtest.Database(t)}
	dev := start(t, env, devArgs(t.TempDir())...)
	require.NoError(t, dev.stop(syscall.SIGINT))

	dev = start(t, env, devArgs(t.TempDir())...)
	gatewaytest.NewClient(t, dev.url).Delete("providers/sim-gcp").OK()
	require.NoError(t, dev.stop(syscall.SIGINT))
	assert.Contains(t, refuses(t, env, devArgs(t.TempDir(), anyPorts...)...), "--database-url: this database has providers and no sim-gcp")
}

func TestDevSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	withoutPostgres := refuses(t, []string{localpg.BinEnv + "=" + t.TempDir()}, devArgs(dir, anyPorts...)...)
	assert.Contains(t, withoutPostgres, "--database-url")
	assert.Contains(t, refuses(t, nil, devArgs(dir, "--http-listen", occupiedAddress(t))...), "--http-listen")
	assert.Contains(t, refuses(t, nil, devArgs(dir, "--http-listen", ":0")...), "not a loopback address")
	assert.Contains(t, refuses(t, []string{"FLEETGATE_WORKERS=many"}, devArgs(dir)...), "FLEETGATE_WORKERS")
}
