"""Just enough of PromQL to see which series an expression reads, and to put a name safely into one."""

import json
import re
from dataclasses import dataclass

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`"""
_BRACES = rf"""\{{(?:{_STRING}|[^{{}}"'`])*\}}"""
_NAME = r"[a-zA-Z_:][\w:]*"
_TOKEN = re.compile(
    rf"""{_STRING} | \#[^\n]* | \[[^\]]*\] | \d[\w.]*
    | (?i:by|without|on|ignoring|group_left|group_right)\s*\([^)]*\)
    | {_NAME}(?=\s*\(|\s+(?i:by|without)\s*\()
    | (?i:and|or|unless|bool|offset|atan2|inf|nan|group_left|group_right)(?![\w:])
    | (?P<selector>(?P<metric>{_NAME})(?:\s*{_BRACES})?|{_BRACES})""",
    re.VERBOSE,
)
_MATCHER = re.compile(rf"(\w+|{_STRING})\s*(=~|!~|!=|=)\s*({_STRING})")
_FILTER = re.compile(r"(.+?)(?:[<>]=?|[!=]=)\s*-?[\d.]+(?:e-?\d+)?\s*", re.DOTALL)
_MODIFIERS = re.compile(r"(?P<range>\s*\[[^\]]*\])?(?:\s*(?i:offset)\s*-?[\w.]+|\s*@\s*[\w.]+(?:\(\))?)*")
_PARENTHESIS = re.compile(rf"{_STRING}|#[^\n]*|(?P<open>(?P<function>{_NAME})?\s*\()|(?P<close>\))|{_NAME}")
_REGEX_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")


@dataclass(frozen=True)
class Matcher:
    label: str
    operator: str
    value: str

    def names(self) -> set[str] | None:
        """The only values that it lets through, or None if it is open-ended."""
        if self.operator == "=":
            return {self.value}
        if self.operator != "=~" or re.search(r"[+*?()\[\]{}^$]|\\\w", re.sub(r"\\\W", "", self.value)):
            return None
        return {re.sub(r"\\(.)", r"\1", name) for name in re.findall(r"(?:\\.|[^|\\])+", self.value)}


@dataclass(frozen=True)
class Selector:
    text: str
    span: tuple[int, int]
    metric: str | None
    matchers: tuple[Matcher, ...]


def selectors(query: str) -> list[Selector]:
    return [
        Selector(token["selector"], token.span(), token["metric"], _parse_matchers(token["selector"]))
        for token in _TOKEN.finditer(query)
        if token["selector"]
    ]


def find_first_vectors(query: str) -> list[tuple[int, int]]:
    """Find where each named metric first becomes an instant vector: its selector, or the call that reads its range."""
    calls, spans = _find_calls(query), []
    for selector in selectors(query):
        start, end = selector.span
        modifiers = _MODIFIERS.match(query, end)
        if not (selector.metric and modifiers):
            continue
        function, call = next(((name, span) for name, span in calls if span[0] < start < span[1]), ("", None))
        reads_samples = modifiers["range"] or function == "timestamp"
        spans.append(call if call and reads_samples else (start, modifiers.end()))
    return sorted({span for span in spans if not any(other[0] < span[0] < other[1] for other in spans)})


def _find_calls(query: str) -> list[tuple[str, tuple[int, int]]]:
    """Find each call's function and span. A call comes before those that enclose it."""
    opened: list[re.Match[str]] = []
    calls = []
    for token in _PARENTHESIS.finditer(query):
        if token["open"]:
            opened.append(token)
        elif token["close"] and opened:
            opening = opened.pop()
            if opening["function"]:
                calls.append((opening["function"], (opening.start(), token.end())))
    return calls


def moves_in_time(query: str) -> bool:
    """Whether `@` or a negative `offset` could make it read later than the range that it is asked for."""
    code = re.sub(rf"{_STRING}|#[^\n]*", " ", query)
    return bool(re.search(r"@|\boffset\b(?!\s*\d\w*)", code, re.IGNORECASE))


def strip_filter(query: str) -> str | None:
    """`x` for `x > 0`: the expression whose samples a final comparison filters."""
    found = _FILTER.fullmatch(query)
    return found[1].strip() if found else None


def any_of(names: list[str]) -> str:
    """What goes between the quotes of `label=~"..."` to match exactly these values."""
    pattern = "|".join(_REGEX_SPECIAL.sub(r"\\\g<0>", name) for name in names)
    return json.dumps(pattern, ensure_ascii=False)[1:-1]


def _parse_matchers(selector: str) -> tuple[Matcher, ...]:
    return tuple(Matcher(_unquote(label), op, _unquote(value)) for label, op, value in _MATCHER.findall(selector))


def _unquote(text: str) -> str:
    if text[0] in "\"'":
        return re.sub(r"""\\([\\"'])""", r"\1", text[1:-1])
    return text.strip("`")
