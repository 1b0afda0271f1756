"""What a query or a tool gave back, as a page shows it: a chart, a table of slow statements, or its text or JSON."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ConfigDict, ValidationError

from ....domain.rules.quotes import spaced, texts_in
from ....domain.text import clip
from ....domain.values import Json
from ....providers.report_models import ReportPart, SlowQueryReport, SlowRecord
from ..text import pretty
from .charts import Chart, Focus, draw_chart
from .lines import read_lines

_CHARACTERS = 6000
_MOST_RECORDS = 20
_AROUND = 100


class _SentRecord(SlowRecord):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # senders write ids as numbers too


# Any sender's report is drawn, so what a table can do without gets a stand-in.
_STAND_INS = {
    SlowQueryReport: {"start": 0, "end": 0},
    _SentRecord: {"digest": "", "end": 0, "fields": {}},
}
_Model = TypeVar("_Model", bound=ReportPart)


@dataclass(frozen=True)
class SlowTable:
    records: Sequence[SlowRecord]
    omitted: int


@dataclass(frozen=True)
class Excerpt:
    text: str
    cut: int
    """How many characters are left out."""
    is_json: bool


Drawing = Chart | SlowTable | Excerpt


def draw_evidence(step: Json, focus: Focus) -> Chart | SlowTable | None:
    """Draw a query's report or a tool's output. None if it has no known shape, or nothing in it to draw."""
    if lines := read_lines(step):
        return draw_chart(lines, focus)
    with suppress(ValidationError):
        return _read_slow_query(step.get("report"))
    return None


def _read_slow_query(report: Any) -> SlowTable | None:
    match report:
        case {"kind": "slow_query", "records": [_, *_] as sent}:
            records = [_read_loosely(_SentRecord, record) for record in sent[:_MOST_RECORDS]]
            read = _read_loosely(SlowQueryReport, {**report, "records": records})
            return SlowTable(records, omitted=read.omitted_records + len(sent) - len(records))
        case _:
            return None


def _read_loosely(model: type[_Model], sent: Any) -> _Model:
    return model.model_validate(sent, strict=False, context=_STAND_INS)


def show_value(value: Any, most: int = _CHARACTERS) -> Excerpt:
    """Show a text as it is, and anything else as JSON."""
    is_json = type(value) is not str
    text = pretty(value) if is_json else value
    # A cut must not leave the first digits of an id standing for the whole.
    shown = text if len(text) <= most else text[:most].rstrip("0123456789")
    return Excerpt(shown, cut=len(text) - len(shown), is_json=is_json)


def find_passage(source: Any, quote: str) -> str | None:
    """Give the quote with the words around it, from the first text of a report or a fact that holds it."""
    quote = spaced(quote)
    for text in texts_in(source):
        if (start := text.find(quote)) >= 0:
            first = max(0, start - _AROUND)
            return ("…" if first else "") + clip(text[first:], start - first + len(quote) + _AROUND)
    return None
