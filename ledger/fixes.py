"""Recording fixes and their rollouts, and reading the status that follows from the log."""

import shlex

from ..domain.custody import stated
from ..domain.errors import Conflict, Erased, NotFound, UserError
from ..domain.filters import RunFilter
from ..domain.fixes import Fix, FixDeployed, FixProposed, Proposal, fold_fix
from ..domain.recorded import LOCAL, Recorded, key_of
from ..domain.values import Json, excerpt, given, timestamp
from ..projections.fix_status import Rerun, expectations, latest_rerun, meets, status_of
from ..projections.summary import RunSummary
from .deliveries import ticket_delivery
from .ledger import Ledger
from .queries import summaries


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
    summary = RunSummary.of(ledger.history(run))
    diagnosis = summary.diagnosis
    if diagnosis.run.erasure is not None:
        raise Erased(f"The source run {excerpt(run)} was erased. Name another.")
    cutoff = timestamp(diagnosis.run.cutoff or summary.started)
    return {"key": summary.key, "cutoff": cutoff, "met": meets(expect, diagnosis)}


def deploy_fix(ledger: Ledger, fix_id: str, build: str, sender: str = LOCAL) -> Json:
    if not given(build):
        raise UserError("Name the build that carries the fix, as its runs will give it in `build`.")
    event = FixDeployed(build=stated(build).strip())

    def decide(history: list[Recorded]) -> list[FixDeployed]:
        if not history:
            raise _unknown(fix_id)
        return [] if history[-1].event == event else [event]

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


def _view(ledger: Ledger, fix: Fix) -> Json:
    proposal, rerun = fix.proposal, _latest_rerun(ledger, fix)
    sources = [ledger.diagnosis(source["key"]) for source in proposal.sources]
    failing = next(run for run, source in zip(sources, proposal.sources, strict=True) if not source["met"])
    before = expectations(proposal.expect, failing if failing.run.start else None)
    now = expectations(proposal.expect, rerun and rerun.diagnosis)
    status = status_of(fix, rerun)
    jira = _jira(ledger, (failing.run.start or {}).get("ticket"), rerun if status == "verified" else None)
    view = {
        "id": proposal.id,
        "owner": proposal.owner,
        "problem": proposal.problem,
        "status": status,
        "sourceRuns": [source.id for source in sources],
        "build": fix.rollouts[-1]["build"] if fix.rollouts else None,
        "rollouts": list(fix.rollouts),
        "rerun": rerun and rerun.diagnosis.id,
        "expectations": [{**new, "source": old["evidence"]} for old, new in zip(before, now, strict=True)],
        "jira": jira,
    }
    return {**view, "nextAction": _next_action(view, failing.id)}


def _latest_rerun(ledger: Ledger, fix: Fix) -> Rerun | None:
    if not fix.rollouts:
        return None
    on_build = summaries(ledger, RunFilter(build=fix.rollouts[-1]["build"], state="finished"))
    return latest_rerun(fix, (ledger.events(run["key"]) for run in on_build if run["rerunOf"]))


def _jira(ledger: Ledger, ticket: str | None, proof: Rerun | None) -> Json:
    """The refresh and readback of the ticket's comment: a step of its own, which never changes the status."""
    if not ticket or not given(ticket):
        return {"ticket": None, "state": "not_applicable"}
    read_back = proof and ticket_delivery(ledger, ticket).covers(proof.finished, ledger.key(proof.diagnosis.id))
    return {"ticket": ticket, "state": "read_back" if read_back else "pending"}


def _next_action(view: Json, source: str) -> str:
    deployed = f"causelog fix deployed {shlex.quote(view['id'])} --build BUILD"
    if view["status"] == "candidate":
        return f"Roll the fix out, then record that: {deployed}"
    if view["status"] == "optimized_unverified":
        return f"Rerun at the cutoff: causelog rerun {shlex.quote(source)} --build {shlex.quote(view['build'])}"
    if view["status"] == "regressed":
        difference = f"causelog diff {shlex.quote(source)} {shlex.quote(view['rerun'])}"
        return f"See what failed: {difference}. Then roll out a repair: {deployed}"
    if view["jira"]["state"] == "pending":
        return f"Refresh the Jira comment and read it back: causelog jira sync {shlex.quote(view['jira']['ticket'])}"
    return "None."
