package access_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// everyPage returns the names in a list, and how many pages it took.
func everyPage(c gatewaytest.Client, path, list string, size int) (names []string, pages int) {
	for token := ""; pages == 0 || token != ""; pages++ {
		page := c.Get(fmt.Sprintf("%s?pageSize=%d&pageToken=%s", path, size, token))
		names, token = append(names, column(page, list, "name")...), page.Text("nextPageToken")
	}
	return names, pages
}

func TestListsShowExactlyWhatTheCallerMayGet(t *testing.T) {
	g := start(t)
	g.Post("projects?projectId=demo2", `{"labels": {"team": "a"}}`).OK()
	create(g.Client, web+"2", `"labels": {"team": "b"}`, `"initialNodePools": {"p": {"nodeCount": 1, "labels": {"team": "a"}}}`).OK()
	create(g.Client, "projects/demo2/clusters/api").OK()
	g.Patch(pool, `{"nodeCount": 2}`).OK()
	for i, grant := range [][2]string{
		{demo, ""}, {web, ""}, {pool, ""}, {provider, ""}, {"root", teamA}, {demo, `!has(resource.labels.team)`},
		{"root", `resource.name.startsWith("projects/demo2") || resource.labels["team"] in ["b"]`},
		{"root", `resource.type == "fleetgate.dev/NodePool"`},
	} {
		member := fmt.Sprint("user:", i)
		g.Grant(grant[0], "viewer", member, grant[1])
		var shown, hidden int
		for list, path := range map[string]string{
			"providers": "providers", "projects": "projects", "clusters": "projects/-/clusters",
			"nodePools": "projects/-/clusters/-/nodePools", "operations": "projects/-/operations",
		} {
			var gettable []string
			for _, name := range column(g.Get(path), list, "name") {
				if g.As(member).Get(name).Reason() == "" {
					gettable, shown = append(gettable, name), shown+1
				} else {
					hidden++
				}
			}
			listed, _ := everyPage(g.As(member), path, list, 1)
			assert.Equal(t, gettable, listed, grant)
		}
		assert.Positive(t, min(shown, hidden), grant)
	}
}

func TestACallerWithManyScopesSeesOnlyThose(t *testing.T) {
	t.Parallel()
	g, _, mine := fleet(t, 3000)
	for i := range 20 {
		g.Grant(demo, "viewer", userOf("label"), fmt.Sprintf(`resource.labels.team == "nobody-%d"`, i))
	}
	names, pages := everyPage(g.As(userOf("label")), clusters, "clusters", 50)
	assert.Equal(t, mine, names)
	assert.Equal(t, 1, pages, "after its first read, a page goes by the index")
}

// The ways in which fleet shows its three clusters, each to the user of that name.
var ways = []string{"binding", "label", "unindexed"}

// fleet returns a gateway with size clusters, and the names of three that lie far apart.
func fleet(tb testing.TB, size int) (g *gatewaytest.Gateway, db *pgx.Conn, mine []string) {
	tb.Helper()
	g = gatewaytest.Start(tb, gatewaytest.Options{NoWorkers: true})
	for i := 1; i <= 3; i++ {
		mine = append(mine, fmt.Sprintf("%s/c%06d-mine", clusters, i*size/3))
		create(g.Client, mine[i-1], `"labels": {"team": "a"}`).OK()
		g.Grant(mine[i-1], "viewer", userOf("binding"), "")
	}
	g.Grant(demo, "viewer", userOf("label"), teamA)
	g.Grant(demo, "viewer", userOf("unindexed"), `resource.name.endsWith("-mine")`)
	create(g.Client, web, `"labels": {"team": "b"}`).OK()

	db, err := pgx.Connect(tb.Context(), g.DatabaseURL)
	require.NoError(tb, err)
	tb.Cleanup(func() { db.Close(tb.Context()) })
	_, err = db.Exec(tb.Context(), `
		INSERT INTO resources (name, uid, labels, type, project, provider, location, kind, standing, deleting, reconciling, drifted,
			etag, generation, create_time, update_time, fields, status)
		SELECT project || '/clusters/c' || lpad(i::text, 6, '0'), gen_random_uuid(), jsonb_build_object('team', 't' || i % 1000, 'tier', 't' || i % 50),
			type, project, provider, location, kind, standing, deleting, reconciling, drifted, etag, generation, create_time, update_time, fields, status
		FROM resources, generate_series(1, $1::int) i WHERE name = $2`, size-4, web)
	require.NoError(tb, err)
	_, err = db.Exec(tb.Context(), `VACUUM ANALYZE resources`)
	require.NoError(tb, err)
	return g, db, mine
}

func TestAPageReadsFewRowsOfALargeFleet(t *testing.T) {
	t.Parallel()
	g, db, mine := fleet(t, 20_000)
	g.Grant(demo, "viewer", userOf("viewer"), "")
	rowsRead := func() (rows int) {
		assert.NoError(t, db.QueryRow(t.Context(), `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'resources'`).Scan(&rows))
		return rows
	}
	for way, page := range map[string]struct {
		query string
		most  int
	}{
		"binding": {"", 100}, "label": {"", 100}, "unindexed": {"", 2600},
		"viewer": {"?pageSize=10&filter=labels.tier=t7", 30},
	} {
		var began time.Time
		require.NoError(t, db.QueryRow(t.Context(), `SELECT now()`).Scan(&began))
		before := rowsRead()
		// A connection reports its counts as it ends, so the page is read through a replica of its own.
		t.Run(way, func(t *testing.T) {
			own := *g
			own.Client = g.In(t)
			own.Replica(gatewaytest.Options{NoWorkers: true}).As(userOf(way)).Get("projects/-/clusters" + page.query).OK()
		})
		require.Eventually(t, func() (ended bool) {
			err := db.QueryRow(t.Context(), `SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = current_database() AND backend_start > $1`, began).Scan(&ended)
			return err == nil && ended && rowsRead() >= before+len(mine)
		}, time.Minute, 10*time.Millisecond)
		t.Log(way, "read", rowsRead()-before, "rows")
		assert.LessOrEqual(t, rowsRead()-before, page.most, way)
	}
	for _, way := range ways {
		names, _ := everyPage(g.As(userOf(way)), "projects/-/clusters", "clusters", 50)
		assert.Equal(t, mine, names, way)
	}
}

func BenchmarkListThreeOf100000(b *testing.B) {
	g, _, mine := fleet(b, 100_000)
	for _, way := range ways {
		b.Run(way, func(b *testing.B) {
			var (
				names []string
				pages int
			)
			for b.Loop() {
				names, pages = everyPage(g.In(b).As(userOf(way)), "projects/-/clusters", "clusters", 50)
			}
			require.Equal(b, mine, names)
			b.ReportMetric(float64(pages), "pages")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*pages), "ms/page")
		})
	}
}
