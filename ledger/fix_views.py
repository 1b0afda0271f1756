"""Reading fixes: the status that follows from the log, its evidence, and the next action."""

import shlex
from collections.abc import Collection, Iterable, Iterator

from ..domain.errors import NotFound
from ..domain.fixes import Expected, Fix, SourceRun, fold_fix
from ..domain.recorded import key_of
from ..domain.run.state import Diagnosis
from ..domain.text import excerpt
from ..domain.values import instant, timestamp
from ..projections.expectations import check_expectations
from ..projections.filters import RunFilter
from ..projections.fix_status import (
    Judgement,
    NotCounted,
    Rerun,
    add_tickets,
    find_latest_reruns,
    judge_fix,
    read_ticket,
    weigh,
)
from ..projections.fix_view import ExpectationView, FixComment, FixView, Found, NotCountedView, SourceView
from .deliveries import ticket_delivery
from .ledger import Ledger
from .search import scan_summaries

_MOST_NOT_COUNTED = 10


def no_such_fix(fix_id: str) -> NotFound:
    return NotFound(f"There is no fix {excerpt(fix_id)}. `causelog fix list` shows the ids.")


def fix_view(ledger: Ledger, fix_id: str) -> FixView:
    fix = ledger.aggregate(key_of("fix", fix_id), fold_fix)
    if fix is None:
        raise no_such_fix(fix_id)
    return _build_view(ledger, fix)


def fix_views(ledger: Ledger) -> list[FixView]:
    """List every fix, oldest first."""
    return [_build_view(ledger, fix) for key in ledger.subjects("fix") if (fix := ledger.aggregate(key, fold_fix))]


def find_rerun_cutoff(source: Diagnosis) -> str | None:
    """Find where a rerun must stop: at the source's cutoff, or else at its start."""
    start = source.run.start
    time = (start.get("cutoff") or start.get("at")) if start else None
    return timestamp(instant(time)) if time else None


def _build_view(ledger: Ledger, fix: Fix) -> FixView:
    sources = {source["key"]: ledger.diagnosis(source["key"]) for source in fix.proposal.sources}
    fix = add_tickets(fix, sources.__getitem__)
    weighed = [weigh(fix, ledger.events(key)) for key in _find_possible_reruns(ledger, fix, sources.values())]
    latest = find_latest_reruns(fix, (one for one in weighed if isinstance(one, Rerun)))
    can_be_rerun = {key for key, source in sources.items() if find_rerun_cutoff(source)}
    judgement = judge_fix(fix, latest, can_be_rerun)
    proposal, source = fix.proposal, sources[judgement.source_key]
    comment = _describe_comment(ledger, source, judgement)
    return {
        "id": proposal.id,
        "owner": proposal.owner,
        "problem": proposal.problem,
        "status": judgement.status,
        "sourceRuns": [one.id for one in sources.values()],
        "cutoffs": [one["cutoff"] for one in proposal.sources],
        "sources": [_describe_source(one, sources[one["key"]], latest.get(one["key"])) for one in proposal.sources],
        "build": fix.rollouts[-1]["build"] if fix.rollouts else None,
        "rollouts": list(fix.rollouts),
        "rerun": judgement.rerun.name if judgement.rerun else None,
        "expectations": _describe_expectations(proposal.expect, source, judgement.rerun),
        "notCounted": list(_list_not_counted(fix, weighed))[:_MOST_NOT_COUNTED],
        "jira": comment,
        "nextAction": _suggest_action(fix, judgement, source, comment),
    }


def _find_possible_reruns(ledger: Ledger, fix: Fix, sources: Collection[Diagnosis]) -> list[str]:
    """Find their keys, newest first. An erased source has lost its id, so its reruns are looked for on the build."""
    filters = [RunFilter(rerun_of=source.id) for source in sources if source.run.erasure is None]
    if len(filters) < len(sources) and fix.rollouts:
        filters.append(RunFilter(build=fix.rollouts[-1]["build"]))
    found = {run["position"]: run["key"] for only in filters for run in scan_summaries(ledger, only) if run["rerunOf"]}
    return [found[position] for position in sorted(found, reverse=True)]


def _describe_source(source: SourceRun, diagnosis: Diagnosis, rerun: Rerun | None) -> SourceView:
    return {
        "run": diagnosis.id,
        "needsRerun": not source["met"],
        "rerun": rerun.name if rerun else None,
        "met": rerun.passed if rerun else None,
    }


def _list_not_counted(fix: Fix, weighed: Iterable[Rerun | NotCounted | None]) -> Iterator[NotCountedView]:
    healthy = {source["key"] for source in fix.proposal.sources if source["met"]}
    for one in weighed:
        if isinstance(one, NotCounted):
            yield {"run": one.run, "reason": one.reason}
        elif one and one.passed and one.source_key in healthy:
            yield {"run": one.name, "reason": "Its source run met the expectations too, so passing proves nothing."}


def _describe_expectations(expect: Expected, source: Diagnosis, rerun: Rerun | None) -> list[ExpectationView]:
    before = _collect_evidence(expect, source)
    after = _collect_evidence(expect, rerun.diagnosis if rerun else None)
    met = dict(zip(expect, rerun.met, strict=True)) if rerun else {}
    return [
        ExpectationView(name=name, expected=wish, met=met.get(name), evidence=after.get(name), source=before.get(name))
        for name, wish in expect.items()
    ]


def _collect_evidence(expect: Expected, run: Diagnosis | None) -> dict[str, Found]:
    """Collect what a run shows of each expectation. An erased run shows nothing."""
    if run is None or run.run.start is None:
        return {}
    return {name: Found(run=run.id, found=result.found) for name, result in check_expectations(expect, run).items()}


def _describe_comment(ledger: Ledger, source: Diagnosis, judgement: Judgement) -> FixComment:
    rerun = judgement.rerun
    run = rerun.diagnosis if rerun else source
    ticket = read_ticket(run) if run else None
    if ticket is None:
        return {"ticket": None, "state": "not_applicable"}
    if rerun and judgement.status == "verified" and ticket_delivery(ledger, ticket).covers(rerun.finished, rerun.key):
        return {"ticket": ticket, "state": "read_back"}
    return {"ticket": ticket, "state": "pending"}


def _suggest_action(fix: Fix, judgement: Judgement, source: Diagnosis, comment: FixComment) -> str:
    deployed = _write_command("fix deployed", fix.proposal.id, build="BUILD")
    if judgement.status == "candidate":
        return f"Roll the fix out, then record that: {deployed}"
    rerun = judgement.rerun
    if rerun is None:
        if not find_rerun_cutoff(source):
            return "The source run is erased, or has no time to rerun at. Record a rerun from its own runner."
        build = fix.rollouts[-1]["build"]
        if source.run.last_turn:
            options = shlex.join([f"--replay={source.id}", f"--build={build}"])
            return f"Run the agent again, with this as its MCP server: causelog mcp {options}"
        return f"Rerun at the cutoff: {_write_command('rerun', source.id, build=build)}"
    if judgement.status == "regressed":
        if source.run.start is None or rerun.diagnosis is None:
            return f"Roll out a repair, then record that: {deployed}"
        diff = _write_command("diff", source.id, rerun.name)
        return f"Repair it, and record the new rollout. See what failed: {diff}"
    if comment["ticket"] and comment["state"] == "pending":
        return f"Refresh the Jira comment and read it back: {_write_command('jira sync', comment['ticket'])}"
    return "None."


def _write_command(name: str, *ids: str, build: str | None = None) -> str:
    """Write a command that is safe to paste into a shell, whatever the ids hold."""
    option = ["--build", build] if build else []
    words = [*option, "--", *ids] if any(one.startswith("-") for one in ids) else [*ids, *option]
    return f"causelog {name} {shlex.join(words)}"
