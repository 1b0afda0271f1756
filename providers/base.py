"""The one interface of an evidence provider. Every operation reads; none can write.

A provider answers one request with one compact report, or raises a `ProviderError`. It never retries, never asks
another provider and never says what an empty answer means: the runner's executor does all that, and masks the report.

`report_models.py` has the model of each report, and `reports.py` cuts one down to size.
"""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Protocol, Self, runtime_checkable

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

MAX_REPORT_BYTES = 128 * 1024
MAX_HANDOFF_FIELDS = 12
_TOP_SQL_DELAY = timedelta(seconds=90)  # an instance pushes once a minute, and the store needs a moment more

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

    def without_unfinished_buckets(self, now: datetime) -> Self:
        """End the range at its last bucket that was whole at `now`. A later one would pass for a fall in CPU."""
        missing_seconds = (self.end + _TOP_SQL_DELAY - now).total_seconds()
        unfinished = max(0, math.ceil(missing_seconds / self.step_seconds))
        end = self.end - timedelta(seconds=unfinished * self.step_seconds)
        if end < self.start:
            raise TerminalError("provider_not_ready", "TopSQL is pushed once a minute, and had none of this range yet.")
        return self.model_copy(update={"end": end})


class SlowQuery(RangeRequest):
    """The slowest statements that ran at any moment of the range. `text` filters their SQL, ignoring case."""

    operation: Literal["slow_query"] = "slow_query"
    instance: Text | None = None
    digest: Text | None = None
    text: Text | None = None
    finished_by: Time | None = None  # records that finish later are left out; the executor sets it to the cutoff
    limit: int = Field(default=20, ge=1, le=100)
    handoff_fields: tuple[Text, ...] = Field(default=(), max_length=MAX_HANDOFF_FIELDS)


class Tools(_Request):
    """The tools that may be called, with their arguments."""

    operation: Literal["tools"] = "tools"


class ToolCall(_Request):
    """One call of a tool. A tool that can be confined in time reads nothing after `end`."""

    operation: Literal["tool_call"] = "tool_call"
    tool: Text
    arguments: dict[str, Any] = {}
    end: Time | None = None  # by default, the executor sets it to the cutoff or the run's start
    must_be_confined: SkipJsonSchema[bool] = Field(default=False, exclude=True)  # set by the executor, at a cutoff


Request = MetricRange | Series | Rules | Metadata | Alerts | TopSql | SlowQuery | Tools | ToolCall
TaggedRequest = Annotated[Request, Field(discriminator="operation")]


@dataclass(frozen=True)
class Report:
    """A report as JSON, and how much it covers.

    `top_n_limited`: something was left out. `empty`: nothing came back, which proves nothing by itself.
    """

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


@runtime_checkable
class ToolProvider(Provider, Protocol):
    """A provider with the operations `tools` and `tool_call`."""

    @property
    def tools(self) -> tuple[str, ...]:
        """The names of the tools that may be called."""
        ...
