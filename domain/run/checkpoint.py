"""What the ledger derives from a scenario: its checkpoint and its bounded-failure inventory."""

from collections.abc import Iterator

from ..contract.packet import Decision, Gate
from ..values import Json
from .state import Scenario

GATE_REASONS = {
    "identity_proof_admitted": "The workload's identity is proven.",
    "identity_correlation_only": "The workload is only correlated with the symptom; its identity is not proven.",
    "identity_evidence_unavailable": "No evidence of the workload's identity was available.",
    "transaction_shape_admitted": "The transaction's shape is known.",
    "transaction_shape_unavailable": "No evidence of the transaction's shape was available.",
}
_RESERVE_GATES = (
    {"gate": "identity", "reason": "identity_evidence_unavailable"},
    {"gate": "transaction_shape", "reason": "transaction_shape_unavailable"},
)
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
FAILURE_CODES = frozenset({"gap", *_COVERAGE, *GATE_REASONS, *_LIMITS})
"""The ledger's own codes for bounded failures. An acquisition error has the code that its sender gave it."""


def gate_reasons(decision: Decision) -> list[Json]:
    """Reasons come from typed facts, never from a gate's prose."""
    attribution = decision.workload.attribution
    return [{"gate": g.gate, "status": g.status, "reason": _reason(g, attribution)} for g in decision.gates]


def _reason(gate: Gate, attribution: str) -> str:
    admitted = gate.status == "admitted"
    if gate.gate == "transaction_shape":
        return "transaction_shape_admitted" if admitted else "transaction_shape_unavailable"
    if admitted:
        return "identity_proof_admitted"
    return "identity_correlation_only" if attribution == "correlated" else "identity_evidence_unavailable"


def checkpoint_of(scenario: Scenario) -> Json:
    reserved, packet = scenario.closed_by == "reserve", scenario.packet or {}
    observations = facts_of(scenario) if reserved else _cited(packet.get("observations"))
    gates = _RESERVE_GATES if reserved else scenario.gates
    return {
        "scenario": scenario.id,
        "state": "open" if scenario.is_open else "closed",
        "execution": _execution(scenario, bool(observations)),
        "round": scenario.round,
        "status": scenario.status,
        "attribution": scenario.attribution,
        "gates": [{"gate": gate["gate"], "reason": gate["reason"]} for gate in gates],
        "observations": observations,
        "counterEvidence": _cited(packet.get("counterEvidence")),
        "artifactRefs": sorted(scenario.known_refs),
        "boundedFailures": list(bounded_failures(scenario)),
        "humanRequired": scenario.human_required,
        "waived": sorted(scenario.waived),
    }


def comparable(checkpoint: Json) -> Json:
    """A checkpoint without the ledger's own sentences, which may be reworded between releases."""
    failures = [
        failure if failure["kind"] in ("gap", "acquisition_error") else {**failure, "detail": None}
        for failure in checkpoint["boundedFailures"]
    ]
    return {**checkpoint, "boundedFailures": failures}


def facts_of(scenario: Scenario) -> list[Json]:
    """The distinct facts of all accepted handoffs."""
    facts: dict[tuple[str, frozenset[str]], Json] = {}
    for handoff in scenario.handoffs:
        for fact in handoff.get("facts") or ():
            if fact.get("refs"):
                facts.setdefault((fact["statement"], frozenset(fact["refs"])), fact)
    return _cited(list(facts.values()))


def _cited(claims: list[Json] | None) -> list[Json]:
    return [{"statement": claim["statement"], "refs": claim["refs"]} for claim in claims or ()]


def _execution(scenario: Scenario, has_observation: bool) -> str:
    if scenario.is_open:
        return "running"
    if scenario.closed_by == "packet":
        return scenario.handoffs[-1]["lifecycle"]
    return "partial" if has_observation else "failed"


def bounded_failures(scenario: Scenario) -> Iterator[Json]:
    """What was not learned."""
    for (code, message, query_id), error in scenario.errors.items():
        yield _failure("acquisition_error", code, error["round"], message, queryId=query_id, terminal=error["terminal"])
    for query_id, number in scenario.failed_queries.items():
        status = scenario.coverage[query_id].status
        yield _failure("coverage", status, number, f"Query {query_id} {_COVERAGE[status]}.", queryId=query_id)
    first_shown: dict[str, int] = {}
    for number, gaps in scenario.gaps.items():
        for gap in gaps:
            first_shown.setdefault(gap, number)
    for gap, number in first_shown.items():
        yield _failure("gap", "gap", number, gap)
    for gate in scenario.gates:
        if gate["status"] == "bounded_failure":
            yield _failure("gate", gate["reason"], gate["round"], GATE_REASONS[gate["reason"]])
    for code in scenario.limits:
        yield _failure("limit", code, scenario.round, _LIMITS[code])


def _failure(kind: str, code: str, number: int, detail: str, **more: object) -> Json:
    return {"kind": kind, "code": code, "round": number, "detail": detail, **more}
