"""The TopSQL report, from the rows of a `summary` reply."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ...base import Report, TopSql
from ...report_models import CpuUsage, DigestUsage, Point, TopSqlReport
from ...reports import MAX_POINTS, fit_report
from .statement import excerpt


@dataclass
class _Usage:
    sql: str = ""
    cpu_ms: Counter[int] = field(default_factory=Counter[int])  # by the time at which its bucket ends
    plans: list[str] = field(default_factory=list[str])


def fetch_top_sql(request: TopSql, address: str, get: Callable[[dict[str, Any]], Any]) -> Report:
    request = request.without_unfinished_buckets(datetime.now(UTC))
    step = _choose_step(request, request.step_seconds)
    params = {
        "instance": address,
        "instance_type": request.component,
        "start": math.ceil(request.start.timestamp()),
        "end": math.floor(request.end.timestamp()),
        "top": request.top,
        "window": f"{step}s",
    }
    return make_top_sql_report(request, get(params)["data"] or [], step)


def make_top_sql_report(request: TopSql, rows: Iterable[Any], bucket_seconds: int) -> Report:
    """Totals come from the points within the range, never from the reply's own, which may cover more."""
    step = _choose_step(request, bucket_seconds)
    usages = _sum_usages(request, rows, step if step > bucket_seconds else 1)
    dropped = usages.pop("", _Usage())
    ranked = sorted(usages.items(), key=lambda item: (-item[1].cpu_ms.total(), item[0]))
    top = request.top
    while True:  # whatever does not fit joins the others, so that a share keeps its denominator
        others = sum((usage.cpu_ms for _, usage in ranked[top:]), dropped.cpu_ms)
        digests = [_describe_digest(digest, usage, step) for digest, usage in ranked[:top]]
        whole = TopSqlReport(
            component=request.component,
            instance=request.instance,
            start=request.start,
            end=request.end,
            unit="cores",
            step_seconds=step,
            others=_describe_cpu(others, step) if others else None,
            digests=digests,
            omitted_digests=len(ranked[top:]),
        )
        body = fit_report(whole).body
        if len(body["digests"]) == len(digests):
            break
        top = len(body["digests"])
    if others:
        return Report(body, "top_n_limited" if digests else "aggregate_only")
    return Report(body, "ok" if digests else "empty")


def _choose_step(request: TopSql, bucket_seconds: int) -> int:
    """The least multiple of a bucket that keeps the points of the range few enough."""
    buckets = (request.end - request.start).total_seconds() / bucket_seconds
    return bucket_seconds * max(1, math.ceil(buckets / MAX_POINTS))


def _sum_usages(request: TopSql, rows: Iterable[Any], grid: int) -> dict[str, _Usage]:
    """By digest, with the "others" row under the empty one. Points move to a grid that is aligned to the end."""
    start, end = request.start.timestamp(), math.floor(request.end.timestamp())
    usages: dict[str, _Usage] = {}
    for row in rows:
        digest = "" if row.get("is_other") else row["sql_digest"]
        for plan in row["plans"] or []:
            points = zip(plan["timestamp_sec"] or [], plan["cpu_time_ms"] or [], strict=True)
            if not (within := [(time, ms) for time, ms in points if start <= time <= end and ms > 0]):
                continue
            usage = usages.setdefault(digest, _Usage(row.get("sql_text", "")))
            usage.plans += [plan["plan_digest"]] if plan.get("plan_digest") else []
            for time, ms in within:
                usage.cpu_ms[end - (end - time) // grid * grid] += ms
    return usages


def _describe_digest(digest: str, usage: _Usage, step: int) -> DigestUsage:
    cpu = _describe_cpu(usage.cpu_ms, step)
    sql = excerpt(usage.sql)
    return DigestUsage(digest=digest, sql=sql, cpu_ms=cpu.cpu_ms, points=cpu.points, plan_digests=usage.plans[:5])


def _describe_cpu(cpu_ms: Counter[int], step: int) -> CpuUsage:
    points: list[Point] = [(time, round(ms / (1000 * step), 6)) for time, ms in sorted(cpu_ms.items())]
    return CpuUsage(cpu_ms=cpu_ms.total(), points=points)
