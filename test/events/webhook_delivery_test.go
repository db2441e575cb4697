package events_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/types/known/anypb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/webhook"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const (
	hook = demo + "/webhooks/portal"
	// aboutDemo is a member of a webhook that leaves out the events about the webhook itself.
	aboutDemo = `"filter": "target = projects/demo"`
)

// withKey is for a replica that is quick to look for events and to try again.
func withKey(key webhook.Key) options {
	return options{NoWorkers: true, Webhooks: &webhook.Config{Key: key, Addresses: webhook.AddressRule{LoopbackOnly: true}, Interval: 25 * time.Millisecond}}
}

// startDelivering returns a world that publishes its events and delivers them.
func startDelivering(t *testing.T) world {
	w := start(t, withKey(webhook.Key("one")))
	w.Work()
	w.Maintain()
	return w
}

// addWebhook creates a webhook with more JSON members, and returns its receiver.
func (w world) addWebhook(name, members string) *gatewaytest.Receiver {
	receiver := gatewaytest.NewReceiver(w.t)
	body := simkit.MustParse(`{` + members + `}`)
	body["uri"] = receiver.URL + "/s3cret"
	w.Patch(name+"?allowMissing=true", string(body.JSON())).OK()
	return receiver
}

func (w world) untilFailing(name string, times int) *gatewaytest.Answer {
	return w.Until(name, func(a *gatewaytest.Answer) bool { return a.Int("status.failureCount") >= times })
}

func (w world) failures(name string) []simkit.Object {
	return w.Get("events?filter=" + url.QueryEscape("type = DELIVERY_FAILED AND target = "+name)).OK().Objects("events")
}

// descriptions returns the description that each delivery's event sets.
func descriptions(deliveries []gatewaytest.Delivery) (texts []string) {
	for _, d := range deliveries {
		texts = append(texts, d.Objects("data.changes")[0].Text("to"))
	}
	return texts
}

func lines(deliveries []gatewaytest.Delivery) (texts []string) {
	for _, d := range deliveries {
		texts = append(texts, d.Text("type")+" "+d.Text("data.target"))
	}
	return texts
}

func TestAnOutageLosesAndReordersNothing(t *testing.T) {
	w := startDelivering(t)
	w.Replica(withKey(webhook.Key("one"))).Work()
	w.describe(demo, "before")
	// It is disabled at first, or its pauses would double for as long as the writes take.
	receiver := w.addWebhook(hook, aboutDemo+`, "disabled": true`)
	receiver.AnswerAll(http.StatusServiceUnavailable)
	var want []string
	for i := range 30 {
		want = append(want, strconv.Itoa(i))
		w.describe(demo, want[i])
	}
	w.Patch(hook+"?updateMask=disabled", `{}`).OK()
	status := w.untilFailing(hook, 2).Object.Object("status")
	assert.Regexp(t, `^127.0.0.1:\d+ answered 503 Service Unavailable$`, status.Text("message"))
	assert.True(t, status.Has("firstFailureTime") && status.Has("nextAttemptTime"))
	assert.Len(t, w.failures(hook), 1)
	attempts := receiver.Attempts(2)
	assert.Equal(t, attempts[0].ID(), attempts[1].ID())

	var answers atomic.Int32
	receiver.Answer(func(gatewaytest.Delivery) int {
		if answers.Add(1)%13 == 0 {
			return http.StatusTooManyRequests
		}
		return http.StatusOK
	})
	accepted, ids := receiver.Accepted(len(want)), map[string]bool{}
	assert.Equal(t, want, descriptions(accepted))
	for _, d := range accepted {
		ids[d.ID()] = true
	}
	assert.Len(t, ids, len(want))
	w.Until(hook, func(a *gatewaytest.Answer) bool { return a.Has("status.lastDeliveryTime") && !a.Has("status.message") })
}

func TestAReceiverThatHangsDelaysNoOther(t *testing.T) {
	w := startDelivering(t)
	var hungUp atomic.Bool
	stuck, healthy := w.addWebhook(demo+"/webhooks/stuck", aboutDemo), w.addWebhook(hook, aboutDemo)
	stuck.Answer(func(d gatewaytest.Delivery) int {
		<-d.Request.Context().Done()
		hungUp.Store(true)
		return http.StatusGatewayTimeout
	})
	w.describe(demo, "first")
	stuck.Attempts(1)
	w.emit(20, time.Now(), "flood")
	assert.Len(t, healthy.Accepted(21), 21)
	assert.False(t, hungUp.Load())
}

func TestARefusedEventIsPassedOverAndGoneDisables(t *testing.T) {
	w := startDelivering(t)
	receiver := w.addWebhook(hook, `"filter": "target = projects/demo OR type = DELIVERY_FAILED"`)
	watcher := w.addWebhook("webhooks/watcher", `"filter": "type = DELIVERY_FAILED"`)
	receiver.Answer(func(d gatewaytest.Delivery) int {
		return map[string]int{"poison": http.StatusUnprocessableEntity, "fine": http.StatusOK, "late": http.StatusGone}[descriptions([]gatewaytest.Delivery{d})[0]]
	})
	etag := w.Get(hook).Text("etag")
	for _, text := range []string{"poison", "fine", "late"} {
		w.describe(demo, text)
	}
	disabled := w.Until(hook, func(a *gatewaytest.Answer) bool { return a.Bool("disabled") })
	assert.Equal(t, []string{"poison", "poison", "poison", "fine", "late"}, descriptions(receiver.Attempts(5)))
	assert.Equal(t, 1, disabled.Int("status.skippedEventCount"))
	assert.Contains(t, disabled.Text("status.message"), "410")
	assert.NotEqual(t, etag, disabled.Text("etag"))
	notices := watcher.Accepted(2)
	assert.Contains(t, notices[0].Text("data.message"), "passed over")
	assert.Equal(t, "disabled", notices[1].Objects("data.changes")[0].Text("field"))

	// It goes on from the same event, and is not sent its own two failures.
	receiver.AnswerAll(http.StatusOK)
	w.describe(demo, "meanwhile")
	assert.False(t, w.Patch(hook+"?updateMask=disabled", `{}`).OK().Has("status.message"))
	assert.Equal(t, []string{"fine", "late", "meanwhile"}, descriptions(receiver.Accepted(3)))
}

func TestADetailFromANewerReleaseHoldsUpNoEvent(t *testing.T) {
	w := startDelivering(t)
	receiver := w.addWebhook(hook, aboutDemo)
	failure := &spb.Status{Message: "no", Details: []*anypb.Any{{TypeUrl: "type.googleapis.com/fleetgate.v1.Newer"}}}
	require.NoError(t, w.store.Write(t.Context(), demo, func(tx *store.Tx) error {
		return tx.EmitNow(t.Context(), &v1.Event{Type: v1.Event_PHASE_CHANGED, Target: demo, Error: failure}, nil)
	}))
	assert.Equal(t, "no", receiver.Accepted(1)[0].Text("data.error.message"))
}

func TestAReplayWinsOverARoundInProgress(t *testing.T) {
	w := startDelivering(t)
	receiver := w.addWebhook(hook, aboutDemo)
	token, release := w.now(), make(chan struct{})
	receiver.Answer(func(gatewaytest.Delivery) int {
		<-release
		return http.StatusOK
	})
	w.describe(demo, "a")
	receiver.Attempts(1)
	assert.Equal(t, token, w.Post(hook+":replay", `{"resumeToken": "`+token+`"}`).OK().Text("status.resumeToken"))
	close(release)
	w.describe(demo, "b")
	accepted := receiver.Accepted(3)
	assert.Equal(t, []string{"a", "a", "b"}, descriptions(accepted))
	assert.Equal(t, accepted[0].ID(), accepted[1].ID())
}

func TestAWebhookGetsWhatAnAdminOfItsParentCanList(t *testing.T) {
	w := startDelivering(t)
	const shop = "projects/shop"
	token := w.now()
	w.Post("projects?projectId=shop", `{}`).OK()
	w.describe(shop, "an earlier tenant")
	w.addWebhook(shop+"/webhooks/old", `"disabled": true`)
	w.Delete(shop).OK()
	w.Post("projects?projectId=shop", `{}`).OK()
	w.Get(shop + "/webhooks/old").Refused("NOT_FOUND")
	w.Grant(shop, "admin", tenant, "")
	w.Post("projects?projectId=shop-2", `{}`).OK()
	w.describe(demo, "a neighbour")

	inProject, atRoot := w.addWebhook(shop+"/webhooks/all", `"disabled": true`), w.addWebhook("webhooks/all", `"disabled": true`)
	for _, name := range []string{shop + "/webhooks/all", "webhooks/all"} {
		w.Post(name+":replay", `{"resumeToken": "`+token+`"}`).OK()
		w.Patch(name, `{"disabled": false}`).OK()
	}
	check := func(receiver *gatewaytest.Receiver, listed []simkit.Object) {
		accepted := receiver.Accepted(len(listed))
		require.Len(t, accepted, len(listed))
		for i, d := range accepted {
			event := listed[len(listed)-1-i]
			assert.Equal(t, event, d.Object.Object("data"))
			assert.Equal(t, event.Text("type"), d.Text("type"))
			assert.True(t, parseTime(t, event.Text("time")).Equal(parseTime(t, d.Text("timestamp"))))
		}
	}
	check(inProject, w.As(tenant).Get(shop+"/events").Objects("events"))
	assert.Equal(t, []string{"CREATED " + shop, "POLICY_CHANGED " + shop}, lines(inProject.Accepted(2))[:2])
	all := w.Get("events").Objects("events")
	for i, event := range all {
		if event.Text("resumeToken") == token {
			check(atRoot, all[:i])
			return
		}
	}
	t.Fatal("the token is no event's")
}

func parseTime(t *testing.T, text string) time.Time {
	parsed, err := time.Parse(time.RFC3339Nano, text)
	require.NoError(t, err)
	return parsed
}

func TestACursorBehindThePrunedLogGoesOnAndSaysSo(t *testing.T) {
	w := startDelivering(t)
	receiver := w.addWebhook(hook, aboutDemo+`, "disabled": true`)
	token := w.now()
	w.describe(demo, "pruned")
	w.now()
	require.NoError(t, w.store.PruneEvents(t.Context(), 0))
	w.describe(demo, "kept")
	w.Post(hook+":replay", `{"resumeToken": "`+token+`"}`).Refused("RESUME_TOKEN_EXPIRED")
	w.Patch(hook, `{"disabled": false}`).OK()
	assert.Equal(t, []string{"kept"}, descriptions(receiver.Accepted(1)))
	require.Len(t, w.failures(hook), 1)
	assert.Contains(t, w.failures(hook)[0].Text("message"), "pruned")
}

func TestOnlyAWebhookWithWorkGetsATask(t *testing.T) {
	w := start(t, options{})
	conn := pgtest.Connect(w.t, w.DatabaseURL)
	scheduled := func() (names string) {
		w.now()
		require.NoError(t, w.store.ScheduleWebhooks(t.Context(), "probe"))
		require.NoError(t, conn.QueryRow(t.Context(), `
			WITH gone AS (DELETE FROM tasks WHERE kind = 'probe' RETURNING name) SELECT coalesce(string_agg(name, ' ' ORDER BY name), '') FROM gone`).Scan(&names))
		return names
	}
	w.Post("projects?projectId=quiet", `{}`).OK()
	const quiet = "projects/quiet/webhooks/x"
	for name, disabled := range map[string]bool{hook: false, quiet: false, "webhooks/all": false, "webhooks/off": true} {
		w.addWebhook(name, fmt.Sprint(`"disabled": `, disabled))
	}
	w.now()
	_, err := conn.Exec(t.Context(), `UPDATE webhooks SET position = (SELECT head FROM event_log)`)
	require.NoError(t, err)
	assert.Empty(t, scheduled())

	w.describe(demo, "news")
	assert.Equal(t, hook+" webhooks/all", scheduled())
	_, err = conn.Exec(t.Context(), `UPDATE webhooks SET save_time = now() - interval '2 hours'`)
	require.NoError(t, err)
	assert.Equal(t, hook+" "+quiet+" webhooks/all", scheduled())
}
