"""Shows a receipt's place in its step: the words around it, or the series and its point."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from ...domain.contract.intake import step_type, text_field
from ...domain.reading import Place, Receipt
from ...domain.reading.evidence.document import write_leaf
from ...domain.reading.evidence.index import series_of_step
from ...domain.reading.evidence.series import Series
from ...domain.text import clip
from ...domain.values import Json
from .types import Excerpt, Source

_REACH = 24
"""How many characters are shown on each side of a place."""
_LINE = 200
_SPACE = re.compile(r"\s+")
_LONGEST_NAME = 60
_STEP_NAMES = {"run": "the request", "prompt": "the prompt", "review": "a review", "discovery": "the alerts"}
_ORIGIN_NOTES = {"request": "in the call, not its output", "error": "in the error of a failed call"}


class CitedStep:
    """A step that receipts point into."""

    def __init__(self, step: Json) -> None:
        self._step = step

    @cached_property
    def _series(self) -> Sequence[Series]:
        return series_of_step(self._step)

    @cached_property
    def name(self) -> str:
        kind = step_type(self._step)
        own_name = text_field(self._step, "tool") or text_field(self._step, "queryId")
        return clip(own_name, _LONGEST_NAME) if own_name else _STEP_NAMES.get(kind, f"the {kind}")

    def show(self, receipt: Receipt) -> Source:
        says = receipt.says or ""
        is_in_series = receipt.place.series is not None
        return Source(
            step=receipt.step,
            origin=receipt.source,
            name=self.name,
            place=receipt.place.as_json(),
            excerpt=self._in_series(receipt.place, says) if is_in_series else self._in_text(receipt.place, says),
            how=receipt.how,
            follows=_describe_working(receipt),
        )

    def _in_text(self, place: Place, says: str) -> Excerpt:
        key, value = _follow(self._step, place.path)
        if place.start is None or place.end is None:
            return Excerpt(before="", says=says, after="")
        text = write_leaf(value)
        before = _SPACE.sub(" ", text[max(place.start - _LINE, 0) : place.start].rpartition("\n")[2])
        after = _SPACE.sub(" ", text[place.end : place.end + _LINE].partition("\n")[0])
        is_field_of_report = isinstance(key, str) and place.path.count("/") > 1
        label = f"{clip(str(key), _REACH)}: " if is_field_of_report else ""
        return Excerpt(before=label + _last_words(before), says=says, after=_first_words(after))

    def _in_series(self, place: Place, says: str) -> Excerpt:
        series = next((one for one in self._series if one.number == place.series), None)
        unit = _name_unit(series) if series and _keeps_unit(place.statistic) else ""
        when = f" at {datetime.fromtimestamp(place.point, UTC):%H:%M:%S} UTC" if place.point is not None else ""
        return Excerpt(before=f"{self._name_series(series)}: ", says=_write_number(float(says)), after=unit + when)

    def _name_series(self, series: Series | None) -> str:
        """Name a series by the labels that tell it from the others of its step, if some do."""
        labels = series.labels.items() if series else ()
        own = [value for key, value in labels if any(other.labels.get(key) != value for other in self._series)]
        return clip(", ".join(own), _LONGEST_NAME) or str(series or "the series")


def _name_unit(series: Series) -> str:
    is_plain = series.unit and series.unit.size == 1 and series.unit.dimension in ("bytes", "seconds")
    word = series.unit_word or (series.unit.dimension if series.unit and is_plain else "")
    return f" {word}" if word else ""


def _follow(step: Json, pointer: str) -> tuple[str | int, Any]:
    """Give the last key of a JSON Pointer, and the value there."""
    key: Any = ""
    value: Any = step
    for segment in pointer.split("/")[1:]:
        key = int(segment) if type(value) is list else segment.replace("~1", "/").replace("~0", "~")
        value = value[key]
    return key, value


def _last_words(text: str) -> str:
    """Cut a text that goes beyond the reach to its last whole words."""
    near = text[-_REACH:]
    return text if near == text else "…" + near[near.find(" ", 0, -1) + 1 :]


def _first_words(text: str) -> str:
    near = text[:_REACH]
    return text if near == text else (near.rpartition(" ")[0] or near) + "…"


def _keeps_unit(statistic: str | None) -> bool:
    return not (statistic or "").startswith(("ratio", "relative", "duration", "count"))


def _write_number(value: float) -> str:
    return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"


def _describe_working(receipt: Receipt) -> str | None:
    statistic, working = receipt.place.statistic, receipt.working
    how = working or {"rounded": "rounded", "converted": "converted", "derived": "derived"}.get(receipt.how)
    notes = (
        how,
        f"this is its {statistic}" if statistic not in (None, working) else None,
        _ORIGIN_NOTES.get(receipt.source),
    )
    return "; ".join(filter(None, notes)) or None
