"""Looks a number up as an epoch time. Only the evidence tells such a time from a count of bytes."""

from ..clock import DAY_SECONDS
from ..evidence.index import MOST_MEASURED, Part, StepIndex
from ..findings import Receipt
from ..sentence import Sentence
from .figure import Figure

_EARLIEST, _LATEST = 1.2e9, 2e9


def as_epoch_time(index: StepIndex, part: Part, figure: Figure, _: Sentence) -> Receipt | None:
    epoch = figure.value / 1000 if figure.value > _LATEST else figure.value
    if figure.units or not _EARLIEST < epoch < _LATEST:
        return None
    for series in index.timelines[:MOST_MEASURED]:
        if at := series.positions((epoch, epoch + 0.999)):
            return index.point_receipt(series, at[0], "as_written")
    second = epoch % DAY_SECONDS
    for stamp in part.times.between(second, second + 1):
        if abs((part.times.epoch_of(stamp) or epoch) - epoch) < 1:
            return part.receipt(stamp.start, stamp.end, "converted")
    return None
