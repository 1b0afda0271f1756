"""Splitting a signal into parts, such as processes or SQL digests, to ask which part its rise is in."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, median_low

from ....domain.run.records import (
    ClaimRecord,
)
from ..explanation import Findings, name_share, share_of
from ..measurements import Part, QueryRef, Symptom
from ..study import Notes
from ..symptom import Trouble
from ..trace import Trace

_LISTED = 3
_NOTABLE_SHARE = 0.05
_ROUNDING = 1.25

NamePart = Callable[[Part], str]


def compare_parts(
    trouble: Trouble, source: QueryRef, traces: Mapping[str, Trace], quiet: Sequence[float]
) -> list[Part]:
    """Compare each part with its level before, and list the largest rises.

    A part that is absent counts as 0, but only at a moment when some other part was measured.
    """
    measured = {time for trace in traces.values() for time in trace.values}
    before = [time for time in quiet if time in measured]
    during = [time for time in trouble.excursion.times if time in measured]
    if 2 * len(during) < len(trouble.excursion.times):
        return []
    parts = []
    for name, trace in traces.items():
        level = median_low(trace.values.get(time, 0) for time in before) if before else trace.level(())
        if name and level is not None:
            was_seen = level != 0 or level in trace.at(before)
            points = [(time, trace.values.get(time, 0)) for time in during]
            parts.append(Part(name=name, source=source, before=level if was_seen else None, points=points))
    return sorted((part for part in parts if any(part.values)), key=lambda part: -part.rise)[:_LISTED]


def note_parts(trouble: Trouble, notes: Notes, parts: list[Part], name_part: NamePart) -> None:
    symptom, signal = trouble.symptom, trouble.study.playbook.signal
    notes.measured.parts = parts
    for part in parts:
        if part.reached(signal):
            notes.add_fact(f"The {name_part(part)} {part.moved(signal)} on {symptom.name}.", part.source)
    if not parts:
        notes.gaps.append("No part was measured both before and during the rise, so no part's rise is known.")
    elif fmean(parts[0].values) > _ROUNDING * fmean(symptom.values) + symptom.tolerance:
        notes.measured.oddity = f"One part exceeds the whole {signal.title}."


def share_of_part(part: Part, symptom: Symptom) -> float:
    """Compare the two rises over the same samples, since a part's last minutes may be unmeasured."""
    whole = dict(symptom.points)
    return share_of(part.rise, fmean(whole[time] for time, _ in part.points) - symptom.level)


def claim_parts(case: Findings, name_part: NamePart, evidence_class: str) -> list[ClaimRecord]:
    """Claim the leading part, then the runner-up if it rose noticeably too."""
    top, *rest = case.measured.parts
    notable = [part for part in rest[:1] if share_of_part(part, case.symptom) >= _NOTABLE_SHARE]
    signal = case.playbook.signal
    return [
        case.claim(f"The {name_part(part)} {part.moved(signal)}.", [part.source], "mechanism", evidence_class)
        for part in (top, *notable)
    ]


def state_share(case: Findings, part: Part, name_part: NamePart) -> str:
    symptom, signal = case.symptom, case.playbook.signal
    share = name_share(share_of_part(part, symptom))
    rise = f"the rise in {signal.title} on {case.place} {symptom.when}"
    return f"The {name_part(part)} accounts for {share} of {rise}. It {part.moved(signal)}."
