"""Looks a figure up among the points and statistics of a series."""

import re
from bisect import bisect_left, bisect_right
from itertools import product

from ..evidence.index import MOST_MEASURED, StepIndex
from ..evidence.series import Series, Window
from ..findings import Receipt
from ..units import BASE_UNITS, SECONDS, Unit, Units, write_amount
from .figure import Figure
from .lookup import Setting

_ALL_THE_TIME = re.compile(r"\b(?:stay\w*|remain\w*|kept|held|always|throughout|never|consistently)\b")
_NEVER = re.compile(r"(?:\bnever|\bnot|n't)\b[^,;]{0,25}$")
_A_CHANGE = re.compile(
    r"\b(?:by|rise|increase|growth|drop|added|more|up|down|jump|change|gain\w*|higher|lower)\b|[+增]"
)
_A_SUM = re.compile(r"\b(?:total\w*|sum|together|combined|in all|altogether|overall)\b|总|合计")
_LEVEL_BEFORE = re.compile(r"(?:\b(?:from|baseline|level|usual|normal|before|against|earlier)\b|从|由)\D{0,16}$")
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
    ranges = [] if figure.has("factor") else [*figure.ranges(units), *(() if series.unit else figure.ranges(()))]
    for within, (low, high, _) in product(windows, ranges):
        if (at := index.point_between(series, within, low, high)) is not None:
            return index.point_receipt(series, at, figure.follows_from(series.values[at], units) or "rounded")
    if len(series.times) < 2 and not series.baseline:
        return None
    for name, value in index.statistics(series, window).items():
        if _states(figure, name, value, series, before + after):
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


def _states(figure: Figure, statistic: str, value: float, series: Series, nearby: str) -> bool:
    """Whether a figure gives a statistic. The more there are of a sort, the more its wording must ask for one."""
    if statistic.startswith("ratio"):
        return figure.has("factor") and figure.follows_from(value, (Unit("factor", 1),)) is not None
    if statistic.startswith("relative"):
        is_change = figure.has("ratio") and _A_CHANGE.search(nearby) is not None
        return is_change and figure.follows_from(value, (Unit("ratio", 1),)) is not None
    if statistic.startswith("duration"):
        return figure.has("seconds") and figure.is_whole and figure.follows_from(value, (SECONDS,)) is not None
    if statistic in ("count of points", "baseline samples"):
        return not figure.units and figure.value == value and re.search("point|sample", nearby) is not None
    if figure.has("factor") or (statistic.startswith("change") and not _A_CHANGE.search(nearby)):
        return False
    if statistic.startswith("sum") and not _A_SUM.search(nearby):
        return False
    return bool(figure.follows_from(value, _units_of(series)) or (not series.unit and figure.follows_from(value, ())))
