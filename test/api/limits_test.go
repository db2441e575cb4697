package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
)

const allowList = "gke.masterAuthorizedNetworksConfig.cidrBlocks"

func cidrBlocks(n int) []string {
	blocks := make([]string, n)
	for i := range blocks {
		blocks[i] = fmt.Sprintf(`{"cidrBlock": "10.%d.%d.0/24"}`, i>>8, i&255)
	}
	return blocks
}

func withAllowList(blocks []string) string {
	return `"gke": {"masterAuthorizedNetworksConfig": {"enabled": true, "cidrBlocks": [` + strings.Join(blocks, ",") + `]}}`
}

func TestLongListsAreRefusedByName(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	copies := func(n int) string {
		return cluster(`"aws": {"networking": {"podAddressCidrBlocks": ["10.0.0.0/16"` + strings.Repeat(`, "10.0.0.0/16"`, n-1) + `]}}`)
	}
	refused := g.Post(clusters+"?validateOnly=true", copies(4000))
	invalid(t, refused, "cluster.aws.networking.pod_address_cidr_blocks")
	assert.Contains(t, refused.Text("error.message"), "has 4000 entries, and the limit is 2000")
	assert.Len(t, g.Post(clusters+"?validateOnly=true", copies(resource.MaxSpecEntries)).Fields(), problem.MaxViolations)

	request := &v1.CreateClusterRequest{Parent: "projects/demo", Cluster: parse(t, &v1.Cluster{},
		cluster(`"gke": {}, "initialNodePools": {"a": {"gke": {"config": {"tags": ["a"`+strings.Repeat(`, "a"`, resource.MaxSpecEntries)+`]}}}}`))}
	_, err := v1.NewClusterServiceClient(g.Conn).CreateCluster(t.Context(), request)
	assert.Equal(t, []string{"cluster.initial_node_pools.a.gke.config.tags"}, violated(t, err))
}

func TestUpdatesCannotGrowASpecPastTheLimit(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	g.createWeb(`"gke": {}`).OK()
	labels := func(prefix string, n int) string {
		entries := make([]string, n)
		for i := range entries {
			entries[i] = fmt.Sprintf(`"%s%d": ""`, prefix, i)
		}
		return `{"gke": {"resourceLabels": {` + strings.Join(entries, ",") + `}}}`
	}
	g.Patch(web, labels("a", resource.MaxSpecEntries/2)).OK()
	g.Patch(web, labels("b", resource.MaxSpecEntries/2)).OK()
	invalid(t, g.Patch(web, labels("c", 1)), "cluster.gke.resource_labels")
}

func TestTheLongestListRunsAndMatchesInAnyOrder(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.createWeb(`"gke": {}`).Succeeds()
	blocks := cidrBlocks(resource.MaxSpecEntries)
	g.Patch(web, `{`+withAllowList(blocks)+`}`).Succeeds()
	assert.Len(t, g.Get(web).Objects("status.observed."+allowList), len(blocks))
	slices.Reverse(blocks)
	assert.Empty(t, g.Patch(web, `{`+withAllowList(blocks)+`}`).Succeeds().Objects("metadata.steps"))
}

func TestASpecThatWasStoredOverTheLimitCanBeShrunkOrDeleted(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.createWeb(withAllowList(cidrBlocks(1))).Succeeds()
	conn := pgtest.Connect(t, g.DatabaseURL)
	// Two encoded messages decode as one, with their lists joined.
	more, err := proto.Marshal(parse(t, &v1.Cluster{}, `{`+withAllowList(cidrBlocks(3000)[1:])+`}`))
	require.NoError(t, err)
	var fields []byte
	require.NoError(t, conn.QueryRow(t.Context(), `SELECT fields FROM resources`).Scan(&fields))
	var stored v1.Cluster
	require.NoError(t, proto.Unmarshal(append(fields, more...), &stored))
	fields, err = proto.Marshal(&stored)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), `UPDATE resources SET fields = $1`, fields)
	require.NoError(t, err)

	assert.Len(t, g.Get(web).Objects(allowList), 3000)
	assert.Len(t, g.Get(clusters).Objects("clusters")[0].Objects(allowList), 3000)
	g.Patch(web, `{"labels": {"a": "b"}}`).Succeeds()
	invalid(t, g.Patch(web, `{`+withAllowList(cidrBlocks(3001))+`}`), "cluster.gke.master_authorized_networks_config.cidr_blocks")
	g.Patch(web, `{`+withAllowList(cidrBlocks(2500))+`}`).Succeeds()
	g.Delete(web).Succeeds()
}

func TestAnUpdateThatWasQueuedOverTheLimitFailsAndFreesTheQueue(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	stop := g.Work()
	g.createWeb(withAllowList(cidrBlocks(1))).Succeeds()
	stop()
	oversized := g.Patch(web, `{`+withAllowList(cidrBlocks(2))+`}`).OK()
	behind := g.Patch(web, `{"gke": {"resourceLabels": {"a": "b"}}}`).OK()

	// A release without the limit would have stored the long list in the cluster and in its first unfinished operation.
	conn := pgtest.Connect(t, g.DatabaseURL)
	more, err := proto.Marshal(parse(t, &v1.Cluster{}, `{`+withAllowList(cidrBlocks(50_000)[2:])+`}`))
	require.NoError(t, err)
	var (
		seq    int64
		stored []byte
		work   record.Work
	)
	require.NoError(t, conn.QueryRow(t.Context(), `SELECT seq, work FROM operations WHERE end_time IS NULL ORDER BY seq LIMIT 1`).Scan(&seq, &stored))
	require.NoError(t, proto.Unmarshal(stored, &work))
	work.PatchValues = append(work.PatchValues, more...)
	stored, err = proto.Marshal(&work)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), `WITH op AS (UPDATE operations SET work = $1 WHERE seq = $2) UPDATE resources SET fields = fields || $3`, stored, seq, more)
	require.NoError(t, err)

	g.Work()
	assert.Contains(t, oversized.Fails("INVALID_ARGUMENT").Text("error.message"), "has 50000 entries, and the limit is 2000")
	behind.Succeeds()
	assert.Len(t, g.Get(web).Objects(allowList), 1)
	assert.Len(t, g.upstream(web).Objects(strings.TrimPrefix(allowList, "gke.")), 1)
}
