"""One page of a long list."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple


class Part(NamedTuple):
    rows: Sequence[Any]
    number: int
    pages: int

    @classmethod
    def of(cls, rows: Sequence[Any], number: int, size: int) -> "Part":
        """Cut out the page of this number, or the last one if there are fewer."""
        pages = max(1, math.ceil(len(rows) / size))
        number = min(number, pages)
        return cls(rows[(number - 1) * size : number * size], number, pages)
