"""One specific's receipt: the very place in the evidence, and how the specific follows from it."""

from dataclasses import dataclass

from ....domain.errors import NotFound
from ....domain.reading import Receipt, Specific
from ....domain.text import counted
from ....projections.receipts.sources import CitedStep
from ....projections.receipts.types import Source
from ....projections.receipts.wording import describe_status
from ..drawing.charts import Chart, Focus, draw_chart
from ..drawing.lines import read_lines
from ..drawing.places import Spot, show_spot
from ..opened_run import OpenedRun

_MOST_OPERANDS = 4


@dataclass(frozen=True)
class ShownPlace:
    """A place is in a text or on a chart."""

    source: Source
    spot: Spot | None = None
    chart: Chart | None = None


@dataclass(frozen=True)
class ShownReceipt:
    step: int
    number: int
    specific: Specific
    finding: str
    places: list[ShownPlace]
    """The receipt's own, then the others that its working used."""
    more_places: int
    nearest_chart: Chart | None
    """For a specific with no receipt: the series of the step that comes nearest."""


def show_receipt(run: OpenedRun, step: int, number: int) -> ShownReceipt:
    """Show the receipt of a step's specific. `number` counts them from 1."""
    specifics = run.event_of(step).specifics
    if not 1 <= number <= len(specifics):
        raise NotFound(f"Step {step} has {counted(len(specifics), 'specific')}, and none of the number {number}.")
    specific = Specific.model_validate(specifics[number - 1])
    receipts = [specific.receipt, *specific.receipt.operands] if specific.receipt else []
    shown = receipts[: _MOST_OPERANDS + 1]
    nearest = read_lines(run.event_of(specific.hint_step).step) if specific.hint_step and not receipts else None
    return ShownReceipt(
        step=step,
        number=number,
        specific=specific,
        finding=describe_status(specifics[number - 1]),
        places=[_show_place(run, receipt) for receipt in shown],
        more_places=len(receipts) - len(shown),
        nearest_chart=nearest and draw_chart(nearest, Focus()),
    )


def _show_place(run: OpenedRun, receipt: Receipt) -> ShownPlace:
    step, place = run.event_of(receipt.step).step, receipt.place
    source = CitedStep(step).show(receipt)
    if place.series is None:
        return ShownPlace(source, spot=show_spot(step, place))
    lines = read_lines(step)
    return ShownPlace(source, chart=lines and draw_chart(lines, Focus(cited=[place.series], place=place)))
