"""Keeps a comment from saying a thing twice. Only whole sentences count: a part of one may be negated by the rest."""

import re
from collections.abc import Iterable, Sequence

from ...domain.run.records import BoundedFailure

_END = re.compile(r"(?<=[.!?:])\s+")


def _sentences(text: str) -> str:
    """Each sentence on a line of its own, so that `in` finds only whole ones."""
    return "".join(f"\n{' '.join(sentence.split())}" for sentence in _END.split(text.strip())) + "\n"


def is_told(text: str | None, told: Iterable[str]) -> bool:
    """Whether one of the texts in `told` has all of `text`, in order."""
    return bool(text and text.strip()) and any(_sentences(text or "") in _sentences(other) for other in told)


def untold(text: str | None, told: Iterable[str]) -> str | None:
    return None if is_told(text, told) else text


def adds_nothing(text: str, others: Iterable[str]) -> bool:
    """Whether `text` is only some of `others`, one after another in their order."""
    rest = text.strip()
    for other in others:
        rest = rest.removeprefix(other.strip()).lstrip()
    return not rest


def unknowns(failures: Sequence[BoundedFailure]) -> list[str]:
    """A scenario's bounded failures. One failed query is often there three times: as an error, a status and a gap."""
    errors = [failure for failure in failures if failure["kind"] == "acquisition_error"]
    explained = {error.get("queryId") for error in errors}
    gaps = {failure["detail"]: _sentences(failure["detail"]) for failure in failures if failure["kind"] == "gap"}
    lines = [_error_line(error, gaps) for error in errors]
    for failure in failures:
        is_bare_status = failure["kind"] == "coverage" and failure["code"] == "failed"
        if failure["kind"] == "acquisition_error" or (is_bare_status and failure.get("queryId") in explained):
            continue
        if failure["kind"] != "gap" or failure["detail"] in gaps:
            lines.append(failure["detail"])
    return lines


def _error_line(error: BoundedFailure, gaps: dict[str, str]) -> str:
    """The gap that repeats the error stands for both, and is taken out of `gaps`."""
    message, query = _sentences(error["detail"]), error.get("queryId")
    gap = next((gap for gap, sentences in gaps.items() if message in sentences and (query or "") in gap), None)
    if gap is not None:
        del gaps[gap]
    said = gap or (f"Query {query}: {error['detail']}" if query else error["detail"])
    return f"{said} ({error['code']})"
