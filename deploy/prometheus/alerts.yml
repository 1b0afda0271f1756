# For one store, whose replicas are scraped as the job `causelog`.
groups:
  - name: causelog
    rules:
      - alert: CauselogDown
        expr: absent(up{job="causelog"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica answers, or the scrape's token is refused.

      - alert: CauselogReplicaDown
        expr: up{job="causelog"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer. Read its log."

      - alert: CauselogStoreDown
        expr: causelog_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the store."

      - alert: CauselogWritesRefused
        expr: >
          sum by (job) (rate(causelog_http_requests_total{route="/v1/steps", status="503"}[5m]))
          / sum by (job) (rate(causelog_http_requests_total{route="/v1/steps"}[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of writes get a 503. Look at the store, its disk and the write queue.

      - alert: CauselogWritesSlow
        expr: >
          histogram_quantile(0.99, sum by (job, le) (rate(causelog_http_request_seconds_bucket{route="/v1/steps"}[5m])))
          > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The slowest 1% of writes take over a second.

      - alert: CauselogServerErrors
        expr: increase(causelog_server_errors_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} answered 500. Read its log, and run causelog verify."

      - alert: CauselogNotSealing
        expr: max by (job) (causelog_sealed_events) < max by (job) (causelog_log_events offset 5m)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Events have had no seal for 5 minutes. The log's worker_failed line says why.

      - alert: CauselogLogShrank
        expr: max by (job) (causelog_log_events) < max by (job) (max_over_time(causelog_log_events[1h] offset 2m))
        labels: { severity: critical }
        annotations:
          summary: The log has lost events, as after a restore or a failover. Run causelog verify --against.

      - alert: CauselogForkRefused
        expr: max by (job) (causelog_witnesses_refusing) > 0
        labels: { severity: critical }
        annotations:
          summary: A witness has signed a history that this log does not extend. See the console's Integrity page.

      - alert: CauselogWitnessFailing
        expr: max by (job) (causelog_witnesses_failing) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A witness has given no stamp for an hour. The console's Integrity page says why.

      - alert: CauselogDeliveriesFailing
        expr: max by (job) (causelog_deliveries_failing) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Jira or a destination has been failing for 15 minutes. The log's delivery_failed lines say why.

      - alert: CauselogWorkerNotRunning
        expr: sum by (job, worker) (causelog_worker_leading) == 0
        for: 3m
        labels: { severity: warning }
        annotations:
          summary: "No replica runs {{ $labels.worker }}."

      - alert: CauselogWorkerFailing
        expr: increase(causelog_worker_failures_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.worker }} keeps failing on {{ $labels.instance }}."

      - alert: CauselogDiagnosesWaiting
        expr: max by (job) (causelog_queued_diagnoses) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The queue of diagnoses has not been empty for 30 minutes.
