"""The one model of each report. Providers build them, and agents and pages read them.

As JSON, a report has camelCase keys and at most `MAX_REPORT_BYTES`. Points go oldest first, with times in Unix seconds.
All other times are RFC 3339 in UTC. A measurement that was not taken is absent, never 0.
"""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError, ValidationInfo, model_validator
from pydantic.alias_generators import to_camel

from .base import MAX_HANDOFF_FIELDS, Time

Number = StrictInt | Annotated[float, Field(strict=True, allow_inf_nan=False)]
Point = tuple[Number, Number]
"""A time in Unix seconds, and a value."""


class ReportPart(BaseModel):
    """A report, or a part of one. Keys that it does not know are ignored."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel, populate_by_name=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _fill_blanks(cls, data: Any, info: ValidationInfo) -> Any:
        """A reader that can do without some fields gives stand-ins for them, by model, as the validation context."""
        if info.context and isinstance(data, dict):
            return {**info.context.get(cls, {}), **data}
        return data

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class ReportBody(ReportPart):
    """A provider's answer to one request."""

    rows_key: ClassVar[str]
    """The field that lists its rows. `omitted<Key>` counts those that were left out."""

    warnings: list[str] | None = None
    """Why the answer may lack data that nobody could count."""

    @classmethod
    def read(cls, report: dict[str, Any] | None) -> Self | None:
        """Read a report's JSON. Returns None if there is none, or if it is of another kind or shape."""
        try:
            return None if report is None else cls.model_validate(report)
        except ValidationError:
            return None

    @property
    def rows(self) -> list[Any]:
        return getattr(self, self.rows_key)


class Baseline(ReportPart):
    """A series before the time of interest."""

    start: Time | None = None
    end: Time | None = None
    samples: Number
    median: Number
    spread: Number
    """A standard deviation that outliers do not move."""
    low: Number | None = None
    high: Number
    """`low` and `high` leave out 5% of the samples at each end."""


class MetricSeries(ReportPart):
    labels: dict[str, str]
    points: list[Point]
    baseline: Baseline | None = None


class MetricReport(ReportBody):
    """A PromQL expression over time. `reports.metric_report` builds it from a Prometheus matrix."""

    rows_key = "series"
    kind: Literal["metric_range"] = "metric_range"
    query: str
    unit: str
    start: Time
    end: Time
    step_seconds: Number
    replica_labels: list[str] | None = None
    """Series that differed only in these labels were counted once."""
    series: list[MetricSeries]
    omitted_series: int = 0


class CpuUsage(ReportPart):
    cpu_ms: Number
    points: list[Point]
    """The cores used in the bucket that ends at each time."""


class DigestUsage(CpuUsage):
    """The CPU of one SQL digest, summed over its plans."""

    digest: str
    sql: str
    plan_digests: list[str] | None = None


class TopSqlReport(ReportBody):
    """CPU by SQL digest on one instance, the highest first."""

    rows_key = "digests"
    kind: Literal["top_sql"] = "top_sql"
    component: str
    instance: str
    start: Time
    end: Time
    unit: Literal["cores"]
    step_seconds: Number
    others: CpuUsage | None = None
    """CPU that belongs to no listed digest. It is never a workload."""
    digests: list[DigestUsage]
    omitted_digests: int = 0


class PreviousStatement(ReportPart):
    """What ran before a COMMIT."""

    sql: str
    link_key: str | None = None
    """Only where the COMMIT's own record has a stable session or transaction id."""


class SlowRecord(ReportPart):
    """One slow statement. Its ids are text, since they exceed 2^53."""

    digest: str
    sql: str
    start: Time
    end: Time
    query_time: Number
    instance: str | None = None
    conn_id: str | None = None
    txn_start_ts: str | None = None
    fields: dict[str, Any] = Field(max_length=MAX_HANDOFF_FIELDS)
    """The chosen handoff fields, under their slow log names."""
    prev_stmt: PreviousStatement | None = None


class SlowQueryReport(ReportBody):
    """Slow statements, the slowest first, with the filters that chose them."""

    rows_key = "records"
    kind: Literal["slow_query"] = "slow_query"
    start: Time
    end: Time
    instance: str | None = None
    digest: str | None = None
    text: str | None = None
    finished_by: Time | None = None
    unit: str = "seconds"
    handoff_fields: list[str] = []
    field_units: dict[str, str] = {}
    records: list[SlowRecord]
    omitted_records: int = 0


class SeriesReport(ReportBody):
    """The label sets that match a selector."""

    rows_key = "series"
    kind: Literal["series"] = "series"
    start: Time
    end: Time
    selector: str = ""
    series: list[dict[str, str]]
    omitted_series: int = 0


class RulesReport(ReportBody):
    """The rules of one name. Each has `name`, `type`, `query` and `health`."""

    rows_key = "rules"
    kind: Literal["rules"] = "rules"
    name: str = ""
    rules: list[dict[str, str]]
    omitted_rules: int = 0


class MetadataReport(ReportBody):
    """What a metric is. Each entry has `type`, `unit` and `help`."""

    rows_key = "entries"
    kind: Literal["metadata"] = "metadata"
    metric: str = ""
    entries: list[dict[str, str]]
    omitted_entries: int = 0


class ActiveAlert(ReportPart):
    alert_name: str
    state: Literal["firing", "pending"]
    active_at: Time
    labels: dict[str, str]
    service: str | None = None
    severity: str | None = None


class AlertsReport(ReportBody):
    """The alerts that were active `at` a past time or, if that is null, when they were asked for."""

    rows_key = "alerts"
    kind: Literal["alerts"] = "alerts"
    at: Time | None = None
    alerts: list[ActiveAlert]
    omitted_alerts: int = 0

    def as_json(self) -> dict[str, Any]:
        return {"at": None} | super().as_json()


class ToolDescription(ReportPart):
    name: str
    description: str
    input_schema: dict[str, Any]


class ToolsReport(ReportBody):
    """The tools of an MCP server that may be called."""

    rows_key = "tools"
    kind: Literal["tools"] = "tools"
    tools: list[ToolDescription]
    omitted_tools: int = 0


class ToolCallReport(ReportBody):
    """What a tool answered, line by line. Its arguments are the agent's own words, so they stay in the request."""

    rows_key = "lines"
    kind: Literal["tool_call"] = "tool_call"
    tool: str
    lines: list[str]
    omitted_lines: int = 0


REPORT_MODELS: dict[str, type[ReportBody]] = {
    "metric_range": MetricReport,
    "series": SeriesReport,
    "rules": RulesReport,
    "metadata": MetadataReport,
    "alerts": AlertsReport,
    "top_sql": TopSqlReport,
    "slow_query": SlowQueryReport,
    "tools": ToolsReport,
    "tool_call": ToolCallReport,
}
"""By operation."""
