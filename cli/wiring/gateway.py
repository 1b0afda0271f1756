"""Putting an MCP gateway together, and running it on standard input and output."""

import logging
import os
import secrets
import shlex
import signal
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from ...domain.contract.masking import mask_text
from ...gateway.delivery import Delivery
from ...gateway.journal import Journal
from ...gateway.ledgers import AnyLedger
from ...gateway.mcp.http import HttpServer
from ...gateway.mcp.messages import Server
from ...gateway.mcp.program import Program
from ...gateway.mcp.recorder import Recorder
from ...gateway.mcp.relay import Relay
from ...gateway.mcp.replay import Replay, as_rerun, load_calls
from ...providers.agents.turns import Start
from ..render.terminal import say
from .target import Target

# How long the relay may wait for a thread that masks or judges. Python's default is 5 ms, at each of several turns.
_SWITCH_SECONDS = 0.0002


class GatewayOptions(NamedTuple):
    command: list[str]
    url: str | None
    headers: dict[str, str]
    replay: str | None
    shared_run: str | None
    ticket: str | None
    context: str | None
    build: str | None
    adds_tool: bool


def run_gateway(options: GatewayOptions, target: Target) -> int:
    """Relays until the agent or the server ends, and gives the exit code."""
    logging.basicConfig(format="causelog: %(message)s")
    ledger = target.connect()
    journal = _open_journal(options, target, ledger)
    server = _open_server(options, ledger)
    if options.replay and options.shared_run:
        journal.open_run()  # before the hook does, which knows of no replay
    with closing(Delivery(journal.outbox, ledger)) as delivery:
        recorder = Recorder(journal, delivery, _identify_server(options), is_shared=options.shared_run is not None)
        code = _relay_until_end(server, recorder, options.adds_tool)
        delivery.catch_up(ledger.closing_seconds)
    if journal.outbox.names():
        target.flush_in_background()
    journal.notes.remove_old_runs()
    return code


def _open_journal(options: GatewayOptions, target: Target, ledger: AnyLedger) -> Journal:
    run = options.shared_run or f"mcp-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    start, context = Start(run, ticket=options.ticket, build=options.build), options.context
    if options.replay:
        source = ledger.view(options.replay)
        start, context = as_rerun(start, source, ledger), context or source["context"]
    journal = Journal(target.make_folder(), start, "gateway", context)
    say(f"causelog: recording to the run {run}", stderr=True)
    return journal


def _open_server(options: GatewayOptions, ledger: AnyLedger) -> Server:
    if options.replay:
        return Replay(load_calls(ledger, options.replay, _identify_server(options)))
    return HttpServer(options.url, options.headers) if options.url else Program(options.command)


def _identify_server(options: GatewayOptions) -> str:
    """Gives a key that is the same in a replay. A command or an address can hold a secret, so neither is stored."""
    address = options.url.partition("?")[0] if options.url else shlex.join(options.command)
    return sha256(mask_text(address).encode(errors="replace")).hexdigest()[:8]


def _relay_until_end(server: Server, recorder: Recorder, adds_tool: bool) -> int:
    # Copies, since Python cannot shut down while a thread waits on `sys.stdin`.
    from_agent = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    to_agent = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    has_ended = threading.Event()
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: has_ended.set())
    sys.setswitchinterval(_SWITCH_SECONDS)
    relay = Relay(server, recorder, to_agent, adds_tool)
    relay.start(from_agent, has_ended.set)
    has_ended.wait()
    return relay.stop()
