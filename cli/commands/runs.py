"""Commands on recorded runs: show, replay and diff."""

from collections.abc import Iterable
from typing import Annotated

import orjson
import typer

from ...domain.contract.policy import NEWEST_RULES
from ...domain.errors import UserError
from ...domain.recorded import RecordedBodies
from ...domain.text import counted
from ...ledger.audit import compare
from ...ledger.ledger import diagnosis_of
from ...ledger.replay import replay_all
from ...projections.cutoff import Cutoff, until
from ...projections.replay import ReplayView
from ...projections.replay import replay as replay_history
from ...projections.run_view import run_view
from ...projections.timeline import timeline_within
from ..inputs import read_policy
from ..options import AsJson, AsOf, Db, Position, RecordedBy, Run
from ..render.runs import print_diff, print_replay, print_run
from ..render.terminal import print_json, progress, say, write
from ..wiring.settings import load_settings
from ..wiring.store import open_ledger

app = typer.Typer()


@app.command()
def show(
    run: Run,
    db: Db = None,
    as_of: AsOf = None,
    recorded_by: RecordedBy = None,
    position: Position = None,
    as_json: AsJson = False,
) -> None:
    """Show a run: its conclusion with receipts, its checkpoints and timeline, now or at a cutoff.

    With --as-of, each scenario, and the run itself, stops before its first accepted step that is later. Later
    rejected steps are left out, and a reconciliation or an abort is held back if a scenario stopped. A step with no
    `at` is kept until its scenario or run has stopped. A sender can backdate `at`, but not the time that
    --recorded-by goes by.
    """
    with open_ledger(db) as ledger:
        whole = ledger.history(run)
        history = until(whole, Cutoff(as_of, recorded_by, position))
        diagnosis = diagnosis_of(history, run)
        if as_json:
            print_json(run_view(diagnosis))
        else:
            print_run(diagnosis, RecordedBodies.of(whole), timeline_within(whole, history))


@app.command()
def replay(
    runs: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every run of the store.")] = False,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE", help="A TOML file, or `default`. Without it, each run's own.")
    ] = None,
    rules: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=NEWEST_RULES, help="Judge under this ruleset, and read the evidence again."
        ),
    ] = None,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Judge recorded steps again, and show what changes. Writes nothing. Exits 1 unless all is identical.

    It judges rejected steps too, and compares verdicts, codes and checkpoints, never messages.

    A run keeps its ruleset, unless `--rules N` or a `rules` key in the given policy file names another. Replay
    judges the reading that was recorded with each step, as long as the accepted steps before it are unchanged.
    Otherwise, and with `--rules`, it reads the evidence again and says so.

    With --json, each of `runs` has `identical`, `firstDivergence`, `changes`, `readAgain` and the replayed run as
    `after`.
    """
    if every == bool(runs):
        raise UserError("Name the runs to replay, or give --all, but not both.")
    other = read_policy(policy)
    with open_ledger(db, must_exist=True) as ledger:
        named = [replay_history(ledger.history(run), other, run, rules).as_json() for run in runs or ()]
        replays = named or replay_all(ledger.database, load_settings().store(db), other, rules, whole=as_json)
        diverged = _write_replays(replays) if as_json else _print_replays(replays, quiet=every)
    raise typer.Exit(1 if diverged else 0)


def _has_diverged(replayed: ReplayView | None) -> bool:
    return replayed is not None and not replayed["identical"]


def _write_replays(replays: Iterable[ReplayView | None]) -> int:
    """One run at a time, since a store may hold more than fits in memory."""
    diverged = 0
    write(b'{"runs":[')
    for index, one in enumerate(replays):
        diverged += _has_diverged(one)
        write((b"," if index else b"") + orjson.dumps(one))
    write(b"]}\n")
    return diverged


def _print_replays(replays: Iterable[ReplayView | None], quiet: bool) -> int:
    total = diverged = 0
    with progress("Replaying") as done:
        for total, one in enumerate(replays, 1):
            diverged += _has_diverged(one)
            if one and not (quiet and one["identical"]):
                print_replay(one)
            done(total)
    say(f"{counted(total, 'run')} replayed: {total - diverged:,} identical, {diverged:,} changed.")
    return diverged


@app.command()
def diff(
    a: Annotated[str, typer.Argument(metavar="RUN_A")],
    b: Annotated[str, typer.Argument(metavar="RUN_B")],
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed between two runs in setup, routes, questions, evidence, failures and conclusions.

    Step ids, step times and deadlines are no difference. Scenarios are paired by id, or else by entity. It exits 0
    whether or not the runs differ.
    """
    with open_ledger(db) as ledger:
        found = compare(ledger, a, b)
    (print_json if as_json else print_diff)(found)
