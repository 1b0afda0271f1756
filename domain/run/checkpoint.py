"""What the ledger derives from a scenario: its checkpoint and its bounded-failure inventory.

Each accepted packet or reserve writes a checkpoint in the same transaction. `causelog show RUN --json` gives each
scenario's current one, beside its route, questions, coverage, handoffs and decision.

- `state`, `round`: `open` or `closed`. The round is 0 before the question.
- `execution`: `running` while open. After a packet, the last handoff's lifecycle. After a reserve, `partial` with an
  observation and `failed` with none.
- `status`, `attribution`, `gates`, `observations`, `counterEvidence`: Those of the latest packet, or of the reserve.
- `revisedStatus`: The reconciliation's revision, if any.
- `artifactRefs`, `waived`: The known refs and the waived codes, sorted.
- `humanRequired`: True once an accepted packet has a `backend_scale_out` mitigation.
- `boundedFailures`: The inventory of what was not learned.

A gate's reason comes from typed facts, never from its prose:

- `identity`: `identity_proof_admitted`; else `identity_correlation_only` if the attribution is `correlated`; else
  `identity_evidence_unavailable`.
- `transaction_shape`: `transaction_shape_admitted` or `transaction_shape_unavailable`.

A **reserve** needs no model. It is `inconclusive` and `unresolved`, with both gates unavailable in a TiDB scenario,
and its observations are the distinct facts of all accepted handoffs. Of an earlier packet only the `humanHandoff`
survives.

The inventory lists what was not learned, as `{kind, code, round, detail}`. `causelog failures` lists it across runs.
These are its kinds:

- `acquisition_error`: One for each distinct code, message and `queryId`. Well-formed errors count even in a handoff
  that was rejected while the scenario was open.
- `coverage`: One, with its status as the code, for each query whose status is neither `ok` nor `verified_empty`.
- `gap`: One for each distinct gap. A `complete` handoff replaces the earlier gaps of its round.
- `gate`: One, with its reason as the code, for each `bounded_failure` gate of the latest packet, and none after a
  reserve.
- `limit`: `round_limit_reached` for a refinement past `max_rounds`, `deadline_reserve` for a reserve, and
  `no_current_handoff` for a reserve in a round with no accepted handoff.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from ..contract.packet import Decision, Gate
from ..values import Json
from .records import BoundedFailure, Checkpoint, Cited, ClaimRecord, GateReason, Lifecycle
from .state import Scenario

GATE_REASONS = {
    "identity_proof_admitted": "The workload's identity is proven.",
    "identity_correlation_only": "The workload is only correlated with the symptom; its identity is not proven.",
    "identity_evidence_unavailable": "No evidence of the workload's identity was available.",
    "transaction_shape_admitted": "The transaction's shape is known.",
    "transaction_shape_unavailable": "No evidence of the transaction's shape was available.",
}
_LIMITS = {
    "round_limit_reached": "The decision asked for another round, and none was left.",
    "deadline_reserve": "The scenario was closed by a reserve, with no decision.",
    "no_current_handoff": "No handoff was accepted in the round that the reserve closed.",
}
_COVERAGE = {
    "top_n_limited": "returned only the top rows, so it cannot show that something is absent",
    "aggregate_only": "returned only an aggregate",
    "unexplained_empty": "came back empty where data was expected",
    "unclassified_empty": "came back empty, and nobody could tell why",
    "missing": "has no result",
    "unsupported": "is not supported by the provider",
    "failed": "failed",
    "timed_out": "timed out",
}
FAILURE_CODES = frozenset({"gap", "tool_failed", "truncated", "not_recorded", *_COVERAGE, *GATE_REASONS, *_LIMITS})
"""The ledger's own codes for bounded failures. An acquisition error has the code that its sender gave it."""


def gate_reasons(decision: Decision) -> list[Json]:
    """Lists a decision's gates with their reasons, which come from typed facts and never from prose."""
    attribution = decision.workload.attribution
    return [
        {"gate": gate.gate, "status": gate.status, "reason": _choose_reason(gate, attribution)}
        for gate in decision.gates
    ]


def _choose_reason(gate: Gate, attribution: str) -> str:
    admitted = gate.status == "admitted"
    if gate.gate == "transaction_shape":
        return "transaction_shape_admitted" if admitted else "transaction_shape_unavailable"
    if admitted:
        return "identity_proof_admitted"
    return "identity_correlation_only" if attribution == "correlated" else "identity_evidence_unavailable"


def checkpoint_of(scenario: Scenario) -> Checkpoint:
    """Builds a scenario's current checkpoint."""
    packet = scenario.packet
    if scenario.closed_by == "reserve":
        observations = facts_of(scenario)
    else:
        observations = _cite(packet.get("observations")) if packet else []
    return Checkpoint(
        scenario=scenario.id,
        state="open" if scenario.is_open else "closed",
        execution=_describe_execution(scenario, bool(observations)),
        round=scenario.round,
        status=scenario.status,
        attribution=scenario.attribution,
        gates=_list_gates(scenario),
        observations=observations,
        counterEvidence=_cite(packet.get("counterEvidence")) if packet else [],
        artifactRefs=sorted(scenario.known_refs),
        boundedFailures=list(bounded_failures(scenario)),
        humanRequired=scenario.human_required,
        waived=sorted(scenario.waived),
    )


def _list_gates(scenario: Scenario) -> list[GateReason]:
    if scenario.closed_by == "reserve" and scenario.is_tidb:
        return [
            GateReason(gate="identity", reason="identity_evidence_unavailable"),
            GateReason(gate="transaction_shape", reason="transaction_shape_unavailable"),
        ]
    return [GateReason(gate=gate.gate, reason=gate.reason) for gate in scenario.gates]


def comparable(checkpoint: Mapping[str, Any]) -> Json:
    """Drops the ledger's own sentences from a checkpoint, since they may be reworded between releases."""
    failures = [
        failure if failure["kind"] in ("gap", "acquisition_error") else {**failure, "detail": None}
        for failure in checkpoint["boundedFailures"]
    ]
    return {**checkpoint, "boundedFailures": failures}


def facts_of(scenario: Scenario) -> list[Cited]:
    """Lists the distinct facts of all accepted handoffs."""
    facts: dict[tuple[str, frozenset[str]], Cited] = {}
    for handoff in scenario.handoffs:
        for fact in handoff.get("facts") or ():
            if refs := fact.get("refs"):
                cited = Cited(statement=fact["statement"], refs=refs)
                if fact.get("unchecked"):
                    cited["unchecked"] = True
                facts.setdefault((fact["statement"], frozenset(refs)), cited)
    return list(facts.values())


def _cite(claims: list[ClaimRecord] | None) -> list[Cited]:
    return [Cited(statement=claim["statement"], refs=claim["refs"]) for claim in claims or ()]


def _describe_execution(scenario: Scenario, has_observation: bool) -> Literal["running"] | Lifecycle:
    if scenario.is_open:
        return "running"
    if scenario.closed_by == "packet" and scenario.last_handoff:
        return scenario.last_handoff["lifecycle"]
    return "partial" if has_observation else "failed"


def bounded_failures(scenario: Scenario) -> Iterator[BoundedFailure]:
    """Yields what the scenario did not learn."""
    for error, seen in scenario.errors.items():
        yield BoundedFailure(
            kind="acquisition_error",
            code=error.code,
            round=seen.round,
            detail=error.message,
            queryId=error.query_id,
            terminal=seen.terminal,
        )
    for query_id, number in scenario.failed_queries.items():
        status = scenario.coverage[query_id].status
        detail = f"Query {query_id} {_COVERAGE[status]}."
        yield BoundedFailure(kind="coverage", code=status, round=number, detail=detail, queryId=query_id)
    first_shown: dict[str, int] = {}
    for number, gaps in scenario.gaps.items():
        for gap in gaps:
            first_shown.setdefault(gap, number)
    for gap, number in first_shown.items():
        yield BoundedFailure(kind="gap", code="gap", round=number, detail=gap)
    for gate in scenario.gates:
        if gate.status == "bounded_failure":
            yield BoundedFailure(kind="gate", code=gate.reason, round=gate.round, detail=GATE_REASONS[gate.reason])
    for code in scenario.limits:
        yield BoundedFailure(kind="limit", code=code, round=scenario.round, detail=_LIMITS[code])
