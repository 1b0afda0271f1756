"""The fold. It never judges or validates, so an old event folds the same after a rule is tightened."""

from collections.abc import Callable, Iterable
from functools import lru_cache, reduce
from hashlib import sha256
from typing import Any

import orjson

from ..contract.intake import text_field
from ..contract.policy import Policy
from ..text import clip
from ..values import EntityName, Json, Span, instant
from . import events as e
from .coverage import Coverage, after_handoff
from .state import Diagnosis, Report, Run, Scenario

_LONGEST_LABEL = 500


def fold_events(events: Iterable[e.Event], diagnosis: Diagnosis | None = None) -> Diagnosis:
    return reduce(evolve, events, diagnosis or Diagnosis())


def evolve(diagnosis: Diagnosis, event: e.Event) -> Diagnosis:
    kind = type(event)
    if type(event) is e.RunErased:
        return Diagnosis(run=Run(erasure=event.reason))
    if kind not in _OF_RUN and kind not in _OF_SCENARIO:
        return diagnosis
    assert isinstance(event, e.RunEvent)
    run, scenarios = diagnosis.run, diagnosis.scenarios
    if event.scenario is not None:
        scenario = evolve_scenario(scenarios.get(event.scenario), event)
        if type(event) is e.QueryRecorded:
            scenario = with_report(scenario, event, diagnosis.steps + 1)
        scenarios = {**scenarios, event.scenario: scenario}
    else:
        run = _OF_RUN[kind](run, event)
    if isinstance(event, e.StepEvent):
        return _with_step(diagnosis, run, scenarios, event)
    return diagnosis._replace(run=run, scenarios=scenarios)


def evolve_scenario(scenario: Scenario | None, event: e.RunEvent) -> Scenario:
    scenario = _OF_SCENARIO[type(event)](scenario, event)
    if isinstance(event, e.StepEvent) and event.waived and not event.violations:
        return scenario._replace(waived=scenario.waived.union(event.waived))
    return scenario


def with_report(scenario: Scenario, event: e.QueryRecorded, step: int) -> Scenario:
    """Notes where the query's report is, if it has one. `step` is the query's number in the run."""
    ref, report = event.content.get("ref"), event.step.get("report")
    if ref is None or report is None:
        return scenario
    digest = sha256(orjson.dumps(report, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]
    reports = (*scenario.reports.get(ref, ()), Report(step, event.step["queryId"], digest))
    return scenario._replace(reports=scenario.reports.insert(ref, reports))


def _with_step(before: Diagnosis, run: Run, scenarios: Any, event: e.StepEvent) -> Diagnosis:
    verdicts, ids, rejections = before.verdicts, before.accepted_ids, before.rejections
    if event.key:
        verdicts = verdicts.insert(event.key, event.verdict)
    if event.violations:
        rejections = (*rejections, _rejection(before.steps + 1, event))
    elif step_id := text_field(event.step, "id"):
        ids = ids.insert((event.scenario, step_id))
    return Diagnosis(event.step["run"], run, scenarios, before.steps + 1, verdicts, ids, rejections)


def _rejection(number: int, event: e.StepEvent) -> Json:
    return {
        "step": number,
        "type": _label(event.type),
        "scenario": _label(text_field(event.step, "scenario")),
        "id": _label(text_field(event.step, "id")),
        "at": _label(event.at),
        "violations": event.verdict.as_json()["violations"],
    }


def _label(text: str | None) -> str | None:
    """Shortens a field of a rejected step, which can be as large as the step."""
    return text and clip(text, _LONGEST_LABEL)


def _timed(event: e.StepEvent) -> Json:
    return {**event.content, "at": event.at}


def frozen_policy(values: Json) -> Policy:
    return _policy(orjson.dumps(values))


@lru_cache(maxsize=64)
def _policy(values: bytes) -> Policy:
    fields: Json = {key: tuple(v) if isinstance(v, list) else v for key, v in orjson.loads(values).items()}
    return Policy.model_construct(**fields)


def _started(run: Run, event: e.RunStarted) -> Run:
    start = _timed(event)
    cutoff = instant(start["cutoff"]) if start.get("cutoff") else None
    return run._replace(start=start, mode=event.mode, policy=frozen_policy(event.policy), cutoff=cutoff)


def _discovered(run: Run, event: e.AlertsDiscovered) -> Run:
    return run._replace(alerts=(*(run.alerts or ()), *(event.content.get("alerts") or ())))


_OF_RUN: dict[type, Callable[[Run, Any], Run]] = {
    e.RunStarted: _started,
    e.AlertsDiscovered: _discovered,
    e.RunReconciled: lambda run, event: run._replace(reconciliation=_timed(event), waived=frozenset(event.waived)),
    e.ResponseGiven: lambda run, event: run._replace(response=_timed(event)),
    e.RunAborted: lambda run, event: run._replace(abort=_timed(event)),
    e.RunReviewed: lambda run, event: run._replace(reviews=(*run.reviews, _timed(event))),
    e.StepRejected: lambda run, _: run,
    e.HoldPlaced: lambda run, event: run._replace(hold=event.reason),
    e.HoldReleased: lambda run, _: run._replace(hold=None),
}


def _routed(_: None, event: e.RouteFrozen) -> Scenario:
    route = _timed(event)
    entity, window = EntityName.of(route["entity"]), Span.of(route["timeWindow"])
    return Scenario(route["scenario"], route, entity, window, instant(route["deadline"]))


def _round_opened(scenario: Scenario, asked: Json) -> Scenario:
    number = scenario.round + 1
    question = {"round": number, "question": asked["question"], "stopCondition": asked["stopCondition"]}
    return scenario._replace(round=number, questions=(*scenario.questions, question))


def _queried(scenario: Scenario, event: e.QueryRecorded) -> Scenario:
    query = event.content
    ref = query.get("ref")
    span = Span.of(query["interval"]) if query.get("interval") else None
    entry = Coverage(query["status"], ref, span, queried=True, ref_queried=ref is not None)
    return _covered(scenario, {query["queryId"]: entry})


def _covered(scenario: Scenario, entries: dict[str, Coverage]) -> Scenario:
    failed = dict(scenario.failed_queries)
    for query_id, entry in entries.items():
        if not entry.is_bounded_failure:
            failed.pop(query_id, None)
        elif query_id not in failed or scenario.coverage[query_id].status != entry.status:
            failed[query_id] = scenario.round
    return scenario._replace(coverage={**scenario.coverage, **entries}, failed_queries=failed)


def _with_errors(scenario: Scenario, errors: list[Json] | None) -> Scenario:
    if not errors:
        return scenario
    known = dict(scenario.errors)
    for error in errors:
        key = (error["code"], error["message"], error.get("queryId"))
        first = known.get(key) or {"round": scenario.round, "terminal": False}
        known[key] = {**first, "terminal": first["terminal"] or bool(error.get("terminal"))}
    return scenario._replace(errors=known)


def _handed_off(scenario: Scenario, event: e.HandoffMaterialized) -> Scenario:
    handoff = _timed(event)
    facts = handoff.get("facts") or ()
    refs = {ref for fact in facts for ref in fact.get("refs") or ()}.union(handoff.get("artifactRefs") or ())
    entries: dict[str, Coverage] = {}
    for entry in handoff.get("queryCoverage") or ():
        query_id, ref = entry["queryId"], entry.get("ref")
        entries[query_id] = after_handoff(
            entries.get(query_id) or scenario.coverage.get(query_id), entry["status"], ref
        )
        if ref is not None:
            refs.add(ref)
    earlier = () if handoff["lifecycle"] == "complete" else scenario.gaps.get(scenario.round, ())
    gaps = (*earlier, *(handoff.get("gaps") or ()), *(fact["statement"] for fact in facts if not fact.get("refs")))
    return _with_errors(_covered(scenario, entries), handoff.get("acquisitionErrors"))._replace(
        handoffs=(*scenario.handoffs, handoff),
        known_refs=scenario.known_refs | refs,
        gaps={**scenario.gaps, scenario.round: tuple(dict.fromkeys(gaps))},
    )


def _decided(scenario: Scenario, event: e.PacketValidated) -> Scenario:
    packet = _timed(event)
    handoff, semantics = packet.get("humanHandoff"), packet.get("monitoringSemantics")
    scales_out = any(m["kind"] == "backend_scale_out" for m in (handoff or {}).get("mitigations") or ())
    first_shown = {gate["reason"]: gate["round"] for gate in scenario.gates}
    scenario = scenario._replace(
        packet=packet,
        gates=tuple({**gate, "round": first_shown.get(gate["reason"], scenario.round)} for gate in event.gates),
        semantics_checks=tuple(semantics.get("checksDone") or ()) if semantics else scenario.semantics_checks,
        human_handoff=handoff or scenario.human_handoff,
        human_required=scenario.human_required or scales_out,
    )
    if event.refinement == "opened":
        return _round_opened(scenario, packet["evidenceRefinement"])
    return scenario._replace(closed_by="packet", limits=("round_limit_reached",) if event.refinement else ())


def _reserved(scenario: Scenario, _: e.RunEvent) -> Scenario:
    limits = ("deadline_reserve",) if scenario.has_current_handoff else ("deadline_reserve", "no_current_handoff")
    return scenario._replace(closed_by="reserve", packet=None, gates=(), limits=limits)


_OF_SCENARIO: dict[type, Callable[[Any, Any], Scenario]] = {
    e.RouteFrozen: _routed,
    e.QuestionAsked: lambda scenario, event: _round_opened(scenario, event.step),
    e.QueryRecorded: _queried,
    e.AcquisitionFailed: lambda scenario, event: _with_errors(scenario, [event.content]),
    e.HandoffMaterialized: _handed_off,
    e.PacketValidated: _decided,
    e.ReserveReached: _reserved,
    e.ScenarioAborted: _reserved,
    e.CheckpointWritten: lambda scenario, event: scenario._replace(checkpoint=event.checkpoint),
    e.CheckpointReadBack: lambda scenario, _: scenario,
    e.StepRejected: lambda scenario, event: _with_errors(scenario, event.errors),
}
