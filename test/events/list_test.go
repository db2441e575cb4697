package events_test

import (
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

func TestTheLogShowsOwnWritesNewestFirst(t *testing.T) {
	w := start(t, options{})
	op := w.create("web", "prod").Name()
	w.Grant("root", "viewer", tenant, "")
	w.As(tenant).Delete(web).Refused("PERMISSION_DENIED")

	inProject := []string{"REFUSED " + web, "CREATED " + web, "CREATED " + demo}
	assert.Equal(t, inProject, list(w.Client, demo+"/events"))
	assert.Equal(t, inProject, list(w.Client, "projects/-/events"))
	assert.Equal(t, []string{"REFUSED " + web, "POLICY_CHANGED root", "CREATED " + web, "CREATED providers/sim-azure", "CREATED providers/sim-openstack", "CREATED providers/sim-aws", "CREATED providers/sim-gcp", "CREATED " + demo},
		list(w.As(tenant), "events"))

	events := w.Get("events").Objects("events")
	assert.Equal(t, demo+"/events/8", events[0].Text("name"))
	assert.Equal(t, tenant, events[0].Text("actor"))
	assert.Equal(t, "events/7", events[1].Text("name"))
	assert.Equal(t, op, events[2].Text("operation"))
	assert.Equal(t, "POLICY_CHANGED root", line(w.watch(admin, &request{ResumeToken: events[2].Text("resumeToken")}).next()))
	w.Get("projects/absent/events").Refused("NOT_FOUND")
}

func TestListsGiveOneTokenForAllPages(t *testing.T) {
	w := start(t, options{})
	w.Post("projects?projectId=other", `{}`).OK()
	w.Post("providers?providerId=other", `{"gcp": {"project": "other-project", "endpoint": "`+w.Sim.URL+`"}}`).OK()
	w.create("db", "prod")
	w.Post(demo+"/clusters?clusterId=web",
		`{"provider": "providers/sim-gcp", "location": "europe-west1-b", "gke": {}, "initialNodePools": {"a": {"nodeCount": 1}, "b": {"nodeCount": 1}}}`).OK()

	for _, path := range []string{"projects", "providers", demo + "/clusters", web + "/nodePools", "events"} {
		first := w.Get(path + "?pageSize=1").OK()
		require.NotEmpty(t, first.Text("nextPageToken"), path)
		require.NotEmpty(t, first.Text("resumeToken"), path)
		w.emit(1, time.Now(), path)
		assert.Equal(t, first.Text("resumeToken"), w.Get(path+"?pageToken="+first.Text("nextPageToken")).OK().Text("resumeToken"), path)
		assert.Equal(t, path, w.watch(admin, &request{ResumeToken: first.Text("resumeToken")}).next().GetMessage())
	}
}

func TestAFilterMeansTheSameInAListAReplayAndALiveWatch(t *testing.T) {
	w := start(t, options{})
	past, before := time.Date(2001, 2, 3, 4, 5, 6, 123456789, time.UTC), w.now()
	w.watch(admin, &request{}) // From here on, the replica has the events in memory.
	op := w.create("web", "prod").Name()
	w.create("db", "prod")
	w.As(tenant).Delete(db).Refused("PERMISSION_DENIED")
	w.emit(1, past, "")
	w.Grant("root", "viewer", tenant, "")
	cold := w.replica()

	for filter, want := range map[string][]string{
		"type = refused":                                  {"REFUSED " + db},
		`actor = "user:tenant@*"`:                         {"REFUSED " + db},
		"operation = " + op:                               {"CREATED " + web},
		"target = */clusters/*":                           {"CREATED " + web, "CREATED " + db, "REFUSED " + db},
		"target = */clusters/w_b":                         nil,
		"target = */clusters/w.b":                         nil,
		"target = */db type != CREATED OR type = DELETED": {"REFUSED " + db},
		"time < 2002-01-01T00:00:00+01:00":                {"UPDATED " + demo},
		"time = " + past.Format(time.RFC3339Nano):         {"UPDATED " + demo},
		"time < " + past.Format(time.RFC3339Nano):         nil,
		"NOT time > 2001-02-03T04:05:06.123456Z":          {"UPDATED " + demo},
	} {
		// The last event always passes, and so marks the end.
		filter, want = "("+filter+") OR target = root", append(want, "POLICY_CHANGED root")
		listed := list(w.Client, "events?filter="+url.QueryEscape(filter))
		slices.Reverse(listed)
		assert.Equal(t, want, listed, filter)
		for _, replica := range []world{w, cold} {
			s := replica.watch(admin, &request{Filter: filter, ResumeToken: before})
			for _, each := range want {
				require.Equal(t, each, line(s.next()), filter)
			}
		}
	}
}

func TestBadInputNamesItsField(t *testing.T) {
	w := start(t, options{})
	for path, field := range map[string]string{
		"events?filter=type%3DBORN":               "filter",
		"events?filter=time>yesterday":            "filter",
		"events?pageToken=x":                      "page_token",
		"projects/Demo/events":                    "parent",
		"projects/Demo/events:watch":              "parent",
		"events:watch?filter=type%3DBORN":         "filter",
		"events:watch?filter=time>yesterday":      "filter",
		"events:watch?filter=colour%3Dred":        "filter",
		"events:watch?resumeToken=x":              "resume_token",
		"events:watch?resumeToken=AAAA" + w.now(): "resume_token",
	} {
		assert.Equal(t, []string{field}, w.Get(path).Refused("INVALID_ARGUMENT").Fields(), path)
	}
}

func TestTokensOfAnotherLogAreOutOfRange(t *testing.T) {
	w := start(t, options{})
	void := func(w world) {
		require.NoError(t, w.store.Write(t.Context(), resource.Root, func(tx *store.Tx) error {
			tx.VoidResumeTokens()
			return nil
		}))
	}
	// Test databases are copies of one template, and so start with one epoch.
	other := newWorld(t, options{})
	void(other)
	w.open(admin, &request{ResumeToken: other.now()}).ends(codes.OutOfRange, "RESUME_TOKEN_EXPIRED")

	before, open := w.now(), w.watch(admin, &request{})
	void(w)
	open.ends(codes.OutOfRange, "RESUME_TOKEN_EXPIRED")
	w.Get("events:watch?resumeToken=" + before).Refused("RESUME_TOKEN_EXPIRED")

	fresh := w.watch(admin, &request{ResumeToken: w.now()})
	w.describe(demo, "after")
	assert.Equal(t, v1.Event_UPDATED, fresh.next().GetType())
}

func TestPruningTakesOnlyWhatIsOld(t *testing.T) {
	w := start(t, options{EventRetention: time.Hour, OperationRetention: time.Hour})
	unfinished := w.create("web", "prod").Name()
	update := func(id string) string { return w.Patch(web+"?requestId="+id, `{"description": "`+id+`"}`).Name() }
	tooOld := w.now()
	old := update("old")
	w.emit(2500, time.Now(), "old")
	oldest := w.now()
	_, err := pgtest.Connect(w.t, w.DatabaseURL).Exec(t.Context(), `
		UPDATE events SET time = time - interval '2 hours';
		UPDATE operations SET end_time = end_time - interval '2 hours';
		UPDATE requests SET create_time = create_time - interval '2 hours'`)
	require.NoError(t, err)
	young := update("young")
	w.emit(1, time.Now().Add(-2*time.Hour), "old, but behind a young one")
	w.now()

	require.NoError(t, w.store.PruneEvents(t.Context(), time.Hour))
	require.NoError(t, w.store.PruneOperations(t.Context(), time.Hour))
	assert.Equal(t, []string{"UPDATED " + demo, "UPDATED " + web}, list(w.Client, "events"))
	w.Get("events:watch?resumeToken=" + tooOld).Refused("RESUME_TOKEN_EXPIRED")
	assert.Equal(t, young, w.watch(admin, &request{ResumeToken: oldest}).next().GetOperation())
	w.Get(old).Refused("NOT_FOUND")
	w.Get(unfinished).OK()
	assert.Equal(t, young, update("young"))
	assert.NotEqual(t, old, update("old"))
}

func TestMaintainPublishesAndPrunes(t *testing.T) {
	w := start(t, options{EventRetention: time.Millisecond, OperationRetention: time.Millisecond})
	w.create("web", "prod")
	w.describe(web, "done at once")
	w.Maintain()
	conn := pgtest.Connect(w.t, w.DatabaseURL)
	require.Eventually(t, func() (empty bool) {
		return conn.QueryRow(t.Context(), `SELECT NOT EXISTS (
			SELECT FROM new_events UNION ALL SELECT FROM events UNION ALL SELECT FROM operations WHERE end_time IS NOT NULL)`).Scan(&empty) == nil && empty
	}, time.Minute, 20*time.Millisecond)
	w.watch(admin, &request{ResumeToken: w.now()})
}
