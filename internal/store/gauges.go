package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/fleetgate/fleetgate/internal/telemetry"
)

// Each query returns a gauge's value and its labels.
var gauges = []struct {
	gauge telemetry.Gauge
	sql   string
}{
	{telemetry.Unfinished, `SELECT count(*), ARRAY[provider, phase] FROM operations WHERE end_time IS NULL GROUP BY provider, phase`},
	{telemetry.OldestOperation, `
		SELECT extract(epoch FROM now() - min(create_time)), ARRAY[provider, phase] FROM operations
		WHERE end_time IS NULL GROUP BY provider, phase`},
	{telemetry.QueueAge, `
		SELECT greatest(0, extract(epoch FROM now() - min(greatest(due_time, lease_time)))), '{}'::text[]
		FROM operations WHERE due_time IS NOT NULL`},
	{telemetry.Resources, `
		SELECT count(*), ARRAY[provider, type, kind, state]
		FROM (SELECT provider, type, kind, ` + stateColumn + ` AS state FROM resources) r
		GROUP BY provider, type, kind, state`},
	{telemetry.Drifted, `SELECT count(*) FILTER (WHERE drifted), ARRAY[provider, kind] FROM resources GROUP BY provider, kind`},
	{telemetry.Expiring, `SELECT count(*) FILTER (WHERE expire_time > now()), ARRAY[provider] FROM resources GROUP BY provider`},
	{telemetry.Expired, `SELECT count(*) FILTER (WHERE expire_time <= now()), ARRAY[provider] FROM resources GROUP BY provider`},
	{telemetry.Violations, `
		SELECT count(DISTINCT uid), ARRAY[CASE WHEN guardrail LIKE 'projects/%' THEN '` + telemetry.ProjectGuardrails + `' ELSE guardrail END, type]
		FROM resources, unnest(violations) guardrail WHERE violations IS NOT NULL GROUP BY 2`},
	{telemetry.AuditAge, `SELECT greatest(0, extract(epoch FROM now() - min(audit_time))), '{}'::text[] FROM guardrail_sets`},
	// No label names a project, so the blueprints in projects share one.
	{telemetry.BlueprintClusters, `
		SELECT count(*), ARRAY[CASE WHEN blueprint LIKE 'projects/%' THEN 'projects/-/blueprints/-' ELSE blueprint END]
		FROM resources WHERE blueprint IS NOT NULL GROUP BY 2`},
	{telemetry.Rollouts, `SELECT count(*), ARRAY[state, reason] FROM rollouts WHERE ` + rolloutIsUnfinished + ` GROUP BY state, reason`},
	{telemetry.RolloutTargets, `
		SELECT count(*), ARRAY[state] FROM rollout_targets WHERE rollout IN (SELECT name FROM rollouts WHERE ` + rolloutIsUnfinished + `) GROUP BY state`},
	{telemetry.WebhooksFailing, countFailingWebhooks("due_time IS NOT NULL")},
	{telemetry.WebhooksDisabled, countFailingWebhooks("due_time IS NULL")},
	{telemetry.WebhookWait, `
		SELECT greatest(0, extract(epoch FROM now() - min(greatest(due_time, save_time, event_time)))), '{}'::text[]
		FROM (SELECT due_time, save_time, ` + nextEventTime + ` AS event_time FROM webhooks w WHERE due_time IS NOT NULL) w
		WHERE event_time IS NOT NULL`},
	{telemetry.SyncAge, `
		SELECT extract(epoch FROM now() - greatest(first_time, start_time)), ARRAY[provider, kind]
		FROM (SELECT provider, kind, min(create_time) AS first_time FROM resources GROUP BY provider, kind) r
		LEFT JOIN synced_kinds USING (provider, kind)`},
}

// ReportGauges is a telemetry.GaugeReader.
func (s *Store) ReportGauges(ctx context.Context, report func(telemetry.Gauge, float64, ...string)) error {
	for _, each := range gauges {
		var (
			value  float64
			labels []string
		)
		rows, _ := s.pool.Query(ctx, each.sql)
		if _, err := pgx.ForEachRow(rows, []any{&value, &labels}, func() error {
			report(each.gauge, value, labels...)
			return nil
		}); err != nil {
			return explain(err)
		}
	}
	providers, err := readAll(ctx, s, Providers.scan, Providers.selectAll())
	for _, provider := range providers {
		for _, condition := range provider.GetStatus().GetConditions() {
			report(telemetry.ProviderCondition, 1, provider.GetName(), condition.GetType())
		}
	}
	return err
}
