"""A rejected step's violations, each with what stands at its path."""

import re
from dataclasses import dataclass
from typing import Any

from ....domain.run.events import StepEvent
from ..drawing.reports import Excerpt, show_value

_LONGEST_VALUE = 600


@dataclass(frozen=True)
class Fault:
    number: int
    """Among the step's violations, from 1."""
    code: str
    path: str
    message: str
    sent: Excerpt | None
    """None if the step has nothing at the path."""

    def is_within(self, path: str) -> bool:
        return self.path == path or self.path.startswith((f"{path}.", f"{path}["))


def list_faults(event: StepEvent) -> list[Fault]:
    return [
        Fault(number, code, path, message, _show_sent(event.step, path))
        for number, (code, path, message) in enumerate(event.violations, 1)
    ]


def _show_sent(step: Any, path: str) -> Excerpt | None:
    """Follow a path such as `observations[0].statement`."""
    if not path:
        return None
    value = step
    for segment in re.findall(r"[^.\[\]]+", path):
        try:
            value = value[int(segment)] if type(value) is list else value[segment]
        except (LookupError, TypeError, ValueError):
            return None
    return show_value(value, _LONGEST_VALUE)
