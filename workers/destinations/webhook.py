"""Sends a webhook one message for each time that a run finishes, in order, and one when it is erased.

A body is `{"type", "timestamp", "data"}`. A message can come more than once, always with the same `webhook-id` and
content. One run's messages come in order.

- `run.finished`: each time that a run finishes. `data`: the run as it stood then.
- `run.erased`: a run that was sent, or may have been, is erased. Delete your copy. `data`: `key` and `position`.

The `data` of a finished run has these fields:

- `run`, `key`, `position`, `link`: the run's id and key, the position of its event in the log, and its page, or null
  without a public URL.
- `alert`, `ticket`, `outcome`, `abortReason`, `resolvedAt`: as in `causelog show`, or null.
- `conclusions`: `{status, text}`, the firmest first: a mechanism that is `confirmed` or `suspected`, or an answer
  that is `supported` or `unchecked`.
- `unsupportedAnswer`: the answer, if the evidence does not support it. It is then not in `conclusions`.
- `found`, `tally`, `notFound`: how much was found, as a sentence and as counts, and what was not.
- `unknown`: failed calls, gaps and missing signals.
- `humanRequired`, `humanReasons`, `waived`, `review`, `reopened`: whether and why a person is needed, the rules that
  policy waived, the latest review's decision, and whether the run is open again.

A conclusion is cut at 4,000 characters, any other text at 500, and a list at 20 entries. Treat all text as an
agent's.
"""

from collections.abc import Mapping
from hashlib import sha256

from ...domain import dispatch as d
from ...domain.recorded import whole_steps
from ...ledger.ledger import Ledger
from ...projections.briefing import brief
from ...projections.cutoff import Cutoff
from ...providers.destinations.base import NotDelivered
from ...providers.destinations.webhook import EventType, Webhook
from .journal import Journal


class WebhookSender:
    keeps_current = False

    def __init__(self, webhook: Webhook, console_url: str | None) -> None:
        self._webhook = webhook
        self._console_url = console_url

    def find_shared(self, ledger: Ledger, destination: str, run: str) -> d.Dispatch | None:
        return None

    def send(self, journal: Journal) -> None:
        pending = journal.dispatch.pending[0]
        if pending.due.news == "erased":
            self._send_erasure(journal, pending)
        elif pending.due.news == "finished":
            self._send_run(journal, pending)
        else:  # left by a destination of another kind that had this name
            journal.record(d.MessageDropped(through=pending.number, reason="A webhook takes no edits."))

    def _send_run(self, journal: Journal, pending: d.Pending) -> None:
        run, position = pending.due.run, pending.due.position
        # The run as it stood when it finished, so that each try has the same body.
        view = journal.ledger.view(run, Cutoff(position=_find_end_of_step(journal.ledger, run, position)))
        if view["erased"]:
            journal.record(d.MessageDropped(through=pending.number, reason="The run was erased first."))
        else:
            self._post(journal, pending, "run.finished", brief(view, self._console_url))

    def _send_erasure(self, journal: Journal, pending: d.Pending) -> None:
        if journal.dispatch.was_attempted:
            self._post(journal, pending, "run.erased", {})
        else:
            journal.record(d.MessageDropped(through=pending.number, reason="Nothing of the run was sent."))

    def _post(self, journal: Journal, pending: d.Pending, event_type: EventType, fields: Mapping[str, object]) -> None:
        message_id = _name_message(journal, pending)
        data = {"key": pending.due.run, "position": pending.due.position, **fields}
        journal.attempt()
        try:
            self._webhook.send(message_id, event_type, pending.recorded_at, data)
        except NotDelivered as error:
            if error.code != "gone":
                raise
            journal.record(d.MessageDropped(through=pending.number, reason=error.reason))
        else:
            journal.record(d.MessageDelivered(through=pending.number, message=message_id))


def _find_end_of_step(ledger: Ledger, run: str, position: int) -> int:
    """A step is seen only together with the events that it caused, as an abort is with its checkpoints."""
    return next(step[-1].position for step in whole_steps(ledger.events(run)) if step[-1].position >= position)


def _name_message(journal: Journal, pending: d.Pending) -> str:
    """The time tells a message from another one that got the same position after a restore."""
    identity = f"{journal.ledger.origin} {journal.dispatch.key} {pending.due.position} {pending.recorded_at}"
    return f"msg_{sha256(identity.encode()).hexdigest()[:32]}"
