package multicloud_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/multicloud"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	create  = "projects/demo/clusters?clusterId=web"
	cluster = "projects/demo/clusters/web"
	pool    = cluster + "/nodePools/workers"
)

// eachKind runs a test for attached, aws and azure.
func eachKind(t *testing.T, test func(t *testing.T, kind string)) {
	t.Parallel()
	for _, kind := range []string{"attached", "aws", "azure"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

func example(t *testing.T, kind string) simkit.Object {
	t.Helper()
	return simkit.MustParse(testfiles.Example(t, kind))
}

// running returns a gateway that has created a kind's example.
func running(t *testing.T, kind string) *gatewaytest.Gateway {
	t.Helper()
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Post(create, string(example(t, kind).JSON())).Succeeds()
	return g
}

func upstreamName(kind, id string) string {
	return "projects/sim-project/locations/us-west1/" + kind + "Clusters/" + id
}

// upstreamBody is a kind's example as someone else would send it.
func upstreamBody(t *testing.T, kind string) simkit.Object {
	body := example(t, kind).Object(kind)
	if kind == "attached" {
		body.Set("platformVersion", "1.33.0-gke.1")
	} else {
		body.Set("controlPlane.version", "1.33.1-gke.100")
	}
	return body
}

func lastWrite(g *gatewaytest.Gateway) simkit.Object {
	writes := g.Sim.Writes()
	return simkit.MustParse(writes[len(writes)-1].Body)
}

func account(endpoint string) platform.Account {
	return platform.Account{
		Provider: &v1.Provider{Account: &v1.Provider_Gcp{Gcp: &v1.GcpAccount{Project: new("sim-project"), Endpoint: &endpoint}}},
		Throttle: func(context.Context) error { return nil },
	}
}

func connect(t *testing.T, account platform.Account) platform.Client {
	t.Helper()
	client, err := multicloud.Driver{}.Connect(t.Context(), account)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.(io.Closer).Close()) })
	return client
}

func refTo(kind v1.Kind, id string) platform.Ref {
	return platform.Ref{Type: resource.Cluster, Kind: kind, Location: "us-west1", ID: id}
}
