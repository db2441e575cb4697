# Each alert has a case that fires and a near miss.
rule_files: [alerts.yaml]
tests:
  - name: FleetgateDown fires
    interval: 1m
    input_series: []
    alert_rule_test:
      - alertname: FleetgateDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica answers scrapes.
              runbook: docs/runbook.md#fleetgatedown
  - name: FleetgateDown is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_database_up', values: 1x60}
    alert_rule_test: [{alertname: FleetgateDown, eval_time: 1h}]

  - name: FleetgateDatabaseUnreachable fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_database_up{instance="a"}', values: 0x60}
    alert_rule_test:
      - alertname: FleetgateDatabaseUnreachable
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a cannot read the database.
              runbook: docs/runbook.md#fleetgatedatabaseunreachable
  - name: FleetgateDatabaseUnreachable is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_database_up{instance="a"}', values: 1x59 0}
    alert_rule_test: [{alertname: FleetgateDatabaseUnreachable, eval_time: 1h}]

  - name: FleetgateRequestsFailing fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_requests_total{code="OK"}', values: 0+90x60}
      - {series: 'fleetgate_requests_total{code="UNAVAILABLE"}', values: 0+10x60}
    alert_rule_test:
      - alertname: FleetgateRequestsFailing
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Over 5% of API calls fail on the server's side.
              runbook: docs/runbook.md#fleetgaterequestsfailing
  - name: FleetgateRequestsFailing is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_requests_total{code="NOT_FOUND"}', values: 0+99x60}
      - {series: 'fleetgate_requests_total{code="INTERNAL"}', values: 0+1x60}
    alert_rule_test: [{alertname: FleetgateRequestsFailing, eval_time: 1h}]

  - name: FleetgateQueueStalled fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_queue_age_seconds{instance="a"}', values: 121x60}
      - {series: 'fleetgate_queue_age_seconds{instance="b"}', values: 121x60}
    alert_rule_test:
      - alertname: FleetgateQueueStalled
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: An operation has waited over two minutes for a worker.
              runbook: docs/runbook.md#fleetgatequeuestalled
  - name: FleetgateQueueStalled is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_queue_age_seconds{instance="a"}', values: 100x60}
      - {series: 'fleetgate_queue_age_seconds{instance="b"}', values: 100x60}
    alert_rule_test: [{alertname: FleetgateQueueStalled, eval_time: 1h}]

  - name: FleetgateOperationSlow fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_operation_oldest_age_seconds{provider="providers/a"}', values: 22000x60}
    alert_rule_test:
      - alertname: FleetgateOperationSlow
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, provider: providers/a}
            exp_annotations:
              summary: An operation on providers/a is over six hours old.
              runbook: docs/runbook.md#fleetgateoperationslow
  - name: FleetgateOperationSlow is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_operation_oldest_age_seconds{provider="providers/a"}', values: 21000x60}
    alert_rule_test: [{alertname: FleetgateOperationSlow, eval_time: 1h}]

  - name: FleetgateOperationsFailing fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_operations_finished_total{code="OK"}', values: 0+1x60}
      - {series: 'fleetgate_operations_finished_total{code="INTERNAL"}', values: 0+1x60}
    alert_rule_test:
      - alertname: FleetgateOperationsFailing
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over a quarter of operations fail.
              runbook: docs/runbook.md#fleetgateoperationsfailing
  - name: FleetgateOperationsFailing is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_operations_finished_total{code="CANCELLED"}', values: 0+9x60}
      - {series: 'fleetgate_operations_finished_total{code="INTERNAL"}', values: 0+1x60}
    alert_rule_test: [{alertname: FleetgateOperationsFailing, eval_time: 1h}]

  - name: FleetgateUpstreamFailing fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_upstream_calls_total{provider="providers/a",result="ok"}', values: 0+5x60}
      - {series: 'fleetgate_upstream_calls_total{provider="providers/a",result="unavailable"}', values: 0+5x60}
    alert_rule_test:
      - alertname: FleetgateUpstreamFailing
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, provider: providers/a}
            exp_annotations:
              summary: Over a quarter of calls to providers/a fail or are throttled.
              runbook: docs/runbook.md#fleetgateupstreamfailing
  - name: FleetgateUpstreamFailing is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_upstream_calls_total{provider="providers/a",result="not_found"}', values: 0+9x60}
      - {series: 'fleetgate_upstream_calls_total{provider="providers/a",result="unavailable"}', values: 0+1x60}
    alert_rule_test: [{alertname: FleetgateUpstreamFailing, eval_time: 1h}]

  - name: FleetgateCredentialsFailing fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_provider_condition{provider="providers/a",type="CredentialsFailing",instance="a"}', values: 1x60}
      - {series: 'fleetgate_provider_condition{provider="providers/a",type="CredentialsFailing",instance="b"}', values: 1x60}
    alert_rule_test:
      - alertname: FleetgateCredentialsFailing
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, provider: providers/a}
            exp_annotations:
              summary: The credentials of providers/a do not work.
              runbook: docs/runbook.md#fleetgatecredentialsfailing
  - name: FleetgateCredentialsFailing is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_provider_condition{provider="providers/a",type="SyncIncomplete"}', values: 1x60}
    alert_rule_test: [{alertname: FleetgateCredentialsFailing, eval_time: 1h}]

  - name: FleetgateSyncStale fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_sync_age_seconds{provider="providers/a"}', values: 1801x60}
    alert_rule_test:
      - alertname: FleetgateSyncStale
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, provider: providers/a}
            exp_annotations:
              summary: No sync has read all of providers/a for half an hour.
              runbook: docs/runbook.md#fleetgatesyncstale
  - name: FleetgateSyncStale is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_sync_age_seconds{provider="providers/a",instance="a"}', values: 1000x60}
      - {series: 'fleetgate_sync_age_seconds{provider="providers/a",instance="b"}', values: 1000x60}
    alert_rule_test: [{alertname: FleetgateSyncStale, eval_time: 1h}]

  - name: FleetgateResourcesMissing fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_resources{provider="providers/a",state="MISSING"}', values: 1x60}
    alert_rule_test:
      - alertname: FleetgateResourcesMissing
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, provider: providers/a}
            exp_annotations:
              summary: Resources on providers/a are gone from the platform.
              runbook: docs/runbook.md#fleetgateresourcesmissing
  - name: FleetgateResourcesMissing is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_resources{provider="providers/a",state="ACTIVE"}', values: 9x60}
    alert_rule_test: [{alertname: FleetgateResourcesMissing, eval_time: 1h}]

  - name: FleetgateDrift fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_resources_drifted{provider="providers/a"}', values: 1x60}
    alert_rule_test:
      - alertname: FleetgateDrift
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: info, provider: providers/a}
            exp_annotations:
              summary: Resources on providers/a have had drift for an hour.
              runbook: docs/runbook.md#fleetgatedrift
  - name: FleetgateDrift is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_resources_drifted{provider="providers/a"}', values: 0x30 1x29}
    alert_rule_test: [{alertname: FleetgateDrift, eval_time: 1h}]

  - name: FleetgateExpiryOverdue fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_clusters_expired{provider="providers/a"}', values: 1x420}
    alert_rule_test:
      - alertname: FleetgateExpiryOverdue
        eval_time: 7h
        exp_alerts:
          - exp_labels: {severity: info, provider: providers/a}
            exp_annotations:
              summary: Clusters on providers/a have outlived their expiry.
              runbook: docs/runbook.md#fleetgateexpiryoverdue
  - name: FleetgateExpiryOverdue is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_clusters_expired{provider="providers/a"}', values: 0x300 1x119}
    alert_rule_test: [{alertname: FleetgateExpiryOverdue, eval_time: 7h}]

  - name: FleetgateWebhookFailing fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_webhooks_failing{scope="root"}', values: 1x120}
    alert_rule_test:
      - alertname: FleetgateWebhookFailing
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: info, scope: root}
            exp_annotations:
              summary: Webhooks at the root level have been failing for an hour.
              runbook: docs/runbook.md#fleetgatewebhookfailing
  - name: FleetgateWebhookFailing is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_webhooks_failing{scope="root"}', values: 0x90 1x29}
    alert_rule_test: [{alertname: FleetgateWebhookFailing, eval_time: 2h}]

  - name: FleetgateWebhooksStalled fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_webhook_wait_seconds', values: 0+60x120}
    alert_rule_test:
      - alertname: FleetgateWebhooksStalled
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Events wait for a replica to post them to webhooks.
              runbook: docs/runbook.md#fleetgatewebhooksstalled
  - name: FleetgateWebhooksStalled is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_webhook_wait_seconds', values: 2x120}
    alert_rule_test: [{alertname: FleetgateWebhooksStalled, eval_time: 2h}]

  - name: FleetgateWorkersLost fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_takeovers_total', values: 0+1x60}
    alert_rule_test:
      - alertname: FleetgateWorkersLost
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Operations keep losing their workers.
              runbook: docs/runbook.md#fleetgateworkerslost
  - name: FleetgateWorkersLost is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_takeovers_total', values: 0x54 40x5}
    alert_rule_test: [{alertname: FleetgateWorkersLost, eval_time: 1h}]

  - name: FleetgatePanics fires
    interval: 1m
    input_series:
      - {series: 'fleetgate_panics_total', values: 0x54 1x5}
    alert_rule_test:
      - alertname: FleetgatePanics
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A bug cost a request, an operation or a sync.
              runbook: docs/runbook.md#fleetgatepanics
  - name: FleetgatePanics is quiet
    interval: 1m
    input_series:
      - {series: 'fleetgate_panics_total', values: 1x60}
    alert_rule_test: [{alertname: FleetgatePanics, eval_time: 1h}]
