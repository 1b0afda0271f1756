"""A run's steps in order, each in a line, with what the ledger added: position, time and sender."""

from collections.abc import Callable

from ..domain.contract.intake import text_field
from ..domain.contract.verdict import VerdictRecord
from ..domain.recorded import Recorded, whole_steps
from ..domain.run.events import CheckpointWritten, StepEvent
from ..domain.text import clip
from ..domain.values import EntityName, Json

_LINE = 300

_LINES: dict[str, Callable[[Json], str]] = {
    "run": lambda s: s.get("context") or (s.get("alert") or {}).get("alertName") or s.get("ticket") or "Started.",
    "discovery": lambda s: ", ".join(f"{a['alertName']} ({a['state']})" for a in s.get("alerts") or ()) or "No alerts.",
    "route": lambda s: f"{EntityName.of(s['entity'])} through {s['provider']}, as {s['role']}",
    "question": lambda s: s["question"],
    "query": lambda s: f"{s['operation']} {s['queryId']}: {s['status']}",
    "acquisition_error": lambda s: f"{s['code']}: {s['message']}",
    "handoff": lambda s: f"{s['lifecycle']}: {s['summary']}",
    "packet": lambda s: s["status"] + (f": {s['mechanism']['statement']}" if s.get("mechanism") else ""),
    "reserve": lambda s: s.get("reason") or "Closed without a decision.",
    "checkpoint": lambda s: f"Read back as {s['status']}.",
    "reconciliation": lambda s: s["outcome"] + (f": {s['humanReason']}" if s.get("humanReason") else ""),
    "response": lambda s: s.get("customerReply") or s["outcome"],
    "prompt": lambda s: s["text"],
    "tool_call": lambda s: f"{s['tool']}: {s['error']}" if s.get("error") else s["tool"],
    "answer": lambda s: s["text"],
    "abort": lambda s: s["reason"],
    "review": lambda s: f"{s['decision']}: {s['note']}",
}


class TimelineStep(VerdictRecord):
    """A step in one line, with its verdict and what the ledger added: position, time and sender."""

    step: int
    position: int
    type: str
    scenario: str | None
    id: str | None
    at: str | None
    recordedAt: str
    sender: str
    person: str | None
    arrival: str
    producer: str | None
    model: str | None
    summary: str
    wroteCheckpoint: bool


def timeline(history: list[Recorded]) -> list[TimelineStep]:
    """List a run's steps, numbered from 1."""
    entries: list[TimelineStep] = []
    for step in whole_steps(history):
        if isinstance(event := step[0].event, StepEvent):
            entries.append(_describe_step(len(entries) + 1, event, step))
    return entries


def timeline_within(whole: list[Recorded], history: list[Recorded]) -> list[TimelineStep]:
    """List the steps that a cutoff leaves, under their numbers in the whole run, which are those that receipts name."""
    within = {recorded.position for recorded in history}
    return [step for step in timeline(whole) if step["position"] in within]


def _describe_step(number: int, event: StepEvent, step: list[Recorded]) -> TimelineStep:
    verdict = event.verdict
    line = verdict.violations[0].message if verdict.violations else _LINES[event.type](event.content)
    return {
        "step": number,
        "position": step[-1].position,
        "type": event.type,
        "scenario": text_field(event.step, "scenario"),
        "id": text_field(event.step, "id"),
        "at": event.at,
        "recordedAt": step[0].recorded_at,
        "sender": step[0].sender,
        "person": event.person,
        "arrival": step[0].arrival,
        "producer": text_field(event.step.get("producer"), "name"),
        "model": text_field(event.step.get("producer"), "model"),
        **verdict.as_json(),
        "summary": clip(line, _LINE),
        "wroteCheckpoint": isinstance(step[-1].event, CheckpointWritten),
    }
