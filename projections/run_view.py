"""A run as `show` prints it."""

from typing import TypeVar, cast

from ..domain.run.checkpoint import checkpoint_of, comparable
from ..domain.run.records import Checkpoint, IntervalRecord, ReviewBody, Status, StepBody
from ..domain.run.state import Diagnosis, Scenario
from ..domain.values import Span, timestamp
from .receipts.conclusion import summarize_receipts
from .run_types import Readback, RunView, ScenarioView
from .summary_row import RunState

_ENVELOPE = ("type", "run", "scenario", "id", "meta")

Body = TypeVar("Body", bound=StepBody | None)


def run_view(diagnosis: Diagnosis) -> RunView:
    """Show a run with its scenarios, as `show --json` and the API give it."""
    run = diagnosis.run
    start = run.start or {}
    revised = run.revised
    scenarios = [scenario_view(scenario, revised.get(name)) for name, scenario in diagnosis.scenarios.items()]
    return {
        "run": diagnosis.id,
        "ticket": run.ticket,
        "context": start.get("context"),
        "alert": start.get("alert"),
        "resolvedAt": run.resolved_at,
        "cutoff": start.get("cutoff"),
        "build": start.get("build"),
        "environment": start.get("environment"),
        "rerunOf": start.get("rerunOf"),
        "purpose": (start.get("purpose") or "live") if start else None,
        "startedAt": start.get("at"),
        "mode": run.mode,
        "rules": run.rules,
        "state": state_of(diagnosis),
        "outcome": run.outcome,
        "humanRequired": needs_human(diagnosis),
        "steps": diagnosis.steps,
        "alerts": None if run.alerts is None else list(run.alerts),
        "scenarios": scenarios,
        "answer": run.answer,
        "receipts": summarize_receipts(diagnosis),
        "boundedFailures": list(run.failures),
        "reconciliation": body_of(run.reconciliation),
        "response": body_of(run.response),
        "abort": body_of(run.abort),
        "reviews": [body_of(review) for review in run.reviews],
        "rejections": list(diagnosis.rejections),
        "waived": waived_in(diagnosis),
        "policy": run.policy.as_json() if run.policy else None,
        "hold": run.hold,
        "erased": None if run.erasure is None else {"reason": run.erasure},
    }


def state_of(diagnosis: Diagnosis) -> RunState:
    """Tell a run's state. An `unstarted` one has only rejected steps so far."""
    if diagnosis.run.erasure is not None:
        return "erased"
    if diagnosis.run.start is None:
        return "unstarted"
    return "finished" if diagnosis.run.is_finished else "open"


def needs_human(diagnosis: Diagnosis) -> bool:
    """Whether the outcome, or any scenario, calls for a person."""
    if diagnosis.run.outcome == "human_required":
        return True
    return any(scenario.human_required for scenario in diagnosis.scenarios.values())


def waived_in(diagnosis: Diagnosis) -> list[str]:
    """List the codes that were waived anywhere in the run."""
    return sorted(diagnosis.run.waived.union(*(scenario.waived for scenario in diagnosis.scenarios.values())))


def scenario_view(scenario: Scenario, revised_status: Status | None = None) -> ScenarioView:
    """Show a scenario: its current checkpoint, with the steps that led to it."""
    checkpoint = checkpoint_of(scenario)
    return {
        **checkpoint,
        "revisedStatus": revised_status,
        "closedBy": scenario.closed_by,
        "readback": _read_back(scenario, checkpoint),
        "route": body_of(scenario.route),
        "questions": list(scenario.questions),
        "coverage": [
            {"queryId": query_id, "status": entry.status, "ref": entry.ref, "interval": _write_interval(entry.span)}
            for query_id, entry in scenario.coverage.items()
        ],
        "handoffs": [body_of(handoff) for handoff in scenario.handoffs],
        "decision": body_of(scenario.packet),
        "humanHandoff": scenario.human_handoff,
    }


def _read_back(scenario: Scenario, current: Checkpoint) -> Readback | None:
    """Compare the checkpoint written last with today's fold."""
    if scenario.checkpoint is None:
        return None
    if comparable(scenario.checkpoint) == comparable(current):
        return "matches"
    return "superseded" if scenario.is_open else "differs"


def describe_review(review: ReviewBody) -> str:
    by = f" by {review['person']}" if "person" in review else ""
    return f"{review['decision']}{by}: {review['note']}"


def body_of(step: Body) -> Body:
    """Leave out the fields that only address a step."""
    if step is None:
        return step
    return cast(Body, {field: value for field, value in step.items() if field not in _ENVELOPE})


def _write_interval(span: Span | None) -> IntervalRecord | None:
    return {"start": timestamp(span.start), "end": timestamp(span.end)} if span else None
