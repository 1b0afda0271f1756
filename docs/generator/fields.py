"""A table of a pydantic model's fields. A field's meaning is the docstring that follows it."""

import ast
import inspect
import json
from collections.abc import Collection, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from blocks import list_as_code, read_docstring, table
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from causelog.domain.values import Time

_PLAIN = {str: "text", int: "integer", float: "number", bool: "boolean", Path: "path", Any: "any JSON"}


def describe_fields(model: type[BaseModel], without: Collection[str] = (), prefix: str = "") -> str:
    """With a prefix, the fields are named as environment variables."""
    meanings = _read_meanings(model)
    rows = [
        (
            f"`{prefix + name.upper() if prefix else field.alias or name}`",
            _name_type(field.rebuild_annotation()),
            _write_default(field),
            meanings.get(name, ""),
        )
        for name, field in model.model_fields.items()
        if name not in without
    ]
    return table(("name", "type", "default", "meaning"), rows)


def describe_parts(*models: type[BaseModel]) -> Iterator[str]:
    """Describes each model that these hold, at any depth, once."""
    parts = {part for model in models for part in _find_parts(model)}
    for part in sorted(parts, key=lambda part: part.__name__):
        yield from (f"### {part.__name__} object", read_docstring(part), describe_fields(part))


def _find_parts(model: type[BaseModel]) -> Iterator[type[BaseModel]]:
    for field in model.model_fields.values():
        for part in _find_models(field.annotation):
            yield part
            yield from _find_parts(part)


def _find_models(annotation: Any) -> Iterator[type[BaseModel]]:
    if _is_model(annotation):
        yield annotation
    for argument in get_args(annotation):
        yield from _find_models(argument)


def _is_model(annotation: Any) -> bool:
    return get_origin(annotation) is None and inspect.isclass(annotation) and issubclass(annotation, BaseModel)


def _name_type(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return "time" if get_args(Time)[1] in arguments else _name_type(arguments[0])
    if origin is Literal:
        return list_as_code(arguments)
    if origin in (Union, UnionType):
        return " or ".join(_name_type(argument) for argument in arguments if argument is not NoneType)
    if origin in (list, tuple, frozenset):
        return f"list of {_name_type(arguments[0])}"
    if origin is dict:
        return "object" if arguments[1] is Any else f"map to {_name_type(arguments[1])}"
    if _is_model(annotation):
        return f"[{annotation.__name__}](#{annotation.__name__.lower()}-object)"
    return _PLAIN[annotation]


def _write_default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, "", (), [], {}) or isinstance(field.default, BaseModel):
        return ""
    return f"`{json.dumps(field.default)}`"


@cache
def _read_meanings(model: type[BaseModel]) -> dict[str, str]:
    # pydantic can read these itself, but would then parse the source at each start of the command.
    meanings = {}
    for owner in reversed(model.__mro__):
        if owner.__module__.startswith("causelog."):
            for statement, following in pairwise(_parse_classes(inspect.getfile(owner))[owner.__name__].body):
                match statement, following:
                    case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                        meanings[name] = text
    return meanings


@cache
def _parse_classes(file: str) -> dict[str, ast.ClassDef]:
    return {node.name: node for node in ast.parse(Path(file).read_bytes()).body if isinstance(node, ast.ClassDef)}
