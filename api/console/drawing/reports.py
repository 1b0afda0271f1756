"""A query's report as a page shows it: a chart, a table of slow statements or, for any other shape, its JSON."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ....domain.rules.quotes import spaced, texts_in
from ....domain.text import clip
from ....domain.values import Span
from ....providers.report_models import (
    Baseline,
    CpuUsage,
    DigestUsage,
    MetricReport,
    MetricSeries,
    ReportPart,
    SlowQueryReport,
    SlowRecord,
    TopSqlReport,
)
from ..text import pretty
from .charts import Chart, Line, Point, draw_chart

_JSON_CHARACTERS = 6000
_MOST_RECORDS = 20
_AROUND = 100


# Any sender's report is drawn, so what a drawing can do without gets a stand-in.
_ANY_RANGE = {"start": 0, "end": 0, "stepSeconds": 0}


class _SentRecord(SlowRecord):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # senders write ids as numbers too


_STAND_INS = {
    MetricReport: {**_ANY_RANGE, "query": "", "unit": ""},
    MetricSeries: {"labels": {}},
    Baseline: {"samples": 0, "spread": 0, "high": 0},
    TopSqlReport: {**_ANY_RANGE, "component": "", "instance": "", "unit": "cores"},
    DigestUsage: {"digest": "", "sql": "", "cpuMs": 0},
    CpuUsage: {"cpuMs": 0},
    SlowQueryReport: _ANY_RANGE,
    _SentRecord: {"digest": "", "end": 0, "fields": {}},
}
_Model = TypeVar("_Model", bound=ReportPart)


class _Row(BaseModel):
    metric: dict[str, str] = Field(default_factory=dict)
    values: list[Point]


class _Matrix(BaseModel):
    result: list[_Row]


def _read_loosely(model: type[_Model], sent: Any) -> _Model:
    return model.model_validate(sent, strict=False, context=_STAND_INS)


def _without_kind(report: Any) -> Any:
    """A chart goes by a report's shape, whatever its sender calls it."""
    return {key: value for key, value in report.items() if key != "kind"} if isinstance(report, dict) else report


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
    records: Sequence[SlowRecord]
    omitted: int


@dataclass(frozen=True)
class Excerpt:
    json: str
    cut: int
    """How many characters are left out."""


def _read_metric(report: Any) -> Plot:
    read = _read_loosely(MetricReport, _without_kind(report))
    lines = [Line(_label(s.labels), s.points, "", s.baseline and s.baseline.median) for s in read.series]
    return Plot(lines, read.query, read.unit, read.omitted_series, read.warnings or ())


def _read_top_sql(report: Any) -> Plot:
    read = _read_loosely(TopSqlReport, _without_kind(report))
    lines = [Line(one.sql or one.digest, one.points, one.digest) for one in read.digests]
    if read.others:
        lines.append(Line("others, which is no workload", read.others.points))
    title = f"CPU by SQL digest {read.instance and 'on ' + read.instance}"
    return Plot(lines, title, read.unit, read.omitted_digests)


def _read_matrix(report: Any) -> Plot:
    """Read Prometheus's whole reply, its `data`, or only the list of series."""
    data = report.get("data", report) if isinstance(report, dict) else {"result": report}
    return Plot([Line(_label(row.metric), row.values) for row in _Matrix.model_validate(data).result])


def _read_slow_query(report: Any) -> SlowTable | None:
    match report:
        case {"kind": "slow_query", "records": [_, *_] as sent}:
            records = [_read_loosely(_SentRecord, record) for record in sent[:_MOST_RECORDS]]
            read = _read_loosely(SlowQueryReport, {**report, "records": records})
            return SlowTable(records, omitted=read.omitted_records + len(sent) - len(records))
        case _:
            return None


def draw_report(report: Any, window: Span | None, claimed: Span | None = None) -> Plot | SlowTable | None:
    """Draw a report. None if it has no known shape, or nothing in it to draw."""
    for read in (_read_metric, _read_top_sql, _read_matrix):
        with suppress(ValidationError):
            plot = read(report)
            if chart := draw_chart(plot.lines, window, claimed):
                return replace(plot, chart=chart)
    with suppress(ValidationError):
        return _read_slow_query(report)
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
