"""A packet's fields, but for its claims, as rows. Each violation stands at the row that it is about."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ....domain.values import Json
from ..text import entity, words
from .faults import Fault

_MECHANISM_LABELS = {"confirmed": "Mechanism", "suspected": "Suspected mechanism"}


@dataclass(frozen=True)
class Row:
    path: str
    label: str
    text: str | None
    """None for a field that is absent or has no valid shape."""
    is_code: bool = False
    faults: list[Fault] = field(default_factory=list[Fault])


def list_rows(decision: Json, standing_status: str | None, faults: list[Fault]) -> list[Row]:
    """`standing_status` is the scenario's, after any revision, if this is the packet that stands."""
    rows = [row for row in _make_rows(decision, standing_status) if row.text]
    for fault in faults:
        row = next((row for row in rows if fault.is_within(row.path) or row.path.startswith(f"{fault.path}.")), None)
        if row is None:
            rows.append(row := Row(fault.path, fault.path or "The packet", None))
        row.faults.append(fault)
    return rows


def _make_rows(decision: Json, standing_status: str | None) -> Iterator[Row]:
    if not standing_status:
        yield Row("status", "Claimed status", words(decision.get("status", "")))
    if mechanism := decision.get("mechanism"):
        label = _MECHANISM_LABELS.get(standing_status or "", "Mechanism considered")
        yield from _make_mechanism_rows(mechanism, label)
    yield Row("alternative", "Best alternative", decision.get("alternative"))
    if impact := decision.get("impact"):
        yield Row("impact.statement", "Impact, still active" if impact["active"] else "Impact", impact["statement"])
    yield Row("severity", "Severity", decision.get("severity"))
    yield Row("trigger", "Trigger", decision.get("trigger"))
    yield Row("recovery", "Recovery", decision.get("recovery"))
    yield Row("missingSignals", "Still missing", "\n".join(decision.get("missingSignals", ())))
    if semantics := decision.get("monitoringSemantics"):
        checks = ", ".join(semantics["checksDone"]) or "none"
        yield Row("monitoringSemantics", "Metric in doubt", f"Checks done: {checks}")
    if workload := decision.get("workload"):
        was_revised = standing_status not in (None, decision.get("status"))
        yield from _make_workload_rows(workload, "Workload, before the revision" if was_revised else "Workload")
    paths = (f"{entity(path['from'])} → {entity(path['to'])}" for path in decision.get("dependencies", ()))
    yield Row("dependencies", "Dependencies", "\n".join(paths))
    if handoff := decision.get("humanHandoff"):
        yield from _make_handoff_rows(handoff)


def _make_mechanism_rows(mechanism: Json, label: str) -> Iterator[Row]:
    yield Row("mechanism.statement", label, mechanism["statement"])
    yield Row("mechanism.contribution", "Contribution", mechanism["contribution"])
    if (share := mechanism["explainedShare"]) is not None:
        yield Row("mechanism.explainedShare", "Stated share", f"{share * 100:g}% of the symptom")
    yield Row("mechanism.boundary", "Its limit", mechanism["boundary"])


def _make_workload_rows(workload: Json, label: str) -> Iterator[Row]:
    yield Row("workload.attribution", label, words(workload["attribution"]))
    yield Row("workload.symptom", "Its symptom", words(workload["symptom"] or ""))
    if identity := workload["identity"]:
        yield Row("workload.identity.linkage", "Linked by", words(identity["linkage"]))
        yield Row("workload.identity.sql", "SQL", identity["sql"], is_code=True)
        yield Row("workload.identity.digest", "Digest", identity["digest"], is_code=True)
    yield Row("workload.transactionShape", "Transaction shape", workload["transactionShape"])


def _make_handoff_rows(handoff: Json) -> Iterator[Row]:
    yield Row("humanHandoff.reason", "For a human", handoff["reason"])
    actions = (f"{one['action']} (owner: {one['owner']})" for one in handoff.get("mitigations") or ())
    yield Row("humanHandoff.mitigations", "Proposed action", "\n".join(actions))
    yield Row("humanHandoff.missingBoundary", "Missing to act safely", handoff.get("missingBoundary"))
    yield Row("humanHandoff.durableFix", "Durable fix", handoff.get("durableFix"))
