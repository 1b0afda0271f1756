"""Commands on seals, keys, verification and bundles."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from ...domain.errors import UserError
from ...domain.recorded import LOCAL
from ...domain.values import timestamp
from ...ledger.integrity import bundles
from ...ledger.integrity.bundle_stamps import check_stamps, list_unstamped
from ...ledger.integrity.reproduce import BundleFault, audit_bundle
from ...ledger.integrity.stamp_check import Witnesses
from ...ledger.ledger import Ledger
from ...proofs.merkle import ProofError
from ...proofs.notes import Seal
from ..inputs import opened_file
from ..options import AsJson, Db, Run
from ..proof_files import read_seal, read_verifiers, read_witnesses
from ..render.proofs import print_audit, print_verification
from ..render.terminal import output_file, print_json, progress, say, write
from ..wiring.settings import load_settings
from ..wiring.store import make_sealer, open_ledger

app = typer.Typer()

_KEY_HELP = "A verifier key, or a file of them, as `causelog key` prints it."

TimeRoots = Annotated[
    list[Path] | None,
    typer.Option("--time-root", metavar="FILE", help="Require a stamp from the RFC 3161 authority with this root."),
]
WitnessKeys = Annotated[
    list[str] | None,
    typer.Option("--witness", metavar="KEY", help="Require a stamp from the C2SP witness with this key, or key file."),
]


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
    """Print the current seal, and have it witnessed. Exits 1 if a witness refuses it as a fork."""
    if against and accept_restore is None:
        raise UserError("--against names the seal that a restore lost. Add --accept-restore REASON.")
    kept = read_seal(against) if against else None
    with open_ledger(db) as ledger:
        sealer = make_sealer(load_settings(), ledger)
        made = sealer.seal() if accept_restore is None else sealer.accept_restore(accept_restore, kept)
        write(made.note.encode())
        if not made.size:
            say(f"The store {ledger.database.location} is empty, so this seal proves nothing.", stderr=True)
        elif not _have_witnessed(ledger, made):
            raise typer.Exit(1)


def _have_witnessed(ledger: Ledger, seal: Seal) -> bool:
    """Asks all witnesses at once, and says how each answered. False if one refused a fork."""
    from ...providers.witnesses.base import ForkRefused, NotStamped
    from ..wiring.outside import build_witnesses  # it brings an HTTP client, which no other start should wait for

    is_unforked = True
    with ThreadPoolExecutor() as pool:
        witnesses = build_witnesses(load_settings(), ledger)
        answers = {one.witness_name: pool.submit(one.witness, seal) for one in witnesses}
        for name, answer in answers.items():
            try:
                said = answer.result()
                say(f"{name}: it existed by {timestamp(said.at)}, according to {said.witness}.", stderr=True)
            except ForkRefused as error:
                say(f"FORK: the witness {name} {error}. Run `causelog verify`.", style="red", stderr=True)
                is_unforked = False
            except NotStamped as error:
                say(f"Sealed, but the witness {name} {error}.", style="yellow", stderr=True)
    return is_unforked


@app.command()
def key(
    db: Db = None,
    rotate: Annotated[bool, typer.Option("--rotate", help="Seal with a new key from now on.")] = False,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --rotate: a new key of your own making.")
    ] = None,
    retired: Annotated[bool, typer.Option("--retired", help="Add the earlier keys, which older bundles need.")] = False,
) -> None:
    """Print the verifier key, with which anybody can check a seal.

    A rotation is an event that names the old key, so the new key is enough for `verify`. An old key never vouches
    for a new one, and a bundle needs the key of its day, which --retired prints.
    """
    if to and not rotate:
        raise UserError("--to names the key to rotate to. Add --rotate.")
    settings = load_settings()
    with open_ledger(db, settings=settings) as ledger:
        sealer = make_sealer(settings, ledger)
        keys = [str(sealer.rotate(to) if rotate else sealer.verifier()), *(sealer.retired() if retired else ())]
        if not ledger.size():
            say(f"The store {ledger.database.location} is new, and so is its key.", stderr=True)
    write("".join(f"{line}\n" for line in keys).encode())
    if to:
        say(f"Now set CAUSELOG_SIGNING_KEY to {to.absolute()} wherever this store is written.", stderr=True)


@app.command()
def verify(
    db: Db = None,
    against: Annotated[list[Path] | None, typer.Option(metavar="SEAL_FILE", help="A seal kept elsewhere.")] = None,
    keys: Annotated[list[str] | None, typer.Option("--key", help=_KEY_HELP)] = None,
    time_roots: TimeRoots = None,
    witness_keys: WitnessKeys = None,
    within: Annotated[
        int | None,
        typer.Option(min=1, max=10**8, metavar="MINUTES", help="Require that no event waited longer for its stamp."),
    ] = None,
    index: Annotated[bool, typer.Option(help="Also compare the index with a rebuild, which takes longer.")] = True,
    as_json: AsJson = False,
) -> None:
    """Check every event, seal and index row. Exits 1 on a fault, and names the first.

    It reads one snapshot, so it can run beside a server or on a backup. It exits 2 if it could not check. Without
    --key it trusts the signing key of this machine. Events under a seal given as --against are excused from
    --within, so keep one from the day on which witnessing began.
    """
    trusted, kept = read_verifiers(keys or []), [read_seal(path) for path in against or ()]
    witnesses = Witnesses(
        trusted=read_witnesses(time_roots or [], witness_keys or []),
        within=timedelta(minutes=within) if within else None,
        known=max((seal.size for seal in kept), default=0),
    )
    if within and not witnesses.trusted:
        raise UserError("--within limits the wait for a witness's stamp. Add --time-root FILE or --witness KEY.")
    with open_ledger(db, must_exist=True) as ledger, progress("Verifying") as done:
        found = make_sealer(load_settings(), ledger).verify(trusted, kept, index, done, witnesses)
    if as_json:
        print_json(found.as_json())
    else:
        print_verification(found)
    raise typer.Exit(1 if found.faults else 0)


@app.command()
def bundle(run: Run, output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")], db: Db = None) -> None:
    """Write one run with its proofs, for somebody who has no access to the store."""
    with open_ledger(db, must_exist=True) as ledger, output_file(output, ledger.database.location) as file:
        file.writelines(bundles.bundle(ledger, make_sealer(load_settings(), ledger), run, LOCAL))
        unstamped = list_unstamped(ledger, run, load_settings().table("witnesses"))
    say(f"Wrote {output}. Check it with `causelog verify-bundle` and the key that `causelog key` prints.", stderr=True)
    if unstamped:
        advice = "Run `causelog seal`, and make the bundle again."
        say(f"No stamp from {', '.join(unstamped)} covers the whole run yet. {advice}", style="yellow", stderr=True)


@app.command("verify-bundle")
def verify_bundle(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    keys: Annotated[list[str], typer.Option("--key", help=_KEY_HELP)],
    time_roots: TimeRoots = None,
    witness_keys: WitnessKeys = None,
    as_json: AsJson = False,
) -> None:
    """Check that a bundle is authentic, and that its verdicts reproduce. Needs no store. Exits 1 unless both hold."""
    trusted = read_verifiers(keys)
    witnesses = read_witnesses(time_roots or [], witness_keys or [])
    try:
        with opened_file(file) as source:
            found = bundles.verify_bundle(iter(lambda: source.readline(bundles.MAX_LINE_BYTES), b""), trusted)
        witnessed = [check_stamps(found.stamps, found.seal, found.history, trust) for trust in witnesses]
    except ProofError as error:
        if as_json:
            print_json(BundleFault(ok=False, authentic=False, reproduced=None, fault=str(error)))
        else:
            say(f"FAULT: {error}.", style="red")
        raise typer.Exit(1) from None
    audit = audit_bundle(found, witnessed)
    if as_json:
        print_json(audit)
    else:
        print_audit(audit, found)
    raise typer.Exit(0 if audit["ok"] else 1)
