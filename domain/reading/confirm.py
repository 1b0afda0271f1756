"""Confirms that a receipt's place holds what the receipt says, without reading the text again."""

import math
from collections.abc import Callable
from typing import Any

from ..values import Json
from .evidence.document import LONGEST_SAYING, write_leaf
from .evidence.index import series_of_step
from .evidence.movement import statistics_of
from .findings import Place, Receipt


def confirm(receipt: Receipt, load_step: Callable[[int], Json | None]) -> bool:
    """Whether a receipt and each of its operands holds. `load_step` gives the masked step of a number."""
    step = load_step(receipt.step)
    if step is None or receipt.says is None:
        return False
    holds = _text_holds if receipt.place.series is None else _series_holds
    return holds(step, receipt.place, receipt.says) and all(confirm(one, load_step) for one in receipt.operands)


def _text_holds(step: Json, place: Place, says: str) -> bool:
    value: Any = step
    key = ""
    for segment in place.path.split("/")[1:]:
        key = segment.replace("~1", "/").replace("~0", "~")
        try:
            value = value[int(key)] if type(value) is list else value[key]
        except (LookupError, TypeError, ValueError):
            return False
    there = key if place.start is None else write_leaf(value)[place.start : place.end]
    return there[:LONGEST_SAYING] == says


def _series_holds(step: Json, place: Place, says: str) -> bool:
    series = next((one for one in series_of_step(step) if (one.number, one.path) == (place.series, place.path)), None)
    if series is None:
        return False
    if place.statistic is None:
        value = dict(zip(series.times, series.values, strict=True)).get(place.point or 0)
    else:
        value = statistics_of(series, place.window).get(place.statistic)
    try:
        return value is not None and math.isclose(value, float(says), rel_tol=1e-9)
    except ValueError:
        return False
