"""Keeps a comment from saying a thing twice. Only whole sentences count: a part of one may be negated by the rest."""

import re
from collections.abc import Iterable, Sequence

from ...domain.run.records import BoundedFailure

_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+")


def _split_into_lines(text: str) -> str:
    """Put each sentence on a line of its own, so that `in` finds only whole ones."""
    return "".join(f"\n{' '.join(sentence.split())}" for sentence in _SENTENCE_END.split(text.strip())) + "\n"


def is_told(text: str | None, told: Iterable[str]) -> bool:
    """Whether one of the texts in `told` has all of `text`, in order."""
    return bool(text and text.strip()) and any(
        _split_into_lines(text or "") in _split_into_lines(other) for other in told
    )


def untold(text: str | None, told: Iterable[str]) -> str | None:
    """Give a text, unless one of `told` has it already."""
    return None if is_told(text, told) else text


def adds_nothing(text: str, others: Iterable[str]) -> bool:
    """Whether `text` is only some of `others`, one after another in their order."""
    rest = text.strip()
    for other in others:
        rest = rest.removeprefix(other.strip()).lstrip()
    return not rest


def unknowns(failures: Sequence[BoundedFailure]) -> list[str]:
    """Word a scenario's bounded failures, each once.

    One failed query is often there three times: as an error, a status and a gap.
    """
    errors = [failure for failure in failures if failure["kind"] == "acquisition_error"]
    explained = {error.get("queryId") for error in errors}
    gaps = {failure["detail"]: _split_into_lines(failure["detail"]) for failure in failures if failure["kind"] == "gap"}
    lines = [_describe_error(error, gaps) for error in errors]
    for failure in failures:
        is_bare_status = failure["kind"] == "coverage" and failure["code"] == "failed"
        if failure["kind"] == "acquisition_error" or (is_bare_status and failure.get("queryId") in explained):
            continue
        if failure["kind"] != "gap" or failure["detail"] in gaps:
            lines.append(failure["detail"])
    return lines


def _describe_error(error: BoundedFailure, gaps: dict[str, str]) -> str:
    """Word an error. A gap that repeats it stands for both, and is taken out of `gaps`."""
    message, query = _split_into_lines(error["detail"]), error.get("queryId")
    gap = next((gap for gap, sentences in gaps.items() if message in sentences and (query or "") in gap), None)
    if gap is not None:
        del gaps[gap]
    said = gap or (f"Query {query}: {error['detail']}" if query else error["detail"])
    return f"{said} ({error['code']})"
