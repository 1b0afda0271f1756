"""SQL as it may stand in a statement, which customers read."""

import re

from ....domain.text import clip

_VALUE = re.compile(
    r"""\[arguments:.* | /\*.*?(?:\*/|$) | (?:--\s|\#).*
    | (?:\b[xbn]|\b_\w+\ ?)?'(?:[^'\\]|\\.|'')*'? | "(?:[^"\\]|\\.|"")*"?
    | (?<![\w`$])(?:0x[0-9a-f]+|-?\d*\.?\d+(?:e[+-]?\d+)?)(?![\w`])""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_ROWS = re.compile(r"\((?:[…, ]|\bnull\b|\btrue\b|\bfalse\b)*…[^()]*\)?(?:\s*,\s*\([^()]*\)?)*", re.IGNORECASE)
_LONGEST = 200


def remove_values(sql: str) -> str:
    """Mark each value, comment and list of rows as an omission. They are one row's data, and may be personal."""
    return _ROWS.sub("(…)", _VALUE.sub("…", " ".join(sql.split()))).rstrip("; ")


def quote_sql(sql: str) -> str:
    return f'"{clip(remove_values(sql), _LONGEST)}"'
