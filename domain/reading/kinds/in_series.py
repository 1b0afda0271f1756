"""Looks a figure up among the points and statistics of a series."""

import re
from bisect import bisect_left, bisect_right
from itertools import product

from ..evidence.index import MOST_MEASURED, StepIndex
from ..evidence.series import Series, Window
from ..findings import Receipt
from ..units import BASE_UNITS, SECONDS, Unit, Units, write_amount
from .figure import Figure, Range
from .lookup import Setting

_ALL_THE_TIME = re.compile(r"\b(?:stay\w*|remain\w*|kept|held|always|throughout|never|consistently)\b")
_NEVER = re.compile(r"(?:\bnever|\bnot|n't)\b[^,;]{0,25}$")
_A_CHANGE = re.compile(
    r"\b(?:by|rise|increase|growth|drop|added|more|up|down|jump|change|gain\w*|higher|lower)\b|[+增]"
)
_A_SUM = re.compile(r"\b(?:total\w*|sum|together|combined|in all|altogether|overall)\b|总|合计")
_LEVEL_BEFORE = re.compile(r"(?:\b(?:from|baseline|level|usual|normal|before|against|earlier)\b|从|由)\D{0,16}$")
_LEVELS = ("maximum", "minimum", "mean", "median", "low", "last", "level", "baseline")
_MOST_SUMMARISED = 24
_MOST_SUMMED = 50


def likeliest_series(index: StepIndex, among: list[Series], figure: Figure) -> list[Series]:
    """Of many series, pick those with a point like the figure, and the first few for their statistics."""
    if len(among) <= _MOST_SUMMARISED:
        return among
    allowed = set(among) if len(among) < len(index.series) else None
    picked: list[Series] = []
    for unit, (sizes, owners) in index.points_by_size.items():
        for low, high, _ in (*figure.ranges((unit,) if unit else BASE_UNITS), *(() if unit else figure.ranges(()))):
            first = bisect_left(sizes, low)
            picked += owners[first : min(bisect_right(sizes, high), first + MOST_MEASURED)]
    alike = [series for series in dict.fromkeys(picked) if allowed is None or series in allowed]
    return alike[:_MOST_SUMMARISED] + among[:_MOST_SUMMARISED]


def figure_in_series(index: StepIndex, series: Series, figure: Figure, setting: Setting) -> Receipt | None:
    window = setting.window
    units = _units_of(series)
    before, after = setting.sentence.before(figure.start, 30), setting.sentence.after(figure.end, 20)
    windows = [window]
    if window and (_LEVEL_BEFORE.search(before) or re.search(r"\b(?:before|earlier)", after)):
        windows.append((0, window[0]))
    for within, (low, high, _) in product(windows, _ranges_in(series, figure)):
        if (at := index.point_between(series, within, low, high)) is not None:
            return index.point_receipt(series, at, figure.follows_from(series.values[at], units) or "rounded")
    if len(series.times) < 2 and not series.baseline:
        return None
    asked_for = _statistics_asked_for(figure, series, before + after)
    for name, value in index.statistics(series, window).items():
        sort = name.partition(" ")[0]
        if sort == "slope":
            value *= figure.per_seconds or 0
        for low, high, _ in asked_for.get("count" if name == "baseline samples" else sort, ()):
            if low <= abs(value) <= high:
                return index.statistic_receipt(series, name, window)
    return None


def sum_of_series(index: StepIndex, summed: list[Series], figure: Figure, setting: Setting) -> Receipt | None:
    """Find a figure as one statistic added up over several series, or as their number."""
    if len(summed) > _MOST_SUMMED or not _A_SUM.search(setting.sentence.own_words):
        return None
    window = setting.window
    for name in ("maximum", "mean", "median"):
        values = [index.statistics(series, window).get(name) for series in summed]
        if None not in values and figure.follows_from(sum(filter(None, values)), _units_of(summed[0])):
            first, *others = (index.statistic_receipt(series, name, window) for series in summed)
            return first.model_copy(update={"working": "sum", "operands": tuple(others)})
    return None


def bound_in_series(index: StepIndex, series: Series, figure: Figure, setting: Setting) -> Receipt | None:
    """Give a receipt if the series keeps a bound: at every point where the sentence says so, else at some."""
    statistics = index.statistics(series, setting.window)
    if "maximum" not in statistics:
        return None
    before = setting.sentence.before(figure.start)
    is_negated = _NEVER.search(before) is not None
    is_upper = (figure.bound == "below") != is_negated
    always = is_negated or _ALL_THE_TIME.search(before) is not None
    name = "maximum" if is_upper == always else "minimum"
    # The ends of an interval may lie just outside what the sentence means.
    for statistic in (name, f"{name} without the ends", *(() if always else ("level before",))):
        value = statistics.get(statistic)
        for low, high, _ in figure.ranges(_units_of(series), exact=True):
            if value is not None and (value <= high if is_upper else value >= low):
                return index.statistic_receipt(series, statistic, setting.window, working="within the bound")
    return None


def is_within(series: Series, figure: Figure) -> bool:
    """Whether a figure lies between a series' extremes, as the mean of any stretch of it does."""
    lowest, highest = min(series.values), max(series.values)
    return any(low <= highest and lowest <= high for low, high, _ in figure.ranges(_units_of(series)))


def describe(series: Series, window: Window | None) -> str:
    inside = series.positions(window)
    values = series.values[inside.start : inside.stop]
    if not values:
        return f"{series} has no point in the interval"
    lowest, highest = write_amount(min(values), series.unit), write_amount(max(values), series.unit)
    span = f"is {lowest}" if lowest == highest else f"runs from {lowest} to {highest}"
    return f"{series} {span}{' in the interval' if window else ''}"


def _units_of(series: Series) -> Units:
    """A series whose unit is not known is most likely in a base unit."""
    return (series.unit,) if series.unit else BASE_UNITS


def _ranges_in(series: Series, figure: Figure) -> list[Range]:
    """The values of a series that a figure may stand for."""
    if figure.has("factor"):
        return []
    return [*figure.ranges(_units_of(series)), *(() if series.unit else figure.ranges(()))]


def _statistics_asked_for(figure: Figure, series: Series, nearby: str) -> dict[str, list[Range]]:
    """Give the values that a figure may stand for, by the first word of a statistic's name.

    The more statistics there are of a sort, the more the wording must ask for one.
    """
    ranges = _ranges_in(series, figure)
    asked_for: dict[str, list[Range]] = dict.fromkeys(_LEVELS, ranges)
    if _A_CHANGE.search(nearby):
        asked_for["change"] = ranges
        asked_for["relative"] = figure.ranges((Unit("ratio", 1),)) if figure.has("ratio") else []
    if _A_SUM.search(nearby):
        asked_for["sum"] = ranges
    if figure.per_seconds:
        asked_for["slope"] = ranges
    if figure.has("factor"):
        asked_for["ratio"] = figure.ranges((Unit("factor", 1),))
    if figure.has("seconds") and figure.is_whole:
        asked_for["duration"] = figure.ranges((SECONDS,))
    if not figure.units and re.search("point|sample", nearby):
        asked_for["count"] = figure.ranges((), exact=True)
    return asked_for
