"""Folds events into a run's state.

It never judges or validates, so an old event folds the same after a rule is tightened.
"""

from collections.abc import Iterable
from functools import reduce
from hashlib import sha256
from typing import Any

import orjson

from ..contract.intake import text_field
from ..text import clip
from . import events as e
from .records import Rejection
from .state import Diagnosis, QueryStep, Report, Run, Scenario, SourceStep
from .step_types import RUN_FOLDS, SCENARIO_FOLDS, SOURCE_EVENTS

_LONGEST_LABEL = 500


def fold_events(events: Iterable[e.Event], diagnosis: Diagnosis | None = None) -> Diagnosis:
    """Applies events in order, to the given run or to an empty one."""
    return reduce(evolve, events, diagnosis or Diagnosis())


def evolve(diagnosis: Diagnosis, event: e.Event) -> Diagnosis:
    """Gives the run after one event. An event that is not about a run's state changes nothing."""
    if type(event) is e.RunErased:
        return Diagnosis(run=Run(erasure=event.reason))
    if type(event) not in RUN_FOLDS and type(event) not in SCENARIO_FOLDS:
        return diagnosis
    assert isinstance(event, e.RunEvent)
    number = diagnosis.steps + 1
    source = _locate_source(event, number)
    run, scenarios = diagnosis.run, diagnosis.scenarios
    if event.scenario is None:
        run = _evolve_run(run, event, number)
    else:
        scenario = evolve_scenario(scenarios.get(event.scenario), event)
        if type(event) is e.QueryRecorded:
            scenario = _note_query(scenario, event, number, source)
        scenarios = {**scenarios, event.scenario: scenario}
    sources = diagnosis.sources.enqueue(source) if source else diagnosis.sources
    diagnosis = diagnosis._replace(run=run, scenarios=scenarios, sources=sources)
    return _note_step(diagnosis, event, number) if isinstance(event, e.StepEvent) else diagnosis


def _evolve_run(run: Run, event: e.RunEvent, number: int) -> Run:
    run = RUN_FOLDS[type(event)](run, event, number)
    waived = _list_waived(event)
    return run._replace(waived=run.waived.union(waived)) if waived else run


def evolve_scenario(scenario: Scenario | None, event: e.RunEvent) -> Scenario:
    """Applies an event of the scenario's own stream.

    It does not note where a query's report is. That needs the step's number in the run, so `evolve` does it.
    """
    scenario = SCENARIO_FOLDS[type(event)](scenario, event)
    waived = _list_waived(event)
    return scenario._replace(waived=scenario.waived.union(waived)) if waived else scenario


def _list_waived(event: e.RunEvent) -> tuple[str, ...]:
    """Lists the codes that were waived to accept a step."""
    return event.waived if isinstance(event, e.StepEvent) and not event.violations else ()


def _locate_source(event: e.RunEvent, number: int) -> SourceStep | None:
    """Gives where a step is, if a later text may be read against it."""
    if type(event) not in SOURCE_EVENTS:
        return None
    assert isinstance(event, e.StepEvent)
    if event.rules == 1:  # it reads nothing, and so is spared the hashing
        return None
    return SourceStep(number, event.key or _hash_value(event.step), event.scenario)


def _hash_value(value: Any) -> str:
    return sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def _note_query(scenario: Scenario, event: e.QueryRecorded, number: int, source: SourceStep | None) -> Scenario:
    """Files where the query and its report are, under its ref."""
    ref, query_id = event.step.get("ref"), event.step["queryId"]
    if ref is None:
        return scenario
    reports, queries, report = scenario.reports, scenario.queries, None
    if event.step.get("report") is not None:
        report = Report(number, query_id, _hash_value(event.step["report"]))
        reports = reports.insert(ref, (*reports.get(ref, ()), report))
    if source:
        query = QueryStep(source, query_id, scenario.coverage[query_id], report)
        queries = queries.insert(ref, (*queries.get(ref, ()), query))
    return scenario._replace(reports=reports, queries=queries)


def _note_step(diagnosis: Diagnosis, event: e.StepEvent, number: int) -> Diagnosis:
    """Counts a step, and keeps its verdict with its id or its rejection."""
    verdicts, ids, rejections = diagnosis.verdicts, diagnosis.accepted_ids, diagnosis.rejections
    if event.key:
        verdicts = verdicts.insert(event.key, event.verdict)
    if event.violations:
        rejections = (*rejections, _describe_rejection(event, number))
    elif step_id := text_field(event.step, "id"):
        ids = ids.insert((event.scenario, step_id))
    return diagnosis._replace(
        id=event.step["run"], steps=number, verdicts=verdicts, accepted_ids=ids, rejections=rejections
    )


def _describe_rejection(event: e.StepEvent, number: int) -> Rejection:
    return Rejection(
        step=number,
        type=clip(event.type, _LONGEST_LABEL),
        scenario=_clip_label(text_field(event.step, "scenario")),
        id=_clip_label(text_field(event.step, "id")),
        at=_clip_label(event.at),
        violations=event.verdict.as_json()["violations"],
    )


def _clip_label(text: str | None) -> str | None:
    """Shortens a field of a rejected step, which can be as large as the step."""
    return text and clip(text, _LONGEST_LABEL)
