"""What `check` prints."""

from collections.abc import Sequence

from ...domain.run.state import Diagnosis
from ...domain.text import counted
from ...projections.checked import Checked, CheckedStep, support_of
from ...projections.receipts.conclusion import summarize_receipts
from .receipts import print_conclusion
from .terminal import print_table, say

_TOTALS = ("model", "build", "runs", "supported", "unsupported", "unchecked", "unanswered", "rejected")


def print_check(checked: Checked, is_folder: bool) -> None:
    """Print a lone run's answer with its receipts, or else the runs. A folder, or many answers, are summed up."""
    runs = list(checked.runs.values())
    answers = [run.diagnosis.run.answer for run in runs if run.diagnosis.run.answer]
    if len(runs) == len(answers) == 1:
        shown_below = [step for step in checked.steps if not step.verdict.duplicate][answers[0]["step"] - 1]
        _print_violations([step for step in checked.steps if step is not shown_below])
        print_conclusion(runs[0].diagnosis, runs[0].bodies)
        say()
    else:
        _print_violations(checked.steps)
        _print_runs(checked, is_folder)
        if len(runs) == 1:
            print_conclusion(runs[0].diagnosis, runs[0].bodies)
            say()
    if runs and (is_folder or len(answers) > 1):
        print_table(_TOTALS, [list(row.values()) for row in checked.sum_up()])
        say()
    _print_count(checked.steps)


def _print_violations(steps: Sequence[CheckedStep]) -> None:
    rows = [(step.where, step.type, *violation) for step in steps for violation in step.verdict.violations]
    rows += [(step.where, step.type, code, "", "Waived.") for step in steps for code in step.verdict.waived]
    if rows:
        print_table(("where", "step", "code", "path", "repair"), rows, whole=("where", "step", "code"))
        say()


def _print_runs(checked: Checked, is_folder: bool) -> None:
    runs = [run.diagnosis for run in checked.runs.values()]
    if not runs:
        return
    has_scenarios = any(run.scenarios for run in runs)
    rows = [
        (
            run.id,
            run.run.outcome,
            [f"{one.id}: {one.status or 'open'}" for one in run.scenarios.values()] or support_of(run),
            _count_found(run),
            len(run.rejections),
        )
        for run in runs
    ]
    columns = ("run", "outcome", "scenarios" if has_scenarios else "answer", "found", "rejected")
    if is_folder:
        first_places = {step.run: step.where for step in reversed(checked.steps)}
        columns = (*columns, "where")
        rows = [(*row, first_places.get(run.id)) for row, run in zip(rows, runs, strict=True)]
    print_table(columns, rows, whole=("run", "where"))
    say()


def _count_found(run: Diagnosis) -> str:
    receipts = summarize_receipts(run)
    return f"{receipts['tally']['found']} of {receipts['tally']['total']}" if receipts["read"] else "not read"


def _print_count(steps: Sequence[CheckedStep]) -> None:
    rejected = sum(not step.verdict.accepted for step in steps)
    say(f"{counted(len(steps), 'step')}: {len(steps) - rejected:,} accepted, {rejected:,} rejected.")
