"""Measuring a playbook's checks on one workload: in its pods, on their nodes, and in what it relies on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ..excursions import Excursion
from ..measurements import Condition
from ..signs import GaugeReading, find_support, read_gauge
from ..spec import Check
from ..study import Notes, Topic
from ..symptom import Trouble
from ..templates import Target, sum_up_pods
from ..trace import LEAD_SECONDS, Frame, Trace


@dataclass(frozen=True)
class _Candidate:
    trace: Trace
    excursion: Excursion


def measure_check(
    check: Check, trouble: Trouble, notes: Notes, target: Target, addresses: Mapping[str, str]
) -> Condition | None:
    """Find the check's condition, if it began with the trouble. `addresses` are those of the nodes, by name."""
    study, symptom, sign = trouble.study, trouble.symptom, check.signs[0]
    earliest = symptom.onset - check.lead_minutes * 60
    frame = replace(trouble.frame, baseline_seconds=0).starting_at(earliest - LEAD_SECONDS)
    topic = Topic(check.id, f"the {sign.title} for {target.names[0]}", sign.unit, follow=check.label)
    is_by_workload = check.label == "workload" and "$pods" in sign.queries[0]
    templates = [sum_up_pods(template) for template in sign.queries] if is_by_workload else sign.queries
    if not (reading := read_gauge(study, topic, sign, target, frame, templates)):
        return None
    candidates = [
        one for one in _find_candidates(reading, frame) if one.excursion.times[-1] >= symptom.start - frame.step
    ]
    if not candidates:
        return None

    def is_timely(candidate: _Candidate) -> bool:
        began = candidate.excursion.times[0]
        return (symptom.began_earlier or began >= earliest) and began <= symptom.onset + frame.step

    chosen = max(candidates, key=lambda candidate: (is_timely(candidate), candidate.excursion.size))
    culprit = chosen.trace.labels.get(check.label, target.names[0])
    first = reading.sight(culprit, chosen.trace, chosen.excursion)
    notes.add_fact(f"{first.describe(sign)} {first.when}.", *first.sources)
    # A new pod's series is new too, though the pods before it may have had the same condition all along.
    is_inherited = "$pods" in reading.found.template and any(one.excursion.times[0] < earliest for one in candidates)
    if not is_timely(chosen) or (is_inherited and not symptom.began_earlier):
        return None
    node = chosen.trace.labels.get("node") if "$node" in reading.found.template else None
    nodes = [name for name in (node, addresses.get(node or "")) if name]
    narrowed = replace(target, culprit=culprit, nodes=nodes)
    support = find_support(study, notes, check.id, check.signs[1:], narrowed, frame, symptom.start)
    if any(sign.required and not seen for sign, seen in zip(check.signs[1:], support, strict=True)):
        return None
    tied = "$namespace" not in reading.found.template
    return Condition(check=check.id, first=first, support=support, node=node, tied=tied)


def _find_candidates(reading: GaugeReading, frame: Frame) -> Iterator[_Candidate]:
    for trace in reading.found.traces:
        scanned = _start_from_zero(trace, frame) if reading.gauge.shape == "rise" else trace
        for excursion in reading.scan(scanned).find_all():
            yield _Candidate(trace, excursion)


def _start_from_zero(trace: Trace, frame: Frame) -> Trace:
    """Count what did not exist yet, such as a new pod, as 0."""
    first = min(trace.values)
    absent = range(int(first - frame.step), int(frame.start), -frame.step)
    return Trace(trace.labels, {**dict.fromkeys(reversed(absent), 0.0), **trace.values})
