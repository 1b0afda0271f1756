"""Secrets that follow their name: `password=x`, `"token": "x"`, `**Password:** x`, `--api-key x`, `password is x`."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from . import names, values
from .names import Kind
from .patterns import BREAKS, MASK, QUOTE, WINDOW, Span, is_bare, lazy, line_before, peek_value, read_value

HINT = names.HINT

_EMPHASIS = r"(?:[*_`+]{1,3}+|\}\}|\{color\}|</(?:b|strong|code)>)"
_NAME_AND_SIGN = lazy(
    rf"(?P<tail>{names.STEM}[\w.-]{{0,40}}+)(?:"
    rf"(?:{QUOTE}\]?|\]|{_EMPHASIS}| \([\w ]{{1,20}}+\))?"
    rf"(?P<sign>[ \t]{{0,80}}+(?:=>|:=|[?!]=|={{1,3}}|:(?!:)|：|%3D)(?:{_EMPHASIS}(?=[ \t]))?[ \t]{{0,80}}+)"
    rf"|(?P<comma>{QUOTE},\s{{0,80}}+(?={QUOTE}))"
    r"|(?P<space>\*{0,2}+[ \t]{1,80}+(?:(?:for \S{1,80}+|\d{1,2}:)(?<=:) |(?:for \S{1,80}+ )?"
    r"(?:is now|is|was|(?:set|changed|reset) to|to|->?):? )?|是|为)"
    r"|(?P<item>\r{0,64}+[\n\v][ \t]{0,80}+- ))"
)
_IN_NAME = string.ascii_letters + string.digits + "_.-"
# What may stand between a sign and its value: a YAML tag or anchor, markup, or the bracket of a Go header.
_VALUE_LEAD = lazy(
    r"!!\w{1,10} |&\w{1,40} |\{\{(?=\w{0,80}\d\w{0,80}\}\})|\{(?:code|noformat)\}|<code>|\[(?=[\w])(?!masked)"
)
_ON_NEXT_LINE = lazy(r"\r{0,64}+[\n\v](?P<indent>[ \t]{1,80}+)(?:value: |(?!-|#|[^\s:]{1,80}+:(?!\S)))(?=\S)")
_LIST_ITEM = lazy(r"\r{0,64}+[\n\v][ \t]{0,80}+- (?![^\s:]{1,80}+:(?!\S))")
_COLLECTION = lazy(rf"\[\s{{0,80}}+{QUOTE}[^\[\]]{{0,4096}}+\]|\{{\s{{0,80}}+{QUOTE}[^{{}}]{{0,4096}}+\}}")
_MEMBER = lazy(rf"""["'](?P<word>[^"'\\]{{1,200}}+){QUOTE}(?P<is_key>\s{{0,9}}:)?""")
_NEXT_FIELD = lazy(r"[\w.-]{1,40}+=[^\s=]")
_MORE_WORDS = lazy(r"""(?: (?![\w.-]{1,40}+[=:]|[#(|]|//|- )[^\s"'\\,;]++)*+""")
_UP_TO_SEMICOLON = lazy(r"""\{[^}\n]{1,200}+\}|[^;="'\\\r\n\v]{1,200}(?=;)""")
_SCHEME = lazy(r"(?:bearer|basic|token|negotiate|ntlm|apikey|bot|splunk|geniekey|ssws|key)[ \t]{1,9}+(?=\S)")
_REST_OF_LINE = lazy(r"""(?:[^\r\n\v"'\\]|(?<==)\\*+"[^"\r\n\v]{0,1024}+")*+""")
_COOKIE = r"""(?:(?<==)\{[^\s;]*+|[^\s;"'\\]|(?<==)"[^\s";]{0,1024}+"|["'\\]++(?=\w)|(?<=,)[ ](?=[\w-]{1,64}+=))++"""
_COOKIES = lazy(rf"{_COOKIE}(?:;[ \t]{{0,9}}+{_COOKIE})*+")
_COOKIE_PAIR = lazy(r"(?:[^\s=;]{1,80}+; ?)?[^\s=;]{1,80}+=")
_FAILED_ATTEMPT = lazy(r"\b(?:(?:failed|unable) to|could not|cannot|error) (?:read|get|fetch|load|decrypt|hash|pars)")
# In `print("Password: ", end="")`, the quote after the sign closes a string.
_AFTER_STRING = lazy(r"""[)}\]]{0,9}+(?:,\s|,?\s*+(?:\Z|[\\"'{]))| \+ """)
_ABOUT_OPTION = lazy(r"(?:flag|option|argument|parameter|switch|is|was|or|and|instead|requires|on)\b(?:\s|[.,]?\Z)")
_INSIDE_ID = lazy(r"(?:\barn:[\w:-]{1,100}+|checksum/)\Z")
_NETRC_LOGIN = lazy(r"(?:\A|\s|\")machine\s++\S++\s++login\s++\S++\s++\Z")
_SECOND_VALUE = lazy(rf"(?:{QUOTE})? (?:->|/) ")
_ALONE_BELOW = lazy(r"\s{1,80}+(?:(?:```\w{0,9}+|\{code\}|\{noformat\})\s{1,80}+)?(?=[^\s:=]{7,80}+(?:[\r\n\v]|\Z))")
_KUBERNETES_LABEL = lazy(rf"\b(?:namespace|pod)(?:=|{QUOTE}:)")
_OBJECT_NAME = lazy(rf"{QUOTE}[a-z]{{1,20}}+\d?{QUOTE}", 0)
_CALL = lazy(r"[a-z_.]{1,40}+\(")
# SQL may compare a column with a call, a subquery or another column, none of which is a secret.
_BEFORE_COLUMN = lazy(r"(?:\b(?:where|on|set|having|when|and|or) |[,(] ?)[\w`.]{0,64}\Z")
_SQL_CLAUSE = lazy(r"\b(?:where|join|having|update \S{1,80}+ set)\b")
_SQL_OPERAND = lazy(r"[a-z_]{0,32}+\(|[a-z_`][\w`]{0,64}+\.[a-z_`][\w.`]{0,130}+\Z")


class _Field(NamedTuple):
    """A secret's name, as it was found."""

    name: str
    kind: Kind
    before: str
    """Its line, up to the name."""
    sign: str
    start: int
    """Where its value starts."""

    @property
    def margin(self) -> str:
        """What stands before the name on its line, or in the JSON string that holds the line."""
        return self.before.rpartition('"')[2]

    @property
    def starts_line(self) -> bool:
        return not self.margin.strip(" \t-+*>#")

    @property
    def is_in_sentence(self) -> bool:
        """Whether the name ends a clause. A password may well follow one, unless it tells of a failed attempt."""
        if self.kind is Kind.PASSWORD and not _FAILED_ATTEMPT().search(self.before):
            return False
        return self.name.isalpha() and self.before.endswith(" ") and self.before[-2:-1].isalpha()


def find_assigned(text: str) -> Iterator[Span]:
    position = 0
    while found := _NAME_AND_SIGN().search(text, position):
        position = found.end("tail")
        if field := _read_field(text, found):
            for span in _find_values(text, field) if found["sign"] else _find_unsigned_value(text, field, found):
                yield span
                position = max(position, span.end)


def find_assigned_in_id(text: str) -> Iterator[Span]:
    """Ids are put together from names, as `reset-password:OPS-101` is, so only a plain assignment counts in one."""
    for found in _NAME_AND_SIGN().finditer(text):
        if not found["sign"] or not (field := _read_field(text, found)) or field.kind is Kind.KEY:
            continue
        value = peek_value(text, field.start)
        if not values.is_secret(field.kind, value) or values.is_resource_name(value):
            continue
        is_label = field.sign == ":" and not field.name.isupper() and field.name.lower() not in ("password", "api_key")
        if not is_label and (values.looks_chosen(value) or (field.kind is Kind.PASSWORD and field.sign == "=")):
            yield Span(field.start, field.start + len(value))


def _read_field(text: str, found: re.Match[str]) -> _Field | None:
    line = line_before(text, found.start())
    before = line.rstrip(_IN_NAME)
    name = line[len(before) :] + found["tail"]
    # A label for people has spaces in it: `API key`.
    is_last_word = name.lower().strip("_") == "key" and before.endswith(" ")
    kind = names.classify(before[:-1].rpartition(" ")[2] + " key" if is_last_word else name)
    if kind is None:
        return None
    field = _Field(name, kind, before, found["sign"] or "", found.end())
    if kind is Kind.KEY and not (field.sign and field.starts_line):
        return None  # in a log line it is a row's or a cache's
    if kind is Kind.SECRET and _KUBERNETES_LABEL().search(before) and _OBJECT_NAME().match(text, field.start):
        return None
    return field


def _find_unsigned_value(text: str, field: _Field, found: re.Match[str]) -> Iterator[Span]:
    """With no sign, the next word is a secret only after an option, or if it looks like one."""
    value = peek_value(text, field.start)
    if value.startswith("-") or not values.is_secret(field.kind, value):
        return
    if field.name.startswith("--"):
        is_secret = not _ABOUT_OPTION().match(text, field.start)
    elif found["item"] or _NEXT_FIELD().match(value) or field.kind is Kind.DOUBTFUL:
        is_secret = False
    elif found["comma"]:
        is_secret = field.before.rstrip("\\\"'").endswith(("(", "[")) and values.looks_generated(value)
    elif field.kind is Kind.PASSWORD:
        is_netrc = _NETRC_LOGIN().search(text, max(0, found.start() - WINDOW), found.start())
        is_secret = is_netrc or field.name == "requirepass" or values.looks_chosen(value)
    else:
        # A short hash, or a quoted word after `secret`, only names one.
        is_name = (len(value) < 12 and value.islower()) or (
            field.kind is Kind.SECRET and not is_bare(text, field.start)
        )
        is_secret = values.looks_generated(value) and not is_name and not value.startswith(("(", "["))
    if is_secret:
        yield read_value(text, field.start)


def _find_values(text: str, field: _Field) -> Iterator[Span]:
    start = field.start
    if text[start : start + 1] in BREAKS:
        yield from _find_values_below(text, field)
    elif collection := _COLLECTION().match(text, start):
        yield from _find_collection(field, collection)
    else:
        if lead := _VALUE_LEAD().match(text, start):
            field = field._replace(start=lead.end())
        span = _find_header_value(text, field) if field.kind is Kind.HEADER else None
        if span := span or _find_value(text, field):
            yield span
            # A plan shows `old -> new`, and people write `user / password`.
            second = _SECOND_VALUE().match(text, span.end)
            if second and values.looks_chosen(peek_value(text, second.end())):
                yield read_value(text, second.end())


def _find_value(text: str, field: _Field) -> Span | None:
    value = peek_value(text, field.start)
    if not values.is_secret(field.kind, value):
        return None
    if not is_bare(text, field.start):
        return None if _AFTER_STRING().match(value) else read_value(text, field.start)
    if _is_harmless(text, field, value):
        return None
    span = read_value(text, field.start)
    if (field.before.endswith(";") or value.startswith("{")) and (whole := _UP_TO_SEMICOLON().match(text, field.start)):
        return Span(span.start, max(span.end, whole.end()))  # in a connection string
    if field.kind is Kind.PASSWORD and field.starts_line and field.sign.endswith(" "):
        words = _MORE_WORDS().match(text, span.end)
        return Span(span.start, words.end() if words else span.end)
    return span


def _is_harmless(text: str, field: _Field, value: str) -> bool:
    """Tell from its surroundings that a bare word is no secret."""
    sign = field.sign.strip(" \t*_`")
    if value.startswith(("{", "map[", "&{")) and (":" in value or len(value) == 1):
        return True  # an object, whose own fields are judged
    if sign in (":", "："):
        if _INSIDE_ID().search(field.before):
            return True
        if field.sign == ":" and (values.is_resource_name(value) or field.before.endswith(("/", ":"))):
            if field.name.lower() == "password" and not field.before.endswith(("/", ":")):
                return False
            return not values.looks_generated(value)  # part of an id or of an image's name
        rest = text[field.start : field.start + WINDOW].splitlines()[0]
        if field.is_in_sentence and (_NEXT_FIELD().match(value) or _CALL().match(value)):
            return True
        is_about_path = field.before.endswith("/") and "login/" not in field.before.lower()
        return (is_about_path and not values.looks_generated(value)) or values.is_prose(
            field.kind, rest, field.is_in_sentence
        )
    if field.sign == "= " and _NEXT_FIELD().match(value):
        return True  # an empty value
    if value.lower().startswith("password(") or value.lower() == field.name.lower() != "password":
        return True
    is_operand = _SQL_OPERAND().match(value) and _SQL_CLAUSE().search(field.before)
    is_argument = value == field.name and field.before.endswith(("(", ", "))
    return bool(is_argument or (is_operand and _BEFORE_COLUMN().search(field.before)))


def _find_header_value(text: str, field: _Field) -> Span | None:
    """Find a header's value of several words: `Bearer x`, `Digest a="x", b="y"` or `a=x; b=y`."""
    start = field.start
    if scheme := _SCHEME().match(text, start):
        credential = peek_value(text, scheme.end())
        is_message = values.is_prose(Kind.TOKEN, text[scheme.end() : scheme.end() + WINDOW], False)
        if is_message or not values.is_secret(Kind.TOKEN, credential):
            return None
        return Span(start, read_value(text, scheme.end()).end)
    if "cookie" in field.name.lower():
        whole = _COOKIE_PAIR().match(text, start) and _COOKIES().match(text, start)
    else:
        parameter = text[start : start + WINDOW].partition(" ")[2]
        has_scheme = text[start].isupper() and (_COOKIE_PAIR().match(parameter) or values.looks_generated(parameter))
        whole = has_scheme and _REST_OF_LINE().match(text, start)
    return Span(start, start + len(whole[0].rstrip(",;)]"))) if whole and is_bare(text, start) else None


def _find_values_below(text: str, field: _Field) -> Iterator[Span]:
    """Find a YAML value, or a list of them, that starts on the next line."""
    alone = _ALONE_BELOW().match(text, field.start)
    if alone and values.looks_generated(value := peek_value(text, alone.end())) and not values.is_placeholder(value):
        yield read_value(text, alone.end())
        return
    if not field.starts_line:
        return
    below = _ON_NEXT_LINE().match(text, field.start)
    if below and len(below["indent"]) > len(field.margin):
        if span := _find_value(text, field._replace(start=below.end())):
            yield span
        return
    position = field.start
    while (item := _LIST_ITEM().match(text, position)) and values.is_secret(field.kind, peek_value(text, item.end())):
        span = read_value(text, item.end())
        yield span
        position = span.end + (span.start - item.end())  # past the closing quote too


def _find_collection(field: _Field, collection: re.Match[str]) -> Iterator[Span]:
    """Find a JSON list or object of secrets, which becomes one masked string."""
    members = list(_MEMBER().finditer(collection[0]))
    keys = [member["word"] for member in members if member["is_key"]]
    if (keys and field.kind is Kind.DOUBTFUL) or any(names.describes_secret(k) or names.classify(k) for k in keys):
        return
    if any(values.is_secret(field.kind, member["word"]) for member in members if not member["is_key"]):
        opening = collection[0][1:].lstrip()
        quote = opening[: len(opening) - len(opening.lstrip("\\")) + 1]
        yield Span(*collection.span(), quote + MASK + quote)
