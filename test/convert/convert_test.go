// Package convert_test runs convert as a user would, and plans what it prints.
package convert_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/fleetgate/fleetgate/internal/cli"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/manifest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func run(args ...string) (code int, stdout, stderr string) {
	var out, log strings.Builder
	code = cli.Main(args, &out, &log)
	return code, out.String(), log.String()
}

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "in.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Each fixture has its input, its manifests and its messages, parted by "====".
func TestFixtures(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			parts := strings.Split(string(content), "====\n")
			in := save(t, parts[0])
			code, out, log := run("convert", "-f", filepath.Dir(in), "-o", "json")
			assert.Equal(t, parts[2], strings.ReplaceAll(log, in, "in"))
			if parts[1] == "" {
				assert.Equal(t, 1, code)
				assert.Empty(t, out)
				return
			}
			require.Zero(t, code)
			var want, got any
			require.NoError(t, yaml.Unmarshal([]byte(parts[1]), &want))
			require.NoError(t, yaml.Unmarshal([]byte(out), &got))
			assert.Equal(t, want, got)
		})
	}
}

var onPremFile = regexp.MustCompile(`^(vmware|bare-metal)-(admin-cluster|cluster|node-pool)-`)

// named gives a recorded on-prem request the name that gcloud's description would have.
func named(t *testing.T, file string) string {
	match := onPremFile.FindStringSubmatch(filepath.Base(file))
	if match == nil {
		return file
	}
	pattern := map[string]string{"admin-cluster": "*AdminClusters/a", "cluster": "*Clusters/a", "node-pool": "*Clusters/a/*NodePools/b"}[match[2]]
	name := "projects/p/locations/us-west1/" + strings.ReplaceAll(pattern, "*", strings.Replace(match[1], "-m", "M", 1))
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	return save(t, strings.Replace(string(content), "{", `{"name": "`+name+`",`, 1))
}

func TestRecordingsConvertAndPlan(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true})
	for _, pattern := range []string{
		"crossplane/containera*/cluster-[cn][lo][ud]*.yaml", "gkeonprem/*/*.json",
		"gke/*/*.cluster.json", "gke/*/*.nodepools.json", "gke/*/*/*.cluster.json", "gke/*/*/*.nodepool.json",
	} {
		for _, file := range testfiles.GlobData(t, "recordings/"+pattern) {
			t.Run(filepath.Base(file), func(t *testing.T) {
				code, out, log := run("convert", "-f", named(t, file), "-p", "demo", "--provider", "sim-gcp")
				require.Zero(t, code, log)
				if filepath.Ext(file) == ".json" {
					assert.NotContains(t, log, "unknown field")
				}
				converted := save(t, out)
				manifests, err := manifest.Load([]string{converted}, nil)
				require.NoError(t, err)
				_, again, _ := run("convert", "-f", converted)
				assert.Equal(t, out, again)
				if first := manifests[0].Name; first != first.Root() {
					return // A pool alone has no cluster to be planned in.
				}
				code, _, log = run("plan", "--server", g.Conn.Target(), "-f", converted)
				if strings.Contains(file, "containerattached") { // Its fleet is an unresolved expression.
					assert.Contains(t, log, "attached.fleet.project: is required")
				} else {
					assert.Equal(t, 2, code, log)
				}
			})
		}
	}
}

func TestAnImportedClusterTakesItsDescription(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	const web = "projects/demo/clusters/web"
	g.Post("projects/demo/clusters?clusterId=web", `{"provider": "providers/sim-gcp", "location": "europe-west4", "gke": {},
		"management": {"deletionPolicy": "ORPHAN"}, "initialNodePools": {"general": {"nodeCount": 6, "gke": {}}}}`).Succeeds()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, g.Sim.URL+"/v1beta1/projects/sim-project/locations/europe-west4/clusters/web", nil)
	require.NoError(t, err)
	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	described, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	require.Contains(t, string(described), "fleetgate-uid")
	g.Delete(web + "?force=true").Succeeds()
	g.Post("projects/demo/clusters:import", `{"provider": "providers/sim-gcp", "location": "europe-west4", "kind": "GKE",
		"upstreamId": "web", "management": {"mode": "MANAGE"}}`).Succeeds()

	code, out, log := run("convert", "-f", save(t, string(described)), "-p", "demo", "--provider", "sim-gcp")
	require.Zero(t, code, log)
	assert.Contains(t, out, "nodeCount: 6\n")
	writes := len(g.Sim.Writes())
	code, _, log = run("apply", "--server", g.Conn.Target(), "-f", save(t, out))
	require.Zero(t, code, log)
	assert.Len(t, g.Sim.Writes(), writes, "it already is as described")
}

func TestRecordedDescriptionsCanBeCreated(t *testing.T) {
	t.Parallel()
	files := testfiles.GlobData(t, "recordings/gke/kcc-real/*/0?-get.cluster.json")
	// The simulator offers other patch releases than the recordings have.
	release := regexp.MustCompile(`"1\.\d+\.\d+-gke\.\d+"`)
	for _, file := range files {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			t.Parallel()
			g := gatewaytest.Start(t, gatewaytest.Options{})
			described, err := os.ReadFile(file)
			require.NoError(t, err)
			code, out, log := run("convert", "-f", save(t, release.ReplaceAllString(string(described), `"1.33"`)), "-p", "demo", "--provider", "sim-gcp")
			require.Zero(t, code, log)
			code, _, log = run("apply", "--server", g.Conn.Target(), "-f", save(t, out))
			require.Zero(t, code, log)
			g.Sync()
			assert.NotContains(t, string(g.Get("projects/demo/clusters").OK().JSON()), `"drift"`)
			assert.NotContains(t, string(g.Get("projects/demo/clusters/-/nodePools").OK().JSON()), `"drift"`)
		})
	}
}

// describe prints what the simulator has as gcloud does: in YAML, with sorted keys.
func describe(t *testing.T, g *gatewaytest.Gateway, name string) string {
	var object any
	require.NoError(t, yaml.Unmarshal(g.Sim.OnPrem.Get(name).JSON(), &object))
	text, err := yaml.Marshal(object)
	require.NoError(t, err)
	return string(text) + "---\n"
}

func TestImportedOnPremClustersTakeTheirDescriptions(t *testing.T) {
	t.Parallel()
	for _, example := range []string{"bare-metal", "bare-metal-admin", "vmware", "vmware-admin"} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			g := gatewaytest.Start(t, gatewaytest.Options{})
			const site = "projects/demo/clusters/site"
			g.Post("projects/demo/clusters?clusterId=site", testfiles.Example(t, example)).Succeeds()
			g.Patch(site, `{"management": {"deletionPolicy": "ORPHAN"}}`).Succeeds()
			before := g.Get(site).OK()
			upstream := before.Text("status.upstreamName")
			described := describe(t, g, upstream)
			for _, pool := range g.Sim.OnPrem.Pools(upstream) {
				described += describe(t, g, pool)
			}
			g.Delete(site + "?force=true").Succeeds()
			server := "--server=" + g.Conn.Target()
			code, _, log := run("import", "sim-gcp", "site", "--kind", example, "--location", before.Text("location"), "--mode", "manage", "-p", "demo", server)
			require.Zero(t, code, log)

			code, out, log := run("convert", "-f", save(t, described), "-p", "demo", "--provider", "sim-gcp")
			require.Zero(t, code, log)
			assert.Empty(t, log)
			assert.Equal(t, strings.Count(described, "---\n"), strings.Count(out, "---\n"))
			writes := len(g.Sim.Writes())
			code, _, log = run("apply", "-f", save(t, out), server)
			require.Zero(t, code, log)
			assert.Len(t, g.Sim.Writes(), writes, "it already is as described")
			assert.Equal(t, before.Text("status.version"), g.Get(site).Text("version"))
		})
	}
}
