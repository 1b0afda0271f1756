"""Measuring a service's dependencies: whom it calls, hop by hop, and how each one's signal moved."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from ..measurements import Edge, Graph, Service
from ..spec import Dependencies
from ..study import Found, Notes, Topic
from ..symptom import Trouble
from ..trace import Trace

_MAX_HOPS = 8
_MAX_SERVICES = 200
_SERVICES_A_QUERY = 40
_POINTS_A_QUERY = 4000
_LISTED = 5


@dataclass(frozen=True)
class _Walk:
    found: Found
    edges: list[Edge]
    services: list[str]
    """The instance itself comes first."""
    whole: bool


def measure_graph(cause: Dependencies, trouble: Trouble, notes: Notes) -> None:
    study, label = trouble.study, trouble.study.playbook.instance_label
    walk = _walk(cause, trouble)
    if study.wanted or not walk:
        return
    topic = Topic(f"{cause.id}-calls", "the traffic of its dependencies", "calls/s")
    calls = study.read(topic, [cause.calls], study.target(*walk.services), trouble.during)
    batches = _read_signals(cause, trouble, walk.services[1:])
    if study.wanted or not calls:
        return
    served = {trace.labels[label]: fmean(trace.values.values()) for trace in calls.traces if label in trace.labels}
    traffic = _sum_traffic(walk.edges, served)
    services = [
        service
        for found in filter(None, batches)
        for trace in found.traces
        if (service := _compare(trouble, found, trace, traffic, served.get(trouble.symptom.name, 0)))
    ]
    risen = [service for service in services if service.rise > service.tolerance]
    notes.measured.graph = Graph(
        source=walk.found.source,
        calls_source=calls.source,
        edges=walk.edges,
        served=served,
        risen=sorted(risen, key=lambda service: -service.rise * service.calls),
        steady={service.name: service.tolerance for service in services if service not in risen},
        whole=walk.whole and all(found and found.whole for found in (calls, *batches)),
    )
    _note_graph(trouble, notes, notes.measured.graph, walk.services)


def find_midway(points: Sequence[tuple[float, float]], level: float, onset: float) -> float | None:
    """Find when a rise first stood at a third of its usual height, in the stretch that lasts until `onset` or later."""
    height = median(value for time, value in points if time >= onset) - level
    if height <= 0:
        height = max(value for time, value in points if time >= onset) - level
    midway = None
    for time, value in points:
        if value < level + height / 3:
            midway = None
        elif midway is None:
            midway = time
        if midway is not None and time >= onset:
            break
    return midway


def _walk(cause: Dependencies, trouble: Trouble) -> _Walk | None:
    """Read one hop at a time, each from every service seen so far, until no new one turns up."""
    study, walk = trouble.study, None
    services = [trouble.symptom.name]
    for hop in range(1, _MAX_HOPS + 1):
        topic = Topic(f"{cause.id}-{hop}", "the services that it calls", "calls/s", follow=cause.callee_label)
        if not (found := study.read(topic, [cause.edges], study.target(*services), trouble.during)):
            break
        edges = _list_edges(cause, found)
        reached = list(dict.fromkeys([*services, *sorted(edge.callee for edge in edges)]))
        walk = _Walk(found, edges, reached[:_MAX_SERVICES], whole=found.whole and reached == services)
        if walk.services == services:
            break
        services = walk.services
    return walk if walk and len(walk.services) > 1 else None


def _list_edges(cause: Dependencies, found: Found) -> list[Edge]:
    edges = []
    for trace in found.traces:
        caller, callee = trace.labels.get(cause.caller_label), trace.labels.get(cause.callee_label)
        calls = fmean(trace.values.values())
        if caller and callee and callee != "unknown" and calls > 0:
            edges.append(Edge(caller=caller, callee=callee, calls=calls))
    return edges


def _read_signals(cause: Dependencies, trouble: Trouble, names: Sequence[str]) -> list[Found | None]:
    study, frame, signal = trouble.study, trouble.frame, trouble.study.playbook.signal
    points = (frame.end - frame.start) / frame.step + 1
    size = max(1, min(_SERVICES_A_QUERY, int(_POINTS_A_QUERY / points)))
    topic = Topic(f"{cause.id}-signal", f"the {signal.title} of its dependencies", signal.unit)
    frame = replace(frame, baseline_seconds=study.window.baseline_seconds)
    return [
        study.read(topic, [trouble.found.template], study.target(*names[first : first + size]), frame)
        for first in range(0, len(names), size)
    ]


def _sum_traffic(edges: Sequence[Edge], served: Mapping[str, float]) -> dict[str, float]:
    """Sum the calls that each service gets from those that were reached."""
    on_path = defaultdict[str, float](float)
    for edge in edges:
        on_path[edge.callee] += edge.calls
    return {name: min(served.get(name, 0), calls) for name, calls in on_path.items()}


def _compare(
    trouble: Trouble, found: Found, trace: Trace, traffic: Mapping[str, float], root_calls: float
) -> Service | None:
    excursion, playbook = trouble.excursion, trouble.study.playbook
    if (name := trace.labels.get(playbook.instance_label)) is None:
        return None
    signal, calls = playbook.signal, traffic.get(name, 0)
    if calls > root_calls > 0:  # called several times a request, it matters at a smaller rise
        signal = signal.model_copy(update={"min_change": signal.min_change * root_calls / calls})
    level, tolerance = trace.level(excursion.quiet), trace.tolerance(signal, excursion.quiet)
    if level is None or tolerance is None or not trace.at(excursion.times):
        return None
    if trace.baseline:  # among many dependencies one is always having a bad moment, so its usual bad moments are noise
        tolerance = max(tolerance, 2 * (trace.baseline.high - trace.baseline.median))
    points = [(time, trace.values.get(time, level)) for time in excursion.times]
    earlier = [point for point in trace.values.items() if point[0] < excursion.times[0]]
    midway = find_midway([*earlier, *points], level, excursion.times[0])
    return Service(
        name=name, source=found.source, before=level, points=points, tolerance=tolerance, calls=calls, midway=midway
    )


def _note_graph(trouble: Trouble, notes: Notes, graph: Graph, services: Sequence[str]) -> None:
    name, signal = trouble.symptom.name, trouble.study.playbook.signal
    callees = [edge.callee for edge in graph.edges if edge.caller == name]
    notes.add_fact(f"{name} calls {', '.join(callees[: 2 * _LISTED])}.", graph.source)
    for service in graph.risen[:_LISTED]:
        notes.add_fact(f"{service.describe(signal)}.", service.source)
    if unmeasured := sorted(set(services[1:]) - {*graph.steady, *(service.name for service in graph.risen)}):
        notes.gaps.append(f"These dependencies have too few samples to compare: {', '.join(unmeasured[:10])}.")
    if not graph.whole:
        notes.gaps.append("The dependencies were not all followed and measured.")
