"""The playbook's Diagnostic Agent. It weighs a handoff's numbers, and claims no more than they carry."""

from datetime import timedelta

from ....domain.contract.policy import Policy
from ....domain.text import normalize
from ....domain.values import Json, instant
from ...agents import AgentError, Draft, Incident
from ..explanation import MINOR_SHARE, Explanation, Findings
from ..measurements import Measurements, Symptom, between, number
from ..methods.registry import method_of
from ..spec import Cause, Playbook, operation_of
from .author import PlaybookAuthor

_NEAR_CAPACITY = 0.9
_STILL_ACTIVE = timedelta(minutes=10)

Explained = tuple[Cause, Explanation]


class PlaybookDiagnostic(PlaybookAuthor):
    role = "diagnostic"

    def __init__(self, playbook: Playbook, incident: Incident, route: Json, policy: Policy) -> None:
        self._playbook = playbook
        self._incident = incident
        self._route = route
        self._policy = policy
        self._explained: list[Explained] = []

    async def ask(self) -> Draft:
        return self.draft(self._question(self._playbook.causes[0]))

    async def decide(self, handoff: Json, rounds_left: int) -> Draft:
        measured = Measurements.model_validate(handoff["meta"]["measurements"])
        cause, *later = self._playbook.causes[handoff["round"] - 1 :]
        packet: Json = {"status": "inconclusive", "workload": {"attribution": self._no_attribution()}}
        refinement: Json = {"required": False}
        if measured.symptom is None:
            packet["missingSignals"] = [f"The {self._playbook.signal.title}, before and within the window."]
        else:
            case = Findings(self._playbook, measured, measured.symptom, self._entity(measured.symptom))
            if explanation := method_of(cause).explain(case):
                self._explained.append((cause, explanation))
            # A later cause was asked about because the earlier left a doubt, so it is the sharper of two that fit.
            best = max(reversed(self._explained), key=lambda one: not _is_minor(one[1]), default=None)
            packet |= self._decision(case, best)
            unsettled = case.symptom.unusual and not measured.oddity and not (best and self._settles(best[1]))
            if unsettled and rounds_left and later and operation_of(later[0]) not in measured.closed_operations:
                refinement = {"required": True, **self._question(later[0], case.place)}
        timed_out = any(entry["status"] == "timed_out" for entry in handoff["queryCoverage"])
        if timed_out and packet["status"] == "inconclusive" and not refinement["required"]:
            raise AgentError("The provider did not answer in time, and no decision can rest on what it had sent.")
        return self.draft({**packet, "evidenceRefinement": refinement})

    def _question(self, cause: Cause, place: str | None = None) -> Json:
        where = place or self._route["entity"].get("instance") or f"any {self._playbook.component} instance"
        texts = {"question": cause.question, "stopCondition": cause.stop_condition}
        return {key: text.replace("$instance", where) for key, text in texts.items()}

    def _entity(self, symptom: Symptom) -> Json:
        routed = self._route["entity"]
        return {"component": routed["component"], "instance": routed.get("instance") or symptom.name}

    def _no_attribution(self) -> str:
        return "not_applicable" if self._playbook.operations == {"metric_range"} else "unresolved"

    def _lacks(self, explanation: Explanation) -> str | None:
        share = explanation.share
        if explanation.missing or share is None or share >= self._policy.min_explained_share:
            return explanation.missing
        return f"What accounts for the other {1 - share:.0%} of the rise."

    def _settles(self, explanation: Explanation) -> bool:
        return self._lacks(explanation) is None and not _is_minor(explanation)

    def _decision(self, case: Findings, best: Explained | None) -> Json:
        symptom, signal = case.symptom, self._playbook.signal
        moved = f"The {signal.title} of {case.place} {symptom.moved(signal.unit)} {symptom.when}"
        text = f"{moved}." if symptom.unusual else f"{moved}, which is within its usual variation."
        result = case.claim(text, symptom.source, "result", signal.evidence_class)
        doubts = list(filter(None, [_doubt_of_result(case) or self._doubt_of_route(case)]))
        decision: Json = {
            "observations": [result] if symptom.unusual else [],
            "counterEvidence": [result] if symptom.covers_window and not symptom.unusual else [],
        }
        for _, other in (one for one in self._explained if one is not best):
            if (other.share or 0) >= self._policy.min_explained_share:
                decision["observations"] += [{**claim, "role": "corroboration"} for claim in other.claims]
            else:
                decision["counterEvidence"] += other.claims
        if best is None or _is_minor(best[1]):
            if ruled_out := self._ruled_out(case):
                return ruled_out
            decision["counterEvidence"] += best[1].claims if best else []
            decision["missingSignals"] = doubts or ["A mechanism that accounts for the rise."]
            best = None
        else:
            decision |= self._explained_by(best, decision, [*doubts, *filter(None, [self._lacks(best[1])])])
        if case.measured.oddity:
            checks = {"signal": "metric_semantics_unverified", "checksDone": case.measured.checks_done}
            return {**decision, "monitoringSemantics": checks}
        return self._with_impact(decision, case, best) if symptom.unusual else decision

    def _doubt_of_route(self, case: Findings) -> str | None:
        if not self._route["meta"].get("guessed"):
            return None
        return f"What ties {case.place} to the report, which says nothing of its {self._playbook.signal.title}."

    def _explained_by(self, best: Explained, decision: Json, doubts: list[str]) -> Json:
        cause, found = best
        status = ("confirmed", "suspected", "inconclusive")[len(doubts)]
        share = found.share
        partial = share is not None and share < self._policy.min_explained_share
        causal = status == "confirmed" and "symptom" in found.workload
        return {
            "status": status,
            "observations": [*decision["observations"], *found.claims],
            "counterEvidence": [*decision["counterEvidence"], *found.counter],
            "dependencies": found.dependencies,
            "mechanism": {
                "statement": found.statement,
                "boundary": found.boundary,
                "contribution": "partial" if partial else "primary",
                "explainedShare": share and round(share, 3),
            },
            "alternative": cause.alternative,
            "missingSignals": doubts,
            "workload": {**found.workload, "attribution": "causal_confirmed"} if causal else found.workload,
            "gates": found.gates,
        }

    def _ruled_out(self, case: Findings) -> Json | None:
        """Flat is not enough, since a machine that is always saturated is flat too."""
        symptom, signal = case.symptom, self._playbook.signal
        harmless = signal.harmless_below is not None and symptom.window_peak < signal.harmless_below
        if symptom.unusual or case.measured.oddity or not (harmless and symptom.covers_window):
            return None
        place = self._route["entity"].get("instance") or f"every {self._playbook.component} instance"
        peak, window = f"{number(symptom.window_peak)} {signal.unit}", between(**self._route["timeWindow"])
        text = f"The {signal.title} of {place} never exceeded {peak} {window}."
        claim = case.claim(text, symptom.source, "result", signal.evidence_class, self._route["entity"])
        return {"status": "ruled_out", "counterEvidence": [{**claim, "interval": self._route["timeWindow"]}]}

    def _with_impact(self, decision: Json, case: Findings, best: Explained | None) -> Json:
        """Mitigation does not wait for the root cause."""
        symptom, signal, capacity = case.symptom, self._playbook.signal, case.measured.capacity
        recent = self._incident.now - instant(symptom.end) <= _STILL_ACTIVE
        active = (recent or None) if symptom.ongoing else False
        mitigations = []
        if best and best[0].mitigation:
            action = best[0].mitigation.replace("$instance", case.place).replace("$culprit", best[1].culprit)
            mitigations.append({"action": action, "owner": best[0].owner, "kind": "load_side"})
        if capacity and max(symptom.values) >= _NEAR_CAPACITY * capacity.level:
            used = f"{case.place} reached {number(max(symptom.values))} of its {number(capacity.level)} {signal.unit}."
            claim = case.claim(used, capacity.source, "corroboration", signal.evidence_class)
            decision = {**decision, "observations": [*decision["observations"], {**claim, "capacityBoundary": True}]}
            mitigations.append(self._more_capacity(case.place))
        handoff = {
            "reason": "Any action on production is a person's to take.",
            "mitigations": mitigations,
            "durableFix": best and best[0].durable_fix,
            "missingBoundary": None
            if mitigations
            else "No mechanism was observed that a safe mitigation could act on.",
        }
        state = (
            "was still raised at its last sample" if symptom.ongoing else f"was raised {symptom.when}, and then fell"
        )
        return {
            **decision,
            "severity": (self._incident.alert or {}).get("severity"),
            "impact": {"statement": f"The {signal.title} of {case.place} {state}.", "active": active},
            "humanHandoff": handoff if mitigations or active else None,
        }

    def _more_capacity(self, place: str) -> Json:
        if normalize(self._route.get("tier")) in self._policy.customer_managed_tiers:
            return {"action": f"Evaluate more capacity for {place}.", "owner": "the customer", "kind": "other"}
        action = (
            f"If this capacity is ours to manage and the impact goes on, evaluate a temporary scale-out of {place}."
        )
        return {"action": action, "owner": "the capacity owner on call", "kind": "backend_scale_out"}


def _is_minor(explanation: Explanation) -> bool:
    return explanation.share is not None and explanation.share < MINOR_SHARE


def _doubt_of_result(case: Findings) -> str | None:
    symptom, title = case.symptom, case.playbook.signal.title
    if case.measured.oddity:
        return f"What the metric means. {case.measured.oddity}"
    if not symptom.unusual:
        return f"A rise in the {title} of {case.place} beyond its usual variation."
    if symptom.among > 1:
        return f"What ties {case.place} to the report: it only has the largest rise of {symptom.among} instances."
    if symptom.over_before:
        return "What ties this rise to the report: it was over before the reported start."
    if symptom.rivals:
        return f"When the trouble began: this is only the largest of {symptom.rivals + 1} separate rises."
    return f"A second sample in which the {title} of {case.place} is raised." if len(symptom.values) < 2 else None
