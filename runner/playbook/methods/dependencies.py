"""The cause that follows observed calls, and asks in which dependency a service's rise begins.

A rise is weighed by traffic: added seconds (or failures) a call, times calls a second. In that unit a caller's rise and
a dependency's can be compared, and a loud dependency that is rarely called weighs little.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from ....domain.run.records import (
    EntityRecord,
)
from ..explanation import MINOR_SHARE, Explanation, Findings, Suspect, link, name_share, share_of
from ..measurements import Edge, Graph, Service, Symptom
from ..spec import Dependencies
from ..study import Notes
from ..symptom import Trouble
from ..wording import number
from .call_graph import find_midway, measure_graph

_MOST = 0.5
_CLOCK_SLACK_SECONDS = 120
_EXCESS = 1.3
"""A caller that waits for a dependency shows its rise. One that shows less by this factor does not wait."""
_GROSS_EXCESS = 2
_MIN_SAMPLES = 4
"""On fewer samples, neither the order of two rises nor their ratio can clear a dependency."""


class DependencyMethod:
    def __init__(self, cause: Dependencies) -> None:
        self.cause = cause

    def measure(self, trouble: Trouble, notes: Notes) -> None:
        measure_graph(self.cause, trouble, notes)

    def explain(self, case: Findings) -> Explanation | None:
        if not (graph := case.measured.graph):
            return None
        flow = _Flow.of(graph, case.symptom)
        if not (origin := flow.find_origin()):
            return None
        share = flow.share_of(origin) if case.symptom.unusual else None
        return None if share is not None and share < MINOR_SHARE else self._blame(origin, share, flow, case)

    def _blame(self, origin: Service, share: float | None, flow: "_Flow", case: Findings) -> Explanation:
        symptom, signal, graph = case.symptom, case.playbook.signal, flow.graph
        path = flow.find_paths(symptom.name)[origin.name]
        # The contract links instances of one component by a single call only, so a dependency is a component.
        entities: list[EntityRecord] = [case.entity, *({"component": name} for name in path[1:])]
        claims = [
            case.claim(f"{origin.describe(signal)}.", [origin.source], "mechanism", signal.evidence_class, entities[-1])
        ]
        sentences = [f"{origin.describe(signal)} {symptom.when}."]
        if share is not None:
            served = f"{origin.name} served {number(graph.served[origin.name])} calls/s."
            sources = [graph.calls_source, graph.source]
            claims.append(case.claim(served, sources, "corroboration", "metric", entities[-1]))
            sentences.append(f"That accounts for {name_share(share)} of the rise at {case.place}.")
        return Explanation(
            culprit=origin.name,
            statement=" ".join([*sentences, f"The calls run {' → '.join(path)}."]),
            boundary=f"This shows where the rise begins; it does not show why {origin.name} degraded.",
            advice=self.cause,
            claims=claims,
            share=share,
            doubts=flow.list_doubts(origin, path),
            dependencies=[link(*ends, graph.source, graph.calls_source) for ends in pairwise(entities)],
            suspect=Suspect(origin.name, entities[-1]),
        )


@dataclass(frozen=True)
class _Flow:
    """The calls through which a rise can have reached the symptom, and the rises that began with it."""

    graph: Graph
    symptom: Symptom
    edges: Sequence[Edge]
    risen: Sequence[Service]

    @classmethod
    def of(cls, graph: Graph, symptom: Symptom) -> "_Flow":
        if len(symptom.points) < _MIN_SAMPLES:
            return cls(graph, symptom, graph.edges, graph.risen)
        in_step = [service for service in graph.risen if _began_with(service, symptom)]
        edges = [edge for edge in graph.edges if _is_waited_for(edge, graph, symptom, _EXCESS)]
        return cls(graph, symptom, edges, in_step)

    def find_paths(self, start: str) -> dict[str, list[str]]:
        """Find a path to each service that `start` reaches: one through risen services only, where there is one."""
        paths = {start: [start]}
        risen = {service.name for service in self.risen}
        for edges in ([edge for edge in self.edges if edge.callee in risen], self.edges):
            queue = list(paths)
            for service in queue:
                for edge in edges:
                    if edge.caller == service and edge.callee not in paths:
                        paths[edge.callee] = [*paths[service], edge.callee]
                        queue.append(edge.callee)
        return paths

    def find_origin(self) -> Service | None:
        """Go down from the heaviest rise, for as long as something below carries most of it."""
        reached = self.find_paths(self.symptom.name)
        candidates = [service for service in self.risen if service.name in reached and service.calls > 0]
        origin = None
        while candidates:
            origin = max(candidates, key=_weigh)
            below = self.find_paths(origin.name).keys() - {origin.name}
            candidates = [one for one in candidates if one.name in below and _weigh(one) >= _MOST * _weigh(origin)]
        return origin

    def share_of(self, service: Service) -> float:
        """Compare sample by sample: what a dependency adds at one moment explains nothing of another."""
        root_calls = self.graph.served.get(self.symptom.name, 0)
        added = [(value - self.symptom.level) * root_calls for value in self.symptom.values]
        own = [(value - service.level) * service.calls for value in service.values]
        return share_of(sum(map(min, own, added)), sum(added))

    def list_doubts(self, origin: Service, path: Sequence[str]) -> tuple[str, ...]:
        """List the first thing that is missing."""
        if not self.graph.whole:
            return ("The dependencies that were not followed or measured.",)
        risen = {service.name for service in self.risen}
        if silent := [name for name in path[1:] if name not in risen]:
            return (f"A matching rise in {silent[0]}, through which the calls pass.",)
        steps = [edge for edge in self.edges if (edge.caller, edge.callee) in set(pairwise(path))]
        if not all(_is_waited_for(edge, self.graph, self.symptom, _GROSS_EXCESS) for edge in steps):
            return (f"Whether its callers wait for {origin.name}, which rose by far more than they did.",)
        if rival := self._find_rival(origin):
            return (f"Traces that tell {origin.name} from {rival.name}, which rose at the same time.",)
        if sum(value > origin.level + origin.tolerance for value in origin.values) < min(2, len(origin.values)):
            return (f"A second sample in which {origin.name} is off its level.",)
        return ()

    def _find_rival(self, origin: Service) -> Service | None:
        reached, below = self.find_paths(self.symptom.name), self.find_paths(origin.name)
        for other in self.risen:
            is_apart = other.name not in below and origin.name not in self.find_paths(other.name)
            if other.name in reached and is_apart and _weigh(other) >= _MOST * _weigh(origin):
                return other
        return None


def _weigh(service: Service) -> float:
    """Weigh by the median, so that one wild sample does not outweigh a rise that lasts."""
    return max(median(service.values) - service.level, service.rise / 2) * service.calls


def _began_with(service: Service, symptom: Symptom) -> bool:
    """A caller that waits feels a rise at once, so one that began much earlier or later is another matter."""
    midway = find_midway(symptom.points, symptom.level, symptom.onset) if symptom.unusual else symptom.onset
    if midway is None or service.midway is None or symptom.began_earlier:
        return True
    slack = max(_CLOCK_SLACK_SECONDS, symptom.step) + (midway - symptom.onset) / 2
    return abs(service.midway - midway) <= slack


def _is_waited_for(edge: Edge, graph: Graph, symptom: Symptom, excess: float) -> bool:
    """Whether the caller rose by as much as it would have, had it waited for these calls."""
    rises = {service.name: (service.rise, service.tolerance) for service in graph.risen}
    rises |= {name: (0, tolerance) for name, tolerance in graph.steady.items()}
    rises[symptom.name] = (max(0, symptom.rise), symptom.tolerance)
    caller_calls = graph.served.get(edge.caller)
    if not (caller_calls and edge.caller in rises and edge.callee in rises):
        return True
    # Several calls a request may run side by side, and then count as one.
    expected = rises[edge.callee][0] * min(1, edge.calls / caller_calls)
    shown, noise = rises[edge.caller]
    return expected <= excess * shown + noise
