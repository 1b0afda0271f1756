"""causelog mcp, and causelog flush."""

import os
import re
from contextlib import closing
from typing import Annotated

import typer

from ...domain.errors import UserError
from ...domain.text import counted
from ...gateway.claude_code import SESSION_VARIABLE, name_run
from ...gateway.journal import open_outbox
from ..options import Db
from ..render.terminal import say
from ..wiring.target import Target
from .hook import SUMMARY, run_hook

app = typer.Typer()

_FLUSH_SECONDS = 120

LedgerUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="A Causelog server, with CAUSELOG_TOKEN. Or set CAUSELOG_URL.")
]


@app.command(context_settings={"allow_interspersed_args": False})
def mcp(
    command: Annotated[list[str] | None, typer.Argument(metavar="-- COMMAND", help="An MCP server on stdio.")] = None,
    url: Annotated[str | None, typer.Option(help="An MCP server on Streamable HTTP.")] = None,
    header: Annotated[
        list[str] | None, typer.Option(help="For --url, as 'Name: value'. ${NAME} is read from the environment.")
    ] = None,
    replay: Annotated[
        str | None, typer.Option(metavar="RUN", help="Answer from that run's recordings, and call nothing.")
    ] = None,
    run: Annotated[str | None, typer.Option(envvar="CAUSELOG_RUN", help="Gateways with one id share a run.")] = None,
    ticket: Annotated[str | None, typer.Option(envvar="CAUSELOG_TICKET", help="The ticket of the run.")] = None,
    context: Annotated[str | None, typer.Option(help="What the agent was asked, which supports what it says.")] = None,
    build: Annotated[str | None, typer.Option(envvar="CAUSELOG_BUILD", help="The agent's build, for fixes.")] = None,
    check_tool: Annotated[bool, typer.Option(help="Add the tool that judges the agent's answer.")] = True,
    ledger: LedgerUrl = None,
    db: Db = None,
) -> None:
    """Stand before an MCP server, record each call, and judge the agent's answer."""
    from ..wiring.gateway import GatewayOptions, run_gateway  # no other command needs it

    if (command and url) or not (command or url or replay):
        raise UserError("Name one MCP server: `causelog mcp -- COMMAND`, or `causelog mcp --url URL`.")
    if header and not url:
        raise UserError("--header is for a server at a --url. Give a COMMAND its secrets in the environment.")
    session = os.environ.get(SESSION_VARIABLE)
    options = GatewayOptions(
        command=command or [],
        url=url,
        headers={} if replay else dict(map(_read_header, header or [])),
        replay=replay,
        shared_run=run or (name_run(session) if session else None),
        ticket=ticket,
        context=context,
        build=build,
        adds_tool=check_tool,
    )
    raise typer.Exit(run_gateway(options, Target.choose(ledger, db)))


def _read_header(text: str) -> tuple[str, str]:
    def look_up(variable: re.Match[str]) -> str:
        if not os.environ.get(variable[1]):
            raise UserError(f"--header needs the variable {variable[1]}. Set it in the gateway's environment.")
        return os.environ[variable[1]].strip()

    header = re.fullmatch(r"([\w-]+): *([!-~][ -~]*)", re.sub(r"\$\{(\w+)\}", look_up, text.strip()), re.ASCII)
    if header is None:
        raise UserError("Give each --header as 'Name: value', in ASCII on one line.")
    return header[1], header[2]


@app.command()
def flush(ledger: LedgerUrl = None, db: Db = None) -> None:
    """Deliver the steps that a gateway or the hook left on disk. Exits 1 if some still wait."""
    from ...gateway.delivery import Delivery

    target = Target.choose(ledger, db)
    outbox = open_outbox(target.make_folder())
    found = set(outbox.names())
    with closing(Delivery(outbox, target.connect())) as delivery:
        delivery.catch_up(_FLUSH_SECONDS)
    if waiting := found.intersection(outbox.names()):
        say(f"Not delivered: {counted(len(waiting), 'step')}, in {outbox.folder}.", style="red", stderr=True)
        raise typer.Exit(1)
    say("No step waits.")
    if refused := len(list(outbox.refused.glob("*.reason"))):
        say(f"The ledger would not record {counted(refused, 'step')}: see {outbox.refused}.", style="yellow")


@app.command(help=SUMMARY, add_help_option=False, context_settings={"ignore_unknown_options": True})
def hook(arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Only lists the hook among the commands, as `main` starts it without loading them."""
    raise typer.Exit(run_hook(arguments or []))
