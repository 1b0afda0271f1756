"""A run as `show` prints it. It holds only what the steps say, so equal transcripts give equal views in any store."""

from collections.abc import Mapping
from typing import Any

from ..domain.run.bodies import Bodies
from ..domain.run.checkpoint import checkpoint_of, comparable
from ..domain.run.records import Checkpoint
from ..domain.run.state import Diagnosis, Scenario
from ..domain.values import Json, Span, timestamp
from .summary_row import RunState

_ENVELOPE = ("type", "run", "scenario", "id", "meta")
_START = ("ticket", "context", "alert", "cutoff", "build", "environment", "rerunOf")


def run_view(diagnosis: Diagnosis) -> Json:
    run, start, revised = diagnosis.run, diagnosis.run.start or {}, diagnosis.run.revised
    scenarios = [scenario_view(scenario, revised.get(name)) for name, scenario in diagnosis.scenarios.items()]
    return {
        "run": diagnosis.id,
        **{field: start.get(field) for field in _START},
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
    return diagnosis.run.outcome == "human_required" or any(s.human_required for s in diagnosis.scenarios.values())


def waived_in(diagnosis: Diagnosis) -> list[str]:
    return sorted(diagnosis.run.waived.union(*(scenario.waived for scenario in diagnosis.scenarios.values())))


def scenario_view(scenario: Scenario, revised_status: str | None = None) -> Json:
    checkpoint = checkpoint_of(scenario)
    return {
        **checkpoint,
        "revisedStatus": revised_status,
        "closedBy": scenario.closed_by,
        "readback": _readback(scenario, checkpoint),
        "route": body_of(scenario.route),
        "questions": list(scenario.questions),
        "coverage": [
            {"queryId": query_id, "status": entry.status, "ref": entry.ref, "interval": _interval(entry.span)}
            for query_id, entry in scenario.coverage.items()
        ],
        "handoffs": [body_of(handoff) for handoff in scenario.handoffs],
        "decision": body_of(scenario.packet),
        "humanHandoff": scenario.human_handoff,
    }


def _readback(scenario: Scenario, current: Checkpoint) -> str | None:
    """How the checkpoint written last compares with today's fold: `matches`, `superseded` or `differs`."""
    if scenario.checkpoint is None:
        return None
    if comparable(scenario.checkpoint) == comparable(current):
        return "matches"
    return "superseded" if scenario.is_open else "differs"


def artifacts_of(scenario: Scenario, bodies: Bodies) -> list[Json]:
    queries: dict[str, list[str]] = {ref: [] for ref in (*scenario.known_refs, *scenario.reports)}
    for query_id, entry in scenario.coverage.items():
        if entry.ref is not None:
            queries.setdefault(entry.ref, []).append(query_id)
    return [
        {
            "ref": ref,
            "known": ref in scenario.known_refs,
            "queryIds": ids,
            "reports": [bodies.step(report.step)["report"] for report in scenario.reports.get(ref, ())],
        }
        for ref, ids in sorted(queries.items())
    ]


def body_of(step: Mapping[str, Any] | None) -> Json | None:
    """A step without the fields that only address it."""
    return None if step is None else {field: value for field, value in step.items() if field not in _ENVELOPE}


def _interval(span: Span | None) -> Json | None:
    return span and {"start": timestamp(span.start), "end": timestamp(span.end)}
