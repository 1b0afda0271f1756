"""The Slow Query report, and the two sources of its statements: the Dashboard's API and slow log files."""

import heapq
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from ...base import Report, SlowQuery, TerminalError
from ...report_models import PreviousStatement, SlowQueryReport, SlowRecord
from ...reports import fit_report
from .fields import CHOOSABLE, FIELDS, IDENTITY, Field, Value
from .names import is_named
from .slow_log import read_slow_log
from .statement import Statement, excerpt, make_statement

_LOOK_AHEAD = timedelta(hours=1)
_PAGE = 500
_LISTED_SQL_BYTES = 1000  # the Dashboard's list cuts SQL here


def make_slow_query_report(request: SlowQuery, statements: Iterable[Statement | None]) -> Report:
    """None among `statements` stands for records that could not be read, so that the report proves no absence."""
    chosen = _choose_fields(request)
    counted = 0

    def candidates() -> Iterator[Statement]:
        nonlocal counted
        for one in statements:
            if one is None or _is_asked_for(request, one):
                counted += 1
                yield from [one] if one else []

    slowest = heapq.nlargest(request.limit, candidates(), key=lambda one: one.seconds)
    body = SlowQueryReport(
        start=request.start,
        end=request.end,
        instance=request.instance,
        digest=request.digest,
        text=request.text,
        finished_by=request.finished_by,
        handoff_fields=[field.name for field in chosen],
        field_units={field.name: field.unit for field in chosen},
        records=[_make_record(one, chosen) for one in slowest],
        omitted_records=counted - len(slowest),
    )
    report = fit_report(body)
    return report if slowest else Report(report.body, "empty")


def read_logged_statements(request: SlowQuery, logs: Iterable[tuple[str | None, Path]]) -> Iterator[Statement | None]:
    """From (instance, file) pairs."""
    latest = _bound_finish(request)
    for instance, path in logs:
        if not _is_on(instance, request):
            continue
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                yield from read_slow_log(file, instance, lambda finished: request.start <= finished <= latest)
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise TerminalError("provider_bad_reply", f"{path.name} cannot be read: {reason}.") from None


def fetch_listed_statements(request: SlowQuery, get: Callable[[dict[str, Any]], Any]) -> Iterator[Statement | None]:
    """From `slow_query/list`. What finished after the range is asked for apart, so it cannot crowd out the rest."""
    fields = [field for field in (*IDENTITY.values(), *_choose_fields(request)) if field.api_name]
    params = {
        "fields": ",".join(["query", "instance", "timestamp", *(str(field.api_name) for field in fields)]),
        "orderBy": "query_time",
        "desc": "true",
        "limit": _PAGE,
        **({"digest": request.digest} if request.digest else {}),
        **({"text": " ".join(map(re.escape, request.text.split()))} if request.text else {}),  # read as patterns
    }
    begin, end, latest = (math.floor(time.timestamp()) for time in (request.start, request.end, _bound_finish(request)))
    yield from _read_page(get({**params, "begin_time": begin, "end_time": end}), fields, after=-math.inf)
    if latest > end:
        yield from _read_page(get({**params, "begin_time": end, "end_time": latest}), fields, after=end)


def _read_page(reply: Any, fields: list[Field], after: float) -> Iterator[Statement | None]:
    rows = reply["data"] if isinstance(reply, dict) else reply or []
    for row in rows:
        # A field that was not asked for comes back as 0, which is no measurement.
        values = {field.name: value for field in fields if (value := field.read(row.get(field.api_name))) is not None}
        if row["timestamp"] > after:
            found = make_statement(
                datetime.fromtimestamp(row["timestamp"], UTC), row.get("instance"), row["query"], values
            )
            yield found and replace(found, is_cut=len(found.sql.encode(errors="replace")) >= _LISTED_SQL_BYTES)
    if len(rows) >= _PAGE:
        yield None


def _bound_finish(request: SlowQuery) -> datetime:
    """A statement is logged when it finishes, which for one still running at `end` is later."""
    return min(request.finished_by or request.end, request.end + _LOOK_AHEAD)


def _choose_fields(request: SlowQuery) -> list[Field]:
    by_spelling = {name.casefold(): field for name, field in FIELDS.items()}
    if unknown := [name for name in request.handoff_fields if name.casefold() not in by_spelling]:
        message = f"No such handoff field: {', '.join(unknown)[:200]}. Choose from: {', '.join(CHOOSABLE)}."
        raise TerminalError("provider_bad_request", message)
    fields = dict.fromkeys(by_spelling[name.casefold()] for name in request.handoff_fields)
    return [field for field in fields if field.name in CHOOSABLE]


def _is_on(instance: str | None, request: SlowQuery) -> bool:
    return request.instance is None or bool(instance and is_named(instance, request.instance))


def _is_asked_for(request: SlowQuery, one: Statement) -> bool:
    return (
        one.start <= request.end
        and request.start <= one.end <= _bound_finish(request)
        and _is_on(one.instance, request)
        and request.digest in (None, one.values.get("Digest"))
        and (one.is_cut or (request.text or "").casefold() in one.sql.casefold())
    )


def _make_record(one: Statement, chosen: list[Field]) -> SlowRecord:
    ids = {name: str(one.values[name]) for name in ("Conn_ID", "Txn_start_ts") if name in one.values}
    return SlowRecord(
        digest=str(_shorten(one.values.get("Digest", ""))),
        sql=excerpt(one.sql),
        start=one.start,
        end=one.end,
        query_time=one.seconds,
        instance=one.instance or None,
        conn_id=ids.get("Conn_ID"),
        txn_start_ts=ids.get("Txn_start_ts"),
        fields={field.name: _shorten(one.values[field.name]) for field in chosen if field.name in one.values},
        prev_stmt=PreviousStatement(sql=excerpt(one.prev_stmt), link_key=one.link_key) if one.prev_stmt else None,
    )


def _shorten(value: Value) -> Value:
    return value[:200] if isinstance(value, str) else value
