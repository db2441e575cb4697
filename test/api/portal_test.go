package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// ids returns the last parts of the names that Column returned, as one text.
func ids(names []string) string {
	for i, name := range names {
		names[i] = path.Base(name)
	}
	return strings.Join(names, " ")
}

// mixedFleet returns a gateway whose workers have stopped, with these clusters in the order of their creation:
// web is PAUSED, db has drifted and expires, bad has FAILED, and api in another project is waiting to be created.
func mixedFleet(t *testing.T) (g gateway, failed *gatewaytest.Answer) {
	g = startIdle(t)
	stop := g.Work()
	g.createWeb(`"labels": {"team": "a", "example.com/tier": "1"}, "version": "1.33.9", ` + withPool).Succeeds()
	g.Post(clusters+"?clusterId=db", cluster(`"labels": {"team": "a"}, "version": "1.33.12", "expireTime": "2099-01-31T09:00:00Z",
		"gke": {"locations": ["europe-west1-b"], "resourceLabels": {"owner": "x"}}, "initialNodePools": {"data": {"nodeCount": 3}}`)).Succeeds()
	g.Sim.Inject(simkit.Fault{Match: simkit.On("POST", "/clusters$"), Status: http.StatusBadRequest})
	failed = g.Post(clusters+"?clusterId=bad", cluster(withPool)).Fails("UPSTREAM_REFUSED")
	stop()

	drift, err := http.NewRequestWithContext(t.Context(), http.MethodPost,
		g.Sim.URL+"/v1beta1/projects/sim-project/locations/europe-west1/clusters/db:setResourceLabels",
		strings.NewReader(fmt.Sprintf(`{"resourceLabels": {"owner": "y"}, "labelFingerprint": %q}`, g.upstream(clusters+"/db").Text("labelFingerprint"))))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(drift)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	g.Until(clusters+"/db", func(db *gatewaytest.Answer) bool { g.Sync(); return db.Has("status.drift") })

	g.Patch(web, `{"management": {"mode": "PAUSED"}}`).OK()
	g.Patch(clusters+"/db/nodePools/data", `{"management": {"mode": "OBSERVE"}}`).OK()
	g.Post("projects?projectId=demo-2", `{}`).OK()
	g.Grant("projects/demo-2", "editor", "user:ci@example.com", "")
	g.As("user:ci@example.com").Post("projects/demo-2/clusters?clusterId=api", cluster(`"gke": {}, "initialNodePools": {"new": {"nodeCount": 3}}`)).OK()
	return g, failed
}

func TestAPortalFindsSortsAndCounts(t *testing.T) {
	t.Parallel()
	g, failed := mixedFleet(t)
	const all, allPools, summarize = "projects/-/clusters", "projects/-/clusters/-/nodePools", "projects/-/clusters:summarize"
	summary := func(filter, groupBy string) (groups []string) {
		for _, group := range g.Get(filtered(summarize, filter) + "&groupBy=" + url.QueryEscape(groupBy)).OK().Objects("groups") {
			groups = append(groups, fmt.Sprint(group.Get("values"), " ", group.Int("clusters"), " ", group.Int("nodes")))
		}
		return groups
	}

	// Each filter has the clusters, and then the pools.
	for filter, want := range map[string][2]string{
		`management.mode = paused`:  {"web", ""},
		`management.mode != MANAGE`: {"web", "data"},
		`drifted = true`:            {"db", ""},
		`drifted = false`:           {"api bad web", "new main data main"},
		`reconciling = true`:        {"api", "new"},
		`project = demo`:            {"bad db web", "main data main"},
		`project != projects/demo`:  {"api", "new"},
		`name = "*EB*"`:             {"web", "main"},
		`state = DEGRADED OR state = MISSING OR state = FAILED`: {"bad", "main"},
	} {
		assert.Equal(t, want[0], ids(g.Get(filtered(all, filter)).Column("clusters", "name")), filter)
		assert.Equal(t, want[1], ids(g.Get(filtered(allPools, filter)).Column("nodePools", "name")), filter)
	}
	for filter, want := range map[string]string{
		`expire_time:*`:                          "db",
		`NOT expire_time:*`:                      "api bad web",
		`expire_time <= "2099-01-31T09:00:00Z"`:  "db",
		`expireTime < 2099-01-31T10:00:00+01:00`: "",
		`name = "clusters/*d*"`:                  "bad db",
	} {
		assert.Equal(t, want, ids(g.Get(filtered(all, filter)).Column("clusters", "name")), filter)
	}

	for query, want := range map[string]string{
		"orderBy=name+desc":                             "web db bad api",
		"orderBy=create_time":                           "web db bad api",
		"orderBy=+createTime++DESC":                     "api bad db web",
		"orderBy=name+asc":                              "api bad db web",
		"orderBy=create_time+desc&filter=labels.team=a": "db web",
		"orderBy=create_time&filter=labels.team=a":      "web db",
		"orderBy=name+desc&filter=labels.team=a":        "web db",
	} {
		var names []string
		for token := ""; names == nil || token != ""; {
			page := g.Get(all + "?pageSize=1&" + query + "&pageToken=" + token)
			names, token = append(names, page.Column("clusters", "name")...), page.Text("nextPageToken")
		}
		assert.Equal(t, want, ids(names), query)
	}
	assert.Equal(t, "new main data main", ids(g.Get(allPools+"?orderBy=create_time+desc").Column("nodePools", "name")))
	invalid(t, g.Get(all+"?orderBy=name+desc&pageToken="+g.Get(all+"?pageSize=1").Text("nextPageToken")), "page_token")
	for _, order := range []string{"kind", "name+down", "name,create_time", "name+desc+desc", "desc"} {
		invalid(t, g.Get(all+"?orderBy="+order), "order_by")
	}

	assert.Equal(t, []string{"<nil> 4 5"}, summary("", ""))
	assert.Empty(t, summary("kind = EKS", ""))
	assert.Equal(t, []string{"map[labels.team:] 2 0", "map[labels.team:a] 2 5"}, summary("", "labels.team"))
	assert.Equal(t, []string{"map[kind:GKE status.version:" + g.Get(web).Text("status.version") + "] 1 2"}, summary("name = web", "kind, status.version"))
	assert.Equal(t, []string{"map[project:projects/demo] 3 5", "map[project:projects/demo-2] 1 0"}, summary("", "project"))
	// Each group's value is a filter for its clusters.
	for _, field := range []string{
		"name", "project", "kind", "state", "provider", "location", "status.version", "management.mode",
		"drifted", "reconciling", "expire_time", `labels."example.com/tier"`,
	} {
		groups, err := v1.NewClusterServiceClient(g.Conn).SummarizeClusters(t.Context(), &v1.SummarizeClustersRequest{Parent: "projects/-", GroupBy: field})
		require.NoError(t, err, field)
		checked := 0
		for _, group := range groups.GetGroups() {
			if value := group.GetValues()[field]; value != "" {
				checked++
				assert.Len(t, g.Get(filtered(all, fmt.Sprintf("%s = %q", field, value))).OK().Objects("clusters"), int(group.GetClusters()), field)
			}
		}
		assert.Positive(t, checked, field)
	}
	for _, fields := range []string{"colour", "labels", "labels.", "labels.a%00", "kind,kind", "kind,", "kind,state,name,project", "1);--"} {
		invalid(t, g.Get(summarize+"?groupBy="+strings.ReplaceAll(fields, ";", "%3B")), "group_by")
	}
	invalid(t, g.Get(filtered(summarize, "drifted = maybe")), "filter")
	g.Get("projects/none/clusters:summarize").Refused("NOT_FOUND")

	cancelled := g.Patch(clusters+"/db", `{"version": "1.34"}`).OK()
	g.Post(cancelled.Name()+":cancel", `{}`).OK()
	cancelled.Fails("CANCELLED")
	for filter, want := range map[string]string{
		`failed = true`:                    "bad",
		`failed = false AND verb = create`: "api db web",
		`phase = queued`:                   "api",
		`requester = "user:ci@*"`:          "api",
		`verb = create AND create_time >= "` + failed.Text("metadata.createTime") + `"`: "api bad",
		`create_time < "` + failed.Text("metadata.createTime") + `"`:                    "db web",
		`NOT create_time > 2099-01-01T00:00:00Z AND done = false`:                       "api",
	} {
		assert.Equal(t, want, ids(g.Get(filtered("projects/-/operations", filter)).Column("operations", "metadata.target")), filter)
	}

	last := g.Get(filtered("events", "operation = "+failed.Name())).OK().Objects("events")[0]
	assert.Equal(t, failed.Get("error"), last.Get("error"))
	assert.Equal(t, []string{last.Text("name")}, g.Get(filtered("events", "failed = true")).Column("events", "name"))
	assert.NotContains(t, g.Get(filtered("events", "failed = false")+"&pageSize=1000").Column("events", "name"), last.Text("name"))
}

func TestAWatchOfFailuresGetsTheirErrors(t *testing.T) {
	t.Parallel()
	g := start(t)
	watch, err := v1.NewEventServiceClient(g.Conn).WatchEvents(t.Context(), &v1.WatchEventsRequest{Filter: "failed = true"})
	require.NoError(t, err)
	message, err := watch.Recv()
	require.NoError(t, err)

	g.createWeb(withPool).Succeeds()
	g.Sim.Inject(simkit.Fault{Match: simkit.On("POST", "/clusters$"), Status: http.StatusBadRequest})
	failed := g.Post(clusters+"?clusterId=bad", cluster(withPool)).Fails("UPSTREAM_REFUSED")
	for message.GetEvent() == nil {
		message, err = watch.Recv()
		require.NoError(t, err)
	}
	assert.Equal(t, failed.Name(), message.GetEvent().GetOperation())
	assert.Equal(t, failed.Text("error.message"), message.GetEvent().GetError().GetMessage())
}
