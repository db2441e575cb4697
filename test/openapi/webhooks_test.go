package openapi_test

import (
	"github.com/stretchr/testify/assert"

	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func callWebhooks(c *client) {
	receiver := gatewaytest.NewReceiver(c.t)
	for _, where := range []string{"", "Root"} {
		c.ok("create"+where+"Webhook", args{"validateOnly": "true"}) // nothing listens at the example's address
		token := c.ok("create"+where+"Webhook", args{"body": `{"uri": "` + receiver.URL + `"}`}).Text("status.resumeToken")
		c.ok("update"+where+"Webhook", args{"If-Match": c.ok("get"+where+"Webhook", nil).Text("etag")})
		assert.Len(c.t, c.ok("list"+where+"Webhooks", nil).Objects("webhooks"), 1)
		assert.Regexp(c.t, "^whsec_", c.ok("reveal"+where+"WebhookSecret", nil).Text("secret"))
		assert.True(c.t, c.ok("test"+where+"Webhook", nil).Bool("delivered"))
		c.ok("replay"+where+"Webhook", args{"body": `{"resumeToken": "` + token + `"}`})
		c.ok("delete"+where+"Webhook", nil)
	}
}
