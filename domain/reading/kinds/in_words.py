"""Finds a figure that the evidence gives in a name or in words, and not as a number."""

import re
from http import HTTPStatus

from ..evidence.index import Part
from ..findings import Receipt
from ..sentence import Sentence
from .figure import Figure

_MEANINGS = {status.value: status.phrase.lower() for status in HTTPStatus if status.value >= 400}
_MEANINGS |= {137: "oomkilled", 139: "sigsegv", 143: "sigterm"}
_SPEAKS_OF_A_CODE = re.compile(r"\b(?:http|status|code|exit)")
_PRODUCT_BEFORE = re.compile(r"(?:\b[A-Z]\w+|\bversion|\bk8s) $")


def figure_in_words(part: Part, figure: Figure, sentence: Sentence) -> Receipt | None:
    if figure.units or part.origin == "request":
        return None
    return _code_by_meaning(part, figure, sentence) or _in_a_name(part, figure, sentence)


def _code_by_meaning(part: Part, figure: Figure, sentence: Sentence) -> Receipt | None:
    """Find "403 Forbidden" where the evidence says only `Forbidden`, and exit code 137 as `OOMKilled`."""
    meaning = _MEANINGS.get(int(figure.value)) if figure.is_code else None
    if meaning is None or not (meaning in sentence.text.lower() or _SPEAKS_OF_A_CODE.search(sentence.lower)):
        return None
    at = part.lower.find(meaning)
    is_given_another_code = figure.value < 400 and "exit code" in part.lower
    return part.receipt(at, at + len(meaning), "converted") if at >= 0 and not is_given_another_code else None


def _in_a_name(part: Part, figure: Figure, sentence: Sentence) -> Receipt | None:
    """Find "order 88231" in `ord-88231`, and "Kubernetes 1.29" in `v1.29.3`."""
    digits = sentence.text[figure.start : figure.end]
    if digits not in part.text:
        return None
    first, width = re.escape(digits), len(digits)
    patterns: list[str] = []
    if _PRODUCT_BEFORE.search(sentence.before(figure.start)):
        is_long = r"(?=\.\d)" if "." in digits else r"(?=\.\d++\.\d)"
        patterns += [rf"{first}(?<![\d.].{{{width}}}){is_long}", rf"{first}(?<=\bv.{{{width}}})(?!\d)"]
    if digits.isdigit() and width > 2:
        patterns.append(rf"{first}(?<=[a-z][_-].{{{width}}})(?![a-z\d])")
    found = next(filter(None, (re.search(pattern, part.lower) for pattern in patterns)), None)
    return part.receipt(*found.span(), "as_written") if found else None
