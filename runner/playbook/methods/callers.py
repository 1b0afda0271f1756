"""The cause that follows lost traffic upstream, to the caller at which the loss begins."""

from dataclasses import replace
from itertools import pairwise
from statistics import median

from ....domain.run.records import (
    EntityRecord,
)
from ..explanation import Explanation, Findings, Suspect, link, share_of
from ..measurements import LostCalls
from ..spec import Callers
from ..study import Found, Notes, Topic
from ..symptom import Trouble
from ..templates import end_in_zero
from ..trace import Trace

_MAX_HOPS = 6
_MOST = 0.5


class CallerMethod:
    def __init__(self, cause: Callers) -> None:
        self.cause = cause

    def measure(self, trouble: Trouble, notes: Notes) -> None:
        study, signal, lost = trouble.study, trouble.study.playbook.signal, notes.measured.lost_calls
        template = end_in_zero(study.expand(self.cause.edges))
        frame = replace(trouble.frame, baseline_seconds=0)
        path = [trouble.symptom.name]
        for hop in range(1, _MAX_HOPS + 1):
            topic = Topic(f"{self.cause.id}-{hop}", f"the callers of {path[-1]}", signal.unit, self.cause.caller_label)
            found = study.read(topic, [template], study.target(path[-1]), frame)
            calls = self._find_lost_calls(trouble, found, path) if found else None
            if not calls:
                return
            lost.append(calls)
            path.append(calls.name)
            notes.add_fact(f"The calls from {calls.name} to {calls.callee} {calls.moved(signal)}.", calls.source)

    def explain(self, case: Findings) -> Explanation | None:
        if not (lost := case.measured.lost_calls):
            return None
        top, signal = lost[-1], case.playbook.signal
        entities: list[EntityRecord] = [case.entity, *({"component": calls.name} for calls in lost)]
        moved = f"The calls from {top.name} to {top.callee} {top.moved(signal)}"
        path = " → ".join([*(calls.name for calls in reversed(lost)), case.place])
        return Explanation(
            culprit=top.name,
            statement=f"{moved} {case.symptom.when}. The calls run {path}.",
            boundary=f"The loss begins at {top.name}, or before it.",
            advice=self.cause,
            claims=[case.claim(f"{moved}.", [top.source], "mechanism", signal.evidence_class, entities[-1])],
            share=share_of(-lost[0].rise, -case.symptom.rise),
            doubts=(f"Why the calls from {top.name} stopped.",),
            asks_why=True,
            dependencies=[link(*ends, calls.source) for ends, calls in zip(pairwise(entities), lost, strict=True)],
            suspect=Suspect(top.name, entities[-1]),
        )

    def _find_lost_calls(self, trouble: Trouble, found: Found, path: list[str]) -> LostCalls | None:
        """Find the caller that lost the most, if the last of the path lost much of its traffic."""
        callers = [calls for trace in found.traces if (calls := self._compare(trouble, found, trace, path))]
        before = sum(calls.level for calls in callers)
        during = sum(median(calls.values) for calls in callers)
        lost_share = share_of(-trouble.symptom.rise, trouble.symptom.level)
        if not before or share_of(before - during, before) < _MOST * lost_share:
            return None
        return min(callers, key=lambda calls: calls.rise)

    def _compare(self, trouble: Trouble, found: Found, trace: Trace, path: list[str]) -> LostCalls | None:
        caller = trace.labels.get(self.cause.caller_label)
        before, points = trace.level(trouble.excursion.quiet), trace.points_at(trouble.excursion.times)
        if not (caller and before and points) or caller in path:
            return None
        return LostCalls(name=caller, callee=path[-1], source=found.source, before=before, points=points)
