"""The rules that a report must keep, for providers whose code is not ours."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import Annotated, Literal

import orjson
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, StrictStr, ValidationError
from pydantic.alias_generators import to_camel

from .base import MAX_HANDOFF_FIELDS, MAX_REPORT_BYTES, RangeRequest, Report, Request, SlowQuery
from .evidence.tidb.statement import is_commit

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]


def _oldest_first(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    if any(later[0] <= earlier[0] for earlier, later in pairwise(points)):
        raise ValueError("give points oldest first, one for each time")
    return points


Points = Annotated[list[tuple[Number, Number]], AfterValidator(_oldest_first)]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Body(_Part):
    def rows(self) -> int:
        return sum(len(value) for _, value in self if isinstance(value, list))

    def times(self) -> list[float]:
        return []


class _Ranged(_Body):
    start: AwareDatetime
    end: AwareDatetime


class _Baseline(_Part):
    samples: Number
    median: Number
    spread: Number
    high: Number


class _Line(_Part):
    labels: dict[str, str]
    points: Points
    baseline: _Baseline | None = None


class _MetricRange(_Ranged):
    query: str
    unit: str
    step_seconds: Number
    series: list[_Line]

    def times(self) -> list[float]:
        return [time for line in self.series for time, _ in line.points]


class _Cpu(_Part):
    cpu_ms: Number
    points: Points


class _Digest(_Cpu):
    digest: str = Field(min_length=1)
    sql: str


class _TopSql(_Ranged):
    component: str
    instance: str
    unit: Literal["cores"]
    step_seconds: Number
    digests: list[_Digest]
    others: _Cpu | None = None

    def times(self) -> list[float]:
        return [time for usage in (*self.digests, self.others) if usage for time, _ in usage.points]


class _PrevStmt(_Part):
    sql: str
    link_key: StrictStr | None = None


class _Record(_Part):
    digest: str
    sql: str
    start: AwareDatetime
    end: AwareDatetime
    query_time: Number
    conn_id: StrictStr | None = None
    txn_start_ts: StrictStr | None = None
    fields: dict[str, object] = Field(max_length=MAX_HANDOFF_FIELDS)
    prev_stmt: _PrevStmt | None = None


class _SlowQuery(_Ranged):
    records: list[_Record]


class _Series(_Ranged):
    series: list[dict[str, str]]


class _Rules(_Body):
    rules: list[dict[str, str]]


class _Metadata(_Body):
    entries: list[dict[str, str]]


class _Alert(_Part):
    alert_name: str
    state: Literal["firing", "pending"]
    active_at: AwareDatetime
    labels: dict[str, str]


class _Alerts(_Body):
    alerts: list[_Alert]


BODIES: dict[str, type[_Body]] = {
    "metric_range": _MetricRange,
    "series": _Series,
    "rules": _Rules,
    "metadata": _Metadata,
    "alerts": _Alerts,
    "top_sql": _TopSql,
    "slow_query": _SlowQuery,
}


def problems(request: Request, report: Report) -> list[str]:
    """What is wrong with this answer to the request."""
    try:
        data = orjson.dumps(report.body)
        body = BODIES[request.operation].model_validate_json(data)
    except orjson.JSONEncodeError:
        return ["the body is not JSON"]
    except ValidationError as error:
        return [f"{'.'.join(map(str, one['loc'])) or 'body'}: {one['msg']}" for one in error.errors()[:5]]
    checks = {
        f"the body is over {MAX_REPORT_BYTES} bytes": len(data) <= MAX_REPORT_BYTES,
        f"kind must be {request.operation}": report.body.get("kind") == request.operation,
        "coverage must be ok, top_n_limited, aggregate_only or empty": report.coverage
        in ("ok", "top_n_limited", "aggregate_only", "empty"),
        "a report with no rows must have the coverage empty": body.rows()
        or report.coverage not in ("ok", "top_n_limited"),
    }
    if isinstance(request, RangeRequest):
        start, end = request.start.timestamp(), request.end.timestamp()
        checks["a point lies outside the requested range"] = all(start <= time <= end for time in body.times())
    failed = [problem for problem, holds in checks.items() if not holds]
    if isinstance(request, SlowQuery) and isinstance(body, _SlowQuery):
        failed += sorted(set(_record_problems(request, body.records, request.finished_by or request.end)))
    return failed


def _record_problems(request: SlowQuery, records: list[_Record], latest: datetime) -> Iterator[str]:
    for record in records:
        if record.start > request.end or not request.start <= record.end <= latest:
            yield "a record ran outside the requested range, or finished after finishedBy"
        if record.prev_stmt and not is_commit(record.sql):
            yield "prevStmt may stand only on a COMMIT record"
