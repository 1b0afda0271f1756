"""Bounded failures and rejections over time, by provider, build and code."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from fastapi import Request, Response

from ....domain.values import instant
from ....ledger.search import summaries
from ....ledger.tallies import TALLIES
from ....projections.filters import RunFilter
from ....projections.summary_row import SummaryRow
from ...services import Wired
from ..drawing.axes import round_ticks
from ..drawing.charts import MOST_LINES
from ..forms import read_form
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting

router = page_router()

_KEYS = ("code", "provider", "build")
_MOST_BARS = 45
_FEWEST_DAYS = 14
_MOST_ROWS = 12


class _Asked(RunFilter):
    by: Literal["code", "provider", "build"] = "code"


@dataclass(frozen=True)
class _Segment:
    """One color of a bar, in percent of the chart's height."""

    color: int
    count: int
    y: float
    height: float


@dataclass(frozen=True)
class _Bar:
    day: date
    total: int
    parts: list[_Segment]


@dataclass(frozen=True)
class _Chart:
    total: int
    runs: int
    named: list[str | None]
    """The values that have a color of their own."""
    tables: dict[str, tuple[list[tuple[str | None, int]], int]]
    """By key: the commonest values with their counts, and how many more there are."""
    levels: list[tuple[float, str]]
    bars: list[_Bar]


class _Trend:
    """One tally of `causelog failures` or `rejections`, summed in every way that the page shows, in one pass."""

    def __init__(self, name: str, only: _Asked) -> None:
        self._tally, self._only = TALLIES[name], only
        self.total = self.runs = 0
        self.sums: dict[str, Counter[str | None]] = {key: Counter() for key in _KEYS}
        self.days: dict[date, Counter[str | None]] = defaultdict(Counter)

    def add(self, summary: SummaryRow) -> None:
        entries = list(self._tally.list_entries(summary, self._only))
        self.runs += bool(entries)
        for labels, amounts in entries:
            count = int(amounts["count"])
            # A rejection has no provider of its own, so it counts under those of its run, as one name.
            provider = labels.get("provider") or ", ".join(sorted({s["provider"] for s in summary["scenarios"]}))
            values = {"code": labels["code"], "provider": provider or None, "build": summary["build"] or None}
            self.total += count
            self.days[instant(summary["startedAt"]).date()][values[self._only.by]] += count
            for key, value in values.items():
                self.sums[key][value] += count

    def draw(self, first: date, width: int, count: int) -> _Chart:
        """Draw `count` bars of `width` days each. The commonest values have a color, and the rest share one."""
        named = [value for value, _ in self.sums[self._only.by].most_common(MOST_LINES)]
        stacks: list[Counter[int]] = [Counter() for _ in range(count)]
        for day, counts in self.days.items():
            for value, number in counts.items():
                color = named.index(value) if value in named else MOST_LINES
                stacks[(day - first).days // width][color] += number
        ticks = round_ticks(0, max(stack.total() for stack in stacks), least=1)
        top = ticks[-1]
        return _Chart(
            total=self.total,
            runs=self.runs,
            named=named,
            tables={key: (sums.most_common(_MOST_ROWS), len(sums) - _MOST_ROWS) for key, sums in self.sums.items()},
            levels=[(round(100 - 100 * tick / top, 2), f"{tick:,.0f}") for tick in ticks],
            bars=[_draw_bar(first + timedelta(index * width), stack, top) for index, stack in enumerate(stacks)],
        )


def _draw_bar(day: date, stack: Counter[int], top: float) -> _Bar:
    parts: list[_Segment] = []
    y = 100.0
    for color, count in sorted(stack.items()):
        height = 100 * count / top
        y -= height
        parts.append(_Segment(color, count, round(y, 2), round(height, 2)))
    return _Bar(day, stack.total(), parts)


@router.get("/failures")
def show_trends(request: Request, _: Visiting, services: Wired) -> Response:
    form = read_form(request, _Asked, [field.alias or name for name, field in RunFilter.model_fields.items()])
    only = form.values
    trends = {name: _Trend(name, only) for name in ("failures", "rejections")}
    for summary in summaries(services.ledger, only):
        for trend in trends.values():
            trend.add(summary)
    days = [day.toordinal() for trend in trends.values() for day in trend.days] or [1]
    first = max(1, min(*days, max(days) - _FEWEST_DAYS + 1))
    width = -(-(max(days) - first + 1) // _MOST_BARS)
    count = (max(days) - first) // width + 1
    return page(
        request,
        "failures",
        form.status,
        form=form,
        trends={name: trend.draw(date.fromordinal(first), width, count) for name, trend in trends.items()},
        width=width,
        by=only.by,
        chosen={name: value for name, value in request.query_params.items() if value.strip() and name != "by"},
    )
