"""The Diagnostic Agent's half of an inspection. A condition or a change is blamed only if it came first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....domain.run.records import (
    ClaimRecord,
    ClaimRole,
    DependencyRecord,
    EntityRecord,
)
from ....providers.reports import iso
from ..excursions import PAUSE_SECONDS
from ..explanation import Explanation, Findings, Suspect, link
from ..measurements import Change, Condition, Inspection, Movement, Sighting, Symptom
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


def explain_inspection(case: Findings, suspect: Suspect, lead: Explanation | None) -> Explanation | None:
    """Explain the symptom by what was found in a suspect. `lead` is what a cause had already explained, if any."""
    if not case.measured.inspection:
        return None
    deepening = _Deepening(case, case.measured.inspection, suspect, lead)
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
    suspect: Suspect
    lead: Explanation | None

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
        role = "corroboration" if self.lead else "mechanism"
        claims = [self._claim_change(change, role) for change in changes]
        boundary = "The change came first; only undoing it would show that it is the cause."
        if lead := self.lead:
            told = replace(lead, statement=f"{lead.statement} {said}", claims=[*lead.claims, *claims], trigger=said)
            # A lead with no suspect names a process or a statement, and its own advice is the sharper.
            if not lead.suspect:
                return replace(told, boundary=f"{lead.boundary} {boundary}")
            return replace(told, boundary=boundary, advice=_ROLL_BACK)
        statement = f"{said} {self._describe_effect()}"
        doubts = ("What the signal does once the change is undone.",)
        boundary += self._disclose_guess()
        return Explanation(changes[0].workload, statement, boundary, _ROLL_BACK, claims, doubts=doubts, trigger=said)

    def blame_condition(self, condition: Condition) -> Explanation:
        check = self._find_check(condition)
        entity: EntityRecord = {"component": check.component, "instance": condition.first.name}
        claims, links = self._claim_condition(check, condition, entity)
        effect = self._describe_effect()
        # A playbook's signal may be the check's own first sign, which is then said once.
        is_repeated = effect.startswith(f"The {check.signs[0].title} of {condition.first.name} ")
        signs = [claim["statement"] for claim in (claims[1:] if is_repeated else claims)]
        may_follow = _may_follow_changes(check, condition)
        changes = self.list_changes_before(condition.first.onset, CHANGE_HISTORY_SECONDS) if may_follow else []
        # Only the suspect's own name ties a workload to it. One that is merely named alike supports nothing.
        own = [change for change in changes if change.workload == self.suspect.name]
        claims += [self._claim_change(change, "corroboration") for change in own]
        if own and (changed := self._name_changed(own[0])) != self.suspect.entity:
            links.append(link(self.suspect.entity, changed, own[0].source))
        trigger = " ".join(change.statement for change in changes)
        return Explanation(
            culprit=condition.first.name,
            statement=" ".join(filter(None, [self._say(check, condition), *signs, trigger, effect])),
            boundary=check.boundary + self._disclose_guess(),
            advice=check,
            claims=[*self.lead.claims, *claims] if self.lead else claims,
            share=self.lead.share if self.lead else None,
            doubts=self._list_doubts(check, condition, claims[1:]),
            dependencies=[*self.lead.dependencies, *links] if self.lead else links,
            suspect=self.suspect,
            trigger=trigger or None,
        )

    def suspect_condition(self, condition: Condition) -> Explanation:
        """What is known comes first, and then what only shares a namespace and a time with it."""
        check = self._find_check(condition)
        entity: EntityRecord = {"component": check.component, "instance": condition.first.name}
        claims, _ = self._claim_condition(check, condition, entity)
        sentences = [self._describe_effect(), "At the same time, in its namespace:", self._say(check, condition)]
        lead = self.lead
        return Explanation(
            culprit=condition.first.name,
            statement=" ".join([*sentences, *(claim["statement"] for claim in claims)]),
            boundary=check.boundary,
            advice=check,
            claims=[*(lead.claims if lead else [self.case.claim_symptom_as_mechanism()]), *claims],
            share=lead.share if lead else None,
            doubts=(f"What ties {condition.first.name} to {self.suspect.name}.",),
            dependencies=lead.dependencies if lead else [],
            suspect=self.suspect,
        )

    def _claim_condition(
        self, check: Check, condition: Condition, entity: EntityRecord
    ) -> tuple[list[ClaimRecord], list[DependencyRecord]]:
        """Claim each sign that was seen, with the paths from the suspect to where it was seen."""
        first, host = condition.first, condition.host
        node: EntityRecord = {"component": "node", "instance": host and host.name}
        if self._is_in_guessed_workload(check):
            links: list[DependencyRecord] = []
        elif host:
            links = [link(self.suspect.entity, node, host.source), link(node, entity, first.source)]
        else:
            links = [link(self.suspect.entity, entity, first.source)] if entity != self.suspect.entity else []
        claims = [self.case.claim_sighting(first, check.signs[0], "mechanism", entity)]
        for sign, seen in zip(check.signs[1:], condition.support, strict=True):
            if seen:
                where = node if host and seen.name == host.name else entity
                claims.append(self.case.claim_sighting(seen, sign, "corroboration", where))
        return claims, links

    def _claim_change(self, change: Change, role: ClaimRole) -> ClaimRecord:
        statement = f"{change.statement} {change.figure}".strip()
        claim = self.case.claim(statement, [change.source], role, "change", self._name_changed(change))
        end = max(change.time, self.case.symptom.end)
        return {**claim, "interval": {"start": iso(change.time - self.case.symptom.step), "end": iso(end)}}

    def _list_doubts(self, check: Check, condition: Condition, support: Sequence[ClaimRecord]) -> tuple[str, ...]:
        """List the first thing that is missing. A lead that asked only why its suspect failed has its answer now."""
        if all(claim["entity"] == self.case.entity for claim in support):
            return ("A second kind of evidence for the same condition.",)
        has_same_unit = check.signs[0].unit == self.case.playbook.signal.unit != ""
        if has_same_unit and _measure_height(condition.first) < _MOST * _measure_height(self.case.symptom):
            return ("What accounts for the rest of the rise.",)
        if self._is_in_guessed_workload(check):
            return (f"What ties {self.inspection.guessed_workload} to {self.suspect.name}.",)
        if _is_outlasted(condition.first, self.case.symptom):
            return (f"Why the trouble went on after {condition.first.name} had recovered.",)
        rivals = self.list_changes_before(self.case.symptom.onset, _JUST_BEFORE_SECONDS)
        if rivals and not _may_follow_changes(check, condition):
            return (f"Whether a change is the cause instead: {rivals[0].statement}",)
        return self.lead.doubts if self.lead and not self.lead.asks_why else ()

    def _is_in_guessed_workload(self, check: Check) -> bool:
        query = check.signs[0].queries[0]
        return bool(self.inspection.guessed_workload) and ("$pods" in query or "$node" in query)

    def _disclose_guess(self) -> str:
        guess = self.inspection.guessed_workload
        return f" Only its name or its timing ties {guess} to {self.suspect.name}." if guess else ""

    def _name_changed(self, change: Change) -> EntityRecord:
        is_the_server = self.case.playbook.is_of_servers and self.suspect.entity == self.case.entity
        return self.case.entity if is_the_server else {"component": "workload", "instance": change.workload}

    def _find_check(self, condition: Condition) -> Check:
        return next(check for check in self.case.playbook.checks if check.id == condition.check)

    def _say(self, check: Check, condition: Condition) -> str:
        guess = self.inspection.guessed_workload if self._is_in_guessed_workload(check) else None
        return fill_in(check.says, guess or self.suspect.name, condition.first.name)

    def _describe_effect(self) -> str:
        return self.lead.statement if self.lead else self.case.symptom.state(self.case.playbook.signal)


def _measure_height(movement: Movement) -> float:
    return max(abs(value - movement.level) for value in movement.values)


def _may_follow_changes(check: Check, condition: Condition) -> bool:
    """Whether a change to the workload can have brought it about. One on a shared host has a cause of its own."""
    return check.follows_changes and not condition.host


def _is_outlasted(condition: Sighting, symptom: Symptom) -> bool:
    """Whether most of the trouble came after the condition had ended."""
    afterwards = [time for time, _ in symptom.points if time > condition.end + PAUSE_SECONDS]
    return 2 * len(afterwards) > len(symptom.points)
