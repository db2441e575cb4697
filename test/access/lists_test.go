package access_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// everyPage returns the names in a list, and how many pages it took.
func everyPage(c gatewaytest.Client, path, list string, size int) (names []string, pages int) {
	for token := ""; pages == 0 || token != ""; pages++ {
		page := c.Get(fmt.Sprintf("%s?pageSize=%d&pageToken=%s", path, size, token))
		names, token = append(names, page.Column(list, "name")...), page.Text("nextPageToken")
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
			for _, name := range g.Get(path).Column(list, "name") {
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

func TestAPageTokenSaysNothingOfTheHiddenRowsThatFollow(t *testing.T) {
	t.Parallel()
	g, _, _ := fleet(t, 30)
	for _, order := range []string{"name", "name+desc"} {
		token := func(filter string) string {
			return g.As(userOf("unindexed")).Get(clusters + "?pageSize=1&orderBy=" + order + "&filter=" + filter).OK().Text("nextPageToken")
		}
		assert.Len(t, token("kind=GKE"), len(token("name=*-mine")), order)
	}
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

	db = pgtest.Connect(tb, g.DatabaseURL)
	_, err := db.Exec(tb.Context(), `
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

// rowsReadBy returns how many rows of resources Postgres reads for one GET.
func rowsReadBy(t *testing.T, g *gatewaytest.Gateway, db *pgx.Conn, caller, path string) int {
	t.Helper()
	rowsRead := func() (rows int) {
		assert.NoError(t, db.QueryRow(t.Context(), `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'resources'`).Scan(&rows))
		return rows
	}
	var began time.Time
	require.NoError(t, db.QueryRow(t.Context(), `SELECT now()`).Scan(&began))
	before := rowsRead()
	// A connection reports its counts as it ends, so the page is read through a replica of its own.
	t.Run(caller, func(t *testing.T) {
		own := *g
		own.Client = g.In(t)
		own.Replica(gatewaytest.Options{NoWorkers: true}).As(caller).Get(path).OK()
	})
	require.Eventually(t, func() (ended bool) {
		err := db.QueryRow(t.Context(), `SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = current_database() AND backend_start > $1`, began).Scan(&ended)
		return err == nil && ended && rowsRead() >= before+3
	}, time.Minute, 10*time.Millisecond)
	t.Log(caller, path, "read", rowsRead()-before, "rows")
	return rowsRead() - before
}

func TestAPageReadsFewRowsOfALargeFleet(t *testing.T) {
	t.Parallel()
	g, db, mine := fleet(t, 20_000)
	g.Grant(demo, "viewer", userOf("viewer"), "")
	for way, page := range map[string]struct {
		query string
		most  int
	}{
		"binding": {"", 100}, "label": {"", 100}, "unindexed": {"", 2600},
		"viewer": {"?pageSize=10&filter=labels.tier=t7", 30},
	} {
		assert.LessOrEqual(t, rowsReadBy(t, g, db, userOf(way), "projects/-/clusters"+page.query), page.most, way)
	}
	for _, way := range ways {
		names, _ := everyPage(g.As(userOf(way)), "projects/-/clusters", "clusters", 50)
		assert.Equal(t, mine, names, way)
	}
}

func TestAPageOfPoolsReadsFewRowsOfALargeFleet(t *testing.T) {
	t.Parallel()
	g, db, mine := fleet(t, 10_000)
	g.Post(web+"/nodePools?nodePoolId=main", `{"nodeCount": 1}`).OK()
	// Every cluster gets a pool without labels. A connection of its own keeps this out of the counts.
	setup, err := pgx.Connect(t.Context(), g.DatabaseURL)
	require.NoError(t, err)
	for _, sql := range []string{`
		INSERT INTO resources (name, uid, cluster_uid, labels, type, project, provider, location, kind, standing, deleting, reconciling, drifted,
			etag, generation, create_time, update_time, fields, status)
		SELECT c.name || '/nodePools/p', gen_random_uuid(), c.uid, p.labels, p.type, p.project, p.provider, p.location, p.kind, p.standing,
			false, false, false, p.etag, p.generation, p.create_time, p.update_time, p.fields, p.status
		FROM resources c, resources p WHERE c.type = 'clusters' AND p.type = 'nodePools'`,
		`VACUUM ANALYZE resources`,
	} {
		_, err = setup.Exec(t.Context(), sql)
		require.NoError(t, err)
	}
	require.NoError(t, setup.Close(t.Context()))
	require.Eventually(t, func() (reported bool) {
		err := db.QueryRow(t.Context(), `SELECT n_tup_ins > 20000 AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1)
			FROM pg_stat_user_tables WHERE relname = 'resources'`, setup.PgConn().PID()).Scan(&reported)
		return err == nil && reported
	}, time.Minute, 10*time.Millisecond)

	g.Grant(demo, "viewer", userOf("viewer"), "")
	g.Grant(demo, "viewer", userOf("fifth"), `resource.labels.tier in ["t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7", "t8", "t9"]`)
	for _, page := range []struct {
		way, query string
		most       int
	}{
		{"label", "", 100}, {"binding", "", 100}, {"fifth", "?pageSize=10", 300},
		{"viewer", "?filter=cluster.labels.team=a", 100}, {"viewer", "?pageSize=10&filter=cluster.labels.tier=t7", 1500},
	} {
		assert.LessOrEqual(t, rowsReadBy(t, g, db, userOf(page.way), allPools+page.query), page.most, page)
	}
	names, pages := everyPage(g.As(userOf("label")), allPools, "nodePools", 50)
	assert.Equal(t, []string{mine[0] + "/nodePools/p", mine[1] + "/nodePools/p", mine[2] + "/nodePools/p"}, names)
	assert.Equal(t, 1, pages)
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
