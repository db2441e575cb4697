package telemetry

import "github.com/prometheus/client_golang/prometheus"

// The gauges of webhooks.
var (
	Webhooks    = gauge("fleetgate_webhooks", "Webhooks that are OK, FAILING or DISABLED, at the root or in projects.", "state", "scope")
	WebhookWait = gauge("fleetgate_webhook_wait_seconds", "How long the longest-waiting webhook that could be sent an event has waited for a replica.")
)

var webhookDeliveries = metrics.NewCounterVec(prometheus.CounterOpts{
	Name: "fleetgate_webhook_deliveries_total", Help: "Attempts of this replica to post an event to a webhook.",
}, []string{"result"})

// WebhookAttempted counts an attempt that was "delivered", "refused" or "failed".
func WebhookAttempted(result string) { webhookDeliveries.WithLabelValues(result).Inc() }
