"""Commands on transcripts: check, import, export, schema and example."""

from collections import defaultdict
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from ...domain.contract.intake import step_type
from ...domain.contract.policy import Policy
from ...domain.contract.steps import STEPS, step_schema
from ...domain.contract.verdict import Verdict
from ...domain.decide import RunInMemory
from ...domain.errors import UserError
from ...domain.recorded import LOCAL
from ...domain.run.state import Diagnosis
from ...domain.text import counted, normalize
from ...ledger.ledger import Ledger
from ...ledger.transcripts import Imported, export_steps, import_file
from ...projections.run_view import run_view
from ..inputs import read_policy, read_transcript
from ..options import AsJson, Db, PolicyFile
from ..render.terminal import output_file, print_json, print_table, progress, say, write
from ..wiring.settings import load_settings
from ..wiring.store import open_ledger

app = typer.Typer()

Transcript = Annotated[str, typer.Argument(metavar="FILE", help="JSON Lines or one JSON array. `-` is standard input.")]


@app.command()
def check(file: Transcript, policy: PolicyFile = None, as_json: AsJson = False) -> None:
    """Judge a transcript, with no store. Exits 1 if a step is rejected."""
    rules = read_policy(policy or load_settings().policy) or Policy()
    judging: dict[str, RunInMemory] = defaultdict(lambda: RunInMemory(rules))
    verdicts: list[tuple[str, str, Verdict]] = []
    refusals: list[str] = []
    for where, submission in read_transcript(file):
        if isinstance(submission, UserError):
            refusals.append(str(submission))
            continue
        try:
            verdict = judging[submission.run].judge(submission).verdict
        except UserError as error:
            raise UserError(f"{file}, {where}: {error}") from None
        verdicts.append((where, step_type(submission.step), verdict))
    runs = {name: run.diagnosis for name, run in judging.items()}
    if as_json:
        print_json({"verdicts": [v.as_json() for *_, v in verdicts], "runs": list(map(run_view, runs.values()))})
    else:
        _print_check(verdicts, runs)
    if refusals:
        raise UserError("\n  ".join([f"{counted(len(refusals), 'step')} could not be judged:", *refusals]))
    raise typer.Exit(0 if all(verdict.accepted for *_, verdict in verdicts) else 1)


def _print_check(verdicts: list[tuple[str, str, Verdict]], runs: dict[str, Diagnosis]) -> None:
    found = [(where, kind, *violation) for where, kind, verdict in verdicts for violation in verdict.violations]
    found += [(where, kind, code, "", "Waived.") for where, kind, verdict in verdicts for code in verdict.waived]
    if found:
        print_table(("where", "step", "code", "path", "repair"), found, whole=("where", "step", "code"))
        say()
    if runs:
        rows = [
            (
                run.id,
                run.run.outcome,
                [f"{s.id}: {s.status or 'open'}" for s in run.scenarios.values()],
                len(run.rejections),
            )
            for run in runs.values()
        ]
        print_table(("run", "outcome", "scenarios", "rejected"), rows, whole=("run",))
        say()
    rejected = sum(not verdict.accepted for *_, verdict in verdicts)
    say(f"{counted(len(verdicts), 'step')}: {len(verdicts) - rejected:,} accepted, {rejected:,} rejected.")


@app.command("import")
def import_(file: Transcript, db: Db = None, policy: PolicyFile = None, as_json: AsJson = False) -> None:
    """Record a transcript, rejected steps too. Importing it again adds nothing."""
    with open_ledger(db, policy, create=True) as ledger:
        imported = import_transcript(ledger, file, load_settings().folder())
    if as_json:
        print_json(asdict(imported))
    else:
        counts = (
            f"{imported.accepted:,} accepted, {imported.rejected:,} rejected, {imported.duplicates:,} there already"
        )
        say(f"{counted(imported.steps, 'step')}: {counts}.")
    if imported.unrecorded:
        listed = "".join(f"\n  step {error['step']}: {error['detail']}" for error in imported.errors)
        raise UserError(f"{counted(imported.unrecorded, 'step')} of {file} could not be recorded:{listed}")


def import_transcript(ledger: Ledger, file: str, scratch: Path) -> Imported:
    submissions = (submission for _, submission in read_transcript(file))
    return import_file(ledger, submissions, scratch, progress)


@app.command()
def export(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Every run if left out.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file, in place of standard output.")] = None,
    db: Db = None,
) -> None:
    """Print a transcript that imports, under the same policy, to the same verdicts."""
    with open_ledger(db, must_exist=True) as ledger, output_file(output, ledger.database.location) as file:
        file.writelines(export_steps(ledger, run, LOCAL))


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
