"""Measuring a playbook's checks on one workload: in its pods, on their nodes, and in what it relies on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...execution.names import host_of
from ..excursions import Excursion
from ..measurements import Condition, Host, Sighting, Symptom
from ..signs import GaugeReading, find_support, read_gauge, sum_up_by_workload
from ..spec import Check, Sign
from ..study import Notes, Topic
from ..symptom import Trouble
from ..templates import Target
from ..trace import LEAD_SECONDS, Frame, Trace

_WORKLOADS = 'count by (deployment) (kube_deployment_spec_replicas{namespace=~"$namespace"})'


@dataclass(frozen=True)
class _Candidate:
    """A series of a check's first sign that was abnormal during the trouble."""

    trace: Trace
    excursion: Excursion
    came_late: bool
    came_early: bool

    @property
    def is_timely(self) -> bool:
        return not (self.came_late or self.came_early)


def measure_check(
    check: Check, trouble: Trouble, notes: Notes, target: Target, hosts: Sequence[Host]
) -> Condition | None:
    """Find the check's condition, if it began with the trouble."""
    study, symptom = trouble.study, trouble.symptom
    first_sign, *more_signs = map(sum_up_by_workload, check.signs) if check.label == "workload" else check.signs
    earliest = symptom.onset - check.lead_minutes * 60
    frame = trouble.frame_from(earliest - LEAD_SECONDS)
    topic = Topic(check.id, f"the {first_sign.title} for {target.names[0]}", first_sign.unit, follow=check.label)
    reading = read_gauge(study, topic, first_sign, target, frame)
    if not (reading and (candidates := list(_find_candidates(reading, symptom, earliest)))):
        return None

    chosen = max(candidates, key=lambda candidate: (candidate.is_timely, candidate.excursion.size))
    first = reading.sight(chosen.trace.labels.get(check.label, target.names[0]), chosen.trace, chosen.excursion)
    notes.add_fact(f"{first.describe(first_sign)} {first.when}.", *first.sources)
    template = reading.found.template
    # A new pod's series is new too, though the pods before it may have had the same condition all along.
    is_inherited = "$pods" in template and any(candidate.came_early for candidate in candidates)
    if not chosen.is_timely or is_inherited:
        return None

    host = _find_host(chosen.trace, hosts) if "$node" in template or "$database" in template else None
    narrowed = replace(target, culprit=first.name, nodes=host.spellings if host else ())
    support = find_support(study, notes, check.id, more_signs, narrowed, frame, symptom.start)
    # A rate crosses a threshold only once most of its range lies within the trouble.
    latest = symptom.onset + symptom.step + frame.rate
    if not all(_is_satisfied(sign, seen, latest) for sign, seen in zip(more_signs, support, strict=True)):
        return None
    is_found_by_name = "$named" in template or "$namespace" in template
    namesake = _find_namesake(first.name, trouble, target) if is_found_by_name else None
    is_tied = "$namespace" not in template and not namesake
    return Condition(check=check.id, first=first, support=support, host=host, tied=is_tied, named_after=namesake)


def _is_satisfied(sign: Sign, seen: Sighting | None, latest: float) -> bool:
    return not sign.required or (seen is not None and (sign.may_follow or seen.onset <= latest))


def _find_candidates(reading: GaugeReading, symptom: Symptom, earliest: float) -> Iterator[_Candidate]:
    frame = reading.found.frame
    for trace in reading.found.traces:
        scanned = _start_from_zero(trace, frame) if reading.gauge.shape == "rise" else trace
        for excursion in reading.scan(scanned).find_all():
            began, ended = excursion.times[0], excursion.times[-1]
            if ended >= symptom.start - frame.step:
                # Two exporters are scraped at different moments, so a cause may show one sample after its effect.
                came_late = began > symptom.onset + max(symptom.step, excursion.spacing)
                yield _Candidate(trace, excursion, came_late, came_early=began < earliest and not symptom.began_earlier)


def _start_from_zero(trace: Trace, frame: Frame) -> Trace:
    """Count what did not exist yet, such as a new pod, as 0."""
    first = min(trace.values)
    absent = range(int(first - frame.step), int(frame.start), -frame.step)
    return Trace(trace.labels, {**dict.fromkeys(reversed(absent), 0.0), **trace.values})


def _find_host(trace: Trace, hosts: Sequence[Host]) -> Host | None:
    seen_on = {host_of(trace.labels.get(label, "")) for label in ("node", "instance")}
    return next((host for host in hosts if seen_on.intersection(host.spellings)), None)


def _find_namesake(name: str, trouble: Trouble, target: Target) -> str | None:
    """Find another workload that something is named after: `web-admin-tls` is after `web-admin`, and not `web`."""
    topic = Topic("workloads", f"the workloads of {target.namespace}")
    found = trouble.study.read(topic, [_WORKLOADS], target, trouble.during)
    workloads = [trace.labels.get("deployment", "") for trace in found.traces] if found else []
    short_name = re.split(r"[.:]", name)[0]
    held = [one for one in workloads if one != short_name and f"-{one}-" in f"-{short_name}-"]
    longest = max(held, key=len, default=None)
    return longest if longest != target.names[0] else None
