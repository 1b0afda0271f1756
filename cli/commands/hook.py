"""causelog hook claude-code.

It starts for each tool call, so it loads neither typer nor the other commands. And it never exits 2, as they do on bad
usage: Claude Code would refuse the user's prompt, or keep the agent from stopping.
"""

import json
import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from ...client.verdict import Verdict
from ...domain.contract.intake import parse_json
from ...domain.contract.masking import mask_text
from ...domain.errors import UserError
from ...gateway import claude_code
from ...gateway.journal import Journal
from ...providers.agents.turns import Start
from ..wiring.target import Target

SUMMARY = "Record a Claude Code session from its hooks, and send an unsupported answer back."


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See `causelog hook --help`.")


def run_hook(arguments: list[str]) -> int:
    """Gives the exit code. With 1, Claude Code shows the error and goes on."""
    try:
        _handle(_parse_options(arguments))
    except (UserError, OSError) as error:
        print(f"Causelog recorded nothing: {mask_text(str(error))}", file=sys.stderr)
        return 1
    except Exception as error:  # its text could quote the input
        print(f"Causelog recorded nothing: the hook failed with {type(error).__name__}.", file=sys.stderr)
        return 1
    return 0


def _parse_options(arguments: list[str]) -> Namespace:
    parser = _Parser(prog="causelog hook", description=SUMMARY, allow_abbrev=False)
    parser.add_argument("agent", choices=["claude-code"])
    parser.add_argument("--print-settings", action="store_true", help="Print the settings that run this hook.")
    parser.add_argument("--ledger", metavar="URL", help="A Causelog server. Or set CAUSELOG_URL.")
    parser.add_argument("--db", help="A SQLite path or a postgresql:// URL. Or set CAUSELOG_DB.")
    return parser.parse_args(arguments)


def _handle(options: Namespace) -> None:
    if options.print_settings:
        _print_settings(Target(options.ledger, options.db))
        return
    if sys.stdin.isatty():
        raise UserError("Claude Code runs this command. For the settings that make it do so, add --print-settings.")
    event = parse_json(sys.stdin.buffer.read())
    target = Target.choose(options.ledger, options.db)
    journal = Journal(target.make_folder(), _describe_run(claude_code.read_session(event)), "hook")
    if event["hook_event_name"] == "Stop":
        if reply := claude_code.answer_stop(event, journal, lambda answer: _judge(answer, journal, target)):
            print(json.dumps(reply))
        journal.notes.remove_old_runs()
    elif claude_code.record_event(event, journal):
        target.flush_in_background()


def _print_settings(target: Target) -> None:
    # In full, since the folder of a virtual environment is not on Claude Code's PATH.
    installed = Path(sys.executable).with_name("causelog")
    program = str(installed) if installed.exists() else "causelog"
    command = shlex.join([program, "hook", "claude-code", *target.options])
    print(json.dumps(claude_code.write_settings(command), indent=2))


def _describe_run(session: str) -> Start:
    return Start(
        os.environ.get("CAUSELOG_RUN") or claude_code.name_run(session),
        ticket=os.environ.get("CAUSELOG_TICKET"),
        build=os.environ.get("CAUSELOG_BUILD"),
        agent="claude-code",
    )


def _judge(answer: str, journal: Journal, target: Target) -> Verdict:
    from ...gateway.delivery import Delivery  # slow to import, and only Stop needs it

    with closing(Delivery(journal.outbox, target.connect())) as delivery:
        verdict = delivery.judge(journal, answer)
    if verdict.status == "queued":
        target.flush_in_background()
    return verdict
