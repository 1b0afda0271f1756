"""Evidence from saved replies. A folder's index.toml says what each file holds."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ...domain.errors import UserError
from ...domain.validation import parse_toml, validated
from ..base import MetricRange, Report, Request, Series, SlowQuery, TerminalError, TopSql
from ..http import expecting, status_error
from ..options import Options, Setup
from ..promql import selectors
from ..report_models import SeriesReport
from ..reports import fit_report, metric_report, read_warnings
from ..saved_metrics import find_narrowing, infer_source_labels, passes
from .tidb.names import resolve
from .tidb.slow_query import make_slow_query_report, read_logged_statements
from .tidb.top_sql import make_top_sql_report


class _Saved(Options):
    file: str | None = None
    status: int = Field(default=200, ge=200, le=599)  # any other makes it a saved error, with `file` as its body

    @model_validator(mode="after")
    def _has_an_answer(self) -> Self:
        if self.file is None and self.status == 200:
            raise ValueError("give a file, or the status of a saved error")
        return self


class _SavedRange(_Saved):
    query: str


class _SavedTopSql(_Saved):
    component: Literal["tidb", "tikv"]
    instance: str
    step_seconds: int = Field(default=60, ge=1)


class _SavedLog(_Saved):
    instance: str | None = None


class _Index(Options):
    metric_range: list[_SavedRange] = Field(default_factory=list)
    top_sql: list[_SavedTopSql] = Field(default_factory=list)
    slow_query: list[_SavedLog] = Field(default_factory=list)


class _FilesOptions(Options):
    """Answers from a folder of saved replies.

    Its `index.toml` lists what it holds, as in `examples/tidb-incident`. A `[[metric_range]]` has the `query` and
    the `file` of a reply of `/api/v1/query_range`. A `[[top_sql]]` has `component`, `instance`, `step_seconds` and
    the `file` of a reply of `/topsql/v1/summary`. A `[[slow_query]]` has the `instance` and the `file` of a slow
    log.

    An entry with `status = 401`, or any other error status, fails as the live server did. Answers are cut to the
    instance and the range asked for. PromQL is not evaluated: a query must be a saved one, with more label matchers
    at most. Any other is an error, since an empty answer could pass for proof of absence.
    """

    path: str


def build(setup: Setup) -> "Files":
    return Files(setup.path(setup.options(_FilesOptions).path))


class Files:
    def __init__(self, folder: Path) -> None:
        self._folder, self._index = folder, _read_index(folder)
        saved = frozenset(operation for operation, entries in self._index if entries)
        self.operations = saved | {"series"} if self._index.metric_range else saved

    def fetch(self, request: Request, timeout: float) -> Report:
        with expecting(f"the API of {request.operation}"):
            match request:
                case MetricRange():
                    return self._range(request)
                case Series():
                    return self._series(request)
                case TopSql():
                    return self._top_sql(request)
                case SlowQuery():
                    logs = [(saved.instance, self._path(saved, "slow_query")) for saved in self._index.slow_query]
                    return make_slow_query_report(request, read_logged_statements(request, logs))
                case _:
                    raise TerminalError("provider_unsupported", f"Saved files have no {request.operation} operation.")

    def _path(self, saved: _Saved, operation: str) -> Path:
        if saved.status != 200:
            body = (self._folder / saved.file).read_text("utf-8-sig", "replace") if saved.file else ""
            raise status_error(saved.status, operation, body)
        return self._folder / str(saved.file)

    def _reply(self, saved: _Saved, operation: str) -> Any:
        try:
            return json.loads(self._path(saved, operation).read_bytes())
        except (OSError, ValueError):
            raise TerminalError("provider_bad_reply", f"{saved.file} cannot be read as JSON.") from None

    def _range(self, request: MetricRange) -> Report:
        """What was not saved is an error: an empty answer could pass for proof of absence."""
        for saved in self._index.metric_range:
            if (matchers := find_narrowing(saved.query, request.query)) is None:
                continue
            reply = self._reply(saved, "metric_range")
            rows = reply["data"]["result"] or []
            if all(matcher.label in row["metric"] for matcher in matchers for row in rows):
                kept = [row for row in rows if passes(row["metric"], matchers)]
                return metric_report(request, kept, read_warnings(reply))
        held = "; ".join(saved.query for saved in self._index.metric_range)[:1000]
        raise TerminalError("provider_bad_request", f"No saved reply answers this query. Saved: {held}")

    def _series(self, request: Series) -> Report:
        [asked] = selectors(request.selector)
        found = {
            tuple(sorted(labels.items()))
            for labels in self._labels(request.start.timestamp(), request.end.timestamp())
            if asked.metric in (None, labels["__name__"]) and passes(labels, asked.matchers)
        }
        series = [dict(labels) for labels in sorted(found)]
        return fit_report(SeriesReport(start=request.start, end=request.end, selector=request.selector, series=series))

    def _labels(self, start: float, end: float) -> Iterator[dict[str, str]]:
        for saved in self._index.metric_range:
            rows = self._reply(saved, "series")["data"]["result"] if saved.status == 200 else None
            for row in rows or ():
                samples = [*row.get("values", ()), *row.get("histograms", ())]
                if any(start <= time <= end for time, _ in samples):
                    yield from infer_source_labels(saved.query, row["metric"])

    def _top_sql(self, request: TopSql) -> Report:
        by_address = {saved.instance: saved for saved in self._index.top_sql if saved.component == request.component}
        saved = by_address[resolve(request.instance, by_address)]
        return make_top_sql_report(request, self._reply(saved, "top_sql")["data"] or [], saved.step_seconds)


def _read_index(folder: Path) -> _Index:
    path = folder / "index.toml"
    try:
        index = validated(_Index, parse_toml(path.read_bytes(), str(path)), str(path))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. It must list the folder's saved replies.") from None
    for saved in (*index.metric_range, *index.top_sql, *index.slow_query):
        if saved.file and not (folder / saved.file).is_file():
            raise UserError(f"{path} lists {saved.file}, which is not a file. Save it there, or remove its entry.")
    return index
