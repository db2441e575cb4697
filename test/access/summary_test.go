package access_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestASummaryCountsExactlyWhatTheCallerMayGet(t *testing.T) {
	t.Parallel()
	g, _, mine := fleet(t, 6000) // More than a list may pass over.
	for _, way := range ways {
		groups := g.As(userOf(way)).Get("projects/-/clusters:summarize?groupBy=name").OK().Objects("groups")
		var names []string
		for _, group := range groups {
			names = append(names, group.Text("values.name"))
		}
		assert.Equal(t, mine, names, way)
	}
	for i, grant := range []struct {
		on, condition string
		want          int
	}{
		{demo, "", 6000},
		{"root", `resource.labels.tier == "t7" || resource.labels.team == "a"`, 123},
		{demo, `resource.labels.tier == "t7" && !resource.name.endsWith("07")`, 60},
		{demo, `resource.labels.team != "a"`, 5997},
		{demo, `resource.name == "projects/demo/clusters/c00001"`, 0},
		{"root", `resource.type == "fleetgate.dev/NodePool"`, 0},
		{"root", `request.time < timestamp("2020-01-01T00:00:00Z")`, 0},
		{provider, "", 0},
	} {
		member, counted := fmt.Sprint("user:", i), 0
		g.Grant(grant.on, "viewer", member, grant.condition)
		for _, group := range g.As(member).Get("projects/-/clusters:summarize?groupBy=kind").OK().Objects("groups") {
			counted += group.Int("clusters")
		}
		assert.Equal(t, grant.want, counted, grant)
	}
	assert.Empty(t, g.As(tenant).Get("projects/-/clusters:summarize").OK().Objects("groups"))
	g.As(tenant).Get(clusters + ":summarize").Refused(denied)

	exactly, more := g.Get(clusters+":summarize?groupBy=labels.team&filter=labels:tier"), g.Get(clusters+":summarize?groupBy=labels.team")
	assert.Len(t, exactly.Objects("groups"), 1000)
	assert.False(t, exactly.Bool("truncated"))
	assert.Equal(t, exactly.Objects("groups"), more.Objects("groups"), "the smallest groups are left out")
	assert.True(t, more.Bool("truncated"))

	// Postgres counts for an administrator, and the gateway under a condition like this.
	g.Grant(demo, "viewer", userOf("all"), `resource.name != ""`)
	for _, fields := range []string{"", "name", "labels.team", "labels.tier,violations,labels.team"} {
		path := clusters + ":summarize?groupBy=" + fields
		assert.Equal(t, g.Get(path).OK().Objects("groups"), g.As(userOf("all")).Get(path).Objects("groups"), fields)
	}

	// The copies have one create time, so their names decide.
	page := g.Get(clusters + "?orderBy=create_time+desc&pageSize=2")
	assert.Equal(t, []string{clusters + "/c005995", clusters + "/c005994"},
		g.Get(clusters+"?orderBy=create_time+desc&pageSize=2&pageToken="+page.Text("nextPageToken")).Column("clusters", "name"))
}

func TestASummaryThatTakesTooLongIsRefused(t *testing.T) {
	t.Parallel()
	g, db, _ := fleet(t, 6)
	hasty := g.Replica(gatewaytest.Options{NoWorkers: true, SummaryTime: 50 * time.Millisecond})
	_, err := db.Exec(t.Context(), `BEGIN; LOCK resources`)
	require.NoError(t, err)
	assert.Contains(t, hasty.Get(clusters+":summarize").Refused("LIMIT_REACHED").Text("error.message"), "may take 50ms")

	_, err = db.Exec(t.Context(), `ROLLBACK`)
	require.NoError(t, err)
	assert.Equal(t, 6, g.Get(clusters + ":summarize").Objects("groups")[0].Int("clusters"))
}
