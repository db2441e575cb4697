package commands_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestWebhookCommands(t *testing.T) {
	w := start(t)
	receiver := gatewaytest.NewReceiver(t)
	uri := receiver.URL + "/s3cret"
	file := w.file("name: webhooks/portal\nuri: " + uri + "\ndisabled: true\n")
	shown := w.run("apply -f", file).ok()
	shown += w.run("webhooks update portal --root --format text --dry-run --uri", uri+"2").ok()
	shown += w.run("webhooks create chat --project demo --format text --filter failed=true --disabled true --uri", uri).ok()
	shown += w.run("webhooks get portal --root").ok() + w.run("webhooks list").ok()
	assert.Regexp(t, `projects/demo/webhooks/chat +127.0.0.1:\d+ +TEXT +DISABLED +failed=true`, shown)
	assert.NotContains(t, shown, "s3cret")

	secret := w.run("webhooks secret portal --root").ok()
	assert.Regexp(t, `^whsec_\S+\n$`, secret)
	assert.Contains(t, w.run("webhooks rotate portal --root").ok(), "rotated")
	assert.NotEqual(t, secret, w.run("webhooks secret portal --root").ok())

	assert.Contains(t, w.run("webhooks test portal --root").ok(), "answered 204")
	receiver.AnswerAll(http.StatusForbidden)
	assert.Contains(t, w.run("webhooks test portal --root").fails(), "answered 403")
	token := w.Get("events").Text("resumeToken")
	assert.Contains(t, w.run("webhooks replay portal --root --resume-token", token).ok(), "no longer disabled")
	assert.Equal(t, token, w.Get("webhooks/portal").Text("status.resumeToken"))
}
