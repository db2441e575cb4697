# Gauges that come from the database are the same on every replica, hence max.
groups:
  - name: fleetgate
    rules:
      - alert: FleetgateDown
        expr: absent(fleetgate_database_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica answers scrapes."
          runbook: docs/runbook.md#fleetgatedown

      - alert: FleetgateDatabaseUnreachable
        expr: fleetgate_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read the database."
          runbook: docs/runbook.md#fleetgatedatabaseunreachable

      - alert: FleetgateRequestsFailing
        expr: |-
          sum(rate(fleetgate_requests_total{code=~"INTERNAL|UNAVAILABLE|UNKNOWN"}[5m]))
          / sum(rate(fleetgate_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of API calls fail on the server's side."
          runbook: docs/runbook.md#fleetgaterequestsfailing

      - alert: FleetgateQueueStalled
        expr: max(fleetgate_queue_age_seconds) > 120
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "An operation has waited over two minutes for a worker."
          runbook: docs/runbook.md#fleetgatequeuestalled

      - alert: FleetgateOperationSlow
        expr: max by (provider) (fleetgate_operation_oldest_age_seconds) > 6 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "An operation on {{ $labels.provider }} is over six hours old."
          runbook: docs/runbook.md#fleetgateoperationslow

      - alert: FleetgateOperationsFailing
        expr: |-
          sum(increase(fleetgate_operations_finished_total{code!~"OK|CANCELLED"}[30m])) > 5
          and sum(rate(fleetgate_operations_finished_total{code!~"OK|CANCELLED"}[30m]))
          / sum(rate(fleetgate_operations_finished_total[30m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of operations fail."
          runbook: docs/runbook.md#fleetgateoperationsfailing

      - alert: FleetgateUpstreamFailing
        expr: |-
          sum by (provider) (rate(fleetgate_upstream_calls_total{result=~"unavailable|rate_limited"}[10m]))
          / sum by (provider) (rate(fleetgate_upstream_calls_total[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of calls to {{ $labels.provider }} fail or are throttled."
          runbook: docs/runbook.md#fleetgateupstreamfailing

      - alert: FleetgateCredentialsFailing
        expr: max by (provider) (fleetgate_provider_condition{type="CredentialsFailing"}) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The credentials of {{ $labels.provider }} do not work."
          runbook: docs/runbook.md#fleetgatecredentialsfailing

      - alert: FleetgateSyncStale
        expr: max by (provider) (fleetgate_sync_age_seconds) > 1800
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No sync has read all of {{ $labels.provider }} for half an hour."
          runbook: docs/runbook.md#fleetgatesyncstale

      - alert: FleetgateResourcesMissing
        expr: max by (provider) (fleetgate_resources{state="MISSING"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Resources on {{ $labels.provider }} are gone from the platform."
          runbook: docs/runbook.md#fleetgateresourcesmissing

      - alert: FleetgateDrift
        expr: max by (provider) (fleetgate_resources_drifted) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Resources on {{ $labels.provider }} have had drift for an hour."
          runbook: docs/runbook.md#fleetgatedrift

      - alert: FleetgateExpiryOverdue
        expr: max by (provider) (fleetgate_clusters_expired) > 0
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "Clusters on {{ $labels.provider }} have outlived their expiry."
          runbook: docs/runbook.md#fleetgateexpiryoverdue

      - alert: FleetgateWebhookFailing
        expr: max by (scope) (fleetgate_webhooks_failing) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Webhooks at the {{ $labels.scope }} level have been failing for an hour."
          runbook: docs/runbook.md#fleetgatewebhookfailing

      - alert: FleetgateWebhooksStalled
        expr: max(fleetgate_webhook_wait_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Events wait for a replica to post them to webhooks."
          runbook: docs/runbook.md#fleetgatewebhooksstalled

      - alert: FleetgateWorkersLost
        expr: sum(increase(fleetgate_takeovers_total[10m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "Operations keep losing their workers."
          runbook: docs/runbook.md#fleetgateworkerslost

      - alert: FleetgatePanics
        expr: sum(increase(fleetgate_panics_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A bug cost a request, an operation or a sync."
          runbook: docs/runbook.md#fleetgatepanics
