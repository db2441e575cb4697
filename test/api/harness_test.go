// Package api_test tries the API from outside, as its users do.
package api_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	clusters = "projects/demo/clusters"
	web      = clusters + "/web"
	pool     = web + "/nodePools/main"
	// withPool gives a cluster two zones and the pool main.
	withPool = `"gke": {"locations": ["europe-west1-b", "europe-west1-c"]}, "initialNodePools": {"main": {"nodeCount": 2}}`
)

type gateway struct {
	*gatewaytest.Gateway
	t *testing.T
	// location is where upstream looks for clusters.
	location string
}

func start(t *testing.T) gateway {
	t.Helper()
	return gateway{gatewaytest.Start(t, gatewaytest.Options{}), t, "europe-west1"}
}

// startIdle runs no workers, so that nothing changes but by a request.
func startIdle(t *testing.T) gateway {
	t.Helper()
	return gateway{gatewaytest.Start(t, gatewaytest.Options{NoWorkers: true}), t, "europe-west1"}
}

// cluster returns the body of a cluster with more JSON members.
func cluster(members string) string {
	return `{"provider": "providers/sim-gcp", "location": "europe-west1", ` + members + `}`
}

func (g gateway) createWeb(members string) *gatewaytest.Answer {
	g.t.Helper()
	return g.Post(clusters+"?clusterId=web", cluster(members))
}

// upstream reads a cluster or a pool from the simulator's own API. It is nil if there is none.
func (g gateway) upstream(name string) (found simkit.Object) {
	g.t.Helper()
	address := g.Sim.URL + "/v1beta1/projects/sim-project/locations/" + g.location + strings.TrimPrefix(name, "projects/demo")
	request, err := http.NewRequestWithContext(g.t.Context(), http.MethodGet, address, nil)
	require.NoError(g.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(g.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusNotFound {
		require.Equal(g.t, http.StatusOK, response.StatusCode)
		require.NoError(g.t, json.NewDecoder(response.Body).Decode(&found))
	}
	return found
}

// stored fingerprints everything that requests write.
func (g gateway) stored() (fingerprint string) {
	g.t.Helper()
	conn, err := pgx.Connect(g.t.Context(), g.DatabaseURL)
	require.NoError(g.t, err)
	defer conn.Close(g.t.Context())
	for _, table := range []string{"projects", "providers", "resources", "operations", "requests", "(SELECT body FROM new_events UNION ALL SELECT body FROM events)"} {
		var sum string
		query := "SELECT md5(coalesce(string_agg(t::text, '' ORDER BY t::text), '')) FROM " + table + " t"
		require.NoError(g.t, conn.QueryRow(g.t.Context(), query).Scan(&sum))
		fingerprint += table + " " + sum + "\n"
	}
	return fingerprint
}

// succeeds waits over gRPC for what a gRPC write returned.
func (g gateway) succeeds(op *longrunningpb.Operation, err error) *longrunningpb.Operation {
	g.t.Helper()
	require.NoError(g.t, err)
	op, err = longrunningpb.NewOperationsClient(g.Conn).WaitOperation(g.t.Context(), &longrunningpb.WaitOperationRequest{Name: op.GetName()})
	require.NoError(g.t, err)
	require.True(g.t, op.GetDone(), op)
	require.Nil(g.t, op.GetError())
	return op
}

func example(t *testing.T, dir, file string) (body simkit.Object) {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join(dir, "examples", file))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(raw, &body))
	return body
}

func parse[M proto.Message](t *testing.T, into M, text string) M {
	t.Helper()
	require.NoError(t, protojson.Unmarshal([]byte(text), into))
	return into
}

func filtered(list, filter string) string { return list + "?filter=" + url.QueryEscape(filter) }

// together sends 50 requests at once.
func together(send func(i int) *gatewaytest.Answer) []*gatewaytest.Answer {
	answers, begin := make([]*gatewaytest.Answer, 50), make(chan struct{})
	var senders sync.WaitGroup
	for i := range answers {
		senders.Go(func() {
			<-begin
			answers[i] = send(i)
		})
	}
	close(begin)
	senders.Wait()
	return answers
}

// invalid requires INVALID_ARGUMENT for exactly the given fields.
func invalid(t *testing.T, answer *gatewaytest.Answer, fields ...string) {
	t.Helper()
	answer.Refused("INVALID_ARGUMENT")
	require.Equal(t, http.StatusBadRequest, answer.Status)
	require.ElementsMatch(t, fields, answer.Fields(), answer.Text("error.message"))
}

// violated requires a gRPC INVALID_ARGUMENT, and returns the fields that it names.
func violated(t *testing.T, err error) (fields []string) {
	t.Helper()
	require.Equal(t, codes.InvalidArgument, status.Code(err), err)
	for _, detail := range status.Convert(err).Details() {
		if bad, ok := detail.(*errdetails.BadRequest); ok {
			for _, each := range bad.GetFieldViolations() {
				fields = append(fields, each.GetField())
			}
		}
	}
	return fields
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}
