"""Tells an output that was cut on its way to the record, where its step does not say so."""

import re

from .document import Document

_NOTE_WORD = re.compile(r"truncated|omitted|elided")
_NOTE = re.compile(
    r"(?:[\[(<…]|\.\.\.|\b(?:output|response|results?|lines|tokens|char\w*+|bytes) )[^\n:]{0,40}"
    r"(?:truncated|omitted|elided)\b(?!\W{1,4}(?:false|0\b))"
)
_STOPS_SHORT = re.compile(r"(?:\w: +|[,\[{])\n\Z")
# A recorder cuts only what is long, and a short output may end in any way.
_SHORTEST_CUT = 400
_NOTE_REACH = 50


def looks_cut(output: Document) -> bool:
    """Whether it has a note such as "[2,000 lines truncated]", or stops in the middle of a record."""
    text = output.lower
    words = _NOTE_WORD.finditer(text)
    if any(_NOTE.search(text, max(word.start() - _NOTE_REACH, 0), word.end() + 10) for word in words):
        return True
    if len(output.leaves) > 1 or len(text) < _SHORTEST_CUT:
        return False
    is_open_json = text.lstrip().startswith(("{", "[{")) and text.count("{") > text.count("}")
    return is_open_json or _STOPS_SHORT.search(text[-80:]) is not None
