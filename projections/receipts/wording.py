"""The words for what a reading found. None of them calls a text true: it is only found in the evidence, or not."""

from ...domain.text import clip, counted
from ...domain.values import Json
from .types import Missing, Tally

NOT_READ = "The evidence was not read: this run was judged under ruleset 1, which checks only its labels."
NO_CONCLUSION = "There is no conclusion to check yet."
LIMIT_OF_READING = "Found in the evidence means that it was seen there, not that the explanation is right."
ONLY_OWN_WORDS = "None was found in a tool's output: only in the question, a call's arguments or an error."

_FINDINGS = {
    "found": "found in the evidence",
    "not_found": "not found in the evidence",
    "contradicted": "contradicted by the evidence",
    "doubtful": "doubtful: not found, but may be reworded or worked out",
    "unknown": "the evidence could not have shown it",
}


def describe_status(specific: Json) -> str:
    if specific["kind"] == "action" and specific["status"] == "not_found":
        return "no recorded call did this"
    if specific.get("denied") and specific["status"] == "unknown":
        return "a denial or a bound, which the evidence does not contradict"
    return _FINDINGS[specific["status"]]


def describe_tally(tally: Tally) -> str:
    """Say how much was found, as in "7 of 9 specifics found in the evidence; 1 not found, 1 doubtful."."""
    if not tally["total"]:
        return "It has no specifics, so nothing could be looked up in the evidence."
    others = {
        "not found": tally["notFound"],
        "contradicted": tally["contradicted"],
        "doubtful": tally["doubtful"],
        "could not be checked": tally["unknown"],
    }
    found = f"{tally['found']:,} of {counted(tally['total'], 'specific')} found in the evidence"
    rest = ", ".join(f"{count:,} {words}" for words, count in others.items() if count)
    return f"{found}; {rest}." if rest else f"{found}."


def describe_missing(missing: Missing, *, with_nearest: bool = True) -> str:
    """Name a specific that was not found. `with_nearest` adds words that are copied from a report."""
    line = f"“{clip(missing['text'])}”: {missing['finding']}"
    return f"{line} (nearest: {missing['nearest']})" if with_nearest and missing["nearest"] else line
