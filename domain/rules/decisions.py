"""Decisions: a packet may conclude only what the evidence that it cites supports."""

from collections.abc import Iterator

from ..contract.packet import Citation, Claim, Mitigation
from ..contract.steps import Packet
from ..contract.verdict import Violation
from ..text import excerpt, has_text, normalize
from .case import Case, Rules, Violations, claims
from .support import Support

rules = Rules()

_CHECKS = ["definition", "scope", "display"]
_CPU_CLASSES = ("top_sql", "process_cpu")
_NAMES_A_WORKLOAD = ("identity_proven", "causal_confirmed")
_PROOF = "an `identity` that shows presence, linked by top_sql, slow_query_record, or prev_stmt with a `linkKey`"


def _citations(packet: Packet) -> Iterator[tuple[str, Citation]]:
    yield from claims(packet)
    for index, dependency in enumerate(packet.dependencies):
        yield f"dependencies[{index}]", dependency
    if packet.workload.identity:
        yield "workload.identity", packet.workload.identity


def _mitigations(packet: Packet) -> list[Mitigation]:
    return packet.human_handoff.mitigations if packet.human_handoff else []


@rules.on(Packet)
def ref_not_in_handoff(packet: Packet, case: Case) -> Violations:
    known = case.scenario.known_refs
    for path, citation in _citations(packet):
        for index, ref in enumerate(citation.refs):
            if ref not in known:
                message = f"{excerpt(ref)} is in no accepted handoff of this scenario. Cite a ref that is."
                yield Violation("ref_not_in_handoff", f"{path}.refs[{index}]", message)


@rules.on(Packet)
def quote_not_in_evidence(packet: Packet, case: Case) -> Violations:
    for path, claim in claims(packet):
        if has_text(claim.quote) and not case.support.holds_quote(claim):
            message = "The evidence that this claim cites does not hold these words. Quote exactly, or drop the quote."
            yield Violation("quote_not_in_evidence", f"{path}.quote", message)


def _unexplained(packet: Packet) -> Iterator[tuple[str, str]]:
    if not packet.mechanism:
        yield "mechanism", "a `mechanism`"
    if not has_text(packet.alternative):
        yield "alternative", "the strongest `alternative`"


@rules.on(Packet)
def confirmation_unsupported(packet: Packet, case: Case) -> Violations:
    if packet.status == "confirmed":
        for path, need in (*_unexplained(packet), *_unconfirmed(packet, case.support)):
            message = f"`confirmed` needs {need}. Give that, or conclude `suspected` or `inconclusive`."
            yield Violation("confirmation_unsupported", path, message)


def _unconfirmed(packet: Packet, support: Support) -> Iterator[tuple[str, str]]:
    if packet.missing_signals:
        yield "missingSignals", "no missing signals"
    results = list(support.explained_results())
    if not results:
        need = "an admitted result and an admitted mechanism observation, at one time on one entity or linked ones"
        yield "observations", need + _refusals(packet, support)
    elif len({claim.evidence_class for claim in support.admitted}) < 2 and not _has_counterpart(results, support):
        need = "a second evidence class among the admitted observations, or a corroboration on another entity"
        yield "observations", need + _refusals(packet, support)


def _has_counterpart(results: list[Claim], support: Support) -> bool:
    others = {(c.entity.name, c.interval.span) for c in support.admitted if c.role == "corroboration"}
    return any(
        not entity.matches(where) and span.overlaps(when)
        for entity, span in {(result.entity.name, result.interval.span) for result in results}
        for where, when in others
    )


def _refusals(packet: Packet, support: Support) -> str:
    reasons = ((index, support.not_admitted(claim)) for index, claim in enumerate(packet.observations))
    refused = [f"observations[{index}] is not admitted: {why}" for index, why in reasons if why]
    return f" ({'; '.join(refused[:5])})" if refused else ""


@rules.on(Packet)
def suspicion_unsupported(packet: Packet, case: Case) -> Violations:
    if packet.status != "suspected":
        return
    needs, window = list(_unexplained(packet)), case.scenario.window
    spans = ((claim, claim.interval.span) for claim in packet.observations)
    if not any(span.overlaps(window) and case.support.shows_presence(claim, span) for claim, span in spans):
        needs.append(("observations", "an observation that shows presence and overlaps the route's window"))
    if len(packet.missing_signals) != 1:
        needs.append(("missingSignals", "exactly one missing signal"))
    for path, need in needs:
        yield Violation("suspicion_unsupported", path, f"`suspected` needs {need}. Give that, or say `inconclusive`.")


@rules.on(Packet)
def absence_not_proven(packet: Packet, case: Case) -> Violations:
    if packet.status != "ruled_out":
        return
    if packet.missing_signals:
        message = "Missing evidence rules nothing out. Conclude `inconclusive`."
        yield Violation("absence_not_proven", "missingSignals", message)
    reasons = [case.support.not_ruling_out(claim) for claim in packet.counter_evidence]
    if None not in reasons:
        why = "".join(f" counterEvidence[{index}] does not: {reason}." for index, reason in enumerate(reasons[:5]))
        message = (
            "`ruled_out` needs direct counter-evidence that shows absence on the route's entity over its whole window."
            f"{why} Give that, or conclude `inconclusive`."
        )
        yield Violation("absence_not_proven", "counterEvidence", message)


@rules.on(Packet)
def contribution_too_small(packet: Packet, case: Case) -> Violations:
    if packet.status == "confirmed" and (mechanism := packet.mechanism):
        share, least = mechanism.explained_share, case.policy.min_explained_share
        if mechanism.contribution == "partial" or (share is not None and share < least):
            message = (
                f"`confirmed` needs a primary mechanism that explains at least {least:g} of the symptom. "
                "Conclude `suspected` or `inconclusive`."
            )
            yield Violation("contribution_too_small", "mechanism", message)


@rules.on(Packet)
def identity_not_proven(packet: Packet, case: Case) -> Violations:
    if packet.workload.attribution in _NAMES_A_WORKLOAD and not case.support.identity_proven:
        message = f"`{packet.workload.attribution}` needs {_PROOF}. Give that, or say `correlated` or `unresolved`."
        yield Violation("identity_not_proven", "workload.identity", message)


@rules.on(Packet)
def causality_not_proven(packet: Packet, case: Case) -> Violations:
    if packet.workload.attribution == "causal_confirmed":
        for need in _uncaused(packet, case.support.admitted):
            message = f"`causal_confirmed` needs {need}. Give that, or say `identity_proven` or `correlated`."
            yield Violation("causality_not_proven", "workload", message)


def _uncaused(packet: Packet, admitted: list[Claim]) -> Iterator[str]:
    workload = packet.workload
    if packet.status != "confirmed":
        yield "status `confirmed`"
    if workload.symptom is None:
        yield "a `symptom`"
    elif workload.symptom == "cpu":
        top, cpu = ({c.entity.name for c in admitted if c.evidence_class == kind} for kind in _CPU_CLASSES)
        if not top & cpu:
            yield "admitted top_sql and process_cpu observations on one and the same entity"
    elif not any(claim.role == "mechanism" and claim.evidence_class not in _CPU_CLASSES for claim in admitted):
        yield "an admitted mechanism observation that is not about CPU, since CPU does not explain latency"
    if workload.symptom == "commit_latency":
        if not has_text(workload.transaction_shape):
            yield "a `transactionShape`"
        identity = workload.identity
        if not (identity and identity.linkage in ("prev_stmt", "slow_query_record") and has_text(identity.link_key)):
            yield "an identity linked by prev_stmt or slow_query_record, with a `linkKey`"


@rules.on(Packet)
def gate_unsupported(packet: Packet, case: Case) -> Violations:
    for index, gate in enumerate(packet.gates):
        admitted, path = gate.status == "admitted", f"gates[{index}].status"
        if gate.gate == "transaction_shape":
            if admitted and not has_text(packet.workload.transaction_shape):
                yield Violation("gate_unsupported", path, "Give `workload.transactionShape`, or say bounded_failure.")
        elif admitted and not case.support.identity_proven:
            yield Violation("gate_unsupported", path, f"Give {_PROOF}, or say bounded_failure.")
        elif not admitted and packet.workload.attribution in _NAMES_A_WORKLOAD:
            message = f"A failed identity gate contradicts `{packet.workload.attribution}`. Change one of the two."
            yield Violation("gate_unsupported", path, message)


@rules.on(Packet)
def semantics_checks_out_of_order(packet: Packet, _: Case) -> Violations:
    if (signal := packet.monitoring_semantics) and signal.checks_done != _CHECKS[: len(signal.checks_done)]:
        message = "Do and list the checks in this order, skipping none: definition, scope, display."
        yield Violation("semantics_checks_out_of_order", "monitoringSemantics.checksDone", message)


@rules.on(Packet)
def metric_semantics_unverified(packet: Packet, case: Case) -> Violations:
    signal = packet.monitoring_semantics
    done = signal.checks_done if signal else case.scenario.semantics_checks
    if done is None or packet.status not in ("confirmed", "ruled_out"):
        return
    if left := [check for check in _CHECKS if check not in done]:
        message = (
            f"The metric's meaning is in doubt, with these checks left: {', '.join(left)}. "
            "List them in `monitoringSemantics.checksDone` once done, or conclude `suspected` or `inconclusive`."
        )
        yield Violation("metric_semantics_unverified", "status", message)


@rules.on(Packet)
def scale_out_evaluation_missing(packet: Packet, case: Case) -> Violations:
    if (
        any(claim.capacity_boundary and claim.basis == "direct" for claim in packet.observations)
        and normalize(case.scenario.route.get("tier")) not in case.policy.customer_managed_tiers
        and not any(mitigation.kind == "backend_scale_out" for mitigation in _mitigations(packet))
    ):
        message = "A capacity boundary was observed. Add a `backend_scale_out` mitigation for a person to evaluate."
        yield Violation("scale_out_evaluation_missing", "humanHandoff.mitigations", message)


@rules.on(Packet)
def mitigation_or_boundary_missing(packet: Packet, _: Case) -> Violations:
    bounded = packet.human_handoff and has_text(packet.human_handoff.missing_boundary)
    if packet.impact and packet.impact.active and not _mitigations(packet) and not bounded:
        message = "The impact is active. Give a mitigation, or say in `missingBoundary` what stands in the way of one."
        yield Violation("mitigation_or_boundary_missing", "humanHandoff", message)
