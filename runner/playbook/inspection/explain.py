"""The Diagnostic Agent's half of an inspection. A condition or a change is blamed only if it came first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....domain.values import Json
from ....providers.reports import iso
from ..explanation import Explanation, Findings, Suspect, link
from ..measurements import Change, Condition, Inspection, Movement
from ..spec import Advice, Check
from ..wording import fill_in
from .measure import CHANGE_HISTORY_SECONDS

_JUST_BEFORE_SECONDS = 15 * 60
"""A change alone is blamed no longer than this before the onset. A condition may take an hour to follow from one."""
_LISTED_CHANGES = 2
_MOST = 0.6
"""In the symptom's own unit, a condition must have moved by this share of it."""
_ROLL_BACK = Advice(
    alternative="Something that no metric shows began just after the change.",
    mitigation="Undo the latest change to $culprit.",
    durable_fix="Find what in the change did the harm, and test for it before a rollout.",
)


def explain_inspection(case: Findings, lead: Explanation, is_home: bool) -> Explanation | None:
    """Deepen the explanation that led to a suspect. With `is_home`, it said only that nothing else explains it."""
    if not (case.measured.inspection and lead.suspect):
        return None
    deepening = _Deepening(case, case.measured.inspection, lead, lead.suspect, is_home)
    conditions = case.measured.inspection.conditions
    if tied := next((condition for condition in conditions if condition.tied), None):
        return deepening.blame_condition(tied)
    if changes := deepening.list_changes_before(case.symptom.onset, _JUST_BEFORE_SECONDS):
        return deepening.blame_changes(changes)
    untied = [condition for condition in conditions if not deepening.belongs_to_another(condition)]
    return deepening.suspect_condition(untied[0]) if untied else None


@dataclass(frozen=True)
class _Deepening:
    case: Findings
    inspection: Inspection
    lead: Explanation
    suspect: Suspect
    is_home: bool

    def list_changes_before(self, onset: float, seconds: float) -> list[Change]:
        """List the harmful changes of the last rollout or edit that was seen by `onset`, or one scrape later."""
        symptom = self.case.symptom
        timely = [
            change
            for change in self.inspection.changes
            if change.can_harm and onset - seconds <= change.time <= onset + symptom.step
        ]
        if not timely or symptom.began_earlier:
            return []
        latest = max(change.time for change in timely)
        return [change for change in timely if change.time >= latest - 2 * symptom.step][:_LISTED_CHANGES]

    def belongs_to_another(self, condition: Condition) -> bool:
        """Whether it is named after another workload, and not one that the suspect calls."""
        return condition.named_after not in (None, *self.case.list_callees(self.suspect.name))

    def blame_changes(self, changes: Sequence[Change]) -> Explanation:
        said = " ".join(change.statement for change in changes)
        role = "mechanism" if self.is_home else "corroboration"
        claims = [self._claim_change(change, role) for change in changes]
        boundary = "The change came first; only undoing it would show that it is the cause."
        if not self.is_home:
            statement = f"{self.lead.statement} {said}"
            claims = [*self.lead.claims, *claims]
            return replace(
                self.lead, statement=statement, boundary=boundary, advice=_ROLL_BACK, claims=claims, trigger=said
            )
        statement = f"{said} {self._describe_symptom()}"
        doubts = ("What the signal does once the change is undone.",)
        return Explanation(self.suspect.name, statement, boundary, _ROLL_BACK, claims, doubts=doubts, trigger=said)

    def blame_condition(self, condition: Condition) -> Explanation:
        check = self._find_check(condition)
        entity = {"component": check.component, "instance": condition.first.name}
        claims, links = self._claim_condition(check, condition, entity)
        effect = self._describe_symptom() if self.is_home else self.lead.statement
        # A playbook's signal may be the check's own first sign, which is then said once.
        signs = [claim["statement"] for claim in claims if not effect.startswith(claim["statement"].removesuffix("."))]
        changes = self.list_changes_before(condition.first.onset, CHANGE_HISTORY_SECONDS) if not condition.host else []
        # Only the suspect's own name ties a workload to it. One that is merely named alike supports nothing.
        own = [change for change in changes if change.workload == self.suspect.name]
        claims += [self._claim_change(change, "corroboration") for change in own]
        if own and _name_workload(own[0]) != self.suspect.entity:
            links.append(link(self.suspect.entity, _name_workload(own[0]), own[0].source))
        trigger = " ".join(change.statement for change in changes)
        return Explanation(
            culprit=condition.first.name,
            statement=" ".join(filter(None, [self._say(check, condition), *signs, trigger, effect])),
            boundary=check.boundary,
            advice=check,
            claims=claims if self.is_home else [*self.lead.claims, *claims],
            share=self.lead.share,
            doubts=self._list_doubts(check, condition, claims[1:]),
            dependencies=[*self.lead.dependencies, *links],
            suspect=self.suspect,
            trigger=trigger or None,
        )

    def suspect_condition(self, condition: Condition) -> Explanation:
        """What is known comes first, and then what only shares a namespace and a time with it."""
        check = self._find_check(condition)
        entity = {"component": check.component, "instance": condition.first.name}
        claims, _ = self._claim_condition(check, condition, entity)
        known = self._describe_symptom() if self.is_home else self.lead.statement
        sentences = [known, "At the same time, in its namespace:", self._say(check, condition)]
        return replace(
            self.lead,
            culprit=condition.first.name,
            statement=" ".join([*sentences, *(claim["statement"] for claim in claims)]),
            boundary=check.boundary,
            advice=check,
            claims=[*self.lead.claims, *claims],
            doubts=(f"What ties {condition.first.name} to {self.suspect.name}.",),
        )

    def _claim_condition(self, check: Check, condition: Condition, entity: Json) -> tuple[list[Json], list[Json]]:
        """Claim each sign that was seen, with the paths from the suspect to where it was seen."""
        first, host = condition.first, condition.host
        node = {"component": "node", "instance": host and host.name}
        if host:
            links = [link(self.suspect.entity, node, host.source), link(node, entity, first.source)]
        else:
            links = [link(self.suspect.entity, entity, first.source)] if entity != self.suspect.entity else []
        claims = [self.case.claim_sighting(first, check.signs[0], "mechanism", entity)]
        for sign, seen in zip(check.signs[1:], condition.support, strict=True):
            if seen:
                where = node if host and seen.name == host.name else entity
                claims.append(self.case.claim_sighting(seen, sign, "corroboration", where))
        return claims, links

    def _claim_change(self, change: Change, role: str) -> Json:
        statement = f"{change.statement} {change.figure}".strip()
        claim = self.case.claim(statement, [change.source], role, "change", _name_workload(change))
        end = max(change.time, self.case.symptom.end)
        return {**claim, "interval": {"start": iso(change.time - self.case.symptom.step), "end": iso(end)}}

    def _list_doubts(self, check: Check, condition: Condition, support: Sequence[Json]) -> tuple[str, ...]:
        """List the first thing that is missing. A lead that asked only why its suspect failed has its answer now."""
        if all(claim["entity"] == self.case.entity for claim in support):
            return ("A second kind of evidence for the same condition.",)
        has_same_unit = check.signs[0].unit == self.case.playbook.signal.unit != ""
        if has_same_unit and _measure_height(condition.first) < _MOST * _measure_height(self.case.symptom):
            return ("What accounts for the rest of the rise.",)
        return () if self.is_home or self.lead.asks_why else self.lead.doubts

    def _find_check(self, condition: Condition) -> Check:
        return next(check for check in self.case.playbook.checks if check.id == condition.check)

    def _say(self, check: Check, condition: Condition) -> str:
        return fill_in(check.says, self.suspect.name, condition.first.name)

    def _describe_symptom(self) -> str:
        return self.case.symptom.state(self.case.playbook.signal)


def _measure_height(movement: Movement) -> float:
    return max(abs(value - movement.level) for value in movement.values)


def _name_workload(change: Change) -> Json:
    return {"component": "workload", "instance": change.workload}
