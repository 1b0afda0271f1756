"""Transcripts into a store and out of it."""

import secrets
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import orjson

from ..domain.contract.intake import MAX_STEP_BYTES, ImportKeys, Submission
from ..domain.contract.policy import Policy
from ..domain.custody import StepsExported
from ..domain.errors import Erased, UserError
from ..domain.principal import OPERATOR
from ..domain.recorded import IMPORT, Arrival, Recorded, run_key
from ..domain.run.events import AlertResolved, Event, RunErased, RunStarted, StepEvent, TicketAttached
from ..domain.run.state import Diagnosis
from ..domain.values import Json
from ..store.log import reader as log
from .ledger import Answer, Ledger
from .shared_import import import_in_processes, is_worth_sharing
from .spool import Spool, split_into_chunks, unpack

_HANDOFF_BYTES = Policy().max_handoff_bytes
_STEPS_PER_NOTICE = 1000
_MOST_ERRORS = 100

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], object]]]
"""Opens a stage by its name and total, and gives the function that is told how many steps are done."""


def _no_progress(stage: str, total: int | None) -> AbstractContextManager[Callable[[int], object]]:
    return nullcontext(lambda done: None)


@dataclass
class Imported:
    """What became of a file's steps."""

    steps: int
    accepted: int = 0
    rejected: int = 0
    duplicates: int = 0
    unrecorded: int = 0
    errors: list[Json] = field(default_factory=list)
    """Why the first of the unrecorded steps were refused."""

    def count(self, number: int, answer: Answer) -> None:
        if isinstance(answer, UserError):
            self.unrecorded += 1
            if len(self.errors) < _MOST_ERRORS:
                self.errors.append({"step": number, "detail": str(answer)})
        elif answer.duplicate:
            self.duplicates += 1
        elif answer.accepted:
            self.accepted += 1
        else:
            self.rejected += 1


def _set_aside(steps: Iterable[Submission | UserError], refused: dict[int, UserError]) -> Iterator[Submission]:
    """Yields the steps that may be recorded, and notes the others under their numbers."""
    for number, step in enumerate(steps, 1):
        if isinstance(step, UserError):
            refused[number] = step
        else:
            yield step


def import_file(
    ledger: Ledger,
    submissions: Iterable[Submission | UserError],
    scratch: Path,
    progress: Progress = _no_progress,
    arrival: Arrival = IMPORT,
) -> Imported:
    """Records a file's steps, once all of them are read. What waits in `scratch` is masked, and has no name."""
    with tempfile.TemporaryFile(dir=scratch) as file:
        spool = Spool(file)
        refused: dict[int, UserError] = {}
        with progress("Reading", None) as done:
            for chunk in split_into_chunks(map(ImportKeys().keyed, _set_aside(submissions, refused))):
                spool.write(chunk)
                done(spool.steps)
        imported = Imported(spool.steps + len(refused))
        for number, error in refused.items():
            imported.count(number, error)
        numbers = (number for number in range(1, imported.steps + 1) if number not in refused)
        with progress("Recording", spool.steps) as done, closing(_record(ledger, spool, arrival)) as answers:
            for answer, number in zip(answers, numbers, strict=True):
                imported.count(number, answer)
                if not number % _STEPS_PER_NOTICE:
                    done(number)
    return imported


def _record(ledger: Ledger, spool: Spool, arrival: Arrival) -> Generator[Answer]:
    if is_worth_sharing(spool):
        yield from import_in_processes(ledger, spool, arrival)
    else:
        yield from import_steps(ledger, chain.from_iterable(map(unpack, spool.read())), arrival)


def import_steps(ledger: Ledger, submissions: Iterable[Submission], arrival: Arrival = IMPORT) -> Iterator[Answer]:
    """Yields each step's answer, once it is durable. A chunk is sent only after the one before it is in."""
    waiting = split_into_chunks(submissions)
    chunk = next(waiting, None)
    while chunk:
        answers = ledger.submit(chunk, OPERATOR, arrival)
        chunk = next(waiting, None)  # while the writer waits for the disk
        yield from answers.result()


def load_current_diagnosis(ledger: Ledger, run: str) -> Diagnosis:
    """The state of a run that an import may go on with. Empty if there is no such run."""
    key = run_key(run)
    return ledger.writer.appender.start_draft([key], exact=True).state(key).diagnosis


def export_steps(ledger: Ledger, run: str | None, sender: str) -> Iterator[bytes]:
    """The lines of a transcript, rejected steps too. Unless it is of a backup, the export is recorded first."""
    key = None if run is None else ledger.key(run)
    history = ledger.events(key) if key else []
    if any(recorded.kind is RunErased for recorded in history):
        raise Erased("This run was erased, so it has no steps to export.")
    end = ledger.size() + 1 if ledger.is_backup else _record_export(ledger, key, sender)
    events = (recorded.event for recorded in (history if key else _log_before(ledger, end)))
    return _write_lines(events)


def _record_export(ledger: Ledger, key: str | None, sender: str) -> int:
    """Records an export, and gives its position."""
    [export] = ledger.append(f"export:{secrets.token_hex(8)}", [StepsExported(run_key=key)], sender)
    ledger.reads.note([key] if key else [], sender, "export")
    return export.position


def count_runs_with_later_facts(ledger: Ledger, run: str | None) -> int:
    """Counts the runs that have an attached ticket or a resolution. Neither is a step, so both are left out."""
    kinds = (TicketAttached, AlertResolved)
    if run is None:
        return len(log.list_subjects_with(ledger.database, kinds))
    return int(any(recorded.kind in kinds for recorded in ledger.history(run)))


def _write_lines(events: Iterable[Event]) -> Iterator[bytes]:
    handoff_limits: dict[str, int] = {}  # only those that are not the default
    for event in events:
        if isinstance(event, RunStarted) and (limit := event.policy["max_handoff_bytes"]) != _HANDOFF_BYTES:
            handoff_limits[event.step["run"]] = min(limit, MAX_STEP_BYTES)
        if isinstance(event, StepEvent):
            limit = handoff_limits.get(event.step["run"], _HANDOFF_BYTES) if event.type == "handoff" else MAX_STEP_BYTES
            yield _write_line(event, limit) + b"\n"


def _write_line(event: StepEvent, limit: int) -> bytes:
    """With the time at which the step was received, unless that alone would take it past the limit."""
    sent = orjson.dumps(event.step)
    timed = orjson.dumps({**event.step, "at": event.received}) if event.received else sent
    return sent if len(sent) <= limit < len(timed) else timed


def _log_before(ledger: Ledger, end: int) -> Iterator[Recorded]:
    after = 0
    while after < end - 1 and (page := ledger.feed(after, min(1000, end - 1 - after))):
        yield from page
        after = page[-1].position
