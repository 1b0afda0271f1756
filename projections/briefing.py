"""What a destination is told of a run: its conclusion, how much of that was found, and what stayed unknown."""

from collections.abc import Iterable, Iterator
from typing import Literal

from typing_extensions import TypedDict

from ..domain.recorded import run_address, run_key
from ..domain.run.records import AnswerSupport
from ..domain.text import clip
from .comment.repeats import unknowns
from .comment.text import printable
from .conclusions import accepted_mechanism, rank_scenarios, status_of
from .receipts.types import Tally
from .receipts.wording import describe_missing
from .run_types import RunView

_LONGEST_TEXT = 4000
_LONGEST_LINE = 500
_MOST_LINES = 20
_LONGEST_ADDRESS = 200


class Conclusion(TypedDict):
    """A mechanism or an answer that the ledger accepted."""

    status: Literal["confirmed", "suspected"] | AnswerSupport
    text: str


class Briefing(TypedDict):
    """Long texts and lists are cut. The run has them whole."""

    run: str
    link: str | None
    alert: str | None
    ticket: str | None
    outcome: str | None
    conclusions: list[Conclusion]
    """The firmest first."""
    unsupportedAnswer: str | None
    """An answer that the evidence does not support. It is never among the conclusions."""
    abortReason: str | None
    found: str
    tally: Tally
    notFound: list[str]
    unknown: list[str]
    humanRequired: bool
    humanReasons: list[str]
    waived: list[str]
    review: str | None
    """The decision of the latest review."""
    reopened: bool
    resolvedAt: str | None


def brief(view: RunView, console_url: str | None) -> Briefing:
    answer, receipts = view["answer"], view["receipts"]
    return Briefing(
        run=view["run"],
        link=console_url and _link(console_url, view["run"]),
        alert=_shorten((view["alert"] or {}).get("alertName") or "") or None,
        ticket=_shorten(view["ticket"]) if view["ticket"] else None,
        outcome=view["outcome"],
        conclusions=list(_find_conclusions(view))[:_MOST_LINES],
        unsupportedAnswer=_shorten(answer["text"], _LONGEST_TEXT) if answer and _is_unsupported(view) else None,
        abortReason=_shorten(view["abort"]["reason"]) if view["abort"] else None,
        found=receipts["summary"],
        tally=receipts["tally"],
        notFound=_list_lines(describe_missing(missing, with_nearest=False) for missing in receipts["missing"]),
        unknown=_list_lines(_find_unknowns(view)),
        humanRequired=view["humanRequired"],
        humanReasons=_list_lines(_find_human_reasons(view)),
        waived=view["waived"],
        review=view["reviews"][-1]["decision"] if view["reviews"] else None,
        reopened=view["state"] == "open",
        resolvedAt=view["resolvedAt"],
    )


def _link(console_url: str, run: str) -> str:
    address = run_address(run)
    return f"{console_url}/runs/{address if len(address) <= _LONGEST_ADDRESS else run_key(run)}"


def _is_unsupported(view: RunView) -> bool:
    return view["answer"] is not None and view["answer"]["support"] == "unsupported"


def _find_conclusions(view: RunView) -> Iterator[Conclusion]:
    for scenario in rank_scenarios(view):
        if mechanism := accepted_mechanism(scenario):
            status = "confirmed" if status_of(scenario) == "confirmed" else "suspected"
            yield Conclusion(status=status, text=_shorten(mechanism, _LONGEST_TEXT))
    answer = view["answer"]
    if answer and not _is_unsupported(view):
        yield Conclusion(status=answer["support"], text=_shorten(answer["text"], _LONGEST_TEXT))


def _find_unknowns(view: RunView) -> Iterator[str]:
    yield from (failure["detail"] for failure in view["boundedFailures"])
    for scenario in view["scenarios"]:
        yield from (scenario["decision"] or {}).get("missingSignals") or ()
        yield from unknowns(scenario["boundedFailures"])


def _find_human_reasons(view: RunView) -> Iterator[str]:
    yield (view["reconciliation"] or {}).get("humanReason") or ""
    yield from (scenario["humanHandoff"]["reason"] for scenario in view["scenarios"] if scenario["humanHandoff"])


def _shorten(text: str, length: int = _LONGEST_LINE) -> str:
    return clip(printable(text), length)


def _list_lines(texts: Iterable[str]) -> list[str]:
    lines = list(dict.fromkeys(filter(None, map(_shorten, texts))))
    left_out = len(lines) - _MOST_LINES
    return lines if left_out <= 0 else [*lines[:_MOST_LINES], f"… and {left_out:,} more"]
