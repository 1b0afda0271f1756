"""Recording fixes and their rollouts, and reading the status that follows from the log."""

import shlex
from collections.abc import Collection

from ..domain.custody import checked_text
from ..domain.errors import Conflict, Erased, NotFound, UserError
from ..domain.fixes import Fix, FixDeployed, FixProposed, FixRerunErased, Proposal, fold_fix
from ..domain.recorded import LOCAL, Recorded, key_of
from ..domain.run.state import Diagnosis
from ..domain.text import excerpt, has_text
from ..domain.values import Json, instant, timestamp
from ..projections.filters import RunFilter
from ..projections.fix_status import NotCounted, Rerun, expectations, latest_rerun, meets, status_of, weigh
from ..store.log import reader as log
from ..store.writer.batch import Batch
from .deliveries import ticket_delivery
from .ledger import Ledger
from .search import summaries

_MOST_NOT_COUNTED = 10
LONGEST_BUILD = 300


def add_fix(ledger: Ledger, proposal: Proposal, sender: str = LOCAL) -> Json:
    expect = proposal.expect.model_dump(exclude_none=True)
    sources = [_source(ledger, run, expect) for run in dict.fromkeys(proposal.source_runs)]
    if all(source["met"] for source in sources):
        raise UserError("The source runs already meet these expectations, which so prove nothing. Expect what failed.")
    event = FixProposed(id=proposal.id, owner=proposal.owner, problem=proposal.problem, sources=sources, expect=expect)

    def decide(history: list[Recorded]) -> list[FixProposed]:
        if history and history[0].event != event:
            raise Conflict(f"The fix {excerpt(proposal.id)} exists, and cannot be edited. Give this one another id.")
        return [] if history else [event]

    ledger.change(key_of("fix", proposal.id), decide, sender)
    return fix_view(ledger, proposal.id)


def _source(ledger: Ledger, run: str, expect: Json) -> Json:
    diagnosis = ledger.diagnosis(run)
    if diagnosis.run.erasure is not None:
        raise Erased(f"The source run {excerpt(run)} was erased. Name another.")
    if diagnosis.run.start is None:
        raise UserError(f"The source run {excerpt(run)} never started, so it cannot be rerun. Name another.")
    return {"key": ledger.key(run), "cutoff": _cutoff(diagnosis), "met": meets(expect, diagnosis)}


def _cutoff(source: Diagnosis) -> str | None:
    """Where a rerun of it must stop: at its cutoff, or else at its start."""
    start = source.run.start or {}
    return (time := start.get("cutoff") or start.get("at")) and timestamp(instant(time))


def deploy_fix(ledger: Ledger, fix_id: str, build: str, sender: str = LOCAL) -> Json:
    if not has_text(build):
        raise UserError("Name the build that carries the fix, as its runs will give it in `build`.")
    if len(build) > LONGEST_BUILD:
        raise UserError(f"A build's name has at most {LONGEST_BUILD} characters. Give its tag or its digest.")
    event = FixDeployed(build=checked_text(build).strip())

    def decide(history: list[Recorded]) -> list[FixDeployed]:
        if not history:
            raise _unknown(fix_id)
        rollouts = [recorded.event for recorded in history if isinstance(recorded.event, FixDeployed)]
        return [] if rollouts[-1:] == [event] else [event]

    ledger.change(key_of("fix", fix_id), decide, sender)
    return fix_view(ledger, fix_id)


def _unknown(fix_id: str) -> NotFound:
    return NotFound(f"There is no fix {excerpt(fix_id)}. `causelog fix list` shows the ids.")


def fix_view(ledger: Ledger, fix_id: str) -> Json:
    fix = ledger.aggregate(key_of("fix", fix_id), fold_fix)
    if fix is None:
        raise _unknown(fix_id)
    return _view(ledger, fix)


def fix_views(ledger: Ledger) -> list[Json]:
    return [_view(ledger, fix) for key in ledger.subjects("fix") if (fix := ledger.aggregate(key, fold_fix))]


def keep_result(batch: Batch, key: str, sender: str) -> None:
    """Before a run is erased: what it showed as a rerun stays with each fix that it counts for."""
    if not (batch.diagnosis(key).run.start or {}).get("rerunOf"):
        return
    history = batch.history(key)
    for subject in log.subjects(batch.connection, "fix"):
        fix = fold_fix(None, batch.history(subject))
        if fix and isinstance(rerun := weigh(fix, history), Rerun):
            kept = FixRerunErased(run_key=key, source_key=rerun.source_key, finished=rerun.finished, met=rerun.met)
            batch.append(subject, [kept], sender)


def _view(ledger: Ledger, fix: Fix) -> Json:
    proposal = fix.proposal
    sources = {source["key"]: ledger.diagnosis(source["key"]) for source in proposal.sources}
    weighed = [weigh(fix, ledger.events(key)) for key in _possible_reruns(ledger, fix, sources.values())]
    rerun = latest_rerun(fix, (one for one in weighed if isinstance(one, Rerun)))
    failing = [sources[source["key"]] for source in proposal.sources if not source["met"]]
    source = sources[rerun.source_key] if rerun else max(failing, key=_can_be_rerun)
    status = status_of(fix, rerun)
    view = {
        "id": proposal.id,
        "owner": proposal.owner,
        "problem": proposal.problem,
        "status": status,
        "sourceRuns": [one.id for one in sources.values()],
        "cutoffs": [one["cutoff"] for one in proposal.sources],
        "build": fix.rollouts[-1]["build"] if fix.rollouts else None,
        "rollouts": list(fix.rollouts),
        "rerun": rerun and (rerun.diagnosis.id if rerun.diagnosis else rerun.key),
        "expectations": _expectations(proposal.expect, source, rerun),
        "notCounted": [one._asdict() for one in weighed if isinstance(one, NotCounted)][:_MOST_NOT_COUNTED],
        "jira": _jira(ledger, source, rerun, status),
    }
    return {**view, "nextAction": _next_action(view, source)}


def _possible_reruns(ledger: Ledger, fix: Fix, sources: Collection[Diagnosis]) -> list[str]:
    """Their keys, newest first. An erased source has lost its id, so its reruns are looked for on the build."""
    filters = [RunFilter(rerun_of=source.id) for source in sources if source.run.erasure is None]
    if len(filters) < len(sources) and fix.rollouts:
        filters.append(RunFilter(build=fix.rollouts[-1]["build"]))
    found = {run["position"]: run["key"] for only in filters for run in summaries(ledger, only) if run["rerunOf"]}
    return [found[position] for position in sorted(found, reverse=True)]


def _can_be_rerun(source: Diagnosis) -> bool:
    return _cutoff(source) is not None


def _expectations(expect: Json, source: Diagnosis, rerun: Rerun | None) -> list[Json]:
    before = expectations(expect, source if source.run.start else None)
    now = expectations(expect, rerun and rerun.diagnosis)
    met = rerun.met if rerun else [None] * len(now)
    return [{**new, "met": ok, "source": old["evidence"]} for old, new, ok in zip(before, now, met, strict=True)]


def _jira(ledger: Ledger, source: Diagnosis, rerun: Rerun | None, status: str) -> Json:
    """The refresh and readback of the ticket's comment: a step of its own, which never changes the status."""
    run = rerun.diagnosis if rerun else source
    ticket = ((run and run.run.start) or {}).get("ticket") or ""
    if not has_text(ticket):
        return {"ticket": None, "state": "not_applicable"}
    read_back = rerun and status == "verified" and ticket_delivery(ledger, ticket).covers(rerun.finished, rerun.key)
    return {"ticket": ticket, "state": "read_back" if read_back else "pending"}


def _next_action(view: Json, source: Diagnosis) -> str:
    deployed = _command("fix deployed", view["id"], build="BUILD")
    if view["status"] == "candidate":
        return f"Roll the fix out, then record that: {deployed}"
    if view["status"] == "optimized_unverified":
        if not _can_be_rerun(source):
            return "The source run is erased, or has no time to rerun at. Record a rerun from its own runner."
        return f"Rerun at the cutoff: {_command('rerun', source.id, build=view['build'])}"
    if view["status"] == "regressed":
        if not all(result["source"] and result["evidence"] for result in view["expectations"]):
            return f"Roll out a repair, then record that: {deployed}"
        return f"Repair it, and record the new rollout. See what failed: {_command('diff', source.id, view['rerun'])}"
    if view["jira"]["state"] == "pending":
        return f"Refresh the Jira comment and read it back: {_command('jira sync', view['jira']['ticket'])}"
    return "None."


def _command(name: str, *ids: str, build: str | None = None) -> str:
    """Safe to paste into a shell, whatever the ids hold."""
    option = ["--build", build] if build else []
    words = [*option, "--", *ids] if any(one.startswith("-") for one in ids) else [*ids, *option]
    return f"causelog {name} {shlex.join(words)}"
