"""The cause that splits the signal by a label."""

from dataclasses import replace

from ....domain.run.records import EntityRecord
from ...execution.names import workload_of
from ..explanation import MINOR_SHARE, Explanation, Findings, Suspect, link
from ..measurements import Part
from ..signs import find_support
from ..spec import Breakdown
from ..study import Notes, Topic
from ..symptom import Trouble
from .parts import claim_parts, compare_parts, note_parts, share_of_part, state_share


class BreakdownMethod:
    def __init__(self, cause: Breakdown) -> None:
        self.cause = cause

    def measure(self, trouble: Trouble, notes: Notes) -> None:
        cause, study, symptom = self.cause, trouble.study, trouble.symptom
        signal = study.playbook.signal
        topic = Topic(cause.id, f"the {signal.title} by {cause.part}", signal.unit, follow=cause.label)
        if not (found := study.read(topic, cause.queries, trouble.target, trouble.frame)):
            return
        traces = {trace.labels.get(cause.label, "unnamed"): trace for trace in found.traces}
        parts = compare_parts(trouble, found.source, traces, trouble.excursion.quiet)
        note_parts(trouble, notes, parts, self._name_part)
        if parts and share_of_part(parts[0], symptom) >= MINOR_SHARE:
            target = replace(trouble.target, culprit=parts[0].name)
            parts[0].support = find_support(study, notes, cause.id, cause.signs, target, trouble.frame, symptom.onset)

    def explain(self, case: Findings) -> Explanation | None:
        if not case.measured.parts:
            return None
        cause, top = self.cause, case.measured.parts[0]
        leading, *runner_up = claim_parts(case, self._name_part, cause.evidence_class)
        entity: EntityRecord = {"component": cause.part, "instance": top.name}
        signs = [(sign, seen) for sign, seen in zip(cause.signs, top.support, strict=False) if seen]
        support = [case.claim_sighting(seen, sign, "corroboration", entity) for sign, seen in signs]
        is_independent = cause.evidence_class != case.playbook.signal.evidence_class
        return Explanation(
            culprit=top.name,
            statement=" ".join([state_share(case, top, self._name_part), *(claim["statement"] for claim in support)]),
            boundary=cause.boundary,
            advice=cause,
            claims=[leading, *support],
            share=share_of_part(top, case.symptom),
            doubts=() if is_independent or support else (cause.needs,),
            counter=runner_up,
            dependencies=[link(case.entity, entity, seen.source) for _, seen in signs[:1]],
            suspect=Suspect(workload_of(top.name), entity) if cause.label == "pod" else None,
        )

    def _name_part(self, part: Part) -> str:
        return f"{self.cause.part} {part.name}"
