"""The rules that a report must keep, for providers whose code is not ours."""

from collections.abc import Iterator
from itertools import pairwise

import orjson
from pydantic import ValidationError

from .base import MAX_REPORT_BYTES, RangeRequest, Report, Request, SlowQuery
from .evidence.tidb.statement import is_commit
from .report_models import REPORT_MODELS, MetricReport, Point, ReportBody, SlowQueryReport, TopSqlReport


def problems(request: Request, report: Report) -> list[str]:
    """List what is wrong with this answer to the request."""
    try:
        data = orjson.dumps(report.body)
        body = REPORT_MODELS[request.operation].model_validate_json(data, by_name=False)
    except orjson.JSONEncodeError:
        return ["the body is not JSON"]
    except ValidationError as error:
        return [f"{'.'.join(map(str, one['loc'])) or 'body'}: {one['msg']}" for one in error.errors()[:5]]
    found = []
    if len(data) > MAX_REPORT_BYTES:
        found.append(f"the body is over {MAX_REPORT_BYTES} bytes")
    if "kind" not in report.body:
        found.append(f"kind must be {request.operation}")
    if report.coverage not in ("ok", "top_n_limited", "aggregate_only", "empty"):
        found.append("coverage must be ok, top_n_limited, aggregate_only or empty")
    if not body.rows and report.coverage in ("ok", "top_n_limited"):
        found.append("a report with no rows must have the coverage empty")
    if isinstance(body, TopSqlReport) and not all(usage.digest for usage in body.digests):
        found.append("a digest is empty: put CPU that has none in `others`")
    if isinstance(request, RangeRequest):
        found += _point_problems(request, body)
    if isinstance(request, SlowQuery) and isinstance(body, SlowQueryReport):
        found += _record_problems(request, body)
    return list(dict.fromkeys(found))


def _point_problems(request: RangeRequest, body: ReportBody) -> Iterator[str]:
    start, end = request.start.timestamp(), request.end.timestamp()
    for points in _curves(body):
        times = [time for time, _ in points]
        if any(later <= earlier for earlier, later in pairwise(times)):
            yield "give points oldest first, one for each time"
        if not all(start <= time <= end for time in times):
            yield "a point lies outside the requested range"


def _curves(body: ReportBody) -> list[list[Point]]:
    if isinstance(body, MetricReport):
        return [series.points for series in body.series]
    if isinstance(body, TopSqlReport):
        return [usage.points for usage in (*body.digests, body.others) if usage]
    return []


def _record_problems(request: SlowQuery, body: SlowQueryReport) -> Iterator[str]:
    latest = request.finished_by or request.end
    for record in body.records:
        if record.start > request.end or not request.start <= record.end <= latest:
            yield "a record ran outside the requested range, or finished after finishedBy"
        if record.prev_stmt and not is_commit(record.sql):
            yield "prevStmt may stand only on a COMMIT record"
