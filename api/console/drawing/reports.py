"""A query's report as a page shows it: a chart, a table of slow statements or, for any other shape, its JSON."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from ....domain.rules.quotes import spaced, texts_in
from ....domain.text import clip
from ....domain.values import Json, Span
from ..text import pretty
from .charts import Chart, Line, Point, draw_chart

_JSON_CHARACTERS = 6000
_MOST_RECORDS = 20
_AROUND = 100


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Baseline(_Part):
    median: float


class _Series(_Part):
    labels: dict[str, str] = Field(default_factory=dict)
    points: list[Point]
    baseline: _Baseline | None = None


class _Metric(_Part):
    query: str = ""
    unit: str = ""
    series: list[_Series]
    omitted_series: int = 0
    warnings: list[str] = Field(default_factory=list)


class _Workload(_Part):
    digest: str = ""
    sql: str = ""
    points: list[Point]


class _TopSql(_Part):
    instance: str = ""
    unit: str = "cores"
    digests: list[_Workload]
    others: _Workload | None = None
    omitted_digests: int = 0


class _Row(_Part):
    metric: dict[str, str] = Field(default_factory=dict)
    values: list[Point]


class _Matrix(_Part):
    result: list[_Row]


class _Previous(_Part):
    sql: str
    link_key: str | None = None


class _Record(_Part):
    digest: str = ""
    sql: str
    start: str
    query_time: float
    instance: str | None = None
    conn_id: str | int | None = None
    txn_start_ts: str | int | None = None
    fields: Json = Field(default_factory=dict)
    prev_stmt: _Previous | None = None


class _SlowQuery(_Part):
    kind: Literal["slow_query"]
    records: list[_Record] = Field(min_length=1)
    omitted_records: int = 0


def _label(labels: dict[str, str]) -> str:
    named = ", ".join(f"{name}={value}" for name, value in labels.items() if name != "__name__")
    return f"{labels.get('__name__', '')} {named}".strip() or "value"


@dataclass(frozen=True)
class Plot:
    """The lines of a report, with what it says about them."""

    lines: list[Line]
    title: str = ""
    unit: str = ""
    omitted: int = 0
    warnings: Sequence[str] = ()
    chart: Chart | None = None


@dataclass(frozen=True)
class SlowTable:
    records: list[_Record]
    omitted: int


@dataclass(frozen=True)
class Excerpt:
    json: str
    cut: int
    """How many characters are left out."""


def _read_metric(report: Any) -> Plot:
    read = _Metric.model_validate(report)
    lines = [Line(_label(s.labels), s.points, "", s.baseline and s.baseline.median) for s in read.series]
    return Plot(lines, read.query, read.unit, read.omitted_series, read.warnings)


def _read_top_sql(report: Any) -> Plot:
    read = _TopSql.model_validate(report)
    lines = [Line(one.sql or one.digest, one.points, one.digest) for one in read.digests]
    if read.others:
        lines.append(Line("others, which is no workload", read.others.points))
    title = f"CPU by SQL digest {read.instance and 'on ' + read.instance}"
    return Plot(lines, title, read.unit, read.omitted_digests)


def _read_matrix(report: Any) -> Plot:
    """Read Prometheus's whole reply, its `data`, or only the list of series."""
    data = report.get("data", report) if isinstance(report, dict) else {"result": report}
    return Plot([Line(_label(row.metric), row.values) for row in _Matrix.model_validate(data).result])


def drawn(report: Any, window: Span | None, claimed: Span | None = None) -> Plot | SlowTable | None:
    """Draw a report. None if it has no known shape, or nothing in it to draw."""
    for read in (_read_metric, _read_top_sql, _read_matrix):
        with suppress(ValidationError):
            plot = read(report)
            if chart := draw_chart(plot.lines, window, claimed):
                return replace(plot, chart=chart)
    with suppress(ValidationError):
        slow = _SlowQuery.model_validate(report)
        records = slow.records[:_MOST_RECORDS]
        return SlowTable(records, omitted=slow.omitted_records + len(slow.records) - len(records))
    return None


def as_json(value: Any, most: int = _JSON_CHARACTERS) -> Excerpt:
    text = pretty(value)
    # A cut must not leave the first digits of an id standing for the whole.
    shown = text if len(text) <= most else text[:most].rstrip("0123456789")
    return Excerpt(shown, cut=len(text) - len(shown))


def passage(source: Any, quote: str) -> str | None:
    """The quote with the words around it, from the first text of a report or a fact that holds it."""
    quote = spaced(quote)
    for text in texts_in(source):
        if (start := text.find(quote)) >= 0:
            first = max(0, start - _AROUND)
            return ("…" if first else "") + clip(text[first:], start - first + len(quote) + _AROUND)
    return None
