"""The cause that follows observed calls, and asks in which dependency a service's rise begins.

A rise is weighed by traffic: added seconds (or failures) a call, times calls a second. In that unit a caller's rise and
a dependency's can be compared, and a loud dependency that is rarely called weighs little.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median

from ....domain.values import Json
from ...agents import Query
from ..explanation import MINOR_SHARE, Explanation, Findings, share_of
from ..measurements import Change, Graph, number
from ..rise import Trace
from ..spec import Dependencies
from ..study import Found, MeasuredRise, Notes, mean_of

_MAX_HOPS = 8
_MAX_SERVICES = 200
_SERVICES_A_QUERY = 40
_LISTED = 5
_MOST = 0.5


class DependencyMethod:
    def __init__(self, cause: Dependencies) -> None:
        self.cause = cause

    def queries(self, locked: MeasuredRise) -> list[Query]:
        """One hop at a time, each from every service seen so far; then the signal and the traffic of them all."""
        cause, (hop, _, services, growing) = self.cause, self._walk(locked)
        if growing and hop <= _MAX_HOPS and f"{cause.id}-{hop}" not in locked.study.results:
            return [locked.during(f"{cause.id}-{hop}", cause.edges, services, "calls/s", cause.callee_label)]
        if len(services) == 1:
            return []
        signals = [locked.study.compared(name, locked.template, some) for name, some in self._batches(services)]
        return [*signals, locked.during(f"{cause.id}-calls", cause.calls, services, "calls/s")]

    def measure(self, locked: MeasuredRise, notes: Notes) -> None:
        study, label = locked.study, locked.study.playbook.instance_label
        _, edges, services, growing = self._walk(locked)
        calls = study.found(f"{self.cause.id}-calls")
        if not (edges and calls):
            return
        totals = {trace.labels.get(label): mean_of(trace) for trace in calls.traces}
        rates = self._rates(edges)
        on_path = defaultdict[str, float](float)
        for (_, callee), rate in rates.items():
            on_path[callee] += rate
        batches = [study.found(name) for name, _ in self._batches(services)]
        traffic = {name: min(totals.get(name, 0), rate) for name, rate in on_path.items()}
        root_calls = totals.get(locked.name, 0)
        changes = [
            change
            for found in filter(None, batches)
            for trace in found.traces
            if (change := _change(locked, found, trace, traffic, root_calls))
        ]
        risen = sorted((one for one in changes if one.rise > one.tolerance), key=lambda one: -one.rise * one.calls)
        notes.measured.graph = Graph(
            source=edges.source,
            calls_source=calls.source,
            edges=list(rates),
            root_calls=root_calls,
            risen=risen,
            steady=[one.name for one in changes if one not in risen],
            whole=not growing and all(found and found.whole for found in (edges, calls, *batches)),
        )
        _note(locked, notes, notes.measured.graph, services)

    def explain(self, case: Findings) -> Explanation | None:
        if not (graph := case.measured.graph):
            return None
        origin = _origin(graph, case.symptom.name)
        if origin and not (case.symptom.unusual and _share(origin, graph, case) < MINOR_SHARE):
            return _begins_in(origin, graph, case)
        return _begins_at_home(graph, case) if case.symptom.unusual and graph.whole and graph.steady else None

    def _walk(self, locked: MeasuredRise) -> tuple[int, Found | None, list[str], bool]:
        """The next hop, the newest edges, the services reached, and whether there may be more."""
        hop, edges, services = 1, None, [locked.name]
        while found := locked.study.found(f"{self.cause.id}-{hop}"):
            hop, edges = hop + 1, found
            reached = list(dict.fromkeys([*services, *sorted(callee for _, callee in self._rates(found))]))
            if reached[:_MAX_SERVICES] == services:
                return hop, edges, services, reached != services
            services = reached[:_MAX_SERVICES]
        return hop, edges, services, True

    def _rates(self, edges: Found) -> dict[tuple[str, str], float]:
        ends = (self.cause.caller_label, self.cause.callee_label)
        called = (trace for trace in edges.traces if set(ends) <= set(trace.labels) and mean_of(trace) > 0)
        return {(trace.labels[ends[0]], trace.labels[ends[1]]): mean_of(trace) for trace in called}

    def _batches(self, services: Sequence[str]) -> list[tuple[str, Sequence[str]]]:
        firsts = range(1, len(services), _SERVICES_A_QUERY)
        return [
            (f"{self.cause.id}-signal-{n}", services[at : at + _SERVICES_A_QUERY]) for n, at in enumerate(firsts, 1)
        ]


def _change(
    locked: MeasuredRise, found: Found, trace: Trace, traffic: Mapping[str, float], root_calls: float
) -> Change | None:
    lock, signal = locked.lock, locked.study.playbook.signal
    if (name := trace.labels.get(locked.study.playbook.instance_label)) is None:
        return None
    if (calls := traffic.get(name, 0)) > root_calls > 0:  # called several times a request, it matters at a smaller rise
        signal = signal.model_copy(update={"min_change": signal.min_change * root_calls / calls})
    level, tolerance = trace.level(lock.quiet), trace.tolerance(signal, lock.quiet)
    if level is None or tolerance is None or not trace.at(lock.times):
        return None
    if trace.baseline:  # among many dependencies one is always having a bad moment, so its usual bad moments are noise
        tolerance = max(tolerance, 2 * (trace.baseline["high"] - trace.baseline["median"]))
    values = [trace.values.get(time, level) for time in lock.times]
    return Change(name=name, source=found.source, level=level, values=values, tolerance=tolerance, calls=calls)


def _note(locked: MeasuredRise, notes: Notes, graph: Graph, services: Sequence[str]) -> None:
    signal, when = locked.study.playbook.signal, locked.symptom().when
    notes.fact(f"{locked.name} reached {len(services) - 1} services by observed calls {when}.", graph.source)
    for one in graph.risen[:_LISTED]:
        calls = f"at {number(one.calls)} calls a second"
        notes.fact(f"The {signal.title} of {one.name} {one.moved(signal.unit)} {when}, {calls}.", one.source)
    if unmeasured := sorted(set(services[1:]) - {*graph.steady, *(one.name for one in graph.risen)}):
        notes.gaps.append(f"Too few samples to compare {len(unmeasured)} dependencies: {', '.join(unmeasured[:10])}.")
    if not graph.whole:
        notes.gaps.append("The dependencies were not all followed and measured.")


def _weight(change: Change) -> float:
    """By the median, so that one wild sample does not outweigh a rise that lasts."""
    return max(median(change.values) - change.level, change.rise / 2) * change.calls


def _share(change: Change, graph: Graph, case: Findings) -> float:
    """Sample by sample: what a dependency adds at one moment explains nothing of another."""
    added = [(value - case.symptom.level) * graph.root_calls for value in case.symptom.values]
    own = [(value - change.level) * change.calls for value in change.values]
    return share_of(sum(map(min, own, added)), sum(added))


def _paths(graph: Graph, start: str) -> dict[str, list[str]]:
    """A path to each service that `start` reaches: one through risen services only, where there is such a one."""
    paths = {start: [start]}
    for allowed in ({one.name for one in graph.risen}, None):
        queue = list(paths)
        for service in queue:
            for caller, callee in graph.edges:
                if caller == service and callee not in paths and (allowed is None or callee in allowed):
                    paths[callee] = [*paths[service], callee]
                    queue.append(callee)
    return paths


def _origin(graph: Graph, root: str) -> Change | None:
    """From the heaviest rise downwards, for as long as something below carries most of it."""
    reached = _paths(graph, root)
    candidates = [one for one in graph.risen if one.name in reached and one.calls > 0]
    origin = None
    while candidates:
        origin = max(candidates, key=_weight)
        below = _paths(graph, origin.name).keys() - {origin.name}
        candidates = [one for one in candidates if one.name in below and _weight(one) >= _MOST * _weight(origin)]
    return origin


def _begins_in(origin: Change, graph: Graph, case: Findings) -> Explanation:
    symptom, signal = case.symptom, case.playbook.signal
    path = _paths(graph, symptom.name)[origin.name]
    # The contract links instances of one component by a single call only, so a dependency is a component of its own.
    entities = [case.entity, *({"component": name} for name in path[1:])]
    moved = f"The {signal.title} of {origin.name} {origin.moved(signal.unit)} {symptom.when}."
    claims = [case.claim(moved, origin.source, "mechanism", signal.evidence_class, entities[-1])]
    share = _share(origin, graph, case) if symptom.unusual else None
    if share is not None:
        traffic = f"{origin.name} served {number(origin.calls)} calls a second on this path, and {case.place}"
        matches = f"{traffic} {number(graph.root_calls)}: enough to carry {share:.0%} of the rise."
        claims.append(case.claim(matches, graph.calls_source, "corroboration", "metric", entities[-1]))
    accounts = "" if share is None else f" That accounts for {share:.0%} of the rise at {case.place}."
    return Explanation(
        origin.name,
        f"{moved}{accounts} The calls run {' → '.join(path)}.",
        f"This shows where the rise begins; it does not show why {origin.name} degraded.",
        share,
        claims,
        _doubt(origin, graph, path),
        dependencies=[{"from": caller, "to": callee, **graph.source.cited()} for caller, callee in pairwise(entities)],
    )


def _doubt(origin: Change, graph: Graph, path: Sequence[str]) -> str | None:
    risen, below = {one.name for one in graph.risen}, _paths(graph, origin.name)
    if not graph.whole:
        return "The dependencies that were not followed or measured."
    if silent := [name for name in path[1:] if name not in risen]:
        return f"A matching rise in {silent[0]}, through which the calls pass."
    for other in graph.risen:
        apart = other.name not in below and origin.name not in _paths(graph, other.name)
        if apart and _weight(other) >= _MOST * _weight(origin):
            return f"Traces that tell {origin.name} from {other.name}, which rose at the same time."
    if sum(value > origin.level + origin.tolerance for value in origin.values) < min(2, len(origin.values)):
        return f"A second sample in which {origin.name} is off its level."
    return None


def _begins_at_home(graph: Graph, case: Findings) -> Explanation:
    measured = len(graph.steady) + len(graph.risen)
    statement = (
        f"None of the {measured} measured dependencies of {case.place} accounts for its rise {case.symptom.when}."
    )
    claim: Json = case.claim(statement, graph.source, "mechanism", "metric") | {"basis": "aggregate"}
    boundary = f"That points to {case.place} itself, or to a call that is not measured."
    return Explanation(case.place, statement, boundary, None, [claim], f"A direct mechanism within {case.place}.")
