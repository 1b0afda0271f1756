"""Compact reports: what a provider returns, cut down to a size that an agent can read and the ledger can keep."""

import math
import statistics
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson

from .base import MAX_REPORT_BYTES, MetricRange, Report

MAX_POINTS = 720
_MAD_TO_SIGMA = 1.4826

Point = list[float]


def listing(head: dict[str, Any], key: str, rows: Sequence[Any], omitted: int = 0) -> Report:
    """A report of as many leading `rows` as fit, under `key`. `omitted<Key>` counts the rest, and `omitted` more."""
    room = MAX_REPORT_BYTES - len(orjson.dumps(head)) - 128
    kept: list[Any] = []
    for row in rows:
        room -= len(orjson.dumps(row)) + 1
        if room < 0:
            break
        kept.append(row)
    omitted += len(rows) - len(kept)
    body = {**head, key: kept, f"omitted{key.capitalize()}": omitted}
    return Report(body, "top_n_limited" if omitted else "ok" if kept else "empty")


def metric_report(request: MetricRange, matrix: Iterable[Any], warnings: Sequence[str] = ()) -> Report:
    """The report of a Prometheus matrix, highest peak first. With `warnings`, the answer may be partial."""
    series = [found for row in matrix if (found := _series(request, row))]
    series.sort(key=lambda one: -max((value for _, value in one["points"]), default=-math.inf))
    asked = request.as_json()
    head = {key: asked[key] for key in ("query", "unit", "start", "end", "stepSeconds")}
    report = listing({"kind": "metric_range", **head, "warnings": [w[:500] for w in warnings[:5]]}, "series", series)
    if not any(one["points"] for one in series):
        return Report(report.body, "empty")
    return Report(report.body, "top_n_limited") if warnings else report


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def _series(request: MetricRange, row: Any) -> dict[str, Any] | None:
    start, end = request.start.timestamp(), request.end.timestamp()
    samples = [[time, float(value)] for time, value in row.get("values", ()) if start <= time <= end]
    samples = [[time, _rounded(value)] for time, value in samples if math.isfinite(value)]
    if not samples:
        return None
    split = request.baseline_end.timestamp() if request.baseline_end else start
    series = {"labels": dict(row["metric"]), "points": thinned([point for point in samples if point[0] >= split])}
    if before := [point for point in samples if point[0] < split]:
        series["baseline"] = _baseline(before)
    return series


def _baseline(points: Sequence[Point]) -> dict[str, Any]:
    """`spread` is a standard deviation that outliers do not move; `low` and `high` leave out 5% at each end."""
    values = sorted(value for _, value in points)
    median = statistics.median(values)
    tail = len(values) // 20
    return {
        "start": iso(points[0][0]),
        "end": iso(points[-1][0]),
        "samples": len(values),
        "median": _rounded(median),
        "spread": _rounded(_MAD_TO_SIGMA * statistics.median(abs(value - median) for value in values)),
        "low": values[tail],
        "high": values[-1 - tail],
    }


def thinned(points: list[Point], limit: int = MAX_POINTS) -> list[Point]:
    """Keep each stretch's lowest and highest sample, with their own times, so that no spike or dip is lost."""
    if len(points) <= limit:
        return points
    width = math.ceil(len(points) / (limit // 2))
    kept: list[Point] = []
    for first in range(0, len(points), width):
        by_value = sorted(points[first : first + width], key=lambda point: point[1])
        kept += sorted(by_value[:1] + by_value[1:][-1:])
    return kept


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")
