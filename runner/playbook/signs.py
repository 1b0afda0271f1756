"""Reading a gauge: its series, its capacity, and where each series was abnormal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from .excursions import Excursion, Scan
from .measurements import Sighting
from .spec import Gauge
from .study import Found, Notes, Study, Topic
from .templates import Target, end_in_zero, sum_up_pods
from .trace import Frame, Trace

AnyGauge = TypeVar("AnyGauge", bound=Gauge)


@dataclass(frozen=True)
class GaugeReading:
    gauge: Gauge
    found: Found
    capacity: Found | None = None

    def scan(self, trace: Trace) -> Scan:
        return Scan.of(trace, self.gauge, self.found.frame, self.find_capacity(trace))

    def find_capacity(self, trace: Trace) -> Trace | None:
        """Find the capacity whose labels agree with the trace's."""
        for limit in self.capacity.traces if self.capacity else ():
            shared = limit.labels.keys() & trace.labels.keys() - {"__name__", "job"}
            if all(limit.labels[label] == trace.labels[label] for label in shared):
                return limit
        return None

    def sight(self, name: str, trace: Trace, excursion: Excursion) -> Sighting:
        limit = self.find_capacity(trace)
        limits = limit.at(excursion.times) if limit else []
        return Sighting(
            name=name,
            source=self.found.source,
            before=trace.level(excursion.quiet),
            points=trace.points_at(excursion.times),
            step=self.found.frame.step,
            capacity=limits[-1] if limits else None,
            capacity_source=self.capacity.source if self.capacity and limits else None,
        )


def sum_up_by_workload(gauge: AnyGauge) -> AnyGauge:
    """Turn a gauge of pods into one of their workloads. Any other stays as it is."""
    if "$pods" not in gauge.queries[0]:
        return gauge
    capacity = gauge.capacity and sum_up_pods(gauge.capacity)
    return gauge.model_copy(update={"queries": tuple(map(sum_up_pods, gauge.queries)), "capacity": capacity})


def read_gauge(study: Study, topic: Topic, gauge: Gauge, target: Target, frame: Frame) -> GaugeReading | None:
    """Read a gauge, with its capacity if its shape needs one."""
    templates = gauge.queries
    if gauge.shape == "end":
        templates = [end_in_zero(study.expand(template)) for template in templates]
    if not (found := study.read(topic, templates, target, frame)):
        return None
    if gauge.shape != "limit":
        return GaugeReading(gauge, found)
    capacity = read_capacity(study, topic, gauge, target, frame)
    return GaugeReading(gauge, found, capacity) if capacity else None


def read_capacity(study: Study, topic: Topic, gauge: Gauge, target: Target, frame: Frame) -> Found | None:
    limit = Topic(f"{topic.id}-limit", f"the limit on {topic.title}", gauge.unit)
    return study.read(limit, [gauge.capacity], target, replace(frame, baseline_seconds=0)) if gauge.capacity else None


def find_support(
    study: Study, notes: Notes, owner_id: str, signs: Sequence[Gauge], target: Target, frame: Frame, start: float
) -> list[Sighting | None]:
    """Find, for each sign, where it was abnormal after `start`. A sign that reads the node is named after it."""
    support: list[Sighting | None] = []
    for number, sign in enumerate(signs, 1):
        name = target.nodes[0] if target.nodes and "$node" in sign.queries[0] else target.culprit or target.names[0]
        topic = Topic(f"{owner_id}-sign-{number}", f"the {sign.title} of {name}", sign.unit)
        reading = read_gauge(study, topic, sign, target, frame)
        sighting = _sight_largest(reading, name, start) if reading else None
        if sighting:
            notes.add_fact(f"{sighting.describe(sign)}.", *sighting.sources)
        support.append(sighting)
    return support


def _sight_largest(reading: GaugeReading, name: str, start: float) -> Sighting | None:
    found = [
        (excursion, trace)
        for trace in reading.found.traces
        for excursion in reading.scan(trace).find_all()
        if excursion.times[-1] >= start
    ]
    if not found:
        return None
    excursion, trace = max(found, key=lambda one: one[0].size)
    return reading.sight(name, trace, excursion)
