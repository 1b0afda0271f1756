"""Masking JSON, where a key, a neighbour in a list or the kind of an object can mark a secret."""

import re
from itertools import pairwise
from typing import Any

from ...values import Json
from . import names, values
from .commands import find_in_commands
from .kubernetes import DATA_FIELDS, is_secret_object
from .names import Kind
from .patterns import MASK
from .text import check_id, id_holds_secret, mask_text, may_hold_secret

# The contract's ids, and the fields that refer to them.
_ID_FIELDS = frozenset(
    {"run", "id", "scenario", "queryId", "callId", "ref"}
    | {"queryIds", "refs", "artifactRefs", "rerunOf", "supportedBy"}
)
# Other names that are compared. They are read as ids are, but a secret in one is only masked.
_NAME_FIELDS = frozenset(("linkKey", "threadId", "instance", "ticket", "handoffFields"))
# The sender's own JSON, in which `id` is a key like any other.
_FREE_FIELDS = frozenset(("meta", "report", "request", "labels", "arguments", "output"))
_HEADER_NAMES = frozenset(("authorization", "proxy-authorization", "cookie", "set-cookie", "x-api-key"))
_OPTION = re.compile(r"--?[\w.-]{1,80}")
_NAME_KEYS = ("name", "key", "Name", "Key", "ParameterKey", "Variable_name")
_VALUE_KEYS = ("value", "Value", "ParameterValue", "values")
_BESIDE_A_LOOKUP_KEY = (*_VALUE_KEYS, "count", "doc_count")
_COLUMN_KEYS = ("columns", "headers", "header", "fields")
_ROW_KEYS = ("rows", "data", "values", "records")


def mask_step(step: Json) -> Json:
    """Return a masked copy of a step with its ids unchanged. Raises UserError if an id holds a secret."""
    return _mask_object(step, in_contract=True)


def _mask_contract_field(field: str, value: Any) -> Any:
    if field in _FREE_FIELDS:
        return mask(value)
    if isinstance(value, dict):
        return _mask_object(value, in_contract=True)
    if isinstance(value, list):
        return [_mask_contract_field(field, item) for item in value]
    if isinstance(value, str) and field in _ID_FIELDS:
        return check_id(value, field)
    if isinstance(value, str) and field in _NAME_FIELDS and " " not in value and not id_holds_secret(value):
        return value
    return mask(value)


def mask(value: Any) -> Any:
    """Return a copy of any JSON value with every secret masked, in keys too."""
    if isinstance(value, str):
        return mask_text(value) if may_hold_secret(value.encode(errors="replace")) else value
    if isinstance(value, list):
        return _mask_list(value)
    if isinstance(value, dict):
        return _mask_object(value, in_contract=False)
    return value


def _mask_object(fields: Json, in_contract: bool) -> Json:
    # Headers and environment variables are often listed as {"name": ..., "value": ...}.
    named = [fields[key] for key in _NAME_KEYS if isinstance(fields.get(key), str)]
    kind_of_value = next(filter(None, map(names.classify, named)), None)
    masked: Json = {}
    for number, (key, value) in enumerate(fields.items()):
        name = mask(key)
        if name in masked:
            name = f"{name} ({number})"
        if key in DATA_FIELDS and isinstance(value, dict) and is_secret_object(fields):
            masked[name] = {mask(entry): MASK if content else content for entry, content in value.items()}
        elif key in _ROW_KEYS and isinstance(value, list) and any(columns := _classify_columns(fields)):
            masked[name] = [_mask_row(columns, row) for row in value]
        elif kind := kind_of_value if key in _VALUE_KEYS else _classify_field(key, fields):
            masked[name] = _mask_named(kind, value)
        else:
            masked[name] = _mask_contract_field(key, value) if in_contract else mask(value)
    return masked


def _classify_columns(table: Json) -> list[Kind | None]:
    """Say what each column holds, in a query's result such as {"columns": [...], "rows": [[...]]}."""
    columns = next((table[key] for key in _COLUMN_KEYS if isinstance(table.get(key), list)), ())
    return [_classify_key(column.get("name") if isinstance(column, dict) else column) for column in columns]


def _mask_row(columns: list[Kind | None], row: Any) -> Any:
    if not isinstance(row, list) or len(row) != len(columns):
        return mask(row)
    return [_mask_named(kind, cell) if kind else cell for kind, cell in zip(columns, _mask_list(row), strict=True)]


def _classify_field(key: Any, fields: Json) -> Kind | None:
    """Classify a key, unless its neighbours show that it only names something."""
    kind = _classify_key(key)
    if kind is Kind.KEY and any(neighbour in fields for neighbour in _BESIDE_A_LOOKUP_KEY):
        return None
    if kind is Kind.SECRET and "namespace" in fields and isinstance(fields[key], str):
        return Kind.DOUBTFUL
    return kind


def _classify_key(key: Any) -> Kind | None:
    """A key may also be a whole message or a series, whose words name nothing."""
    is_name = isinstance(key, str) and key.count(" ") < 4 and MASK not in key and "=" not in key
    return names.classify(key) if is_name else None


def _mask_named(kind: Kind, value: Any) -> Any:
    """Mask a value whose name is a secret's."""
    return MASK if _holds_secret(kind, value) else mask(value)


def _holds_secret(kind: Kind, value: Any) -> bool:
    if isinstance(value, dict):
        # A reference, a schema or a group of settings is judged field by field.
        is_described = kind is Kind.DOUBTFUL or any(names.describes_secret(k) or names.classify(k) for k in value)
        return not is_described and any(_holds_secret(kind, item) for item in value.values())
    if isinstance(value, list):
        return any(_holds_secret(kind, item) for item in value)
    if value is None or isinstance(value, bool | float):
        return False
    return values.is_secret(kind, str(value))


def _mask_list(items: list[Any]) -> list[Any]:
    masked = [mask(item) for item in items]
    if len(items) % 2 == 0:
        # Headers and settings are also listed as pairs, or as names and values in turn.
        for index in range(0, len(items), 2):
            if isinstance(name := items[index], str) and _is_pair(name, items[index + 1], len(items)):
                masked[index + 1] = MASK
    if any(isinstance(item, str) and item.startswith("-") for item in masked):
        return _mask_arguments(_mask_options(masked))
    return masked


def _is_pair(name: str, value: Any, length: int) -> bool:
    if name.lower() in _HEADER_NAMES:
        return _holds_secret(Kind.HEADER, value)
    kind = _classify_key(name) if length == 2 and isinstance(value, str) else None
    return kind is not None and values.is_secret(kind, value) and values.looks_generated(value[:200])


def _mask_options(arguments: list[Any]) -> list[Any]:
    """Mask each argument that follows an option such as `--password`."""
    masked = arguments[:1]
    for option, value in pairwise(arguments):
        is_option = isinstance(option, str) and _OPTION.fullmatch(option)
        kind = names.classify(option) if is_option and not str(value).startswith("-") else None
        masked.append(MASK if kind and _holds_secret(kind, value) else value)
    return masked


def _mask_arguments(arguments: list[Any]) -> list[Any]:
    """Mask a command that is given as a list, by reading it as one line in which each argument is one word."""
    words = ["_".join(item.split()) if isinstance(item, str) else "?" for item in arguments]
    line = " ".join(words)
    if not may_hold_secret(line.encode(errors="replace")):
        return arguments
    starts = sorted((span.start for span in find_in_commands(line)), reverse=True)
    masked, word_start = [], 0
    for argument, word in zip(arguments, words, strict=True):
        offsets = []
        while starts and starts[-1] <= word_start + len(word):
            offsets.append(starts.pop() - word_start)
        # An argument of several words may be a script, which was masked as a text.
        is_secret = offsets and isinstance(argument, str) and (offsets[0] == 0 or argument == word)
        masked.append(argument[: offsets[0]] + MASK if is_secret and MASK not in argument else argument)
        word_start += len(word) + 1
    return masked
