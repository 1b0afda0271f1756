"""Commands on transcripts: check, import, export, schema and example."""

import shlex
from dataclasses import asdict
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from ...domain.contract.policy import Policy
from ...domain.contract.steps import STEPS, step_schema
from ...domain.errors import UserError
from ...domain.recorded import LOCAL
from ...domain.text import counted, normalize
from ...ledger.ledger import Ledger
from ...ledger.transcripts import (
    Imported,
    count_runs_with_later_facts,
    export_steps,
    import_file,
    load_current_diagnosis,
)
from ...projections.checked import Checked
from ..inputs import read_policy, read_transcript
from ..options import AsJson, Db, PolicyFile
from ..render.checks import print_check
from ..render.terminal import output_file, print_json, progress, say, write
from ..sources import FormatName, Labels, Source
from ..wiring.settings import load_settings
from ..wiring.store import open_ledger

app = typer.Typer()

Transcript = Annotated[
    str,
    typer.Argument(metavar="PATH", help="A file, a folder, or `-` for standard input. Steps, unless --from is given."),
]
From = Annotated[FormatName | None, typer.Option("--from", case_sensitive=False, help="Read what another agent wrote.")]
Ticket = Annotated[str | None, typer.Option(help="With --from: the ticket of the runs.")]
Build = Annotated[str | None, typer.Option(help="With --from: the build of the agent.")]
Model = Annotated[str | None, typer.Option(help="With --from: the model, where the files name none.")]
Strict = Annotated[
    bool,
    typer.Option(
        "--strict", help="Exit 1 also for an answer that is missing or unchecked, or has a doubtful specific."
    ),
]


@app.command()
def check(
    path: Transcript,
    form: From = None,
    ticket: Ticket = None,
    build: Build = None,
    model: Model = None,
    strict: Strict = False,
    policy: PolicyFile = None,
    as_json: AsJson = False,
) -> None:
    """Judge an agent's answer or a transcript, with no store. Exits 1 if a step is rejected.

    For a folder, it sums up by model and build. It exits 2 if a file cannot be read, or there is no run to check.
    """
    source = Source(path, form, Labels(ticket, build, model))
    checked = Checked(read_policy(policy or load_settings().policy) or Policy())
    for where, submission in source.read_steps():
        checked.judge(where, submission)
    if as_json:
        print_json(checked.as_json())
    else:
        print_check(checked, source.is_folder)
    _report(source)
    if checked.refusals:
        raise UserError(
            "\n  ".join([f"{counted(len(checked.refusals), 'step')} could not be judged:", *checked.refusals])
        )
    if form and not checked.runs:
        raise UserError(f"{source.name} holds no agent's run, so nothing was checked.")
    raise typer.Exit(0 if checked.passes(strict) else 1)


@app.command("import")
def import_(
    path: Transcript,
    form: From = None,
    ticket: Ticket = None,
    build: Build = None,
    model: Model = None,
    db: Db = None,
    policy: PolicyFile = None,
    as_json: AsJson = False,
) -> None:
    """Record an agent's runs or a transcript, rejected steps too. Importing them again adds nothing.

    It reads the whole file first. If a line is unreadable, it names the line, records nothing and exits 2. A step
    that is too deep or too large, or has a secret in an id, is named and left out alone, also with exit code 2.
    Rejected steps are recorded like any other, and do not change its exit code. If it is interrupted, run it again.
    """
    source = Source(path, form, Labels(ticket, build, model))
    with open_ledger(db, policy, create=True) as ledger:
        submissions = (submission for _, submission in source.read_steps(partial(load_current_diagnosis, ledger)))
        imported = import_file(ledger, submissions, load_settings().folder(), progress, source.arrival)
    imported.steps += source.recorded_before
    imported.duplicates += source.recorded_before
    if as_json:
        print_json(asdict(imported) | ({"runs": source.runs} if form else {}))
    else:
        _print_import(imported, source.runs)
    _report(source)
    if imported.unrecorded:
        listed = "".join(f"\n  step {error['step']}: {error['detail']}" for error in imported.errors)
        raise UserError(f"{counted(imported.unrecorded, 'step')} of {path} could not be recorded:{listed}")


def _print_import(imported: Imported, runs: list[str]) -> None:
    counts = f"{imported.accepted:,} accepted, {imported.rejected:,} rejected, {imported.duplicates:,} there already"
    say(f"{counted(imported.steps, 'step')}: {counts}.")
    if len(runs) == 1:
        say(f"See the run with: causelog show {shlex.quote(runs[0])}")
    elif runs:
        say(f"See the {len(runs):,} runs with: causelog runs")


def _report(source: Source) -> None:
    """Prints what the user should know of the files, and raises UserError for those that could not be read."""
    for notice in source.notices:
        say(notice, style="yellow", stderr=True)
    if source.unreadable:
        raise UserError(
            "\n  ".join([f"{counted(len(source.unreadable), 'file')} could not be read:", *source.unreadable])
        )


def import_transcript(ledger: Ledger, file: str, scratch: Path) -> Imported:
    submissions = (submission for _, submission in read_transcript(file))
    return import_file(ledger, submissions, scratch, progress)


@app.command()
def export(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Every run if left out.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file, in place of standard output.")] = None,
    db: Db = None,
) -> None:
    """Print a transcript that imports, under the same policy, to the same verdicts.

    It holds masked steps and their times, and no senders, positions or proofs. For those, make a bundle. It says
    when it leaves out an attached ticket or a resolution.
    """
    with open_ledger(db, must_exist=True) as ledger, output_file(output, ledger.database.location) as file:
        file.writelines(export_steps(ledger, run, LOCAL))
        if runs := count_runs_with_later_facts(ledger, run):
            left_out = f"the attached ticket or the resolution of {counted(runs, 'run')} is left out"
            say(f"A transcript holds only steps, so {left_out}. `causelog bundle` keeps them.", stderr=True)


@app.command()
def schema(step: Annotated[str | None, typer.Argument(help="One type of step. All if left out.")] = None) -> None:
    """Print the JSON Schema of each step."""
    if step is not None and normalize(step) not in STEPS:
        raise UserError(f"There is no such step. The types are: {', '.join(STEPS)}.")
    print_json(step_schema(normalize(step)) if step else {name: step_schema(name) for name in STEPS})


@app.command()
def example(name: Annotated[str | None, typer.Argument(help="Lists the names if left out.")] = None) -> None:
    """Print one of the examples that ship with Causelog. Their data is synthetic."""
    folder = Path(str(files("causelog.examples")))
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    names = sorted(path.as_posix() for path in paths if not any(part.startswith("_") for part in path.parts))
    if name is None:
        say("\n".join(names))
    elif name in names:
        write((folder / name).read_bytes())
    else:
        raise UserError(f"There is no such example. The names are: {', '.join(names)}.")
