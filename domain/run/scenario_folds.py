"""How each event of a scenario's stream changes the scenario."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rpds import Queue

from ..values import EntityName, Json, Span, instant
from . import events as e
from .coverage import Coverage, after_handoff
from .records import ErrorRecord, HandoffRecord, PacketRecord, QuestionRecord
from .state import ErrorKey, ErrorSeen, GateState, Scenario


def route(_: Scenario | None, event: e.RouteFrozen) -> Scenario:
    step = event.as_record()
    entity = EntityName.of(step["entity"])
    window = Span.of(step["timeWindow"])
    return Scenario(step["scenario"], step, entity, window, instant(step["deadline"]), event.tidb)


def ask(scenario: Scenario, event: e.QuestionAsked) -> Scenario:
    return _open_round(scenario, event.step)


def _open_round(scenario: Scenario, asked: Json) -> Scenario:
    number = scenario.round + 1
    question = QuestionRecord(round=number, question=asked["question"], stopCondition=asked["stopCondition"])
    return scenario._replace(round=number, questions=(*scenario.questions, question))


def query(scenario: Scenario, event: e.QueryRecorded) -> Scenario:
    step = event.content
    ref = step.get("ref")
    span = Span.of(step["interval"]) if step.get("interval") else None
    entry = Coverage(step["status"], ref, span, queried=True, ref_queried=ref is not None)
    return _update_coverage(scenario, {step["queryId"]: entry})


def _update_coverage(scenario: Scenario, entries: dict[str, Coverage]) -> Scenario:
    """Sets coverage entries, and notes the round in which each bounded failure first showed."""
    changed = {query_id: entry for query_id, entry in entries.items() if scenario.coverage.get(query_id) != entry}
    if not changed:
        return scenario
    failed = dict(scenario.failed_queries)
    for query_id, entry in changed.items():
        if not entry.is_bounded_failure:
            failed.pop(query_id, None)
        elif query_id not in failed or scenario.coverage[query_id].status != entry.status:
            failed[query_id] = scenario.round
    return scenario._replace(coverage={**scenario.coverage, **changed}, failed_queries=failed)


def fail(scenario: Scenario, event: e.AcquisitionFailed) -> Scenario:
    return _add_errors(scenario, [event.as_record()])


def reject(scenario: Scenario, event: e.StepRejected) -> Scenario:
    """Keeps the well-formed acquisition errors of a rejected handoff."""
    errors: Any = event.errors
    return _add_errors(scenario, errors)


def _add_errors(scenario: Scenario, errors: Sequence[ErrorRecord] | None) -> Scenario:
    """Adds acquisition errors. One that is repeated keeps its first round, and may turn terminal."""
    if not errors:
        return scenario
    known = dict(scenario.errors)
    for error in errors:
        key = ErrorKey(error["code"], error["message"], error.get("queryId"))
        first = known.get(key) or ErrorSeen(scenario.round, terminal=False)
        known[key] = first._replace(terminal=first.terminal or bool(error.get("terminal")))
    return scenario._replace(errors=known)


def hand_off(scenario: Scenario, event: e.HandoffMaterialized) -> Scenario:
    handoff: HandoffRecord = event.as_record()
    scenario = _update_coverage(scenario, _read_coverage(handoff, scenario))
    scenario = _add_errors(scenario, handoff.get("acquisitionErrors"))
    refs = _collect_refs(handoff)
    return scenario._replace(
        handoffs=scenario.handoffs.enqueue(handoff),
        last_handoff=handoff,
        known_refs=scenario.known_refs if refs <= scenario.known_refs else scenario.known_refs | refs,
        gaps={**scenario.gaps, scenario.round: _list_gaps(handoff, scenario)},
    )


def _read_coverage(handoff: HandoffRecord, scenario: Scenario) -> dict[str, Coverage]:
    entries: dict[str, Coverage] = {}
    for entry in handoff.get("queryCoverage") or ():
        query_id = entry["queryId"]
        known = entries.get(query_id) or scenario.coverage.get(query_id)
        entries[query_id] = after_handoff(known, entry["status"], entry.get("ref"))
    return entries


def _collect_refs(handoff: HandoffRecord) -> set[str]:
    cited = {ref for fact in handoff.get("facts") or () for ref in fact.get("refs") or ()}
    covered = {ref for entry in handoff.get("queryCoverage") or () if (ref := entry.get("ref")) is not None}
    return cited.union(covered, handoff.get("artifactRefs") or ())


def _list_gaps(handoff: HandoffRecord, scenario: Scenario) -> Queue[str]:
    """Lists the round's gaps. A complete handoff replaces the earlier ones, and a fact with no ref is one."""
    gaps: Queue[str] = Queue() if handoff["lifecycle"] == "complete" else scenario.gaps.get(scenario.round, Queue())
    uncited = [fact["statement"] for fact in handoff.get("facts") or () if not fact.get("refs")]
    for gap in (*(handoff.get("gaps") or ()), *uncited):
        gaps = gaps.enqueue(gap)
    return gaps


def decide(scenario: Scenario, event: e.PacketValidated) -> Scenario:
    """Keeps a packet, and opens the round that it was granted or else closes the scenario."""
    packet: PacketRecord = event.as_record()
    handoff = packet.get("humanHandoff")
    mitigations = (handoff.get("mitigations") if handoff else None) or ()
    scales_out = any(mitigation["kind"] == "backend_scale_out" for mitigation in mitigations)
    semantics = packet.get("monitoringSemantics")
    scenario = scenario._replace(
        packet=packet,
        packet_specifics=event.specifics,
        gates=_list_gates(event, scenario),
        semantics_checks=tuple(semantics.get("checksDone") or ()) if semantics else scenario.semantics_checks,
        human_handoff=handoff or scenario.human_handoff,
        human_required=scenario.human_required or scales_out,
    )
    if event.refinement == "opened":
        return _open_round(scenario, packet["evidenceRefinement"])
    return scenario._replace(closed_by="packet", limits=("round_limit_reached",) if event.refinement else ())


def _list_gates(event: e.PacketValidated, scenario: Scenario) -> tuple[GateState, ...]:
    """Lists a packet's gates, each with the round in which its reason first showed."""
    first_shown = {gate.reason: gate.round for gate in scenario.gates}
    return tuple(
        GateState(gate["gate"], gate["status"], gate["reason"], first_shown.get(gate["reason"], scenario.round))
        for gate in event.gates
    )


def reserve(scenario: Scenario, _: e.RunEvent) -> Scenario:
    """Closes the scenario with no decision, and drops that of any earlier packet."""
    limits = ("deadline_reserve",) if scenario.has_current_handoff else ("deadline_reserve", "no_current_handoff")
    return scenario._replace(closed_by="reserve", packet=None, packet_specifics=(), gates=(), limits=limits)


def write_checkpoint(scenario: Scenario, event: e.CheckpointWritten) -> Scenario:
    return scenario._replace(checkpoint=event.checkpoint)


def read_back(scenario: Scenario, _: e.CheckpointReadBack) -> Scenario:
    """Changes nothing: a readback is only judged."""
    return scenario
