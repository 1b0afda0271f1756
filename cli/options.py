"""Options that several commands share."""

import inspect
from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from typer.core import TyperGroup

from ..domain.errors import UserError
from ..domain.times import parse_cutoff, parse_time
from ..projections.filters import RunFilter


def time_option(help: str, parse: Callable[[str], datetime] = parse_time) -> Any:
    """Declare an option that takes any unambiguous time."""

    def read(text: str) -> datetime:
        try:
            return parse(text)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(parser=read, metavar="TIME", help=help)


Db = Annotated[str | None, typer.Option(help="A SQLite path or a postgresql:// URL. Or set CAUSELOG_DB.")]
PolicyFile = Annotated[str | None, typer.Option(metavar="FILE", help="A TOML file, or `default`.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV, for spreadsheets.")]
Run = Annotated[str, typer.Argument(metavar="RUN", help="The run's id, or the first 8 characters of a UUID.")]
AsOf = Annotated[datetime | None, time_option("What had happened by then, by each step's `at`.", parse_cutoff)]
RecordedBy = Annotated[datetime | None, time_option("What the ledger knew by then.", parse_cutoff)]
Position = Annotated[int | None, typer.Option(min=0, help="Up to this position in the log.")]
Limit = Annotated[
    int | None, typer.Option(min=1, max=10**9, help="Rows on a page: 50 in a table, all in JSON and CSV.")
]
Cursor = Annotated[str | None, typer.Option(help="Go on where the page before ended.")]


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command an option for each field of RunFilter, and passes them on as its parameter `only`."""

    @wraps(command)
    def filtered(**options: Any) -> None:
        try:
            only = RunFilter(**{name: options.pop(name) for name in RunFilter.model_fields})
        except ValidationError as error:
            problem = error.errors()[0]
            option = str(problem["loc"][0]).replace("_", "-")
            raise UserError(f"--{option}: {problem['msg'].removeprefix('Value error, ')}.") from None
        command(only=only, **options)

    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "only"]
    filters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_option(name))
        for name in RunFilter.model_fields
    ]
    filtered.__signature__ = inspect.Signature([*own, *filters])  # pyright: ignore[reportAttributeAccessIssue]
    filtered.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *filters)}
    return filtered


def _option(name: str) -> Any:
    field = RunFilter.model_fields[name]
    option = typer.Option(help=field.description, rich_help_panel="Only runs")
    return Annotated[bool | None, option] if field.annotation == bool | None else Annotated[str | None, option]


class PlainFlags(TyperGroup):
    """The root of the commands. Its help shows no type beside a flag, which takes no value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _hide_flag_types(self, ctx)
        return super().parse_args(ctx, args)


def _hide_flag_types(command: Any, context: Any) -> None:
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _hide_flag_types(subcommand, context)
