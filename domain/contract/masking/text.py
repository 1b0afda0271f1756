"""Masking a text: each finder says where secrets stand, and those places are replaced.

Before a step is judged or stored, these become `[masked]`, in JSON at any depth and in text, escaped or not:

- the value of a name like a password, secret, token, API key, `Authorization` or `Cookie`: in JSON, YAML, `.env`,
  INI, TOML, HCL, XML, `name`/`value` lists, options, wiki or Markdown labels and tables, CSV, TSV and psql tables,
  and the values of an `INSERT`;
- a salt, and a setting named `key` with a random value;
- the data of a Kubernetes Secret;
- a password in a URL, a connection string, SQL (`IDENTIFIED BY`) or a well-known command (`mysql -p`, `curl -u`);
- private keys, JWTs, bearer tokens, signed URLs' signatures, chat webhooks, and well-known vendors' tokens.

What only speaks of a secret stays: errors (`invalid token: expired`), names and references (`secretName: db`),
paths, placeholders, counts, digests and other SQL. Masking again changes nothing.

Ids are never masked, since two could become one. The id of a run, scenario, step, query, call or fix, and each
reference to one, is kept exactly. One that holds a secret (`job?token=Zq81x7Lm`) is refused, and its step not
recorded.

Masking goes by pattern. It misses personal data, a table with no heading, a secret with neither a name nor a known
form, and one that reads like a message or a Secret's name (`secret: my-db`). Erase a run that holds one.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from ...errors import UserError
from ...text import prefilter
from . import assignments, commands, delimited, documents, kubernetes, shapes
from .patterns import Span, reveal_escapes

_Finder = Callable[[str], Iterator[Span]]

# A finder runs only on a text that holds its hint.
_FINDERS: dict[_Finder, str] = {
    shapes.find_tokens: shapes.TOKEN_HINT,
    shapes.find_in_addresses: shapes.ADDRESS_HINT,
    assignments.find_assigned: assignments.HINT,
    commands.find_in_commands: commands.HINT,
    commands.find_in_sql: commands.SQL_HINT,
    kubernetes.find_secret_data: kubernetes.HINT,
}
# These need a secret's name as well.
_LAYOUT_FINDERS: dict[_Finder, str] = {
    documents.find_in_pairs: documents.PAIR_HINT,
    documents.find_in_elements: documents.ELEMENT_HINT,
    documents.find_in_tables: documents.TABLE_HINT,
    delimited.find_in_delimited: delimited.HINT,
    commands.find_in_inserts: commands.INSERT_HINT,
}
_ANY_HINT = "|".join(_FINDERS.values())
_ID_FINDERS = (shapes.find_tokens, shapes.find_in_addresses, assignments.find_assigned_in_id)
_MOST_PASSES = 4

_test_for = cache(prefilter)


def may_hold_secret(content: bytes) -> bool:
    """Tell in one quick pass whether any finder needs to run. This works on the JSON of a whole step too."""
    return _test_for(_ANY_HINT)(content)


def mask_text(text: str) -> str:
    """Replace each secret in a text."""
    for _ in range(_MOST_PASSES):  # in a jumble of marks, one mask can bring another secret to light
        masked = replace_spans(text, _find_secrets(text))
        if masked == text:
            break
        text = masked
    return text


def _find_secrets(text: str) -> list[Span]:
    content = text.encode(errors="replace")
    if not may_hold_secret(content):
        return []
    finders = _FINDERS | _LAYOUT_FINDERS if _test_for(assignments.HINT)(content) else _FINDERS
    revealed = reveal_escapes(text)
    content = revealed.encode(errors="replace")
    return [span for find, hint in finders.items() if _test_for(hint)(content) for span in find(revealed)]


def replace_spans(text: str, spans: Iterable[Span]) -> str:
    """Replace each span. Those that overlap become one."""
    pieces, position = [], 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if position <= span.start < span.end:
            pieces += [text[position : span.start], span.replacement]
        if span.start < span.end:
            position = max(position, span.end)
    return "".join([*pieces, text[position:]])


def id_holds_secret(text: str) -> bool:
    return may_hold_secret(text.encode(errors="replace")) and any(any(find(text)) for find in _ID_FINDERS)


class SecretInId(UserError):
    def __init__(self, field: str) -> None:
        super().__init__(f"`{field}` holds a secret, and ids are never masked. Choose one without the secret.")


def check_id(text: str, field: str = "id") -> str:
    """Return an id as it is, or refuse it if it holds a secret. Masking it could make two ids one."""
    if id_holds_secret(text):
        raise SecretInId(field)
    return text
