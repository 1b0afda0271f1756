"""The default agents. They need no model: a playbook names the signals, and code does the analysis.

1. **Route.** The window runs from 15 minutes before the reported start to an hour after. With no start, it is the
   last hour or, for a ticket from Jira, the hour before it was created.
2. **Find the onset.** The signal's noise is the largest of `min_change`, `min_ratio` of its level and four robust
   standard deviations. The stretch beyond that noise nearest the reported start fixes the instance and the interval.
   If the window opens on the trouble, as after an alert's `for`, the agents look back up to ten hours for where the
   level changed. Trouble that returns within five minutes is one stretch. Where scrapes are rare, the rate's range
   is widened.
3. **Locate.** Each of the playbook's `causes` takes a round, until one settles it. A candidate is compared with its
   own level just before the onset, so what was already high did not rise.
4. **Inspect** the workload that this points to, or else the instance itself: what changed, and which checks fit. Of a
   host, it reads reboots, the kernel and the count of cores. Of a server, such as TiDB's, its restarts and its pod.

- `confirmed`: The signal is abnormal for two samples or more, the cause came first, and a second query agrees. A
  part or a dependency must also carry the policy's `min_explained_share` (half) of the rise.
- `suspected`: One thing is lacking, and `missingSignals` names it. A change with no other sign is never more than
  suspected. Nor is a guess: an instance or a symptom that the report does not name, or a rise well before or after
  the reported start.
- `ruled_out`: The signal was measured all through the window, and stayed under `harmless_below`.
- `inconclusive`: Anything else. A missing metric is a gap, never health. Where a timeout leaves no conclusion, the
  scenario is reserved.

A statement gives single samples, so that each figure is found in the evidence; the share stands in `explainedShare`.
SQL is quoted without its values. With no cause, the reply says what was measured and whether it was abnormal, and
the internal note lists what could not be read, and the alert's runbook link.

A part that exceeds its whole, or a value out of range, raises `metric_semantics_unverified`. The agents then check
the metric's definition and scope. They cannot check a dashboard, so such a scenario is never confirmed.

Request metrics are, for each service, the first of these that it has: the service graph of Tempo or OpenTelemetry,
Istio, OpenTelemetry's HTTP metrics, Micrometer's, and then what its callers or ingress-nginx measure.
"""
