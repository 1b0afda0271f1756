"""causelog serve."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from ...domain.errors import UserError
from ..options import Db, PolicyFile

app = typer.Typer()


@app.command()
def serve(
    db: Db = None,
    policy: PolicyFile = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8787,
    demo: Annotated[bool, typer.Option("--demo", help="Run the demo, and serve its store.")] = False,
    processes: Annotated[int, typer.Option(min=1, max=64, help="Replicas on this port, one for each core.")] = 1,
) -> None:
    """Serve the HTTP API and the web console, and run the background workers.

    With --processes, it stops if one of them dies. A scrape of /metrics then reaches any one of them, and its series
    carry the label `process`. So where you alert on metrics, give each replica a port of its own instead.
    """
    from ..wiring.server import run_server  # slow to import, and no other command needs it

    if demo and db:
        raise UserError("The demo has a store of its own. Leave out --db, or leave out --demo.")
    if demo and processes > 1:
        raise UserError("The demo runs in one process. Leave out --processes, or leave out --demo.")
    for stop in (signal.SIGTERM, signal.SIGINT):  # both unwind, so that the store closes
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run_server(db, policy, host, port, demo, processes)
