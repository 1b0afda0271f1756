"""One tally of the ledger over time and by its keys. Each figure leads to exactly the runs behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

from ....ledger.ledger import Ledger
from ....ledger.tallies import Total, filter_behind, sum_all, sum_tally
from ....projections.filters import RunFilter, tag_value
from ..drawing.bars import Bar, Bars, Count, draw_bars
from ..drawing.charts import MOST_LINES
from ..forms import as_parameters
from ..links import url

_MOST_ROWS = 12


class Table(NamedTuple):
    rows: list[Total]
    more: int


@dataclass(frozen=True)
class Trend:
    ledger: Ledger
    only: RunFilter
    tally: str
    keys: tuple[str, ...]
    """Each has a table."""
    colored_by: str | None
    counted: str = "count"
    """The sum that is drawn."""
    narrowed: Mapping[str, str] = field(default_factory=dict[str, str])
    """The labels of what that sum counts, where it is only a part of the tally."""

    @cached_property
    def total(self) -> Total:
        return sum_all(self.ledger, self.tally, self.only)

    @cached_property
    def tables(self) -> dict[str, Table]:
        sums = {key: sum_tally(self.ledger, self.tally, self.only, key) for key in self.keys}
        return {key: Table(rows[:_MOST_ROWS], more=len(rows[_MOST_ROWS:])) for key, rows in sums.items()}

    @cached_property
    def colored(self) -> list[Total]:
        """The rows that have a color of their own. The rest share the next one."""
        return self.tables[self.colored_by].rows[:MOST_LINES] if self.colored_by else []

    @cached_property
    def drawn(self) -> Bars:
        return draw_bars(self._list_counts())

    def _list_counts(self) -> list[Count]:
        colors = {self._value_of(row): color for color, row in enumerate(self.colored)}
        by = f"day,{self.colored_by}" if self.colored_by else "day"
        rows = (row for row in sum_tally(self.ledger, self.tally, self.only, by) if row[self.counted])
        return [
            Count(date.fromisoformat(str(row["day"])), colors.get(self._value_of(row), MOST_LINES), self._count_of(row))
            for row in rows
        ]

    def _value_of(self, row: Total) -> str:
        return tag_value(str(row.get(self.colored_by or "") or ""))

    def _count_of(self, row: Total) -> int:
        return int(row[self.counted] or 0)

    def link_row(self, row: Total) -> str:
        return url("/", **as_parameters(self._filter_behind(row)))

    def link_bar(self, bar: Bar) -> str:
        first, last = (self._filter_behind({"day": day.isoformat()}) for day in (bar.first_day, bar.last_day))
        return url("/", **as_parameters(first.model_copy(update={"until": last.until})))

    def _filter_behind(self, row: Total) -> RunFilter:
        return filter_behind(self.tally, self.only, {**row, **self.narrowed})
