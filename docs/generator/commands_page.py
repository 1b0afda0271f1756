"""The page of commands, from their help."""

import inspect
from collections.abc import Iterator
from typing import Any

from blocks import section, table
from typer.main import get_command

from causelog.cli.app import app
from causelog.projections.filters import RunFilter

_FILTERS = """A run must pass each filter that is given, and names ignore case. `(none)` asks for what has no build or
ticket. Within those runs, a total counts only what has the provider, tool, code, model or support asked for. The API
takes the same filters in camel case."""


def write_commands() -> Iterator[str]:
    yield from ("# Commands", "Each command exits 2 on a mistake in its input or settings.")
    commands = dict(_list_commands(get_command(app), "causelog"))
    for name, command in commands.items():
        own = [parameter for parameter in command.params if not _is_filter(parameter)]
        yield from (f"## `{name}`", inspect.cleandoc(command.help), _describe_options(own))
        if len(own) < len(command.params):
            yield "It also takes [the filters](#filters)."
    yield from ("## Filters", _FILTERS, _describe_options(list(filter(_is_filter, commands["causelog runs"].params))))
    yield from section("Search and totals", "ledger.search")
    yield from section("Times", "domain.times")
    yield from section("CSV", "projections.spreadsheet")
    yield from section("Faults that verify finds", "ledger.integrity.findings")


def _list_commands(group: Any, name: str) -> Iterator[tuple[str, Any]]:
    for word, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from _list_commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def _is_filter(parameter: Any) -> bool:
    field = RunFilter.model_fields.get(parameter.name)
    return field is not None and field.description == parameter.help


def _describe_options(parameters: list[Any]) -> str:
    rows = [(_write_usage(parameter), _write_default(parameter), parameter.help or "") for parameter in parameters]
    return table(("takes", "default", "meaning"), rows)


def _write_usage(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return f"`{value}`"
    names = " / ".join((*parameter.opts, *parameter.secondary_opts))
    return f"`{names}`" if parameter.is_flag else f"`{names} {value}`"


def _write_default(parameter: Any) -> str:
    if parameter.required:
        return "required"
    return f"`{parameter.default}`" if parameter.default else ""
