"""Sending finished runs to destinations: what is due, and how each kind of destination is brought up to date.

A run finishes with its response, its abort or, if it is a run of tool calls, each answer. It is sent if it is live
and finishes after the first start of a server with that destination. A run that a command recorded meanwhile is sent
when a server next runs.

- Imports, replays, simulations and the demo's store are never sent.
- Removing a destination stops it. When it is put back, what was owed and any erasures are caught up, and runs that
  finished in between are not sent. A new name is a new destination.
- A message holds the conclusion, how much of it was found in the evidence, what was not, and what stayed unknown. It
  holds no report or output, but may quote a failed call's error. All of it was masked when it was recorded.
- An answer that the evidence does not support is sent only as that, never as a conclusion.

Only a 2xx within 15 seconds counts, and no redirect is followed. A delivery is tried until it succeeds, across
restarts and replicas, and one that fails holds up no other run or destination.

- With no answer, 408, 429 or 5xx, the next try is after 2 seconds, doubling up to 5 minutes. A `Retry-After` holds
  the whole destination.
- If the answer is 410, this message is not tried again.
- If the answer is any other refusal, the next try is after 30 seconds, doubling up to 6 hours, or at a restart.

The server logs `delivery_failed` with the reason, and an alert fires after 15 minutes. Each step is an event in the
feed, with keys and none of the run's text:

- `MessageDue`: which destination is owed news of which run.
- `MessageShared`: the run is told in the message of another page.
- `MessageAttempted`: a request is about to leave.
- `MessageDelivered`: the destination said that it took the message, or deleted it.
- `MessageFailed`, `MessageDropped`: why it did not, and why it never will.
"""
