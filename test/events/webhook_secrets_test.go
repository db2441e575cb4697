package events_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/webhook"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func reveal(c gatewaytest.Client) string {
	return c.Post(hook+":revealSecret", `{}`).OK().Text("secret")
}

func verifies(t *testing.T, secret string, d gatewaytest.Delivery) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	return verifier.Verify(d.Body, d.Request.Header) == nil
}

func TestBothSecretsSignAfterARotation(t *testing.T) {
	w := startDelivering(t)
	receiver := w.addWebhook(hook, aboutDemo)
	first := reveal(w.Client)
	w.describe(demo, "a")
	receiver.Accepted(1)
	assert.True(t, w.Patch(hook, `{"secretVersion": 1}`).OK().Has("status.previousSecretExpireTime"))
	second := reveal(w.Client)
	w.describe(demo, "b")
	receiver.Accepted(2)
	w.Patch(hook, `{"secretVersion": 5}`).OK()
	w.describe(demo, "c")
	for i, d := range receiver.Accepted(3) {
		assert.Equal(t, i < 2, verifies(t, first, d), i)
		assert.Equal(t, i > 0, verifies(t, second, d), i)
	}
	assert.Equal(t, []string{"webhook.secret_version"}, w.Patch(hook, `{"secretVersion": 1}`).Refused("INVALID_ARGUMENT").Fields())
	assert.Len(t, list(w.Client, "events?filter=type%3DSECRET_REVEALED"), 2)

	w.Delete(hook).OK()
	w.addWebhook(hook, aboutDemo)
	assert.NotEqual(t, first, reveal(w.Client), "a later webhook of the same name")
}

func TestAReplicaWithAnotherKeyOrNoneSignsNothing(t *testing.T) {
	w := start(t, withKey(webhook.Key("one")))
	w.Maintain()
	receiver := w.addWebhook(hook, aboutDemo)
	secret := reveal(w.Client)

	keyless := w.Replica(withKey(nil))
	keyless.Work()
	for path, body := range map[string]string{"webhooks": `{"uri": "` + receiver.URL + `"}`, hook + ":revealSecret": `{}`, hook + ":test": `{}`} {
		assert.Contains(t, keyless.Post(path, body).Refused("NOT_SUPPORTED").Text("error.message"), "--webhook-key-file")
	}
	other := w.Replica(withKey(webhook.Key("two")))
	other.Work()
	w.describe(demo, "a")
	assert.Contains(t, w.untilFailing(hook, 1).Text("status.message"), "--webhook-key-file")
	assert.False(t, other.Post(hook+":test", `{}`).OK().Bool("delivered"))
	assert.Empty(t, receiver.Attempts(0))

	// Revealing the secret again is how a webhook moves to a new key.
	renewed := reveal(other.Client)
	assert.NotEqual(t, secret, renewed)
	assert.True(t, verifies(t, renewed, receiver.Accepted(1)[0]))
}

func TestOnlyTheHostOfAURIAndNothingOfAnAnswerIsShown(t *testing.T) {
	w := startDelivering(t)
	elsewhere := gatewaytest.NewReceiver(t)
	odd := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		assert.Equal(t, "bot:s3cret", user+":"+password)
		if r.URL.Query().Has("garble") {
			conn, _, _ := http.NewResponseController(out).Hijack()
			_, _ = conn.Write([]byte("s3cret s3cret\r\n\r\n"))
			conn.Close()
			return
		}
		http.Redirect(out, r, elsewhere.URL+"/s3cret", http.StatusTemporaryRedirect)
	}))
	t.Cleanup(odd.Close)
	host := strings.TrimPrefix(odd.URL, "http://")
	uri := "http://bot:s3cret@" + host + "/s3cret?s3cret"

	w.Post(demo+"/webhooks?webhookId=portal", `{"uri": "`+uri+`"}`).OK()
	assert.Equal(t, uri, w.Get(hook).Text("uri"))
	assert.Equal(t, host+" answered 307 Temporary Redirect, and redirects are not followed", w.untilFailing(hook, 1).Text("status.message"))
	assert.Equal(t, 307, w.Post(hook+":test", `{}`).OK().Int("statusCode"))
	w.Patch(hook, `{"uri": "`+uri+`&garble"}`).OK()
	assert.Equal(t, host+" gave no HTTP answer", w.Post(hook+":test", `{}`).OK().Text("message"))
	assert.Empty(t, elsewhere.Attempts(0))

	for _, bad := range []string{"", "s3cret", "ftp://host/s3cret", "http:///s3cret", "http://host:s3cret/", "http://host:0/s3cret", "http://host/s3cret%zz", uri + `\n`, uri + strings.Repeat("x", 4096)} {
		refusal := w.Patch(hook+"?validateOnly=true&updateMask=uri", `{"uri": "`+bad+`"}`).Refused("INVALID_ARGUMENT")
		assert.Equal(t, []string{"webhook.uri"}, refusal.Fields(), bad)
		assert.NotContains(t, string(refusal.JSON()), "s3cret")
	}
	events := string(w.Get("events").OK().JSON())
	assert.Contains(t, events, `"to":"`+host+`"`)
	assert.NotContains(t, events, "s3cret")

	w.Grant("root", "editor", tenant, "")
	assert.NotContains(t, string(w.As(tenant).Get("events").OK().JSON()), "webhooks/")
	assert.Empty(t, w.As(tenant).Get("projects/-/webhooks").OK().Objects("webhooks"))
}

func TestATestIsPostedOnceWhateverTheFilter(t *testing.T) {
	w := startDelivering(t)
	receiver := w.addWebhook(hook, `"format": "TEXT", "filter": "type != CREATED"`)
	answer := w.Post(hook+":test", `{}`).OK()
	assert.True(t, answer.Bool("delivered"))
	assert.Equal(t, http.StatusNoContent, answer.Int("statusCode"))
	w.With("X-Goog-Request-Reason", "a drill").Patch(demo, `{"description": "<!channel>"}`).OK()
	accepted := receiver.Accepted(2)
	assert.Contains(t, accepted[0].Text("text"), hook+": webhook tested, by ")
	assert.Contains(t, accepted[1].Text("text"), "\nReason: a drill\ndescription: unset → ‹!channel›")
	assert.True(t, verifies(t, reveal(w.Client), accepted[0]))
}

func TestWebhooksHaveLimits(t *testing.T) {
	w := start(t, options{})
	uri := `"uri": "` + gatewaytest.NewReceiver(t).URL + `"`
	assert.Equal(t, []string{"webhook.filter"}, w.Post("webhooks", `{`+uri+`, "filter": "type = BORN"}`).Refused("INVALID_ARGUMENT").Fields())
	for i := range 20 {
		w.Post(demo+"/webhooks?webhookId=w"+strconv.Itoa(i), `{`+uri+`}`).OK()
	}
	w.Post(demo+"/webhooks", `{`+uri+`}`).Refused("LIMIT_REACHED")
	assert.Equal(t, []string{"resume_token"}, w.Post(demo+"/webhooks/w0:replay", `{"resumeToken": "x"}`).Refused("INVALID_ARGUMENT").Fields())
}
