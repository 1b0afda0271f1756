"""Secrets become [masked]. Every pattern runs in linear time, and masking twice changes nothing more."""

import re
from typing import Any

from .prefilter import prefilter

MASK = "[masked]"

# A name is a secret's if it ends in one of these: `access_token` is, `inputTokens` and `token_count` are not.
_NAME = (
    r"(?:passw(?:or)?ds?|pwd|passphrase|secrets?|token|(?:api|access|private|secret)[-_ ]?keys?)"
    r"(?:[-_]?(?:value|hash|base|string|prod|\d{1,2}))?"
)
_HEADER = r"(?:authorization|cookie)"
_SECRET_KEY = re.compile(rf"(?:{_NAME}|{_HEADER}s?)\s*+\Z", re.IGNORECASE)

# A quoted value, also as it looks inside other JSON. One that is cut short runs to the end of its line.
_QUOTED = r"""\\"(?:[^"\\\n]|\\[^"\n])*+(?:\\")?|"(?:[^"\\\n]|\\.|"")*+"?|'(?:[^'\\\n]|\\.|'')*+'?"""
_CLOSE = r"""(?:\\?["'])?"""
_BARE = r"""(?:[^\s"'\\&]|["'\\]++(?=\w))++"""
_WORD = r"""(?:[^\s;"'\\]|(?<==)"[^\s";]*+"|["'\\]++(?=\w))"""

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{0,40}-----|\Z)", re.DOTALL
)
_KNOWN_TOKEN = re.compile(
    r"(?<![\w-])eyJ[\w-]{5,}+\.[\w-]{2,}+\.[\w-]*+"  # JWT
    r"|(?<![A-Za-z0-9])(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+"
    r"|gl(?:pat|sa|dt|rt)[-_][\w-]{16,}+|xox[abeprs]-[\w-]{10,}+|AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+"
    r"|[sr]k_(?:live|test)_\w{16,}+|ATATT[\w=-]{20,}+|LTAI[A-Za-z0-9]{12,}+|clg_[\w-]{30,}+)"
    r"|(?<![\w-])sk-(?:(?:ant|proj|svcacct)-[\w-]{20,}+|[A-Za-z0-9]{20,}+)",
    re.ASCII,
)
# Each of these has the groups `lead`, which stays, and `value`, which goes.
_VALUES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"""(?P<lead>://[^\s:/@"]{0,256}+:)(?P<value>[^\s/"]{1,1024})(?=@)""",
        rf"(?P<lead>authorization{_CLOSE}[ \t]*+[:=][ \t]*+)"
        rf"(?P<value>{_QUOTED}|\[masked\]|(?:bearer|basic|token|negotiate)[ \t]++{_BARE}|[^\r\n]++)",
        rf"(?P<lead>cookie{_CLOSE}[ \t]*+[:=][ \t]*+\[?(?!masked\]))"
        rf"(?P<value>{_QUOTED}|{_WORD}++(?:;[ \t]*+{_WORD}++)*+)",
        r"(?P<lead>\bbearer[ \t]++)(?P<value>(?=[\w.~+/-]{0,64}\d)[\w.~+/=-]{16,}+)",
        r"(?P<lead>\bidentified\s++(?:with\s++\S{1,64}+\s++(?:by|as)|by)\s++(?:password\s++)?)"
        rf"(?P<value>{_QUOTED})",
        rf"(?P<lead>\b(?:set\s++password\s++for\s++\S{{1,300}}+\s*+=\s*+(?!password)|password\s*+\(\s*+"
        rf"|(?:with|encrypted|login)\s++password\s++))(?P<value>{_QUOTED})",
        rf"(?P<lead>(?<!\S)--[\w-]{{0,40}}?{_NAME}[ \t]++)(?P<value>{_QUOTED}|(?!-){_BARE})",
    )
]
_GO_DSN = re.compile(r"(?P<lead>(?<![\w.-])[\w.-]{1,64}+:)(?P<value>[^\s/]{1,256})(?=@(?:tcp|unix)\()")
_PARAMETER = re.compile(
    rf"(?P<lead>(?P<name>{_NAME}){_CLOSE}[ \t]*+(?:=>|:=|==?|:)[ \t]*+)(?P<value>{_QUOTED}|{_BARE})", re.IGNORECASE
)
# What SQL compares a column with, when that is no literal: a placeholder, a call or a subquery.
_NO_LITERAL = re.compile(r"(?:\?|\$\d{1,4}|:\w{1,64}|%s|null|true|false|\[masked\])[,;.)\]}]*\Z|[a-z_]{0,32}\(", re.I)
_TRAILING = ",;)]}"

# Most text holds none of these, and then no pattern needs to run. It works on the JSON of a whole step too.
may_hold_secret = prefilter(
    r'passw|pwd|passphrase|secret|token(?:[^s]|s[^"]|$)|authorization|cookie|bearer|identified|@|eyj|a[ks]ia|ltai|sk-'
    r"|(?:api|access|private)[-_ ]?key|github_pat|gh[pousr]_|gl(?:pat|sa|dt|rt)|xox|aiza|ya29|atatt|clg_"
    r"|k_(?:live|test)"
)


def mask_text(text: str) -> str:
    if not may_hold_secret(text.encode(errors="replace")):
        return text
    text = _KNOWN_TOKEN.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    for pattern in _VALUES:
        text = pattern.sub(_without_value, text)
    if "@tcp(" in text or "@unix(" in text:
        text = _GO_DSN.sub(_without_value, text)
    return _PARAMETER.sub(_without_parameter, text)


def _without_value(match: re.Match[str]) -> str:
    value = match["value"]
    if quote := next((mark for mark in ('\\"', '"', "'") if value.startswith(mark)), ""):
        if not value.strip("\\\"'?"):
            return match[0]
        return match["lead"] + quote + MASK + (quote if value.endswith(quote) else "")
    if value.rstrip(_TRAILING) == MASK[:-1]:
        return match[0]
    return match["lead"] + MASK + value[len(value.rstrip(_TRAILING)) :]


def _without_parameter(match: re.Match[str]) -> str:
    value = match["value"]
    column = value.rstrip(_TRAILING + "`").lower()
    joins_columns = "." in column and column.endswith(match["name"].lower())
    return match[0] if joins_columns or _NO_LITERAL.match(value) else _without_value(match)


def mask(value: Any) -> Any:
    """A copy of a JSON value with every secret masked, in keys too."""
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, list):
        if len(value) == 2 and isinstance(value[0], str) and value[0].lower() in _HEADER_NAMES:
            return [value[0], _hidden(value[1])]
        return [mask(item) for item in value]
    if isinstance(value, dict):
        return _mask_object(value)
    return value


_HEADER_NAMES = frozenset(("authorization", "proxy-authorization", "cookie", "set-cookie", "x-api-key"))


def _mask_object(fields: dict[str, Any]) -> dict[str, Any]:
    # Headers and environment variables are often listed as {"name": ..., "value": ...}.
    names_secret = "value" in fields and _is_secret_name(fields.get("name") or fields.get("key"))
    masked: dict[str, Any] = {}
    for number, (key, value) in enumerate(fields.items()):
        name = mask_text(key)
        if name in masked:
            name = f"{name} ({number})"
        masked[name] = _hidden(value) if _is_secret_name(key) or (names_secret and key == "value") else mask(value)
    return masked


def _is_secret_name(name: Any) -> bool:
    return isinstance(name, str) and _SECRET_KEY.search(name[-40:]) is not None


def _hidden(value: Any) -> Any:
    return value if value is None or isinstance(value, bool) or value == "" else MASK
