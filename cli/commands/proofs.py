"""Commands on seals, keys, verification and bundles."""

from pathlib import Path
from typing import Annotated

import typer

from ...domain.errors import UserError
from ...domain.recorded import LOCAL
from ...domain.text import counted, excerpt
from ...ledger.integrity import bundles
from ...ledger.integrity.reproduce import BundleAudit, audit_bundle
from ...ledger.integrity.verify import Verification
from ...proofs.merkle import ProofError
from ...proofs.notes import Seal, Verifier
from ..inputs import opened_file, read_file
from ..options import AsJson, Db, Run
from ..render.runs import print_replay
from ..render.terminal import output_file, print_json, progress, say, write
from ..wiring.settings import load_settings
from ..wiring.store import open_ledger, sealer_of

app = typer.Typer()

_KEY_HELP = "A verifier key, or a file of them, as `causelog key` prints it."


@app.command()
def seal(
    db: Db = None,
    accept_restore: Annotated[
        str | None, typer.Option(metavar="REASON", help="Record that a restore lost sealed events, and seal again.")
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="SEAL_FILE", help="With --accept-restore: the newest seal that you kept.")
    ] = None,
) -> None:
    """Print the current seal. Keep it where the ledger's operator cannot change it."""
    if against and accept_restore is None:
        raise UserError("--against names the seal that a restore lost. Add --accept-restore REASON.")
    kept = _kept_seal(against) if against else None
    with open_ledger(db) as ledger:
        sealer = sealer_of(load_settings(), ledger)
        made = sealer.seal() if accept_restore is None else sealer.accept_restore(accept_restore, kept)
        write(made.note.encode())
        if not made.size:
            say(f"The store {ledger.database.location} is empty, so this seal proves nothing.", stderr=True)


@app.command()
def key(
    db: Db = None,
    rotate: Annotated[bool, typer.Option("--rotate", help="Seal with a new key from now on.")] = False,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --rotate: a new key of your own making.")
    ] = None,
    retired: Annotated[bool, typer.Option("--retired", help="Add the earlier keys, which older bundles need.")] = False,
) -> None:
    """Print the verifier key, with which anybody can check a seal."""
    if to and not rotate:
        raise UserError("--to names the key to rotate to. Add --rotate.")
    settings = load_settings()
    with open_ledger(db, settings=settings) as ledger:
        sealer = sealer_of(settings, ledger)
        keys = [str(sealer.rotate(to) if rotate else sealer.verifier()), *(sealer.retired() if retired else ())]
        if not ledger.size():
            say(f"The store {ledger.database.location} is new, and so is its key.", stderr=True)
    write("".join(f"{line}\n" for line in keys).encode())
    if to:
        say(f"Now set CAUSELOG_SIGNING_KEY to {to.absolute()} wherever this store is written.", stderr=True)


def _text(path: Path | str) -> str:
    """As it was printed, whatever an editor or a mail program did to its line ends."""
    return (
        "\n".join(line.strip() for line in read_file(path).decode("utf-8-sig", "replace").strip().splitlines()) + "\n"
    )


def _verifiers(keys: list[str]) -> list[Verifier]:
    lines = [
        line for key in keys for line in (_text(key) if "+" not in key or Path(key[:255]).is_file() else key).split()
    ]
    try:
        return [Verifier.parse(line) for line in lines or keys]
    except ProofError as error:
        raise UserError(f"--key: {error}. Give what `causelog key` prints.") from None


def _kept_seal(path: Path) -> Seal:
    try:
        return Seal.parse(_text(path))
    except ProofError as error:
        raise UserError(f"{path}: {error}. Give a file that `causelog seal` printed.") from None


@app.command()
def verify(
    db: Db = None,
    against: Annotated[list[Path] | None, typer.Option(metavar="SEAL_FILE", help="A seal kept elsewhere.")] = None,
    keys: Annotated[list[str] | None, typer.Option("--key", help=_KEY_HELP)] = None,
    index: Annotated[bool, typer.Option(help="Also compare the index with a rebuild, which takes longer.")] = True,
    as_json: AsJson = False,
) -> None:
    """Check every event, seal and index row. Exits 1 on a fault, and names the first."""
    trusted, kept = _verifiers(keys or []), [_kept_seal(path) for path in against or ()]
    with open_ledger(db, must_exist=True) as ledger, progress("Verifying") as done:
        found = sealer_of(load_settings(), ledger).verify(trusted, kept, index, done)
    if as_json:
        print_json(found.as_json())
    else:
        _print_verification(found)
    raise typer.Exit(1 if found.faults else 0)


def _print_verification(found: Verification) -> None:
    for fault in found.faults:
        say(f"FAULT: {fault}", style="red")
    if found.faults:
        return
    if not found.events:
        say("The store is empty. Only a seal that you kept, given as --against, can show that it always was.")
        return
    seals = f", {counted(found.seals, 'seal')}" if found.signatures_checked else ""
    index = " and the index" if found.index_checked else ""
    say(f"Verified {counted(found.events, 'event')}{seals}{index}.", style="green")
    if found.seals and not found.signatures_checked:
        say("No key is here, so no signature was checked. Give --key to check them.", style="yellow")
    for restore in found.restores:
        say(f"A restore gave up sealed history before position {restore['position']}: {restore['reason']}")
    if found.erased_runs:
        say(f"Erased, with the erasure on record: {counted(found.erased_runs, 'run')}.")
    if unsealed := found.events - found.sealed:
        say(
            f"No seal covers the last {counted(unsealed, 'event')} yet, so a forgery there would not show.",
            style="yellow",
        )


@app.command()
def bundle(run: Run, output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")], db: Db = None) -> None:
    """Write one run with its proofs, for somebody who has no access to the store."""
    with open_ledger(db, must_exist=True) as ledger, output_file(output, ledger.database.location) as file:
        file.writelines(bundles.bundle(ledger, sealer_of(load_settings(), ledger), run, LOCAL))
    say(f"Wrote {output}. Check it with `causelog verify-bundle` and the key that `causelog key` prints.", stderr=True)


@app.command("verify-bundle")
def verify_bundle(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    keys: Annotated[list[str], typer.Option("--key", help=_KEY_HELP)],
    as_json: AsJson = False,
) -> None:
    """Check that a bundle is authentic, and that its verdicts reproduce. Needs no store. Exits 1 unless both hold."""
    trusted = _verifiers(keys)
    try:
        with opened_file(file) as source:
            found = bundles.verify_bundle(iter(lambda: source.readline(bundles.MAX_LINE_BYTES), b""), trusted)
    except ProofError as error:
        if as_json:
            print_json({"ok": False, "authentic": False, "reproduced": None, "fault": str(error)})
        else:
            say(f"FAULT: {error}.", style="red")
        raise typer.Exit(1) from None
    audit = audit_bundle(found)
    print_json(audit) if as_json else _print_audit(audit, len(found.history))
    raise typer.Exit(0 if audit["ok"] else 1)


def _print_audit(audit: BundleAudit, events: int) -> None:
    held = f"all {counted(events, 'event')} that the run had at {audit['completeAt']}"
    say(f"Authentic. The bundle is signed, and holds {held}.", style="green")
    for false in audit["falseReceipts"]:
        specific = f"{excerpt(false['text'])} in {false['path']} of step {false['step']}"
        say(f"FAULT: the receipt of {specific} names a place that does not hold what it says.", style="red")
    if audit["receipts"] and not audit["falseReceipts"]:
        say(f"{counted(audit['receipts'], 'receipt')}: each place holds what its receipt says.", style="green")
    replayed = audit["replay"]
    if replayed is None:
        say(
            "Not replayed: its ruleset is from a newer Causelog. Upgrade Causelog to check its verdicts.",
            style="yellow",
        )
    elif replayed["after"]["erased"]:
        say("The run was erased, so there are no steps to replay.")
    elif replayed["identical"]:
        say("Reproduced: the run's own ruleset gives every recorded verdict.", style="green")
        print_replay(replayed)
    else:
        say("Not reproduced: the run's own ruleset gives other verdicts than those recorded.", style="yellow")
        print_replay(replayed)
