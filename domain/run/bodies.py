"""Where reports and tool outputs wait. A run's state keeps only the numbers of the steps that brought them."""

from typing import Protocol

from ..values import Json


class Bodies(Protocol):
    """The recorded steps of one run. Steps count from 1, rejected ones too, as `Diagnosis.steps` counts them."""

    def step(self, number: int) -> Json:
        """Loads a step, as it was sent and masked."""
        ...


class HeldBodies:
    """Steps that are in memory. Any other is asked of `earlier`."""

    def __init__(self, earlier: Bodies | None = None) -> None:
        self._earlier = earlier
        self._steps: dict[int, Json] = {}

    def add(self, number: int, step: Json) -> None:
        self._steps[number] = step

    def step(self, number: int) -> Json:
        if number not in self._steps and self._earlier:
            return self._earlier.step(number)
        return self._steps[number]
