"""The commands of `causelog`, in their groups."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from ..domain.contract.masking import mask_text
from ..domain.errors import UserError
from .commands import (
    audit,
    custody,
    demo,
    diagnose,
    fixes,
    incidents,
    jira,
    mcp,
    proofs,
    reads,
    runs,
    serve,
    tokens,
    transcripts,
)
from .options import PlainFlags
from .render.terminal import say

app = typer.Typer(
    cls=PlainFlags,
    rich_markup_mode="markdown",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_PANELS = {
    "Start": (demo, serve, diagnose),
    "Record": (transcripts, mcp),
    "Read": (runs, audit, incidents, reads),
    "Prove": (proofs,),
    "Look after the store": (custody,),
}
for panel, modules in _PANELS.items():
    for module in modules:
        for command in module.app.registered_commands:
            command.rich_help_panel = panel
        app.add_typer(module.app)
app.add_typer(tokens.app, name="token", rich_help_panel="Look after the store")
app.add_typer(fixes.app, name="fix", rich_help_panel="Close the loop")
app.add_typer(jira.app, name="jira", rich_help_panel="Close the loop")


def _print_version(asked: bool) -> None:
    if asked:
        say(f"causelog {version('causelog')}")
        raise typer.Exit


@app.callback()
def causelog(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """The audit ledger for AI on-call diagnosis. Start with `causelog demo`."""


def run_command(arguments: list[str]) -> None:
    try:
        app(arguments, prog_name="causelog")
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename or 'A file'} cannot be used ({error.strerror}). Check the path and the disk's room.")


def _fail(message: str) -> None:
    say(f"Error: {mask_text(message)}", style="red", stderr=True)
    sys.exit(2)
