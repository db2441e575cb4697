// Package kinds_test checks, through the gateway, what every kind offers.
package kinds_test

import (
	"encoding/json"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/conformance"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	demo     = "projects/demo"
	examples = "../../examples"
)

func start(t *testing.T) *gatewaytest.Gateway {
	t.Helper()
	t.Parallel()
	return gatewaytest.Start(t, gatewaytest.Options{})
}

func readExample(t *testing.T, name string) (example simkit.Object) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(testfiles.Example(t, name)), &example))
	return example
}

func TestEveryKindHasAnExample(t *testing.T) {
	t.Parallel()
	specs := new(v1.Cluster).ProtoReflect().Descriptor().Oneofs().ByName("spec").Fields()
	for i := range specs.Len() {
		example := readExample(t, strings.ReplaceAll(string(specs.Get(i).Name()), "_", "-"))
		assert.Contains(t, example, specs.Get(i).JSONName())
	}
}

// An example is a cluster, unless it is named <kind>-pool or <kind>-template.
func TestEveryExampleRuns(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(examples, "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		t.Run(name, func(t *testing.T) {
			g := start(t)
			made := createExample(t, g, name)
			got := g.Get(made).OK()
			assert.Equal(t, "ACTIVE", got.Text("state"))
			assert.Empty(t, got.Get("status.drift"))
			checkEncodedGet(t, g, resource.Name(made))
			query := ""
			if filepath.Base(filepath.Dir(made)) == "clusters" {
				t.Run("kubeconfig", func(t *testing.T) { checkKubeconfig(t, g.In(t), got) })
				checkVersions(t, g.Client, got)
				query = "?force=true"
			}
			cluster := resource.Name(made).Root()
			if resource.Clusters.Contains(cluster) {
				checkNodeCount(t, g, string(cluster))
			}
			g.Patch(made, `{"deletionProtection": false}`).Succeeds()
			g.Delete(made + query).Succeeds()
			g.Get(made).Refused("NOT_FOUND")
			if string(cluster) != made {
				checkNodeCount(t, g, string(cluster))
			}
		})
	}
}

// createExample creates an example after what it needs, and returns its name.
func createExample(t *testing.T, g *gatewaytest.Gateway, name string) string {
	t.Helper()
	example, collection := readExample(t, name), demo+"/clusters?clusterId=example"
	if kind, isPool := strings.CutSuffix(name, "-pool"); isPool {
		collection = createExample(t, g, kind) + "/nodePools?nodePoolId=example"
	}
	if strings.HasSuffix(name, "-template") {
		collection = demo + "/clusterTemplates?clusterTemplateId=standard"
	}
	if example.Has("magnum.clusterTemplate") {
		createExample(t, g, "magnum-template")
	}
	return g.Post(collection, string(example.JSON())).Succeeds().Text("metadata.target")
}

// checkEncodedGet checks that a Get, which leaves most of a row encoded, sends what decoding all of it would.
func checkEncodedGet(t *testing.T, g *gatewaytest.Gateway, name resource.Name) {
	t.Helper()
	s, err := store.Open(t.Context(), g.DatabaseURL, slog.Default())
	require.NoError(t, err)
	defer s.Close()
	whole, err := s.Object(t.Context(), name)
	require.NoError(t, err)
	require.NotNil(t, whole.Observed)
	want, err := protojson.Marshal(whole.Message())
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(g.Get(string(name)).JSON()))
}

func checkKubeconfig(t *testing.T, c gatewaytest.Client, cluster *gatewaytest.Answer) {
	t.Helper()
	admin := cluster.Text("kind") == "MAGNUM"
	answer := c.Post(cluster.Name()+":generateKubeconfig", string(simkit.Object{"admin": admin}.JSON())).OK()
	_, user := conformance.LoadKubeconfig(t, answer.Text("kubeconfig"))
	assert.Equal(t, admin, user.Has("client-key-data"))
	assert.Equal(t, !admin, user.Has("exec"))
}

func checkVersions(t *testing.T, c gatewaytest.Client, cluster *gatewaytest.Answer) {
	t.Helper()
	kind := cluster.Text("kind")
	offer := c.Get(cluster.Text("provider") + ":queryVersions?kind=" + kind + "&location=" + cluster.Text("location"))
	if kind == "VMWARE_ADMIN" {
		offer.Refused("NOT_SUPPORTED")
		return
	}
	assert.Contains(t, offer.OK().Texts("versions"), cluster.Text("status.version"))
}
