"""What the finders share: how a quote, a line and a value are written.

A finder stays linear by two habits. A pattern that can fail reads only a bounded stretch. One that reads without
bound never gives back what it has read, and the search goes on behind it.
"""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

MASK = "[masked]"

# In JSON inside a string, each level of nesting puts more backslashes before a quote.
QUOTE = r"""\\{0,63}+["']"""
# An escaped line break is shown to the finders as \v. It ends a line, but not a quoted value.
BREAKS = "\r\n\v"
LINE_START = r"(?<![^\n\v])"
# How much is read around a name to judge its value.
WINDOW = 200


class Span(NamedTuple):
    """Where a secret stands in a text."""

    start: int
    end: int
    replacement: str = MASK


def lazy(pattern: str, flags: int = re.IGNORECASE) -> Callable[[], re.Pattern[str]]:
    """Compile a pattern at its first use, since most commands never mask anything."""
    return cache(lambda: re.compile(pattern, flags | re.ASCII))


_ESCAPE = lazy(r"(?<!\\)(?P<backslashes>\\++)(?P<code>[nrt]|u00(?:2[267]|3[cdeCDE]))", 0)
_COLOUR = lazy(r"(?:\x1b|(?<!\\)\\++u001b)\[[0-9;]{0,20}+m")
# What each escape is shown as. `{}` is filled up to the escape's length, with a character that changes no reading.
_SHOWN_AS = {
    "n": ("{}\v", "\r"),
    "r": ("{}\r", "\r"),
    "t": ("{}\t", " "),
    "u0022": ('{}"', "\\"),
    "u0026": ("&{}", "_"),
    "u0027": ("{}'", "\\"),
    "u003c": ("{}<", " "),
    "u003d": ("{}=", "_"),
    "u003e": (">{}", " "),
}


def reveal_escapes(text: str) -> str:
    """Undo the escapes and colours that hide a text's layout, at any depth. Every position stays as it is."""
    text = text.replace("\xa0", " ").replace("&quot;", '"'.rjust(len("&quot;"), "\\"))
    if "\\" not in text and "\x1b" not in text:
        return text
    return _ESCAPE().sub(_reveal_escape, _COLOUR().sub(lambda colour: " " * len(colour[0]), text))


def _reveal_escape(escape: re.Match[str]) -> str:
    form, filler = _SHOWN_AS[escape["code"].lower()]
    # An escape has 1, 2, 4, ... backslashes. Any others are the text's own, as at the end of a shell's line.
    backslashes = len(escape["backslashes"])
    own = backslashes - math.gcd(backslashes, 64)
    return "\\" * own + form.format(filler * (len(escape[0]) - own - 1))


def line_before(text: str, position: int) -> str:
    """Return the line up to a position, or its last stretch if it is long."""
    before = text[max(0, position - WINDOW) : position]
    return before[max(before.rfind("\n"), before.rfind("\v")) + 1 :]


_QUOTED = lazy(
    r"""(?:[bru](?=["']))?(?P<quote>\"\"\"|'''|\\{0,63}+["']|`)"""
    r"(?P<value>(?:(?P=quote){2}(?=\w)|(?!(?P=quote))(?:\\++.?|[^\n\\]))*+)"
)
# A separator ends a bare value only where something else begins, since passwords hold such marks too.
_BARE = lazy(
    r"""(?:[^\s"'`\\&;,<{，。；]|\{(?!code\}|noformat\})|["'`\\]++(?=\w)|<(?!/|br\b)"""
    r"""|[&;,](?![\s"'\\]|[a-z_][\w.-]{0,40}+(?: \w{1,20}+)?[=:]))*+"""
)
_CLOSING = ",;)]}"
_BLOCK_HEAD = lazy(r"(?:[|>][-+0-9]{0,2}|<<[-~]?(?P<tag>\w{1,20}+)|(?:" + QUOTE + r"){3})[ \r]{0,80}+(?=[\n\v])")
_VALUE_BELOW = lazy(r"\r{0,128}+[\n\v][ \t]{1,80}+(?!-|#|[^\s:]{1,253}+:(?!\S))(?=\S)")
_NEXT_LINE = lazy(r"[ \t\r]*+[\n\v]\s*?(?<=[\n\v])(?P<indent>[ \t]*+)(?=\S)(?P<line>[^\r\n\v]*+)")


def read_value(text: str, start: int) -> Span:
    """Find the extent of the value that starts here: a block of lines, a quoted text without its quotes, or a word."""
    if head := _BLOCK_HEAD().match(text, start):
        return _read_block(text, head)
    if quoted := _QUOTED().match(text, start):
        return Span(*quoted.span("value"))
    bare = _BARE().match(text, start)
    assert bare
    if bare[0].startswith(MASK) and not bare[0][len(MASK) :].strip(_CLOSING):
        return Span(start, start + len(MASK))
    return Span(start, start + len(bare[0].rstrip(_CLOSING)))


def peek_value(text: str, start: int) -> str:
    """Return the beginning of the value that starts here, which is enough to judge it."""
    window = text[start : start + WINDOW]
    if head := _BLOCK_HEAD().match(window):
        return window[head.end() :].strip().split("\n")[0].split("\v")[0].strip()
    value = read_value(window, 0)
    return window[value.start : value.end]


def skip_line_break(text: str, start: int) -> int:
    """Give where the value after a YAML key starts, which may be alone on the next line."""
    below = _VALUE_BELOW().match(text, start)
    return below.end() if below else start


def is_bare(text: str, start: int) -> bool:
    """Tell whether the value that starts here has neither quotes nor a block around it."""
    return not (_QUOTED().match(text, start, start + 66) or _BLOCK_HEAD().match(text, start))


def _read_block(text: str, head: re.Match[str]) -> Span:
    """Read a YAML block scalar, a here-document or a text in triple quotes."""
    closing = head["tag"] or (head[0].rstrip() if head[0][0] in "\\\"'" else None)
    before = line_before(text, head.start())
    key_column = len(before) - len(before.lstrip(" \t-"))
    start, end = None, head.end()
    while line := _NEXT_LINE().match(text, end):
        content = line["line"]
        if content.startswith(closing) if closing else len(line["indent"]) <= key_column:
            break
        start = start or line.start("line")
        end = line.end()
        # The last line may also hold the end of the quotes or of the JSON string that the block stands in.
        stop = closing or ('"' if text[line.start("indent") - 1] == "\v" else None)
        if stop and (last := re.search(rf"(?<!\\){re.escape(stop)}", content)):
            return Span(start, line.start("line") + last.start())
    return Span(start or end, end)
