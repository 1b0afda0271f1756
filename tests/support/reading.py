"""Synthetic evidence for the reader's tests, and a short way to read a text against it."""

import json
from datetime import UTC, datetime

from causelog.domain.reading import Claimed, Passage, Reader, Source, confirm
from causelog.domain.values import EntityName, Span

NINE = 1785402000  # 2026-07-30T09:00:00Z
MIB = 2**20


def call(tool, output=None, arguments=None, **more):
    return {"type": "tool_call", "tool": tool, "arguments": arguments, "output": output, **more}


def query(report, request=None, status="ok"):
    return {"type": "query", "request": request or {}, "status": status, "report": report}


def points(values, step=120, start=NINE):
    return [[start + at * step, value] for at, value in enumerate(values)]


def metric(unit, label="instance", **series):
    """A built-in provider's report. An underscore in a series' name stands for a hyphen."""
    lines = [{"labels": {label: name.replace("_", "-")}, "points": points(values)} for name, values in series.items()]
    return query({"kind": "metric_range", "unit": unit, "series": lines})


def matrix(name, series, label="pod"):
    """Prometheus's reply, as JSON inside text."""
    result = [
        {"metric": {"__name__": name, label: entity}, "values": [[time, str(value)] for time, value in points(values)]}
        for entity, values in series.items()
    ]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


def minutes(first, last):
    return Span(*(datetime.fromtimestamp(NINE + 60 * minute, UTC) for minute in (first, last)))


def claimed(instance="tikv-2", first=10, last=18, component="tikv", **more):
    return Claimed(EntityName(component, instance), minutes(first, last), **more)


def sources(*steps):
    return [Source(number, lambda step=step: step) for number, step in enumerate(steps, 1)]


def read(text, *steps, claim=None):
    """Read a text, and check that each specific lies where it says and that each receipt holds."""
    [reading] = Reader().read([Passage("text", text, sources(*steps), claim)])
    for specific in reading.specifics:
        assert (specific.receipt is not None) == (specific.status == "found")
        assert specific.path != "text" or text[specific.start : specific.end].startswith(specific.text)
        assert specific.receipt is None or confirm(specific.receipt, lambda number: steps[number - 1]), specific
    return reading


def statuses(text, *steps, claim=None):
    return {specific.text: specific.status for specific in read(text, *steps, claim=claim).specifics}


def marks(text, *steps, claim=None):
    found = statuses(text, *steps, claim=claim)
    return {text: status for text, status in found.items() if status not in ("found", "unknown")}
