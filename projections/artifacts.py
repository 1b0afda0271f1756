"""A scenario's refs with their reports, written as JSON piece by piece, since they can be a hundred megabytes."""

from collections.abc import Iterator

import orjson

from ..domain.run.bodies import Bodies
from ..domain.run.state import Scenario


def write_artifacts(scenario: Scenario, bodies: Bodies) -> Iterator[bytes]:
    """Yields an object whose `artifacts` lists each `Artifact`. One report is in memory at a time."""
    yield b'{"artifacts":['
    for index, (ref, query_ids) in enumerate(sorted(_group_queries_by_ref(scenario).items())):
        labels = orjson.dumps({"ref": ref, "known": ref in scenario.known_refs, "queryIds": query_ids})
        yield _write_comma(index) + labels.removesuffix(b"}") + b',"reports":['
        for place, report in enumerate(scenario.reports.get(ref, ())):
            yield _write_comma(place) + orjson.dumps(bodies.step(report.step)["report"])
        yield b"]}"
    yield b"]}"


def _group_queries_by_ref(scenario: Scenario) -> dict[str, list[str]]:
    queries: dict[str, list[str]] = {ref: [] for ref in (*scenario.known_refs, *scenario.reports)}
    for query_id, entry in scenario.coverage.items():
        if entry.ref is not None:
            queries.setdefault(entry.ref, []).append(query_id)
    return queries


def _write_comma(index: int) -> bytes:
    return b"," if index else b""
