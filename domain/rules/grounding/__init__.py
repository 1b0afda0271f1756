"""What ruleset 2 adds: a step's texts are read against the evidence, and the rules judge that reading.

Each text is read against its own evidence:

- An `answer` is read against all accepted steps before it, other than answers.
- A claim's statement and `quote`, and a handoff's fact, are read against the queries of their own refs.
- A packet's `mechanism.statement`, `impact`, `trigger`, `recovery` and `humanHandoff.reason` are read against the
  scenario's queries and errors, and the run's ticket, alerts and reviews.
- A response's findings, reply, note and risks are read against those of the whole run.

The reading is stored with the step, and the rules judge it. The reader may improve in any release; recorded verdicts
stay. A scoped token gets its verdict without anything that comes from a report: no nearest thing, and no place in a
receipt.
"""
