"""How each event of a run's own stream changes the run."""

from functools import lru_cache, partial

import orjson

from ..contract.intake import text_field
from ..contract.policy import FrozenPolicy, Policy
from ..contract.verdict import answer_support
from ..text import clip
from ..values import Json, instant
from . import events as e
from .records import AnswerRecord, BoundedFailure, RunStart
from .state import Run

_LONGEST_ERROR = 500
_LONGEST_TOOL = 300


def frozen_policy(values: Json) -> Policy:
    """Reads a policy that an event holds."""
    return _parse_policy(orjson.dumps(values))


@lru_cache(maxsize=64)
def _parse_policy(values: bytes) -> Policy:
    """Builds a policy without validating it. It takes bytes so that equal policies are built once."""
    stored = orjson.loads(values)
    fields: Json = {key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()}
    return FrozenPolicy.model_construct(**fields)


def start(run: Run, event: e.RunStarted, _: int) -> Run:
    step: RunStart = event.as_record()
    cutoff = step.get("cutoff")
    return run._replace(
        start=step,
        mode=event.mode,
        policy=frozen_policy(event.policy),
        cutoff=instant(cutoff) if cutoff else None,
    )


def discover(run: Run, event: e.AlertsDiscovered, _: int) -> Run:
    earlier = run.alerts or ()
    found = event.content.get("alerts") or ()
    return run._replace(alerts=(*earlier, *found))


def prompt(run: Run, _event: e.PromptGiven, _: int) -> Run:
    return run._replace(last_turn="prompt")


def call_tool(run: Run, event: e.ToolCalled, number: int) -> Run:
    failure = _find_failure(event.step, number)
    return run._replace(last_turn="tool_call", failures=run.failures.enqueue(failure) if failure else run.failures)


def _find_failure(call: Json, number: int) -> BoundedFailure | None:
    """Gives the bounded failure of a tool call that failed, was cut or has no output."""
    tool, error = clip(call["tool"]), text_field(call, "error")
    failure = partial(BoundedFailure, round=0, step=number, tool=call["tool"][:_LONGEST_TOOL])
    if error:
        detail = f"The call of {tool} failed: {clip(error, _LONGEST_ERROR)}"
        return failure(kind="acquisition_error", code="tool_failed", detail=detail)
    if call.get("truncated"):
        detail = f"The output of {tool} was cut."
        return failure(kind="coverage", code="truncated", detail=detail)
    if call.get("output") is None:
        detail = f"The output of {tool} was not recorded."
        return failure(kind="coverage", code="not_recorded", detail=detail)
    return None


def answer(run: Run, event: e.StepEvent, number: int) -> Run:
    latest = AnswerRecord(
        step=number,
        at=event.at,
        text=event.step["text"],
        accepted=not event.violations,
        support=answer_support(bool(event.violations or event.waived), event.specifics),
        specifics=list(event.specifics),
    )
    return run._replace(last_turn="answer", answer=latest)


def reject(run: Run, event: e.StepRejected, number: int) -> Run:
    """Keeps an answer that was refused for what it says. Any other rejected step changes nothing."""
    was_read = event.reading is not None
    return answer(run, event, number) if was_read and event.type == "answer" else run


def reconcile(run: Run, event: e.RunReconciled, _: int) -> Run:
    return run._replace(reconciliation=event.as_record())


def respond(run: Run, event: e.ResponseGiven, _: int) -> Run:
    return run._replace(response=event.as_record(), response_specifics=event.specifics)


def abort(run: Run, event: e.RunAborted, _: int) -> Run:
    return run._replace(abort=event.as_record())


def review(run: Run, event: e.RunReviewed, _: int) -> Run:
    record = event.as_record()
    if event.person:
        record["person"] = event.person
    return run._replace(reviews=(*run.reviews, record))


def attach_ticket(run: Run, event: e.TicketAttached, _: int) -> Run:
    return run._replace(attached_ticket=event.ticket)


def resolve_alert(run: Run, event: e.AlertResolved, _: int) -> Run:
    return run._replace(resolved_at=event.at)


def place_hold(run: Run, event: e.HoldPlaced, _: int) -> Run:
    return run._replace(hold=event.reason)


def release_hold(run: Run, _event: e.HoldReleased, _: int) -> Run:
    return run._replace(hold=None)
