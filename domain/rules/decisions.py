"""Decisions: a packet may conclude only what the evidence that it cites supports."""

from collections.abc import Iterator

from ..contract.packet import Citation
from ..contract.steps import Packet
from ..contract.verdict import Violation
from ..text import excerpt, has_text
from .case import Case, Violations
from .support import Need

_SEMANTICS_CHECKS = ["definition", "scope", "display"]


def _list_citations(packet: Packet) -> Iterator[tuple[str, Citation]]:
    yield from packet.claims()
    for index, dependency in enumerate(packet.dependencies):
        yield f"dependencies[{index}]", dependency
    if packet.workload.identity:
        yield "workload.identity", packet.workload.identity


def ref_not_in_handoff(packet: Packet, case: Case) -> Violations:
    known = case.scenario.known_refs
    for path, citation in _list_citations(packet):
        for index, ref in enumerate(citation.refs):
            if ref not in known:
                message = f"{excerpt(ref)} is in no accepted handoff of this scenario. Cite a ref that is."
                yield Violation("ref_not_in_handoff", f"{path}.refs[{index}]", message)


def _needs_to_explain(packet: Packet) -> Iterator[Need]:
    """Yields what the packet lacks of the explanation that `confirmed` and `suspected` both need."""
    if not packet.mechanism:
        yield "mechanism", "a `mechanism`"
    if not has_text(packet.alternative):
        yield "alternative", "the strongest `alternative`"


def confirmation_unsupported(packet: Packet, case: Case) -> Violations:
    if packet.status != "confirmed":
        return
    needs = list(_needs_to_explain(packet))
    if packet.missing_signals:
        needs.append(("missingSignals", "no missing signals"))
    for path, need in (*needs, *case.support.needs_to_confirm()):
        message = f"`confirmed` needs {need}. Give that, or conclude `suspected` or `inconclusive`."
        yield Violation("confirmation_unsupported", path, message)


def suspicion_unsupported(packet: Packet, case: Case) -> Violations:
    if packet.status != "suspected":
        return
    needs = [*_needs_to_explain(packet), *case.support.needs_to_suspect()]
    if len(packet.missing_signals) != 1:
        needs.append(("missingSignals", "exactly one missing signal"))
    for path, need in needs:
        yield Violation("suspicion_unsupported", path, f"`suspected` needs {need}. Give that, or say `inconclusive`.")


def absence_not_proven(packet: Packet, case: Case) -> Violations:
    if packet.status != "ruled_out":
        return
    if packet.missing_signals:
        message = "Missing evidence rules nothing out. Conclude `inconclusive`."
        yield Violation("absence_not_proven", "missingSignals", message)
    reasons = [case.support.not_ruling_out(claim) for claim in packet.counter_evidence]
    if all(reason is not None for reason in reasons):
        why = "".join(f" counterEvidence[{index}] does not: {reason}." for index, reason in enumerate(reasons[:5]))
        message = (
            "`ruled_out` needs direct counter-evidence that shows absence on the route's entity over its whole window."
            f"{why} Give that, or conclude `inconclusive`."
        )
        yield Violation("absence_not_proven", "counterEvidence", message)


def contribution_too_small(packet: Packet, case: Case) -> Violations:
    mechanism = packet.mechanism
    if packet.status != "confirmed" or mechanism is None:
        return
    least = case.policy.min_explained_share
    explains_too_little = mechanism.explained_share is not None and mechanism.explained_share < least
    if mechanism.contribution == "partial" or explains_too_little:
        message = (
            f"`confirmed` needs a primary mechanism that explains at least {least:g} of the symptom. "
            "Conclude `suspected` or `inconclusive`."
        )
        yield Violation("contribution_too_small", "mechanism", message)


def semantics_checks_out_of_order(packet: Packet, _: Case) -> Violations:
    done = packet.monitoring_semantics.checks_done if packet.monitoring_semantics else []
    if done != _SEMANTICS_CHECKS[: len(done)]:
        message = "Do and list the checks in this order, skipping none: definition, scope, display."
        yield Violation("semantics_checks_out_of_order", "monitoringSemantics.checksDone", message)


def metric_semantics_unverified(packet: Packet, case: Case) -> Violations:
    signal = packet.monitoring_semantics
    done = signal.checks_done if signal else case.scenario.semantics_checks
    if done is None or packet.status not in ("confirmed", "ruled_out"):
        return
    if left := [check for check in _SEMANTICS_CHECKS if check not in done]:
        message = (
            f"The metric's meaning is in doubt, with these checks left: {', '.join(left)}. "
            "List them in `monitoringSemantics.checksDone` once done, or conclude `suspected` or `inconclusive`."
        )
        yield Violation("metric_semantics_unverified", "status", message)


def mitigation_or_boundary_missing(packet: Packet, _: Case) -> Violations:
    bounded = packet.human_handoff and has_text(packet.human_handoff.missing_boundary)
    if packet.impact and packet.impact.active and not packet.mitigations and not bounded:
        message = "The impact is active. Give a mitigation, or say in `missingBoundary` what stands in the way of one."
        yield Violation("mitigation_or_boundary_missing", "humanHandoff", message)
