"""Closes what a dead runner left open, so that its facts are kept and its run does not wait for ever.

The sweeper closes what a dead runner left open. It acts only on a run with no step recorded for `quiet_seconds`,
never on an imported run, and not in the first `quiet_seconds` after its own start. Its steps have the sender
`sweeper`.

- For an open scenario past its deadline, it sends `reserve`, which keeps the scenario's facts.
- For a run of Causelog's own runner with no open scenario and no reconciliation, silent for a further
  `deadline_seconds` of `[runner]`; with `diagnose --server`, only after it missed a scenario's deadline, it sends
  `abort`.

Another runner's run is never aborted, so that it can still come back and reconcile. A run that stopped between its
reconciliation and its response keeps its outcome, and stays open.
"""

import time
from datetime import datetime, timedelta
from functools import partial

import structlog
from pydantic import BaseModel, ConfigDict, Field

from ..domain.contract.intake import text_field, to_submission
from ..domain.principal import Principal
from ..domain.recorded import LOCAL
from ..domain.values import Json, instant
from ..ledger.ledger import Ledger
from ..ledger.search import scan_summaries
from ..projections.filters import RunFilter
from ..projections.summary import RunSummary
from ..projections.summary_row import SummaryRow
from ..store.tables.leases import Lease
from ..store.writer.batch import Batch

SWEEPER = "sweeper"
_RESERVE_REASON = "The deadline passed, and the runner has gone silent."
_ABORT_REASON = "The runner stopped before it ended the run."

logger = structlog.get_logger()


class SweeperSettings(BaseModel):
    """The `[sweeper]` table of causelog.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    quiet_seconds: float = Field(default=120, gt=0, le=86_400)
    """How long a run must have had no step before the sweeper acts on it."""


class Sweeper:
    """The worker that reserves overdue scenarios, and aborts the runs of our own runners that died.

    `silences` gives, by producer name, how long each of those can be silent while it is alive.
    Another runner may come back, and still reconcile what was reserved.
    """

    name = SWEEPER

    def __init__(self, ledger: Ledger, settings: SweeperSettings, silences: dict[str, float]) -> None:
        self._ledger = ledger
        self._quiet = timedelta(seconds=settings.quiet_seconds)
        self._silences = silences
        self._foreign: set[str] = set()  # the open runs that are known to be another runner's
        self._not_before = time.monotonic() + settings.quiet_seconds  # while the server was down, nobody could send
        self.interval = min(15, settings.quiet_seconds / 4)

    def tick(self, lease: Lease) -> None:
        if time.monotonic() >= self._not_before:
            self.sweep(self._ledger.clock())

    def sweep(self, now: datetime) -> None:
        rows = list(scan_summaries(self._ledger, RunFilter(state="open", imported=False)))
        self._foreign &= {row["key"] for row in rows}
        for row in rows:
            if instant(row["updatedAt"]) + self._quiet >= now or not self._may_be_due(row, now):
                continue
            # The log decides, under the lock: a step may have come since the index was read.
            if closed := self._ledger.transact(partial(self._close, key=row["key"], now=now), [row["key"]]):
                logger.info("run_swept", run=row["key"], steps=closed)

    def _may_be_due(self, row: SummaryRow, now: datetime) -> bool:
        """Whether the index suggests that a run needs closing.

        Runs that were abandoned for good stay open, and must not cost a turn under the lock at every tick.
        """
        deadlines = [instant(one["deadline"]) for one in row["scenarios"] if one["state"] == "open"]
        if deadlines:
            return min(deadlines) < now
        # A runner elsewhere may have other limits than ours, so only a deadline that it missed shows it dead.
        watched = LOCAL in row["senders"] or SWEEPER in row["senders"]
        return watched and not row["outcome"] and row["key"] not in self._foreign

    def _close(self, batch: Batch, key: str, now: datetime) -> int:
        """Records the steps that are due in one run, and gives their number."""
        summary = batch.summary(key)
        steps = self._list_due_steps(summary, now) if summary else []
        if summary and summary.diagnosis.run.start and self._find_longest_silence(summary) is None:
            self._foreign.add(key)
        for step in steps:
            signed = {**step, "run": batch.diagnosis(key).id, "producer": {"name": "causelog-sweeper"}}
            batch.record(key, to_submission(signed, batch.now), Principal(SWEEPER, "admin"), self._ledger.policy)
        return len(steps)

    def _list_due_steps(self, summary: RunSummary, now: datetime) -> list[Json]:
        run, silence = summary.diagnosis.run, now - instant(summary.updated_at)
        if run.start is None or run.is_finished or summary.imported or silence <= self._quiet:
            return []
        if unclosed := [one for one in summary.diagnosis.scenarios.values() if one.is_open]:
            overdue = (one for one in unclosed if one.deadline < now)
            return [{"type": "reserve", "scenario": one.id, "reason": _RESERVE_REASON} for one in overdue]
        longest = self._find_longest_silence(summary)
        is_dead = longest is not None and silence > self._quiet + timedelta(seconds=longest)
        return [{"type": "abort", "reason": _ABORT_REASON}] if is_dead and not run.reconciliation else []

    def _find_longest_silence(self, summary: RunSummary) -> float | None:
        """Gives the seconds for which the run's runner may be silent, or None if it is not ours."""
        start = summary.diagnosis.run.start or {}
        return self._silences.get(text_field(start.get("producer"), "name") or "")
