"""Marks each specific of a text, with its source. Nothing is read again: this shows the reading that was recorded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...domain.reading import Receipt
from ...domain.run.bodies import Bodies
from ...domain.run.events import StepEvent
from ...domain.run.state import Diagnosis
from ...domain.values import Json
from .conclusion import ReadText, list_conclusion, list_texts, summarize_receipts
from .sources import CitedStep
from .types import Mark, MarkedText, Receipts, Source
from .wording import describe_status


class Piece(NamedTuple):
    """A stretch of a text, which is a specific if it has a mark."""

    text: str
    mark: Mark | None


def show_receipts(diagnosis: Diagnosis, bodies: Bodies) -> Receipts:
    """Mark a run's conclusion. `bodies` are those of the whole run, also where `diagnosis` is at a cutoff."""
    return Receipts(**summarize_receipts(diagnosis), texts=mark_texts(list(list_conclusion(diagnosis)), bodies))


def mark_step(event: StepEvent, bodies: Bodies) -> list[MarkedText]:
    """Mark the texts of any one step that was read, such as an answer or a packet that was refused."""
    return mark_texts(list_texts(event.step, event.specifics, event.scenario), bodies)


def mark_texts(texts: Sequence[ReadText], bodies: Bodies) -> list[MarkedText]:
    sources = _show_sources(texts, bodies)
    return [
        MarkedText(
            scenario=text.scenario,
            path=text.path,
            label=text.label,
            text=text.text,
            marks=[_mark(specific, sources) for specific in text.specifics],
        )
        for text in texts
    ]


def _show_sources(texts: Sequence[ReadText], bodies: Bodies) -> dict[Receipt, Source]:
    """Load each cited step once, and one at a time, since an output can be megabytes."""
    by_step: defaultdict[int, set[Receipt]] = defaultdict(set)
    for text in texts:
        for receipt in filter(None, map(_receipt_of, text.specifics)):
            by_step[receipt.step].add(receipt)
    sources: dict[Receipt, Source] = {}
    for number, receipts in by_step.items():
        cited = CitedStep(bodies.step(number))
        sources.update((receipt, cited.show(receipt)) for receipt in receipts)
    return sources


def _receipt_of(specific: Json) -> Receipt | None:
    return Receipt.model_validate(specific["receipt"]) if specific.get("receipt") else None


def _mark(specific: Json, sources: dict[Receipt, Source]) -> Mark:
    receipt = _receipt_of(specific)
    return Mark(
        start=specific["start"],
        end=specific["end"],
        text=specific["text"],
        kind=specific["kind"],
        status=specific["status"],
        finding=describe_status(specific),
        source=receipt and sources[receipt],
        nearest=specific.get("hint"),
        nearestStep=specific.get("hintStep"),
    )


def split_text(marked: MarkedText) -> Iterator[Piece]:
    """Cut a text into plain and marked pieces. A specific that stands inside another gets no piece of its own."""
    text, at = marked["text"], 0
    for mark in sorted(marked["marks"], key=lambda mark: (mark["start"], -mark["end"])):
        if mark["start"] < at:
            continue
        if mark["start"] > at:
            yield Piece(text[at : mark["start"]], None)
        yield Piece(text[mark["start"] : mark["end"]], mark)
        at = mark["end"]
    if at < len(text):
        yield Piece(text[at:], None)
