"""Compact reports: what a provider returns, cut down to a size that an agent can read and the ledger can keep."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import orjson

from .base import MAX_REPORT_BYTES, MetricRange, Report
from .report_models import Baseline, MetricReport, MetricSeries, Point, ReportBody

MAX_POINTS = 720
_MAD_TO_SIGMA = 1.4826
_MAX_WARNINGS = 5
_MAX_WARNING_CHARACTERS = 500
_ADVICE = "PromQL info:"  # Prometheus 2.48 to 2.53 lists advice on a query among the warnings; no data is missing

AnyPoint = TypeVar("AnyPoint", bound=Sequence[float])


def listing(head: dict[str, Any], key: str, rows: Sequence[Any], omitted: int = 0) -> Report:
    """Make a report of as many leading `rows` as fit, under `key`. `omitted<Key>` counts the rest, plus `omitted`."""
    room = MAX_REPORT_BYTES - len(orjson.dumps(head)) - 128
    kept: list[Any] = []
    for row in rows:
        room -= len(orjson.dumps(row)) + 1
        if room < 0:
            break
        kept.append(row)
    omitted += len(rows) - len(kept)
    body = {**head, key: kept, f"omitted{key.capitalize()}": omitted}
    if omitted or (kept and head.get("warnings")):
        return Report(body, "top_n_limited")
    return Report(body, "ok" if kept else "empty")


def fit_report(body: ReportBody) -> Report:
    """Make a report of a typed body, with as many of its leading rows as fit."""
    head = body.as_json()
    rows = head.pop(body.rows_key)
    omitted = head.pop(f"omitted{body.rows_key.capitalize()}")
    return listing({"kind": head.pop("kind"), **head}, body.rows_key, rows, omitted)


def read_warnings(reply: Mapping[str, Any]) -> list[str]:
    """List the reasons that a reply of the Prometheus API gives for lacking data."""
    warnings = [str(warning) for warning in reply.get("warnings") or () if not str(warning).startswith(_ADVICE)]
    if reply.get("isPartial"):
        warnings.insert(0, "The server marked its reply as partial: some of its storage did not answer.")
    return _shorten(warnings)


def metric_report(
    request: MetricRange, matrix: Iterable[Any], warnings: Sequence[str] = (), replica_labels: Sequence[str] = ()
) -> Report:
    """Make the report of a Prometheus matrix, highest peak first. With `warnings`, the answer may be partial."""
    rows = list(matrix)
    series = [found for row in rows if (found := _read_series(request, row))]
    series.sort(key=lambda one: -max((value for _, value in one.points), default=-math.inf))
    if histograms := sum(bool(row.get("histograms")) for row in rows):
        advice = "Ask for histogram_quantile, histogram_count or histogram_sum of them."
        warnings = [f"{histograms} series hold native histograms, which are not numbers. {advice}", *warnings]
    body = MetricReport(
        query=request.query,
        unit=request.unit,
        start=request.start,
        end=request.end,
        step_seconds=request.step_seconds,
        warnings=_shorten(warnings),
        replica_labels=list(replica_labels) or None,
        series=series,
        omitted_series=sum(bool(row.get("histograms")) and not row.get("values") for row in rows),
    )
    report = fit_report(body)
    return report if any(one.points for one in series) else Report(report.body, "empty")


def iso(seconds: float) -> str:
    return _to_datetime(seconds).isoformat().replace("+00:00", "Z")


def thin_out(points: list[AnyPoint], limit: int = MAX_POINTS) -> list[AnyPoint]:
    """Keep each stretch's lowest and highest sample, with their own times, so that no spike or dip is lost."""
    if len(points) <= limit:
        return points
    width = math.ceil(len(points) / (limit // 2))
    kept: list[AnyPoint] = []
    for first in range(0, len(points), width):
        by_value = sorted(points[first : first + width], key=lambda point: point[1])
        extremes = by_value if len(by_value) == 1 else [by_value[0], by_value[-1]]
        kept += sorted(extremes, key=lambda point: point[0])
    return kept


def _read_series(request: MetricRange, row: Any) -> MetricSeries | None:
    start, end = request.start.timestamp(), request.end.timestamp()
    samples = [(time, float(value)) for time, value in row.get("values") or () if start <= time <= end]
    samples = [(time, _round(value)) for time, value in samples if math.isfinite(value)]
    if not samples:
        return None
    split = request.baseline_end.timestamp() if request.baseline_end else start
    before = [point for point in samples if point[0] < split]
    during = [point for point in samples if point[0] >= split]
    baseline = _summarize_baseline(before) if before else None
    return MetricSeries(labels=dict(row["metric"]), points=thin_out(during), baseline=baseline)


def _summarize_baseline(points: Sequence[Point]) -> Baseline:
    values = sorted(value for _, value in points)
    median = statistics.median(values)
    tail = len(values) // 20
    return Baseline(
        start=_to_datetime(points[0][0]),
        end=_to_datetime(points[-1][0]),
        samples=len(values),
        median=_round(median),
        spread=_round(_MAD_TO_SIGMA * statistics.median(abs(value - median) for value in values)),
        low=values[tail],
        high=values[-1 - tail],
    )


def _shorten(warnings: Sequence[str]) -> list[str]:
    return [warning[:_MAX_WARNING_CHARACTERS] for warning in warnings[:_MAX_WARNINGS]]


def _to_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _round(value: float) -> float:
    return float(f"{value:.6g}")
