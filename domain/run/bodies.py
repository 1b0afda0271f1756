"""Where reports and tool outputs wait. A run's state keeps only the numbers of the steps that brought them."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from ..values import Json
from .events import Event, StepEvent

T = TypeVar("T")


class Bodies(Protocol):
    """The recorded steps of one run. Steps count from 1, rejected ones too, as `Diagnosis.steps` counts them."""

    def step(self, number: int) -> Json:
        """Loads a step, as it was sent and masked."""
        ...

    def index(self, number: int, make: Callable[[Json], T]) -> T:
        """Returns `make(step)`. `make` is a pure function, so the result may be kept for the next call with it."""
        ...


class HeldBodies:
    """Steps that are in memory. Any other is asked of `earlier`."""

    def __init__(self, earlier: Bodies | None = None) -> None:
        self._earlier = earlier
        self._steps: dict[int, Json] = {}
        self._indexes: dict[tuple[int, object], Any] = {}

    @classmethod
    def of(cls, events: Iterable[Event]) -> "HeldBodies":
        """Holds the steps among a run's events."""
        bodies = cls()
        steps = (event.step for event in events if isinstance(event, StepEvent))
        for number, step in enumerate(steps, 1):
            bodies.add(number, step)
        return bodies

    def add(self, number: int, step: Json) -> None:
        self._steps[number] = step

    def step(self, number: int) -> Json:
        if number not in self._steps and self._earlier:
            return self._earlier.step(number)
        return self._steps[number]

    def index(self, number: int, make: Callable[[Json], T]) -> T:
        if number not in self._steps and self._earlier:
            return self._earlier.index(number, make)
        if (number, make) not in self._indexes:
            self._indexes[number, make] = make(self._steps[number])
        return self._indexes[number, make]
