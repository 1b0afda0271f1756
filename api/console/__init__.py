"""The web console.

Filters, cutoffs and replay policies are in the address, so any view can be shared.

- `/`: Runs, with search and the audit filters. On top is the queue: runs that need a person and have had no review
  since, each with its reason.
- `/runs/RUN`: The conclusion with its receipts, the conversation or a lane for each scenario, how the evidence
  arrived, and the reviews. An open run updates by itself. An erased run is a tombstone.
- `/runs/RUN/steps/N`: One step as it was sent, with its verdict and its sender.
- `/runs/RUN/steps/N/specifics/K`: The receipt of the step's Kth specific.
- `/runs/RUN/scenarios/S`: The decision and route, each claim beside its evidence, questions, coverage, bounded
  failures, and the checkpoint with its readback. A rejected packet marks what was at fault, and shows what the next
  one changed.
- `/runs/RUN/replay`: The recorded run beside its replay under a policy that you edit. Nothing is written.
- `/runs/RUN/compare?other=RUN`: Two runs side by side. A source always stands to the left of its rerun.
- `/tickets/TICKET`: Its runs, the Jira comment as it was delivered beside any newer text that is unsent, and the
  postmortem draft. With a cutoff: what was known then, and who said it. Given a run or an alert: its outage.
- `/fixes`: Each fix, its status, and what the source run and the rerun showed.
- `/failures`: Over time: unsupported answers by model and build, and bounded failures and rejected steps by code,
  provider and build. Each figure leads to the runs behind it.
- `/integrity`: The latest seal, its witnesses and any fork that one refused, the last verification, and a run's
  bundle. This is the server's own word; auditors check it from outside.

Percent-encode an id in an address. A short id works too. Times are shown in UTC.

A review stays in its browser tab until it is recorded, so it outlasts a reload or the end of a session. Signing out
drops it. The same decision and note count once, until their author says something else or the run concludes anew.

A claim stands beside the evidence as it was when its packet arrived. A query's `report` or a tool's `output` is
drawn by its shape:

- `{"series": [{"labels": {…}, "points": [[seconds, value], …]}]}`, a Top SQL report, or Prometheus's reply, also
  inside a text: a chart.
- A slow query report: its statements.
- Anything else: its text or JSON.

A chart draws the claim's own series first, with its baseline, and shades the incident window and the claim's
interval. A missing or `null` point is a gap. Point at it, touch it, or focus it and press the arrow keys to read its
values.

The claim's quote is highlighted in each. A query that can show neither presence nor absence in the route's window,
such as an unexplained empty result, has a striped row in the coverage table.

- Steps and queries come 250 to a page, claims 20. A chart draws six series and a claim four refs; both say what they
  leave out. A ticket shows the first 50,000 characters of its draft, and the download has all of it.
- A text is marked in its first 50,000 characters. Its step has all of it.
- The last verification is kept in the data folder, so each replica shows its own.
- The tests drive it in Chromium only.
"""
