"""Writing a packet from an explanation. It claims no more than the numbers carry."""

from collections.abc import Sequence
from datetime import timedelta

from ...domain.contract.policy import Policy
from ...domain.run.records import (
    ClaimRecord,
    MitigationRecord,
    RouteRecord,
)
from ...domain.text import normalize
from ...domain.values import Json
from ..agents import Incident
from .explanation import Explanation, Findings
from .route_notes import RouteNotes
from .spec import Playbook
from .wording import amount, fill_in, moment

_STILL_ACTIVE = timedelta(minutes=10)
_CLASSES_IN_RULESET_1 = {"change": "event", "state": "metric"}


class Decider:
    def __init__(self, playbook: Playbook, incident: Incident, route: RouteRecord, policy: Policy) -> None:
        self._playbook = playbook
        self._incident = incident
        self._route = route
        self._notes = RouteNotes.model_validate(route.get("meta"))
        self._policy = policy

    def decide_unmeasured(self) -> Json:
        missing = f"The {self._playbook.signal.title}, before and within the window."
        return {**self._start_packet(), "missingSignals": [missing]}

    def decide(self, case: Findings, best: Explanation | None, rivals: Sequence[Explanation]) -> Json:
        """Decide by the best explanation, if there is one. The claims of its rivals count for it or against it."""
        if not best and (ruled_out := self._rule_out(case)):
            return ruled_out
        symptom = case.symptom
        result = self._claim_result(case)
        is_abnormal = symptom.unusual or symptom.is_near_capacity
        observations: list[ClaimRecord] = [result] if is_abnormal else []
        counter = [result] if symptom.covers_window and not is_abnormal else []
        for rival in rivals:
            if best and not rival.suspect and (rival.share or 0) >= self._policy.min_explained_share:
                observations += map(_make_corroboration, rival.claims)
            elif not rival.dependencies:
                counter += rival.claims
        doubts = self._list_doubts_of_result(case)
        packet = {**self._start_packet(), "observations": observations, "counterEvidence": counter}
        if best:
            packet |= self._explain(case, best, packet, doubts + self.list_lacks(best))
        else:
            packet["missingSignals"] = doubts or ["A mechanism that accounts for it."]
        if case.measured.oddity:
            checks = {"signal": "metric_semantics_unverified", "checksDone": case.measured.checks_done}
            return {**packet, "monitoringSemantics": checks}
        return self._add_impact(packet, case, best) if is_abnormal else packet

    def list_lacks(self, explanation: Explanation) -> list[str]:
        """List what an explanation lacks for a confirmation."""
        if explanation.doubts:
            return list(explanation.doubts)
        return ["What accounts for the rest of the rise."] if self._is_partial(explanation) else []

    def _is_partial(self, explanation: Explanation) -> bool:
        return explanation.share is not None and explanation.share < self._policy.min_explained_share

    def _start_packet(self) -> Json:
        attribution = "not_applicable" if self._playbook.operations == {"metric_range"} else "unresolved"
        return {"status": "inconclusive", "workload": {"attribution": attribution}}

    def _claim_result(self, case: Findings) -> ClaimRecord:
        symptom, signal = case.symptom, self._playbook.signal
        sources = symptom.sources if signal.shape == "limit" or not symptom.unusual else [symptom.source]
        return case.claim(symptom.state(signal), sources, "result", signal.evidence_class)

    def _list_doubts_of_result(self, case: Findings) -> list[str]:
        """List the first reason why the symptom may not be what was reported."""
        symptom, title = case.symptom, self._playbook.signal.title
        if case.measured.oddity:
            return [f"What the metric means. {case.measured.oddity}"]
        if not symptom.unusual:
            return [f"A change in the {title} of {case.place} beyond its usual variation."]
        is_named = bool(self._route["entity"].get("instance"))
        if not is_named and self._playbook.is_of_servers:  # the report may mean a host that we lack
            return [f"What ties {case.place} to the report, which does not name it."]
        if is_named and symptom.among > 1:
            return [f"What ties {symptom.name} to the report, which fits several instances."]
        if symptom.over_before:
            return ["What ties this rise to the report: it was over before the reported start."]
        if symptom.began_later:
            return ["What ties this rise to the report: it began long after the reported start."]
        if symptom.rivals:
            return ["When the trouble began: this is only the largest of several separate rises."]
        if len(symptom.points) < 2:
            return [f"A second sample in which the {title} of {case.place} is abnormal."]
        if symptom.began_earlier:
            return ["When the trouble began."]
        return [self._notes.ambiguity] if self._notes.ambiguity else []

    def _find_loose_tie(self, case: Findings) -> str | None:
        """Say what the report leaves unsaid, where only its time ties it to the symptom."""
        if not self._route["entity"].get("instance") or self._notes.hinted:
            return f"does not name {case.place}"
        return f"says nothing of the {self._playbook.signal.title} of {case.place}" if self._notes.guessed else None

    def _explain(self, case: Findings, best: Explanation, packet: Json, doubts: list[str]) -> Json:
        boundary = best.boundary
        if unsaid := self._find_loose_tie(case):
            boundary += f" The report {unsaid}: only the time ties the two."
            doubts = doubts or [f"What ties this to the report, which {unsaid}."]
        status = _name_status(doubts)
        is_causal = status == "confirmed" and "symptom" in best.workload
        return {
            "status": status,
            "observations": [*packet["observations"], *map(self._fit_ruleset, best.claims)],
            "counterEvidence": [*packet["counterEvidence"], *best.counter],
            "dependencies": best.dependencies,
            "mechanism": {
                "statement": best.statement,
                "boundary": boundary,
                "contribution": "partial" if self._is_partial(best) else "primary",
                "explainedShare": best.share and round(best.share, 3),
            },
            "trigger": best.trigger,
            "alternative": best.advice.alternative,
            "missingSignals": doubts,
            "workload": {**best.workload, "attribution": "causal_confirmed"} if is_causal else best.workload,
            "gates": best.gates,
        }

    def _fit_ruleset(self, claim: ClaimRecord) -> ClaimRecord:
        older = _CLASSES_IN_RULESET_1.get(claim["evidenceClass"]) if self._policy.rules == 1 else None
        return {**claim, "evidenceClass": older} if older else claim

    def _rule_out(self, case: Findings) -> Json | None:
        """Flat is not enough, since a machine that is always saturated is flat too."""
        symptom, signal = case.symptom, self._playbook.signal
        is_harmless = signal.harmless_below is not None and symptom.window_peak < signal.harmless_below
        if (
            symptom.unusual
            or symptom.is_near_capacity
            or case.measured.oddity
            or not (is_harmless and symptom.covers_window)
        ):
            return None
        notes = self._notes
        if notes.ambiguity or notes.hinted or notes.unread_time or not self._route["entity"].get("instance"):
            return None
        peak = amount(symptom.window_peak, signal.unit)
        text = f"The highest {signal.title} of {case.place} in the window was {peak}."
        claim = case.claim(text, [symptom.source], "result", signal.evidence_class)
        counter = [{**claim, "interval": self._route["timeWindow"]}]
        return {**self._start_packet(), "status": "ruled_out", "counterEvidence": counter}

    def _add_impact(self, packet: Json, case: Findings, best: Explanation | None) -> Json:
        """Mitigation does not wait for the root cause."""
        symptom, signal = case.symptom, self._playbook.signal
        is_recent = self._incident.now - moment(symptom.end) <= _STILL_ACTIVE
        active = (is_recent or None) if symptom.ongoing else False
        mitigations = []
        if best and best.advice.mitigation:
            action = fill_in(best.advice.mitigation, best.suspect.name if best.suspect else case.place, best.culprit)
            mitigations.append({"action": action, "owner": best.advice.owner, "kind": "load_side"})
        if at_capacity := self._claim_capacity(case):
            packet = {**packet, "observations": [*packet["observations"], at_capacity]}
            mitigations.append(self._ask_for_capacity(case.place))
        handoff = {
            "reason": "Any action on production is a person's to take.",
            "mitigations": mitigations,
            "durableFix": best and best.advice.durable_fix,
            "missingBoundary": None
            if mitigations
            else "No mechanism was observed that a safe mitigation could act on.",
        }
        state = "was still abnormal at its last sample" if symptom.ongoing else f"was abnormal {symptom.when}"
        return {
            **packet,
            "severity": (self._incident.alert or {}).get("severity"),
            "impact": {"statement": f"The {signal.title} of {case.place} {state}.", "active": active},
            "humanHandoff": handoff if mitigations or active else None,
        }

    def _claim_capacity(self, case: Findings) -> ClaimRecord | None:
        """Claim that the signal still stands near its capacity. Only then could more of it help."""
        symptom, signal = case.symptom, self._playbook.signal
        if not (symptom.ongoing and symptom.capacity and symptom.is_near_capacity):
            return None
        highest = max(symptom.values)
        text = f"{case.place} reached {amount(highest, signal.unit)} of its {amount(symptom.capacity, signal.unit)}."
        return {**case.claim(text, symptom.sources, "corroboration", signal.evidence_class), "capacityBoundary": True}

    def _ask_for_capacity(self, place: str) -> MitigationRecord:
        if normalize(self._route.get("tier")) in self._policy.customer_managed_tiers:
            return {"action": f"Evaluate more capacity for {place}.", "owner": "the customer", "kind": "other"}
        action = (
            f"If this capacity is ours to manage and the impact goes on, evaluate a temporary scale-out of {place}."
        )
        return {"action": action, "owner": "the capacity owner on call", "kind": "backend_scale_out"}


def _name_status(doubts: Sequence[str]) -> str:
    if not doubts:
        return "confirmed"
    return "suspected" if len(doubts) == 1 else "inconclusive"


def _make_corroboration(claim: ClaimRecord) -> ClaimRecord:
    return {**claim, "role": "corroboration"}
