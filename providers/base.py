"""The one interface of an evidence provider. Every operation reads; none can write.

A provider answers one request with one compact report, or raises a `ProviderError`. It never retries, never asks
another provider and never says what an empty answer means: the runner's executor does all that, and masks the report.

A report's `body` is JSON of at most `MAX_REPORT_BYTES`. `points` go oldest first, with times in Unix seconds. All
other times are RFC 3339 in UTC. A measurement that was not taken is absent, never 0. Each body has `kind` (the
operation), and:

metric_range (`reports.metric_report` builds it from a Prometheus matrix)
    {"query", "unit", "start", "end", "stepSeconds", "omittedSeries": 0, "warnings": [],
     "series": [{"labels": {"instance": "tikv-2"}, "points": [[1785402600, 7.6]],
                 "baseline"?: {"start", "end", "samples", "median", "spread", "low", "high"}}]}

top_sql (a point is the cores used in the bucket that ends at its time, summed over the digest's plans)
    {"component", "instance", "unit": "cores", "start", "end", "stepSeconds", "omittedDigests": 0,
     "digests": [{"digest", "sql", "cpuMs", "points": [[1785402600, 5.0]], "planDigests"?, "execPerSec"?}],
     "others"?: {"cpuMs", "points"}}
    The highest `cpuMs` comes first. `others` is CPU that belongs to no listed digest, and is never a workload.

slow_query (the slowest comes first; ids are text, since they exceed 2^53)
    {"start", "end", "unit": "seconds", "handoffFields": ["Prewrite_time"], "omittedRecords": 0,
     "records": [{"digest", "sql", "start", "end", "queryTime", "instance"?, "connId"?, "txnStartTs"?,
                  "fields": {"Prewrite_time": 1.2},
                  "prevStmt"?: {"sql", "digest"?, "linkKey"?}}]}
    `fields` holds the chosen handoff fields under their slow log names. `prevStmt` stands only on a COMMIT record, and
    has a `linkKey` only where that same record has a stable session or transaction id.

series    {"selector", "start", "end", "series": [{"__name__": "up", "job": "tikv"}], "omittedSeries": 0}
rules     {"name", "rules": [{"name", "type", "query", "health"}]}
metadata  {"metric", "entries": [{"type", "unit", "help"}]}
alerts    {"at", "alerts": [{"alertName", "state": "firing|pending", "activeAt", "labels", "service"?, "severity"?}]}
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

MAX_REPORT_BYTES = 128 * 1024
MAX_HANDOFF_FIELDS = 12

Time = Annotated[datetime, AwareDatetime, AfterValidator(lambda time: time.astimezone(UTC))]
Text = Annotated[str, Field(min_length=1)]


class _Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", alias_generator=to_camel, populate_by_name=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class RangeRequest(_Request):
    """A request for what happened from `start` to `end`, both included."""

    start: Time
    end: Time

    @model_validator(mode="after")
    def _starts_before_it_ends(self) -> Self:
        if self.start > self.end:
            raise ValueError("start is after end")
        return self


class MetricRange(RangeRequest):
    """A PromQL expression over time. Samples before `baseline_end` are summarized as each series' baseline."""

    operation: Literal["metric_range"] = "metric_range"
    query: Text
    step_seconds: int = Field(default=60, ge=1)
    unit: str = ""
    baseline_end: Time | None = None


class Series(RangeRequest):
    """The label sets that match a PromQL selector."""

    operation: Literal["series"] = "series"
    selector: Text


class Rules(_Request):
    """The recording and alerting rules of this name."""

    operation: Literal["rules"] = "rules"
    name: Text


class Metadata(_Request):
    """A metric's type, unit and help text."""

    operation: Literal["metadata"] = "metadata"
    metric: Text


class Alerts(_Request):
    """The alerts that were active at a past time or, with none, are active now."""

    operation: Literal["alerts"] = "alerts"
    at: Time | None = None


class TopSql(RangeRequest):
    """CPU by SQL digest on one instance."""

    operation: Literal["top_sql"] = "top_sql"
    component: Literal["tidb", "tikv"]
    instance: Text
    step_seconds: int = Field(default=60, ge=1)
    top: int = Field(default=10, ge=1, le=50)


class SlowQuery(RangeRequest):
    """The slowest statements that ran at any moment of the range. `text` filters their SQL, ignoring case."""

    operation: Literal["slow_query"] = "slow_query"
    instance: Text | None = None
    digest: Text | None = None
    text: Text | None = None
    finished_by: Time | None = None  # records that finish later are left out; the executor sets it to the cutoff
    limit: int = Field(default=20, ge=1, le=100)
    handoff_fields: tuple[Text, ...] = Field(default=(), max_length=MAX_HANDOFF_FIELDS)


Request = MetricRange | Series | Rules | Metadata | Alerts | TopSql | SlowQuery
TaggedRequest = Annotated[Request, Field(discriminator="operation")]


@dataclass(frozen=True)
class Report:
    """`top_n_limited`: something was left out. `empty`: nothing came back, which proves nothing by itself."""

    body: dict[str, Any]
    coverage: Literal["ok", "top_n_limited", "aggregate_only", "empty"] = "ok"


class ProviderError(Exception):
    """A request that got no report. The code and the message are recorded, so they must hold no credential."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class TransientError(ProviderError):
    """The same request may succeed later: `provider_unavailable` (connection, 429, 5xx) or `provider_timeout`."""


class ShapeError(ProviderError):
    """The provider refused the request's shape, and would take `changed`, which asks for no more than it did."""

    def __init__(self, code: str, message: str, changed: Request) -> None:
        super().__init__(code, message)
        self.changed = changed


class TerminalError(ProviderError):
    """No retry can help: `provider_auth_bounded_failure` (401, 403), `provider_bad_request`, `provider_bad_reply`,
    or `provider_unsupported`. After the first or the last, the executor sends that operation no further request."""


class Provider(Protocol):
    """Called from several threads at once."""

    @property
    def operations(self) -> frozenset[str]:
        """The operations that it answers. It is sent no other."""
        ...

    def fetch(self, request: Request, timeout: float) -> Report:
        """Answer within `timeout` seconds. A call that takes longer is abandoned."""
        ...
