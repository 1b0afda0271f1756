"""What a run knew, statement by statement, and who said each."""

from collections.abc import Iterator

from typing_extensions import TypedDict

from ..domain.contract.intake import text_field
from ..domain.recorded import Recorded
from ..domain.run.events import AlertResolved, Event, RunStarted, StepEvent, StepRejected, TicketAttached
from ..domain.text import clip
from ..domain.values import Json
from .spreadsheet import cell

_LONGEST_OUTPUT = 300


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
    person: str | None
    position: int


def statements(history: list[Recorded]) -> Iterator[Statement]:
    """List a run's statements in the order of the log."""
    run, purpose, run_producer = _identify_run(history)
    if not run:
        return
    for recorded in history:
        event = recorded.event
        step = event if isinstance(event, StepEvent) else None
        producer = step and step.step.get("producer")
        if step and step.type == "answer":  # an agent often names itself only once
            producer = producer or run_producer
        for kind, statement in _read_step(step) if step else _read_news(event):
            yield {
                "at": step.at if step else recorded.recorded_at,
                "run": run,
                "purpose": purpose,
                "scenario": step and step.scenario,
                "kind": kind,
                "statement": statement,
                "producer": text_field(producer, "name"),
                "model": text_field(producer, "model"),
                "sender": recorded.sender,
                "person": step and step.person,
                "position": recorded.position,
            }


def _identify_run(history: list[Recorded]) -> tuple[str, str | None, Json | None]:
    """Find the run's id, which is empty if it has no step, and its purpose and producer, if it has started."""
    run = ""
    for recorded in history:
        if isinstance(event := recorded.event, StepEvent):
            run = event.step["run"]
            if isinstance(event, RunStarted):
                return run, event.content.get("purpose") or "live", event.content.get("producer")
    return run, None, None


def _read_news(event: Event) -> Iterator[tuple[str, str]]:
    """Read what was learned about the incident outside the run's steps."""
    if isinstance(event, AlertResolved):
        yield "resolution", f"The alert stopped firing at {event.at}."
    elif isinstance(event, TicketAttached):
        yield "filing", f"The run was filed under {event.ticket}."


def _read_step(event: StepEvent) -> Iterator[tuple[str, str]]:
    """Read the kind and the text of each statement in a step."""
    step = event.content
    if event.type == "answer" and event.reading is not None:
        yield "unsupported_answer" if event.violations or event.waived else "answer", step["text"]
    elif isinstance(event, StepRejected):
        yield from _read_errors(event.errors)
    elif event.type in ("run", "discovery"):
        yield from _read_opening(step)
    elif event.type == "prompt":
        yield "prompt", step["text"]
    elif event.type == "tool_call":
        yield _read_call(step)
    elif event.type == "query":
        yield "query", f"{step['operation']} {step['queryId']}: {step['status']}"
    elif event.type == "acquisition_error":
        yield from _read_errors([step])
    elif event.type == "handoff":
        yield from ((_classify_fact(fact), fact["statement"]) for fact in step.get("facts") or ())
        yield from (("gap", gap) for gap in step.get("gaps") or ())
        yield from _read_errors(step.get("acquisitionErrors"))
    elif event.type == "packet":
        yield from (("observation", claim["statement"]) for claim in step.get("observations") or ())
        yield from (("counter_evidence", claim["statement"]) for claim in step.get("counterEvidence") or ())
        yield "conclusion", step["status"] + (f": {step['mechanism']['statement']}" if step.get("mechanism") else "")
    else:
        yield from _read_ending(event.type, step)


def _read_call(call: Json) -> tuple[str, str]:
    if error := text_field(call, "error"):
        return "error", f"{call['tool']} failed: {clip(error, _LONGEST_OUTPUT)}"
    output = "no output was recorded" if call.get("output") is None else cell(call["output"])
    return "tool_output", f"{call['tool']}: {clip(output, _LONGEST_OUTPUT)}"


def _classify_fact(fact: Json) -> str:
    if not fact.get("refs"):
        return "gap"
    return "unchecked_fact" if fact.get("unchecked") else "fact"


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
