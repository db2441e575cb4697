package program

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

func TestGuardrailMetrics(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	api := startReplica(t, database, nil, "--workers=0", "--metrics-listen=127.0.0.1:0")
	api.furnish(t)
	api.Post("guardrails?guardrailId=no-api", `{"expression": "!cluster.name.endsWith('/api')"}`).OK()
	for range 2 {
		api.Post("projects/demo/guardrails", `{"expression": "false", "enforcement": "WARN"}`).OK()
	}
	body := testfiles.Example(t, "gke-autopilot")
	api.Post("projects/demo/clusters?clusterId=api", body).Refused("GUARDRAIL_VIOLATED")
	api.Post("projects/demo/clusters?clusterId=api&validateOnly=true", body).Refused("GUARDRAIL_VIOLATED")
	api.Post("projects/demo/clusters?clusterId=web&validateOnly=true", body).OK()
	api.Post("projects/demo/clusters?clusterId=web", body).OK()

	series := scrape(t, api.metricsURL(t))
	assert.Subset(t, series, map[string]float64{
		`guardrail_breaches_total{enforcement="DENY",guardrail="guardrails/no-api"}`:       1,
		`guardrail_breaches_total{enforcement="WARN",guardrail="projects/-/guardrails/-"}`: 2,
		`guardrail_violations{guardrail="projects/-/guardrails/-",type="clusters"}`:        1,
	})
	assert.Positive(t, series["audit_age_seconds"], "no replica has workers")

	startReplica(t, database, nil, "--sync-interval=0")
	require.Eventually(t, func() bool { return scrape(t, api.metricsURL(t))["audit_age_seconds"] == 0 }, eventuallyWithin, eventuallyEvery)
}
