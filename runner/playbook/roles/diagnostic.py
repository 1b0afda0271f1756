"""The playbook's Diagnostic Agent. It asks about each cause until one settles it, and then inspects the suspect."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....domain.contract.policy import Policy
from ....domain.contract.verdict import Violation
from ....domain.run.records import (
    EntityRecord,
    HandoffRecord,
    RouteRecord,
)
from ....domain.values import Json
from ...agents import AgentError, Draft, Incident
from ..decision import Decider
from ..explanation import Explanation, Findings, Suspect
from ..inspection import question as inspection
from ..inspection.explain import explain_inspection
from ..measurements import Graph, Measurements, Symptom
from ..methods.registry import method_of
from ..spec import Cause, Dependencies, Itself, Playbook, operation_of
from ..wording import fill_in
from .author import PlaybookAuthor

_WEAKER = {"confirmed": "suspected", "suspected": "inconclusive", "ruled_out": "inconclusive"}


@dataclass(frozen=True)
class _Visit:
    """A suspect to inspect, and the explanation that a finding there would deepen."""

    suspect: Suspect
    lead: Explanation | None = None


class PlaybookDiagnostic(PlaybookAuthor):
    role = "diagnostic"

    def __init__(self, playbook: Playbook, incident: Incident, route: RouteRecord, policy: Policy) -> None:
        self._playbook = playbook
        self._route = route
        self._decider = Decider(playbook, incident, route, policy)
        self._causes = list(playbook.causes)
        """Those that are still to be answered. The first is the open question, unless `_inspected` is."""
        self._explained: list[Explanation] = []
        self._graph: Graph | None = None
        self._was_cut_short = False
        """Whether a query about a cause failed, or a limit left some dependencies out."""
        self._visits: list[_Visit] | None = None
        """The inspections that are still to be asked for."""
        self._inspected: _Visit | None = None
        self._deepened: Explanation | None = None

    async def ask(self) -> Draft:
        place = self._route["entity"].get("instance") or f"any {self._playbook.component} instance"
        if self._causes:
            return self.draft(_ask_about_cause(self._causes[0], place))
        title = self._playbook.signal.title
        stop = f"The {title} is compared with its level before, or the provider states why it cannot be."
        return self.draft({"question": f"Was the {title} of {place} abnormal, and since when?", "stopCondition": stop})

    async def decide(self, handoff: HandoffRecord, rounds_left: int) -> Draft:
        measured = Measurements.model_validate((handoff.get("meta") or {})["measurements"])
        statuses = {entry["status"] for entry in handoff.get("queryCoverage") or ()}
        if not self._inspected:
            is_graph_partial = measured.graph is not None and not measured.graph.whole
            self._was_cut_short |= is_graph_partial or bool(statuses & {"failed", "timed_out"})
        question = None
        if measured.symptom is None:
            packet = self._decider.decide_unmeasured()
        else:
            self._graph = measured.graph or self._graph
            case = Findings(
                self._playbook, measured, measured.symptom, self._name_entity(measured.symptom), self._graph
            )
            self._weigh(case)
            question = self._choose_question(case) if rounds_left else None
            best = self._deepened or self._choose_best() or self._explain_at_home(case)
            lead = self._inspected.lead if self._inspected else None
            rivals = [one for one in self._explained if one is not best and one is not lead]
            packet = self._decider.decide(case, best, rivals)
        if "timed_out" in statuses and packet["status"] == "inconclusive" and not question:
            raise AgentError("The provider did not answer in time, and no decision can rest on what it had sent.")
        return self.draft({**packet, "evidenceRefinement": {"required": question is not None, **(question or {})}})

    async def repair(self, draft: Draft, violations: Sequence[Violation]) -> Draft:
        """Claim less. Where the ledger doubts a conclusion's support, its measurements are still worth keeping."""
        weaker = _WEAKER.get(draft.body.get("status", ""))
        if not weaker:
            return await super().repair(draft, violations)
        lacks = [*draft.body.get("missingSignals", ()), f"Support that the ledger accepts ({violations[0].code})."]
        workload = dict(draft.body["workload"])
        if workload["attribution"] == "causal_confirmed":
            workload["attribution"] = "identity_proven"
        return self.draft({**draft.body, "status": weaker, "missingSignals": lacks, "workload": workload})

    def _name_entity(self, symptom: Symptom) -> EntityRecord:
        routed = self._route["entity"]
        return {"component": routed["component"], "instance": routed.get("instance") or symptom.name}

    def _weigh(self, case: Findings) -> None:
        """Take in the answer to the open question."""
        if self._inspected:
            self._deepened = explain_inspection(case, self._inspected.suspect, self._inspected.lead)
        elif self._causes and (explanation := method_of(self._causes.pop(0)).explain(case)):
            self._explained.append(explanation)

    def _choose_best(self) -> Explanation | None:
        """A later cause was asked about because the earlier left a doubt, so it is the sharper of two that fit."""
        return next((one for one in reversed(self._explained) if not one.is_minor), None)

    def _choose_question(self, case: Findings) -> Json | None:
        if not case.symptom.unusual or case.measured.oddity or self._deepened:
            return None
        best = self._choose_best()
        is_settled = best is not None and not self._decider.list_lacks(best)
        if self._visits is None:
            if self._causes and not is_settled and operation_of(self._causes[0]) not in case.measured.closed_operations:
                return _ask_about_cause(self._causes[0], case.place)
            self._visits = self._plan_visits(case, best, is_settled)
        if not self._visits:
            return None
        self._inspected = self._visits.pop(0)
        name = self._inspected.suspect.name
        return {"question": inspection.ask_about(name), "stopCondition": inspection.STOP_CONDITION}

    def _plan_visits(self, case: Findings, best: Explanation | None, is_settled: bool) -> list[_Visit]:
        """Inspect the workload that a cause points to, and the instance itself unless that settled it."""
        home = Suspect(case.symptom.name, case.entity)
        visits = [_Visit(best.suspect, best)] if best and best.suspect else []
        if not is_settled and self._explain_at_home(case):
            return [*visits, _Visit(home)]
        return visits or ([] if self._was_cut_short else [_Visit(home, best)])

    def _explain_at_home(self, case: Findings) -> Explanation | None:
        """Point to the instance itself, which is all that is left when nothing else explains its signal."""
        itself = self._playbook.itself or _make_default_itself(self._playbook)
        if not (itself and case.symptom.unusual):
            return None
        claim = case.claim_symptom_as_mechanism()
        doubts = [fill_in(itself.needs, case.place)]
        if self._was_cut_short:
            doubts.append("The other causes, which could not all be measured.")
        return Explanation(
            culprit=case.place,
            statement=f"{fill_in(itself.says, case.place)} {claim['statement']}",
            boundary=fill_in(itself.boundary, case.place),
            advice=itself,
            claims=[claim],
            doubts=tuple(doubts),
            suspect=Suspect(case.symptom.name, case.entity),
        )


def _ask_about_cause(cause: Cause, place: str) -> Json:
    return {"question": fill_in(cause.question, place), "stopCondition": fill_in(cause.stop_condition, place)}


def _make_default_itself(playbook: Playbook) -> Itself | None:
    if any(isinstance(cause, Dependencies) for cause in playbook.causes):
        return Itself(
            says="$instance itself is where the rise begins: no measured dependency accounts for it.",
            boundary="That points to $instance, or to a call that is not measured.",
            needs="A direct mechanism within $instance.",
            alternative="A dependency that reports no metrics degraded.",
        )
    return None
