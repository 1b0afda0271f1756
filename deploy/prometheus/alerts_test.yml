# promtool test rules alerts_test.yml. Each alert is shown quiet, and then firing.
rule_files: [alerts.yml]
tests:
  - name: one replica is enough
    interval: 1m
    input_series:
      - series: up{job="causelog", instance="a"}
        values: 1 0x20
      - series: up{job="causelog", instance="b"}
        values: 1x5 0x15
    alert_rule_test:
      - { alertname: CauselogDown, eval_time: 5m }
      - alertname: CauselogDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No replica answers, or the scrape's token is refused.

  - name: a restart is no alarm
    interval: 1m
    input_series:
      - series: up{job="causelog", instance="a"}
        values: 1 0 0 1 0x10
    alert_rule_test:
      - { alertname: CauselogReplicaDown, eval_time: 3m }
      - alertname: CauselogReplicaDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: causelog, instance: a, severity: warning }
            exp_annotations:
              summary: a does not answer. Read its log.

  - name: a short failover is no alarm
    interval: 1m
    input_series:
      - series: causelog_store_up{job="causelog", instance="a"}
        values: 1 0 1 0x5
    alert_rule_test:
      - { alertname: CauselogStoreDown, eval_time: 1m }
      - alertname: CauselogStoreDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: causelog, instance: a, severity: critical }
            exp_annotations:
              summary: a cannot reach the store.

  - name: a few refusals are normal
    interval: 1m
    input_series:
      - series: causelog_http_requests_total{job="causelog", instance="a", route="/v1/steps", status="200"}
        values: 0+100x40
      - series: causelog_http_requests_total{job="causelog", instance="a", route="/v1/steps", status="503"}
        values: 0+1x20 70+50x19
    alert_rule_test:
      - { alertname: CauselogWritesRefused, eval_time: 20m }
      - alertname: CauselogWritesRefused
        eval_time: 30m
        exp_alerts:
          - exp_labels: { job: causelog, severity: critical }
            exp_annotations:
              summary: Over 5% of writes get a 503. Look at the store, its disk and the write queue.

  - name: only a lasting delay counts
    interval: 1m
    input_series:
      - series: causelog_http_request_seconds_bucket{job="causelog", instance="a", route="/v1/steps", le="1.0"}
        values: 0+100x20 2090+90x19
      - series: causelog_http_request_seconds_bucket{job="causelog", instance="a", route="/v1/steps", le="2.5"}
        values: 0+100x40
      - series: causelog_http_request_seconds_bucket{job="causelog", instance="a", route="/v1/steps", le="+Inf"}
        values: 0+100x40
    alert_rule_test:
      - { alertname: CauselogWritesSlow, eval_time: 25m }
      - alertname: CauselogWritesSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: causelog, severity: warning }
            exp_annotations:
              summary: The slowest 1% of writes take over a second.

  - name: the first 500 counts
    interval: 1m
    input_series:
      - series: causelog_server_errors_total{job="causelog", instance="a"}
        values: 0x5 1x5
    alert_rule_test:
      - { alertname: CauselogServerErrors, eval_time: 5m }
      - alertname: CauselogServerErrors
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: causelog, instance: a, severity: warning }
            exp_annotations:
              summary: a answered 500. Read its log, and run causelog verify.

  - name: the seal may trail a busy log
    interval: 1m
    input_series:
      - series: causelog_log_events{job="causelog", instance="a"}
        values: 100+100x20
      - series: causelog_sealed_events{job="causelog", instance="a"}
        values: 90+100x10 1090x9
    alert_rule_test:
      - { alertname: CauselogNotSealing, eval_time: 12m }
      - alertname: CauselogNotSealing
        eval_time: 18m
        exp_alerts:
          - exp_labels: { job: causelog, severity: critical }
            exp_annotations:
              summary: Events have had no seal for 5 minutes. The log's worker_failed line says why.

  - name: a replica that was scraped earlier is no loss
    interval: 1m
    input_series:
      - series: causelog_log_events{job="causelog", instance="a"}
        values: 100+100x10 500x5
      - series: causelog_log_events{job="causelog", instance="b"}
        values: 90+100x10 500x5
    alert_rule_test:
      - { alertname: CauselogLogShrank, eval_time: 10m }
      - alertname: CauselogLogShrank
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: causelog, severity: critical }
            exp_annotations:
              summary: The log has lost events, as after a restore or a failover. Run causelog verify --against.

  - name: a handover is no alarm
    interval: 1m
    input_series:
      - series: causelog_worker_leading{job="causelog", instance="a", worker="sealer"}
        values: 1 0x20
      - series: causelog_worker_leading{job="causelog", instance="b", worker="sealer"}
        values: 0 0 1x5 0x10
    alert_rule_test:
      - { alertname: CauselogWorkerNotRunning, eval_time: 7m }
      - alertname: CauselogWorkerNotRunning
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: causelog, worker: sealer, severity: warning }
            exp_annotations:
              summary: No replica runs sealer.

  - name: one failed tick is no alarm
    interval: 1m
    input_series:
      - series: causelog_worker_failures_total{job="causelog", instance="a", worker="sealer"}
        values: 0 1x19 2+1x20
    alert_rule_test:
      - { alertname: CauselogWorkerFailing, eval_time: 15m }
      - alertname: CauselogWorkerFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: causelog, instance: a, worker: sealer, severity: warning }
            exp_annotations:
              summary: sealer keeps failing on a.

  - name: a queue that empties is no alarm
    interval: 1m
    input_series:
      - series: causelog_queued_diagnoses{job="causelog", instance="a"}
        values: 3x20 0 3x40
    alert_rule_test:
      - { alertname: CauselogDiagnosesWaiting, eval_time: 35m }
      - alertname: CauselogDiagnosesWaiting
        eval_time: 55m
        exp_alerts:
          - exp_labels: { job: causelog, severity: warning }
            exp_annotations:
              summary: The queue of diagnoses has not been empty for 30 minutes.

  - name: a refused fork is an alarm at once, and a short outage of a witness or a destination is none
    interval: 1m
    input_series:
      - series: causelog_witnesses_refusing{job="causelog", instance="a"}
        values: 0x9 1x90
      - series: causelog_witnesses_failing{job="causelog", instance="a"}
        values: 1x20 0 1x80
      - series: causelog_deliveries_failing{job="causelog", instance="a"}
        values: 2x10 0 2x90
    alert_rule_test:
      - { alertname: CauselogForkRefused, eval_time: 9m }
      - alertname: CauselogForkRefused
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: causelog, severity: critical }
            exp_annotations:
              summary: A witness has signed a history that this log does not extend. See the console's Integrity page.
      - { alertname: CauselogWitnessFailing, eval_time: 70m }
      - alertname: CauselogWitnessFailing
        eval_time: 90m
        exp_alerts:
          - exp_labels: { job: causelog, severity: warning }
            exp_annotations:
              summary: A witness has given no stamp for an hour. The console's Integrity page says why.
      - { alertname: CauselogDeliveriesFailing, eval_time: 20m }
      - alertname: CauselogDeliveriesFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { job: causelog, severity: warning }
            exp_annotations:
              summary: Jira or a destination has been failing for 15 minutes. The log's delivery_failed lines say why.
