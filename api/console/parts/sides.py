"""Two runs side by side, with a row for each field."""

from typing import NamedTuple

from ....projections.diff import SECTIONS, Field

_SAME_SHOWN = 8

Fields = dict[Field, list[str]]


class Cell(NamedTuple):
    own: list[str]
    same: list[str]
    hidden: int
    """How many more texts are the same on both sides."""


class Row(NamedTuple):
    field: str
    cells: tuple[Cell, Cell]

    @property
    def differs(self) -> bool:
        return any(cell.own for cell in self.cells)


def set_side_by_side(left: Fields, right: Fields) -> dict[str | None, list[Row]]:
    """Group the rows by scenario. What differs comes before what is the same, and conclusions lead both."""
    groups: dict[str | None, list[Row]] = {None: []}
    for field in sorted(left | right, key=lambda field: -SECTIONS.index(field.section)):
        in_left, in_right = left.get(field, []), right.get(field, [])
        row = Row(field.name, (_make_cell(in_left, in_right), _make_cell(in_right, in_left)))
        groups.setdefault(field.scenario, []).append(row)
    for rows in groups.values():
        rows.sort(key=lambda row: not row.differs)
    return dict(sorted(groups.items(), key=lambda group: not group[1][0].differs))


def _make_cell(texts: list[str], opposite: list[str]) -> Cell:
    shared = set(opposite)
    same = [text for text in texts if text in shared]
    own = [text for text in texts if text not in shared]
    return Cell(own, same[:_SAME_SHOWN], hidden=len(same[_SAME_SHOWN:]))
