"""Commands that look after a store: erase, hold, retention, rebuild, migrate, backup and restore."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ...domain.errors import UserError
from ...domain.text import counted
from ...ledger import erasure
from ...ledger.backup import back_up, copy_store
from ...ledger.lineage import Member
from ...store.database import connect
from ...store.tables import index
from ...store.tables.schema import SCHEMA_VERSION
from ..options import AsJson, Db, Run
from ..render.runs import clock
from ..render.terminal import print_json, print_table, progress, say
from ..wiring.settings import load_settings
from ..wiring.store import open_ledger

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", help="Erasure cannot be undone. This says that you mean it.")]


@app.command()
def erase(
    run: Run,
    reason: Annotated[str, typer.Option(help="Stays in the log for good, so do not repeat what you erase.")],
    yes: Yes = False,
    db: Db = None,
) -> None:
    """Destroy the text of a run and of its reruns for good. Without --yes, only list them. Every proof still holds.

    The run becomes a tombstone, listed under its key, and its id cannot be used again. If it or a rerun is on hold,
    nothing is erased. A diagnosis that waits in the queue can be erased too. A later rerun is refused if its `run`
    step has a context or an alert.

    On SQLite it rewrites the whole file, which needs up to twice the store's size in free space, and writers wait
    meanwhile. If it is interrupted, or a long read is in its way, run it again.
    """
    with open_ledger(db, must_exist=True) as ledger:
        source, *reruns = erasure.list_erasure(ledger, run)
        say(f"To erase: the run {_describe(source)}")
        for rerun in reruns:
            say(f"To erase: its rerun {_describe(rerun)}")
        if not yes:
            raise UserError("Erasure cannot be undone, and nothing is erased yet. Add --yes to go ahead.")
        _, *reruns = erasure.erase(ledger, run, reason)
        with_reruns = f", with {counted(len(reruns), 'rerun')}" if reruns else ""
        say(f"Erased{with_reruns}. Its tombstone is {source.key}.")
        if ledger.database.dialect == "postgres":
            say("PostgreSQL keeps old copies until they are vacuumed: see docs/guides/auditors.md.", style="yellow")


def _describe(member: Member) -> str:
    return f"{member.run} (on hold)" if member.held else member.run


@app.command()
def hold(
    run: Run,
    reason: Annotated[str, typer.Option()] = "No reason was given.",
    release: Annotated[bool, typer.Option("--release", help="End the hold.")] = False,
    db: Db = None,
) -> None:
    """Keep a run from erasure and retention.

    A run has one hold at a time. A second one for another reason is refused, so that no release ends it unawares.
    """
    with open_ledger(db, must_exist=True) as ledger:
        erasure.hold(ledger, run, reason, release=release)
    say("The hold is released." if release else "The run is on hold.")


@app.command()
def retention(
    days: Annotated[int, typer.Option(min=1, max=36500, help="Runs with no step recorded in this many days expire.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them. This is the default.")] = False,
    yes: Yes = False,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """List the expired runs and their reruns or, with --yes, erase them. A hold spares a run and its sources."""
    with open_ledger(db) as ledger:
        if yes and not dry_run:
            erased = erasure.apply_retention(ledger, days)
            print_json({"erased": erased}) if as_json else say(f"Erased {counted(erased, 'run')}.")
            return
        due = [row for members in erasure.list_expired(ledger, days) for row in _list_retention_rows(members)]
    if as_json:
        print_json({"expired": [run for run, *_ in due]})
        return
    if due:
        print_table(("run", "ticket", "last step", "why"), due, whole=("run",))
    say(f"{counted(len(due), 'run')} would be erased with --yes. Nothing was erased.")


def _list_retention_rows(members: list[Member]) -> Iterator[tuple[str | None, ...]]:
    source = members[0]
    for member in members:
        why = "expired" if member is source else f"a rerun of {source.run}"
        yield member.run, member.ticket, member.updated_at and clock(member.updated_at), why


@app.command()
def rebuild(db: Db = None) -> None:
    """Make the index tables again from the log. Writers wait meanwhile."""
    with open_ledger(db, must_exist=True) as ledger, progress("Rebuilding") as done:
        runs = index.rebuild(ledger.database, done)
    say(f"Rebuilt the index of {counted(runs, 'run')}.")


@app.command()
def migrate(db: Db = None) -> None:
    """Create the store, or bring it to this version. A server does so too, if its database role may."""
    with open_ledger(db, create=True) as ledger:
        say(f"{ledger.database.location} is at store version {SCHEMA_VERSION}.")


@app.command()
def backup(file: Annotated[Path, typer.Argument(metavar="FILE")], db: Db = None) -> None:
    """Copy one moment of the store into a new file, and its latest seal into FILE.seal. The key is not copied.

    A backup is an unencrypted SQLite file, whichever store it came from. It holds the log with its tokens' hashes,
    the seals and stamps, the reads, the waiting diagnoses and the workers' positions. Commands that only read leave
    it byte for byte, and so does `export`, which is then not recorded.
    """
    with open_ledger(db, must_exist=True) as ledger:
        events, seal_file = back_up(ledger.database, file)
    say(f"Copied {counted(events, 'event')} to {file}" + (f", with its seal in {seal_file}." if seal_file else "."))


@app.command()
def restore(file: Annotated[Path, typer.Argument(metavar="FILE")], db: Db = None) -> None:
    """Fill an empty store, of either kind, from a backup."""
    with closing(connect(str(file), create=False)) as source, closing(connect(load_settings().store(db))) as target:
        events = copy_store(source, target)
        say(f"Restored {counted(events, 'event')} to {target.location}. Now run `causelog verify --against SEAL_FILE`.")
