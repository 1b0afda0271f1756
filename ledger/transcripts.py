"""Transcripts into a store and out of it."""

import secrets
from collections.abc import Iterable, Iterator

import orjson

from ..domain.contract.intake import MAX_STEP_BYTES, Submission
from ..domain.contract.policy import Policy
from ..domain.custody import StepsExported
from ..domain.errors import Erased
from ..domain.recorded import IMPORT, Recorded
from ..domain.run.events import Event, RunErased, RunStarted, StepEvent
from .ledger import Answer, Ledger

_HANDOFF_BYTES = Policy().max_handoff_bytes
_CHUNK_STEPS = 1000
_CHUNK_BYTES = 4 * 2**20


def chunks(submissions: Iterable[Submission]) -> Iterator[list[Submission]]:
    chunk, size = [], 0
    for submission in submissions:
        chunk.append(submission)
        size += submission.size
        if len(chunk) == _CHUNK_STEPS or size > _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def import_steps(ledger: Ledger, submissions: Iterable[Submission]) -> Iterator[Answer]:
    """Each step's answer, once it is durable. A chunk is sent only after the one before it is in."""
    waiting = chunks(submissions)
    chunk = next(waiting, None)
    while chunk:
        answers = ledger.submit(chunk, IMPORT)
        chunk = next(waiting, None)  # while the writer waits for the disk
        yield from answers.result()


def export_steps(ledger: Ledger, run: str | None, sender: str) -> Iterator[bytes]:
    """The lines of a transcript, rejected steps too. The export is on record before its first line is read."""
    key = None if run is None else ledger.key(run)
    history = ledger.events(key) if key else []
    if any(isinstance(recorded.event, RunErased) for recorded in history):
        raise Erased("This run was erased, so it has no steps to export.")
    [export] = ledger.append(f"export:{secrets.token_hex(8)}", [StepsExported(run_key=key)], sender)
    events = (recorded.event for recorded in (history if key else _log_before(ledger, export.position)))
    return _lines(events)


def _lines(events: Iterable[Event]) -> Iterator[bytes]:
    handoff_limits: dict[str, int] = {}  # only those that are not the default
    for event in events:
        if isinstance(event, RunStarted) and (limit := event.policy["max_handoff_bytes"]) != _HANDOFF_BYTES:
            handoff_limits[event.step["run"]] = min(limit, MAX_STEP_BYTES)
        if isinstance(event, StepEvent):
            limit = handoff_limits.get(event.step["run"], _HANDOFF_BYTES) if event.type == "handoff" else MAX_STEP_BYTES
            yield _line(event, limit) + b"\n"


def _line(event: StepEvent, limit: int) -> bytes:
    """With the time at which the step was received, unless that alone would take it past the limit."""
    sent = orjson.dumps(event.step)
    timed = orjson.dumps({**event.step, "at": event.received}) if event.received else sent
    return sent if len(sent) <= limit < len(timed) else timed


def _log_before(ledger: Ledger, end: int) -> Iterator[Recorded]:
    after = 0
    while after < end - 1 and (page := ledger.feed(after, min(1000, end - 1 - after))):
        yield from page
        after = page[-1].position
