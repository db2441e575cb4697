package events_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
)

func TestEventsFollowTheirTargetsLabels(t *testing.T) {
	w := start(t, options{})
	w.Grant(demo, "viewer", tenant, `resource.labels["env"] == "dev"`)
	s := w.watch(tenant, &request{})
	w.create("db", "prod")
	w.create("web", "dev")
	assert.Equal(t, "CREATED "+web, line(s.next()))
	assert.Equal(t, []string{"CREATED " + web}, list(w.As(tenant), "events"))

	w.Patch(web, `{"labels": {"env": "prod"}}`).OK()
	w.Patch(db, `{"labels": {"env": "dev"}}`).OK()
	assert.Equal(t, "UPDATED "+db, line(s.next()))
	assert.Equal(t, []string{"UPDATED " + db, "CREATED " + db}, list(w.As(tenant), "events"))

	// A namesake's labels open nothing of what went before it.
	w.Work()
	w.Delete(web).Succeeds()
	w.create("web", "dev")
	assert.Len(t, list(w.As(tenant), "events?filter=type%3DCREATED+target%3D"+web), 2, "each was created as dev")
	assert.Empty(t, list(w.As(tenant), "events?filter=type%3DDELETED"), "the first was deleted as prod")
}

func TestANewProjectDoesNotSeeItsNamesakesEvents(t *testing.T) {
	w := start(t, options{})
	w.Delete(demo).OK()
	w.Post("projects?projectId=demo", `{}`).OK()
	w.Grant(demo, "admin", tenant, "")
	assert.Equal(t, []string{"POLICY_CHANGED " + demo, "CREATED " + demo}, list(w.As(tenant), demo+"/events"))
}

func TestOnlyThoseWhoCanReadAPolicySeeItsChanges(t *testing.T) {
	w := start(t, options{})
	w.Grant(demo, "viewer", tenant, "")
	viewer, owner := w.watch(tenant, &request{Parent: demo}), w.watch(admin, &request{Parent: demo})
	w.Grant(demo, "editor", "user:dev@example.com", "")

	event := viewer.next()
	assert.Equal(t, "POLICY_CHANGED "+demo, line(event))
	assert.Empty(t, event.GetChanges())
	assert.NotEmpty(t, owner.next().GetChanges())
	assert.False(t, w.As(tenant).Get("events").OK().Objects("events")[0].Has("changes"))
	assert.True(t, w.Get("events").OK().Objects("events")[0].Has("changes"))
}

func TestARevokedGrantStopsShowing(t *testing.T) {
	w := start(t, options{})
	w.create("web", "prod")
	w.create("db", "prod")
	w.open(tenant, &request{Parent: demo}).ends(codes.PermissionDenied, "PERMISSION_DENIED")
	w.Grant(web, "viewer", tenant, "")
	w.Grant(db, "viewer", tenant, "")
	s := w.watch(tenant, &request{Parent: demo})
	w.describe(db, "seen")
	require.Equal(t, "UPDATED "+db, line(s.next()))

	w.Post(db+":setIamPolicy", `{"policy": {}}`).OK()
	w.describe(db, "hidden")
	w.describe(web, "seen")
	require.Equal(t, "UPDATED "+web, line(s.next()))

	w.replica().Post(web+":setIamPolicy", `{"policy": {}}`).OK()
	s.ends(codes.PermissionDenied, "PERMISSION_DENIED")
}

func TestAQuietWatchEndsWhenItsGrantExpires(t *testing.T) {
	w := start(t, options{})
	expiry := time.Now().Add(4 * time.Second)
	w.Grant(demo, "viewer", tenant, `request.time < timestamp("`+expiry.Format(time.RFC3339Nano)+`")`)
	w.open(tenant, &request{Parent: demo}).ends(codes.PermissionDenied, "PERMISSION_DENIED")
	assert.True(t, time.Now().After(expiry), "it ended early")
}

func TestWatchesAreLimitedForEachCaller(t *testing.T) {
	w := start(t, options{WatchesPerCaller: 2})
	first := w.watch(tenant, &request{})
	w.watch(tenant, &request{})
	w.open(tenant, &request{}).ends(codes.ResourceExhausted, "TOO_MANY_WATCHES")
	assert.Equal(t, "1", w.As(tenant).Get("events:watch").Refused("TOO_MANY_WATCHES").Header.Get("Retry-After"))
	w.watch(admin, &request{})

	first.stop()
	require.Eventually(t, func() bool {
		_, err := w.open(tenant, &request{}).Recv()
		return err == nil
	}, time.Minute, 10*time.Millisecond)
}
