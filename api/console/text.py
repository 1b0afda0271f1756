"""Values as a page shows them. The templates escape whatever comes from here."""

import re
import shlex
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import orjson
from markupsafe import Markup

from ...domain.text import clip, replace_unsafe
from ...domain.values import instant, timestamp

_LONGEST_MARKED = 2000
_SECONDS_IN = {"d": 86400, "h": 3600, "min": 60, "s": 1}
_TICKED = re.compile(r"`([^`\n]+)`")
_TONES = {
    "good": "diagnosed confirmed verified ok verified_empty matches read_back correct approved accepted complete",
    "warn": "suspected top_n_limited aggregate_only unexplained_empty unclassified_empty missing unsupported partial"
    " optimized_unverified delayed written_not_verified due pending declined bounded_failure",
    "bad": "aborted failed timed_out regressed differs blocked exposed incorrect rejected",
    "human": "human_required",
    "live": "open running",
}
_TONE_OF = {value: tone for tone, values in _TONES.items() for value in values.split()}


def visible(text: str) -> str:
    """The text with a sign in place of each hidden character: ␀ for NUL."""
    return replace_unsafe(text, _choose_sign, keep="\t\n\r")


def _choose_sign(character: str) -> str:
    return chr(ord("␀") + ord(character)) if character < " " else "\ufffd"


def tone(value: str) -> str:
    """Choose the colour in which a status is shown."""
    return _TONE_OF.get(value, "plain")


def words(value: str) -> str:
    """A value of one of the contract's enums, in prose."""
    return value.replace("_", " ")


def ticked(message: str) -> Markup:
    """One of Causelog's own messages, escaped, with what it puts in backticks set as code."""
    pieces = _TICKED.split(visible(message))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if number % 2 else piece for number, piece in enumerate(pieces)
    )


def shell_word(text: str) -> str:
    return shlex.quote(text)


def entity(given: Any) -> str:
    """Write an entity's name as it was sent, in its own case."""
    return "/".join(filter(None, (given["component"], given.get("instance"))))


def _write_utc(value: str | datetime) -> str:
    return timestamp(instant(value) if isinstance(value, str) else value)


def when(value: str | datetime | None, day: bool = True) -> str:
    """A time in UTC, which it says. A rejected step may give one that is no time, and that stays as it came."""
    if not value:
        return "time unknown"
    try:
        full = _write_utc(value)
    except ValueError:
        return clip(str(value), 40)
    return f"{full[:10]} {full[11:19]} UTC" if day else f"{full[11:19]} UTC"


def span(interval: Any) -> str:
    """Write an interval, and its day only once if both ends share it."""
    start, end = _write_utc(interval["start"]), _write_utc(interval["end"])
    return f"{when(start).removesuffix(' UTC')} to {when(end, day=start[:10] != end[:10])}"


def lasted(time: timedelta) -> str:
    """Write a duration in its two largest units, such as `3 h 20 min`."""
    seconds = abs(time.total_seconds())
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    for (unit, size), (smaller_unit, smaller_size) in pairwise(_SECONDS_IN.items()):
        if seconds >= size:
            rest = int(seconds % size // smaller_size)
            return f"{int(seconds // size):,} {unit}" + (f" {rest} {smaller_unit}" if rest else "")
    return f"{seconds:.3g} s"


def pretty(value: Any) -> str:
    """Write a value as indented JSON, with its 64-bit integers exact."""
    return orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()


def marked(text: str, quote: str | None, in_json: bool = False) -> Markup:
    """The text, escaped, with each occurrence of the quote highlighted. White space is folded, as the rule folds it."""
    parts = (quote or "").split() if len(quote or "") <= _LONGEST_MARKED else []
    if in_json:
        parts = [orjson.dumps(part).decode()[1:-1] for part in parts]
    space = r"(?:\s|\\[nrt])+" if in_json else r"\s+"
    pieces = re.split(f"({space.join(map(re.escape, parts))})", text) if parts else [text]
    return Markup().join(
        Markup("<mark>{}</mark>").format(visible(piece)) if number % 2 else visible(piece)
        for number, piece in enumerate(pieces)
    )


FILTERS = (tone, words, ticked, shell_word, entity, when, span, lasted, marked)
"""What the templates can apply to a value."""
