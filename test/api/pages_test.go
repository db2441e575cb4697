package api_test

import (
	"fmt"
	"log/slog"
	"path"
	"strings"
	"testing"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/store"
)

// largeCount resources with largeAnnotations do not fit in the 4 MiB that a gRPC client accepts.
const largeCount = 18

var largeAnnotations = `"annotations": {"a": "` + strings.Repeat("a", 250<<10) + `"}`

type pageToken interface{ GetNextPageToken() string }

// countItems follows a list to its end with a default gRPC client.
func countItems[P pageToken, T any](t *testing.T, items func(P) []T, list func(token string) (P, error)) (count int) {
	t.Helper()
	for token, pages := "", 0; pages == 0 || token != ""; pages++ {
		page, err := list(token)
		require.NoError(t, err)
		count, token = count+len(items(page)), page.GetNextPageToken()
	}
	return count
}

func TestPagesEndAtWhatGRPCClientsAccept(t *testing.T) {
	t.Parallel()
	g, ctx := startIdle(t), t.Context()
	g.createWeb(`"gke": {}`).OK()
	seeded := len(g.Get("providers").Objects("providers"))
	for i := range largeCount {
		name := fmt.Sprint(clusters, "/c", i)
		g.Patch(name+"?allowMissing=true", cluster(`"gke": {}`)).OK()
		g.Patch(name, `{`+largeAnnotations+`}`).OK()
		g.Post(web+"/nodePools", `{`+largeAnnotations+`}`).OK()
		g.Post("providers", `{"gcp": {"project": "sim-project", "endpoint": "`+g.Sim.URL+`"}, `+largeAnnotations+`}`).OK()
	}

	assert.Equal(t, largeCount+1, countItems(t, (*v1.ListClustersResponse).GetClusters, func(token string) (*v1.ListClustersResponse, error) {
		return v1.NewClusterServiceClient(g.Conn).ListClusters(ctx, &v1.ListClustersRequest{Parent: "projects/demo", PageToken: token})
	}))
	assert.Equal(t, largeCount, countItems(t, (*v1.ListNodePoolsResponse).GetNodePools, func(token string) (*v1.ListNodePoolsResponse, error) {
		return v1.NewNodePoolServiceClient(g.Conn).ListNodePools(ctx, &v1.ListNodePoolsRequest{Parent: web, PageToken: token})
	}))
	assert.Equal(t, largeCount+seeded, countItems(t, (*v1.ListProvidersResponse).GetProviders, func(token string) (*v1.ListProvidersResponse, error) {
		return v1.NewProviderServiceClient(g.Conn).ListProviders(ctx, &v1.ListProvidersRequest{PageToken: token})
	}))
	assert.Equal(t, largeCount, countItems(t, (*longrunningpb.ListOperationsResponse).GetOperations, func(token string) (*longrunningpb.ListOperationsResponse, error) {
		return longrunningpb.NewOperationsClient(g.Conn).ListOperations(ctx,
			&longrunningpb.ListOperationsRequest{Name: "projects/demo", Filter: "verb = update", PageToken: token})
	}))
	assert.Equal(t, largeCount, countItems(t, (*v1.ListEventsResponse).GetEvents, func(token string) (*v1.ListEventsResponse, error) {
		return v1.NewEventServiceClient(g.Conn).ListEvents(ctx, &v1.ListEventsRequest{Filter: "type = UPDATED target = c*", PageToken: token})
	}))

	// A caller who sees only the last cluster gets to it past the large hidden ones.
	g.Grant("projects/demo", "viewer", "user:a@example.com", `resource.name.endsWith("/web")`)
	assert.Equal(t, []string{web}, g.As("user:a@example.com").Get(clusters).Column("clusters", "name"))

	// Postgres ends the page, so the rows after it are never sent.
	s, err := store.Open(ctx, g.DatabaseURL, slog.Default())
	require.NoError(t, err)
	defer s.Close()
	rows, more, err := s.EncodedResources(ctx, resource.Cluster, store.Page{Parent: "projects/demo", Limit: 1000, MaxBytes: 600 << 10}, false)
	require.NoError(t, err)
	assert.Len(t, rows, 3)
	assert.True(t, more)
}

func TestPagesOfDiscoveryEndAtWhatGRPCClientsAccept(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	template, err := g.Sim.Magnum.Create("clustertemplates",
		simkit.Object{"name": "theirs", "coe": "kubernetes", "image_id": "fedora-coreos-38", "external_network_id": "public"})
	require.NoError(t, err)
	const count = 5
	for range count {
		name, err := g.Sim.Magnum.Create("clusters", simkit.Object{"name": "theirs", "cluster_template_id": path.Base(template)})
		require.NoError(t, err)
		require.NoError(t, g.Sim.Magnum.Edit(name, func(cluster simkit.Object) { cluster["name"] = strings.Repeat("a", 900<<10) }))
	}
	assert.Equal(t, count, countItems(t, (*v1.DiscoverClustersResponse).GetClusters, func(token string) (*v1.DiscoverClustersResponse, error) {
		return v1.NewProviderServiceClient(g.Conn).DiscoverClusters(t.Context(), &v1.DiscoverClustersRequest{Name: "providers/sim-openstack", PageToken: token})
	}))
}

func TestFiltersTakeShortNamesInAnyCase(t *testing.T) {
	t.Parallel()
	g := startIdle(t)
	g.createWeb(`"gke": {}`).OK()
	created := g.Post(web+"/nodePools?nodePoolId=main", `{}`).Name()

	for filter, want := range map[string][]string{
		`provider = sim-gcp`: {web}, `provider = Providers/SIM-GCP`: {web}, `provider = sim-*`: {web}, `provider = prov*`: {web},
		`provider = gcp`: nil, `provider != sim-gcp`: nil,
	} {
		assert.ElementsMatch(t, want, g.Get(filtered(clusters, filter)).Column("clusters", "name"), filter)
	}
	for filter, want := range map[string][]string{
		`verb = CREATE`: {web, pool}, `verb = Update`: nil, `verb != CREATE`: nil,
		`target = web`: {web}, `target = clusters/WEB`: {web}, `target = ` + strings.ToLower(pool): {pool},
		`target = web/nodePools/*`: {pool}, `target = ` + web + `*`: {web, pool}, `target = demo`: nil, `target = c*`: nil,
	} {
		assert.ElementsMatch(t, want, g.Get(filtered("projects/demo/operations", filter)).Column("operations", "metadata.target"), filter)
	}

	// Watches test events in memory, and must agree with the list.
	id := resource.Name(created).ID()
	for filter, want := range map[string][]string{
		`target = WEB`: {web}, `target = nodepools/m*`: {pool}, `target = ` + strings.ToUpper(pool): {pool}, `target = c*`: nil,
		`operation = ` + id: {pool}, `operation = operations/` + id: {pool}, `operation = ` + created: {pool},
	} {
		assert.ElementsMatch(t, want, g.Get(filtered("projects/demo/events", filter)).Column("events", "target"), filter)
		passes, err := store.EventTest(store.Page{Filter: filter})
		require.NoError(t, err)
		var watched []string
		for _, event := range []*v1.Event{{Target: web}, {Target: pool, Operation: created}} {
			if passes(store.Event{Message: event, Target: resource.Name(event.GetTarget())}) {
				watched = append(watched, event.GetTarget())
			}
		}
		assert.Equal(t, want, watched, filter)
	}
}
