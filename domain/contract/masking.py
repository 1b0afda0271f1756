"""Secrets become [masked]. Every pattern runs in linear time, and masking twice changes nothing more."""

import re
import string
from typing import Any

from ..text import prefilter

MASK = "[masked]"

# A name is a secret's if it ends in one of these: `access_token` is, `inputTokens` and `token_count` are not.
_NAME = (
    r"(?:passw(?:or)?ds?|pwd|passphrase|secrets?|token|(?:api|access|private|secret)[-_ ]?keys?"
    r"|(?:db|pg|mysql|redis|smtp|admin|root|user)[-_]?pass)"
    r"(?:[-_]?(?:value|hash|base|string|prod|staging|dev|new|old|plain|confirm(?:ation)?|\d{1,2}))?"
)
_HEADER = r"(?:authorization|cookie)"
_SECRET_KEY = re.compile(rf"(?:{_NAME}|{_HEADER}s?)\s*+\Z", re.IGNORECASE)
_TOKEN_COUNT = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:(?:input|output|prompt|completion|total|max|num|per|first)[-_]?token)\Z"
)

# A quoted value, also as it looks inside other JSON. One that is cut short runs to the end of its line.
_QUOTED = (
    r"""\\"(?:[^"\\\n]|\\[^"\n])*+(?:\\")?|\\'(?:[^'\\\n]|\\[^'\n])*+(?:\\')?"""
    r"""|"(?:[^"\\\n]|\\.|"")*+"?|'(?:[^'\\\n]|\\.|'')*+'?"""
)
_NESTED = r"""\[\s?\\?["'][^\[\]\n]*+\]|\{\s?\\?["'][^{}\n]*+\}"""
_CLOSE = r"""(?:\\?["'])?"""
_BARE = r"""(?:[^\s"'\\&]|["'\\]++(?=\w))++"""
_WORD = r"""(?:(?<==)\{[^\s;]*+|[^\s;"'\\]|(?<==)"[^\s";]*+"|["'\\]++(?=\w)|(?<=,)[ ](?=[\w-]{1,64}+=))"""
_NOT_SQL = r"(?!(?:\?|\$\d{1,4}|%s)(?:[\s,)]|;?\Z))"
_AFTER_ESCAPE = r"(?<=%[0-9A-F]{2})|(?<=\\[nrt])"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{0,40}-----|\Z)", re.DOTALL
)
_KNOWN_TOKEN = re.compile(
    rf"(?:(?<![\w-])|{_AFTER_ESCAPE})eyJ[\w-]{{5,}}+\.[\w-]{{2,}}+\.[\w-]*+"  # JWT
    rf"|(?:(?<![A-Za-z0-9])|{_AFTER_ESCAPE})"
    r"(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+"
    r"|gl(?:pat|sa|dt|rt)[-_][\w-]{16,}+|xox[abeprs]-[\w-]{10,}+|AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+"
    r"|[sr]k_(?:live|test)_\w{16,}+|ATATT[\w=-]{20,}+|LTAI[A-Za-z0-9]{12,}+|clg_[\w-]{30,}+)"
    r"|(?<![\w-])sk-(?:(?:ant|proj|svcacct)-[\w-]{20,}+|[A-Za-z0-9]{20,}+)",
    re.ASCII,
)
# Each of these has the groups `lead`, which stays, and `value`, which goes.
_VALUES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"""(?P<lead>://[^\s:/"]{0,256}+:)(?P<value>[^\s/"]{1,1024})(?=@)""",
        r"""(?P<lead>://[^\s:/@"\[]{0,256}+:)(?P<value>(?!\d{1,5}[/?#])[^\s@"]{1,256}+)(?=@)""",  # one with a slash
        rf"(?P<lead>authorization{_CLOSE}[ \t]*+[:=][ \t]*+){_NOT_SQL}"
        rf"(?P<value>{_QUOTED}|\[masked\]|(?:bearer|basic|token|negotiate)[ \t]++{_BARE}|[^\r\n]++)",
        rf"(?P<lead>cookie{_CLOSE}[ \t]*+[:=][ \t]*+\[?(?!masked\])){_NOT_SQL}"
        rf"(?P<value>{_QUOTED}|{_WORD}++(?:;[ \t]*+{_WORD}++)*+)",
        r"(?P<lead>\bbearer[ \t]++)(?P<value>(?=[\w.~+/-]{0,64}\d)[\w.~+/=-]{16,}+)",
        r"(?P<lead>\bidentified\s++(?:with\s++\S{1,64}+\s++(?:by|as)|by)\s*+(?:password\s*+)?)"
        rf"(?P<value>{_QUOTED})",
        rf"(?P<lead>\b(?:set\s++password\s++for\s++\S{{1,300}}+\s*+=\s*+(?!password)|password\s*+\(\s*+"
        rf"|(?:with|encrypted|login)\s++password\s++))(?P<value>{_QUOTED})",
        rf"(?P<lead>(?<!\S)--[\w-]{{0,40}}?{_NAME}[ \t]++)(?P<value>{_QUOTED}|(?!-){_BARE})",
    )
]
_GO_DSN = re.compile(r"(?P<lead>(?<![\w.-])[\w.-]{1,64}+:)(?P<value>[^\s/]{1,256})(?=@(?:tcp|unix)\()")
_PARAMETER = re.compile(
    rf"(?P<lead>(?P<name>{_NAME}){_CLOSE}(?P<sign>[ \t]*+(?:=>|:=|==?|:)[ \t]*+))"
    rf"(?P<value>{_QUOTED}|{_NESTED}|{_BARE})",
    re.IGNORECASE,
)
_NESTED_VALUE = re.compile(_NESTED)
_NO_VALUE = re.compile(r"(?:\?|\$\d{1,4}|:\w{1,64}|%s|null|true|false|\[masked\])[,;.)\]}]*\Z", re.IGNORECASE)
# SQL may compare such a column with a call, a subquery or another column, none of which is a secret.
_SQL_WORDS = frozenset(("where", "join", "having"))
_BEFORE_COLUMN = (" where", " on", " set", " having", " when", " and", " or", ",", "(")
_IN_COLUMN = string.ascii_lowercase + string.digits + "_.`"
_CALL = re.compile(r"[a-z_]{0,32}\(", re.IGNORECASE)
_COLUMN = re.compile(r"[a-z_`][\w`]{0,64}\.[a-z_`][\w.`]{0,130}[,;)]*\Z", re.IGNORECASE)
_LOOK_BACK = 200
_SHORT_SUFFIX = 5
_MOST_PASSES = 3
_TRAILING = ",;)]}"

# Most text holds none of these, and then no pattern needs to run. It works on the JSON of a whole step too.
may_hold_secret = prefilter(
    r'pass(?:[^eai]|$)|pwd|secret|token(?:[^s]|s[^"]|$)|authorization|cookie|bearer|identified|@|eyj|a[ks]ia|ltai|sk-'
    r"|(?:api|access|private)[-_ ]?key|github_pat|gh[pousr]_|gl(?:pat|sa|dt|rt)|xox|aiza|ya29|atatt|clg_"
    r"|k_(?:live|test)"
)


def mask_text(text: str, is_name: bool = False) -> str:
    """In a name, as in the id `get-token:2`, a bare colon need not start a value."""
    if not may_hold_secret(text.encode(errors="replace")):
        return text
    for _ in range(_MOST_PASSES):  # in a jumble of marks, one pattern's mask can complete another's match
        text, before = _masked_once(text, is_name), text
        if text == before:
            break
    return text


def _masked_once(text: str, is_name: bool) -> str:
    text = _KNOWN_TOKEN.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    for pattern in _VALUES:
        text = pattern.sub(_without_value, text)
    if "@tcp(" in text or "@unix(" in text:
        text = _GO_DSN.sub(_without_value, text)
    return _PARAMETER.sub(lambda match: match[0] if _is_harmless(match, is_name) else _without_value(match), text)


def _without_value(match: re.Match[str]) -> str:
    value = match["value"]
    if quote := next((mark for mark in ('\\"', "\\'", '"', "'") if value.startswith(mark)), ""):
        if not value.strip("\\\"'?"):
            return match[0]
        return match["lead"] + quote + MASK + (quote if value.endswith(quote) else "")
    if value.rstrip(_TRAILING) == MASK[:-1]:
        return match[0]
    if _NESTED_VALUE.fullmatch(value):
        quote = '\\"' if '\\"' in match["lead"] else '"'
        return match["lead"] + quote + MASK + quote
    return match["lead"] + MASK + value[len(value.rstrip(_TRAILING)) :]


def _is_harmless(match: re.Match[str], is_name: bool) -> bool:
    name, sign, value = match["name"], match["sign"], match["value"]
    if _NO_VALUE.match(value):
        return True
    before = match.string[max(0, match.start() - _LOOK_BACK) : match.start()]
    if is_name and sign == ":" and (len(value) <= _SHORT_SUFFIX or (before[-1:] + name).lower() == "-token"):
        return True
    if value.rstrip(_TRAILING + ".").isdecimal():
        return _TOKEN_COUNT.search(before[-20:] + name) is not None
    if value.lower().startswith("password("):  # its argument is masked already
        return True
    no_literal = _CALL.match(value) or _COLUMN.match(value) or value.lower() == name.lower()
    return bool(no_literal and sign.strip() == "=" and _starts_operand(before))


def _starts_operand(before: str) -> bool:
    words = before.lower().rstrip(_IN_COLUMN).split()
    is_sql = not _SQL_WORDS.isdisjoint(words) or ("update" in words and "set" in words)
    return is_sql and f" {words[-1]}".endswith(_BEFORE_COLUMN)


def mask(value: Any, field: str | None = "") -> Any:
    """A copy of a JSON value with every secret masked, in keys too. `field` is None in a sender's own JSON."""
    if isinstance(value, str):
        return mask_text(value, field in _NAME_FIELDS)
    if isinstance(value, list):
        # Headers are also listed as pairs, or as names and values in turn.
        paired = not len(value) % 2 and field != "handoffFields"
        hides = {n + 1 for n in range(0, len(value), 2) if _is_header(value[n])} if paired else ()
        return [_hidden(item) if index in hides else mask(item, field) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return _mask_object(value, is_free=field is None)
    return value


_HEADER_NAMES = frozenset(("authorization", "proxy-authorization", "cookie", "set-cookie", "x-api-key"))
# The contract's fields that hold names. Masking must not make two of them equal.
_NAME_FIELDS = frozenset(
    {"run", "id", "scenario", "queryId", "queryIds", "ref", "refs", "artifactRefs", "rerunOf", "supportedBy"}
    | {"linkKey", "threadId", "instance"}
)
_FREE_FIELDS = frozenset(("meta", "report", "request", "labels"))


def _is_header(item: Any) -> bool:
    return isinstance(item, str) and item.lower() in _HEADER_NAMES


def _mask_object(fields: dict[str, Any], is_free: bool) -> dict[str, Any]:
    # Headers and environment variables are often listed as {"name": ..., "value": ...}.
    names_secret = any(_is_secret_name(fields.get(key)) for key in ("name", "key", "Name", "Key"))
    masked: dict[str, Any] = {}
    for number, (key, value) in enumerate(fields.items()):
        name = mask_text(key)
        if name in masked:
            name = f"{name} ({number})"
        is_count = type(value) in (int, float) and _TOKEN_COUNT.search(key[-40:])
        is_secret = (_is_secret_name(key) and not is_count) or (names_secret and key in ("value", "Value"))
        masked[name] = _hidden(value) if is_secret else mask(value, None if is_free or key in _FREE_FIELDS else key)
    return masked


def _is_secret_name(name: Any) -> bool:
    return isinstance(name, str) and _SECRET_KEY.search(name[-40:]) is not None


def _hidden(value: Any) -> Any:
    return value if value is None or isinstance(value, bool) or value == "" else MASK
