"""Recording fixes and their rollouts."""

from difflib import get_close_matches

from ..domain.contract.codes import ALL_CODES
from ..domain.custody import checked_text
from ..domain.errors import Conflict, Erased, UserError
from ..domain.fixes import (
    RUNNER_ERROR_CODES,
    Expected,
    FixDeployed,
    FixProposed,
    FixRerunErased,
    Proposal,
    SourceRun,
    fold_fix,
)
from ..domain.recorded import LOCAL, Recorded, key_of
from ..domain.run.checkpoint import FAILURE_CODES
from ..domain.run.events import Event
from ..domain.text import excerpt, has_text
from ..projections.expectations import collect_codes, meets
from ..projections.filters import RunFilter
from ..projections.fix_status import Rerun, add_tickets, hash_ticket, weigh
from ..projections.fix_view import FixView
from ..store.log import reader as log
from ..store.writer.batch import Batch
from .fix_views import find_rerun_cutoff, fix_view, no_such_fix
from .ledger import Ledger
from .search import scan_summaries

LONGEST_BUILD = 300


def add_fix(ledger: Ledger, proposal: Proposal, sender: str = LOCAL) -> FixView:
    """Record a fix, unless it could prove nothing. Adding the same one again changes nothing."""
    _check_codes(ledger, proposal.expect.absent_codes or [])
    expect = proposal.expect.model_dump(exclude_none=True)
    sources = [_read_source(ledger, run, expect) for run in dict.fromkeys(proposal.source_runs)]
    if all(source["met"] for source in sources):
        raise UserError("The source runs already meet these expectations, which so prove nothing. Expect what failed.")
    event = FixProposed(id=proposal.id, owner=proposal.owner, problem=proposal.problem, sources=sources, expect=expect)

    def decide(history: list[Recorded]) -> list[FixProposed]:
        if history and not _is_same_fix(history[0].event, event):
            raise Conflict(f"The fix {excerpt(proposal.id)} exists, and cannot be edited. Give this one another id.")
        return [] if history else [event]

    ledger.change(key_of("fix", proposal.id), decide, sender)
    return fix_view(ledger, proposal.id)


def _read_source(ledger: Ledger, run: str, expect: Expected) -> SourceRun:
    diagnosis = ledger.diagnosis(run)
    if diagnosis.run.erasure is not None:
        raise Erased(f"The source run {excerpt(run)} was erased. Name another.")
    if diagnosis.run.start is None:
        raise UserError(f"The source run {excerpt(run)} never started, so it cannot be rerun. Name another.")
    return {
        "key": ledger.key(run),
        "cutoff": find_rerun_cutoff(diagnosis),
        "met": meets(expect, diagnosis),
        "ticketKey": hash_ticket(diagnosis),
    }


def _check_codes(ledger: Ledger, codes: list[str]) -> None:
    """Refuse a code that no run can show: it would be absent from every rerun, and so verify anything."""
    known = ALL_CODES | FAILURE_CODES | RUNNER_ERROR_CODES
    for code in codes:
        if code in known or _has_occurred(ledger, code):
            continue
        closest = get_close_matches(code.lower(), known, n=1)
        repair = f"Did you mean {closest[0]}?" if closest else "`causelog failures` lists the codes that runs show."
        raise UserError(f"`absent_codes`: {excerpt(code)} is no code of a rule, or of a failure in any run. {repair}")


def _has_occurred(ledger: Ledger, code: str) -> bool:
    """Whether a run has a bounded failure of this code, letter for letter. The filter alone ignores case."""
    runs = scan_summaries(ledger, RunFilter(failure=code))
    return any(code in collect_codes(ledger.diagnosis(run["key"])) for run in runs)


def _is_same_fix(stored: Event, proposed: FixProposed) -> bool:
    """Whether two proposals came from the same file. What was derived from the source runs is not compared."""
    stated = {"id": True, "owner": True, "problem": True, "expect": True, "sources": {"__all__": {"key"}}}
    return stored.model_dump(include=stated) == proposed.model_dump(include=stated)


def deploy_fix(ledger: Ledger, fix_id: str, build: str, sender: str = LOCAL) -> FixView:
    """Record a rollout. Repeating the latest one changes nothing."""
    if not has_text(build):
        raise UserError("Name the build that carries the fix, as its runs will give it in `build`.")
    if len(build) > LONGEST_BUILD:
        raise UserError(f"A build's name has at most {LONGEST_BUILD} characters. Give its tag or its digest.")
    event = FixDeployed(build=checked_text(build).strip())

    def decide(history: list[Recorded]) -> list[FixDeployed]:
        if not history:
            raise no_such_fix(fix_id)
        rollouts = [recorded.event for recorded in history if isinstance(recorded.event, FixDeployed)]
        return [] if rollouts[-1:] == [event] else [event]

    ledger.change(key_of("fix", fix_id), decide, sender)
    return fix_view(ledger, fix_id)


def keep_result(batch: Batch, key: str, sender: str) -> None:
    """Keep what a rerun showed with each fix that it counts for, before the rerun is erased."""
    if not (batch.diagnosis(key).run.start or {}).get("rerunOf"):
        return
    history = batch.history(key)
    for subject in log.list_subjects(batch.connection, "fix"):
        fix = fold_fix(None, batch.history(subject))
        if fix and isinstance(rerun := weigh(add_tickets(fix, batch.diagnosis), history), Rerun):
            kept = FixRerunErased(run_key=key, source_key=rerun.source_key, finished=rerun.finished, met=rerun.met)
            batch.append(subject, [kept], sender)
