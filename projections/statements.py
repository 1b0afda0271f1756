"""What a run knew, statement by statement, and who said each."""

from collections.abc import Iterator

from typing_extensions import TypedDict

from ..domain.contract.intake import text_field
from ..domain.recorded import Recorded
from ..domain.run.events import RunStarted, StepEvent, StepRejected
from ..domain.values import Json


class Statement(TypedDict):
    """One thing that a run knew, and who said it."""

    at: str | None
    run: str
    purpose: str | None
    scenario: str | None
    kind: str
    statement: str
    producer: str | None
    model: str | None
    sender: str
    position: int


def statements(history: list[Recorded]) -> Iterator[Statement]:
    purpose = None
    for recorded in history:
        if isinstance(event := recorded.event, StepEvent):
            if isinstance(event, RunStarted):
                purpose = event.content.get("purpose") or "live"
            producer = event.step.get("producer")
            for kind, statement in _read_step(event):
                yield {
                    "at": event.at,
                    "run": event.step["run"],
                    "purpose": purpose,
                    "scenario": event.scenario,
                    "kind": kind,
                    "statement": statement,
                    "producer": text_field(producer, "name"),
                    "model": text_field(producer, "model"),
                    "sender": recorded.sender,
                    "position": recorded.position,
                }


def _read_step(event: StepEvent) -> Iterator[tuple[str, str]]:
    """Read the kind and the text of each statement in a step."""
    step = event.content
    if isinstance(event, StepRejected):
        yield from _read_errors(event.errors)
    elif event.type in ("run", "discovery"):
        yield from _read_opening(step)
    elif event.type == "query":
        yield "query", f"{step['operation']} {step['queryId']}: {step['status']}"
    elif event.type == "acquisition_error":
        yield from _read_errors([step])
    elif event.type == "handoff":
        yield from (("fact" if fact.get("refs") else "gap", fact["statement"]) for fact in step.get("facts") or ())
        yield from (("gap", gap) for gap in step.get("gaps") or ())
        yield from _read_errors(step.get("acquisitionErrors"))
    elif event.type == "packet":
        yield from (("observation", claim["statement"]) for claim in step.get("observations") or ())
        yield from (("counter_evidence", claim["statement"]) for claim in step.get("counterEvidence") or ())
        yield "conclusion", step["status"] + (f": {step['mechanism']['statement']}" if step.get("mechanism") else "")
    else:
        yield from _read_ending(event.type, step)


def _read_opening(step: Json) -> Iterator[tuple[str, str]]:
    if context := text_field(step, "context"):
        yield "ticket", context
    for alert in step.get("alerts") or [step.get("alert")]:
        fields = (text_field(alert, field) for field in ("alertName", "service", "state", "description"))
        if said := ", ".join(filter(None, fields)):
            yield "alert", said


def _read_ending(kind: str, step: Json) -> Iterator[tuple[str, str]]:
    if kind == "reserve":
        yield "conclusion", "inconclusive: closed by a reserve"
    elif kind == "reconciliation":
        for revision in step.get("revisions") or ():
            yield "revision", f"{revision['scenario']} is {revision['status']}: {revision['reason']}"
        yield "outcome", step["outcome"] + (f": {step['humanReason']}" if step.get("humanReason") else "")
    elif kind == "response" and step.get("customerReply"):
        yield "reply", step["customerReply"]
    elif kind == "abort":
        yield "outcome", f"aborted: {step['reason']}"
    elif kind == "review":
        yield "review", f"{step['decision']}: {step['note']}"


def _read_errors(errors: list[Json] | None) -> Iterator[tuple[str, str]]:
    return (("error", f"{error['code']}: {error['message']}") for error in errors or ())
