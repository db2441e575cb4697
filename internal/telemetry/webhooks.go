package telemetry

import "github.com/prometheus/client_golang/prometheus"

// The gauges of webhooks.
var (
	WebhooksFailing  = gauge("fleetgate_webhooks_failing", "Webhooks whose last attempt failed, and that will be tried again.", "scope")
	WebhooksDisabled = gauge("fleetgate_webhooks_disabled", "Webhooks that were failing when they were disabled.", "scope")
	WebhookWait      = gauge("fleetgate_webhook_wait_seconds", "How long the longest-waiting webhook that could be sent an event has waited for a replica.")
)

var webhookDeliveries = metrics.NewCounterVec(prometheus.CounterOpts{
	Name: "fleetgate_webhook_deliveries_total", Help: "Attempts of this replica to post an event to a webhook.",
}, []string{"result"})

// WebhookAttempted counts an attempt that was "delivered", "refused" or "failed".
func WebhookAttempted(result string) { webhookDeliveries.WithLabelValues(result).Inc() }
