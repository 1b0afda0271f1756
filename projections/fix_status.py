"""A fix's status, derived from its rollouts and the reruns that followed. Each source run is judged on its own.

- `candidate`: No rollout is recorded, however well a replay or a rerun goes.
- `optimized_unverified`: A rollout is recorded, and a source run that failed has no rerun that counts yet.
- `verified`: For each source run that failed, the latest rerun that counts meets every expectation.
- `regressed`: For any source run, the latest rerun that counts fails one.

A run counts if it:

- names a source run in `rerunOf`, and no other ticket than that run's;
- with `--recorded` or `mcp --replay`, found a recording for every query or call, since one live answer might have
  changed its course;
- has that run's cutoff or, where it had none, its start time as `cutoff`;
- has the latest rollout's `build`, letter for letter;
- began after that rollout was recorded, by the order of the log and not by anybody's clock;
- has finished, with a response, an answer or an abort. The latest is the one that finished last.

A pass that could not have failed does not count: that of a rerun whose own source already met the expectations, or
of one that had no scenario or was aborted before any handoff. Where only `absent_codes` is expected, some ref must
have crossed a handoff. A run of tool calls passes only with an answer that is not `unchecked`. `fix show` lists the
ten newest reruns that do not count, each with its reason.

A rollout of another build starts again at `optimized_unverified`. Erasing a rerun takes its evidence and leaves the
status. The ledger takes a run's `build` on its sender's word, so have the deployment set `CAUSELOG_BUILD`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from ..domain.delivery import delivery_key
from ..domain.fixes import NO_RECORDING, NOT_RECORDED, Expected, Fix, SourceRun
from ..domain.recorded import Recorded, run_key
from ..domain.run.events import ResponseGiven, RunAborted, RunStarted, StepEvent
from ..domain.run.evolve import fold_events
from ..domain.run.state import Diagnosis
from ..domain.text import excerpt, has_text
from ..domain.values import timestamp
from .expectations import check_expectations, collect_error_codes
from .fix_view import FixStatus


class Rerun(NamedTuple):
    """A run that counts for or against the latest rollout."""

    key: str
    source_key: str
    finished: int
    """The position of the step that ended it."""
    met: tuple[bool, ...]
    diagnosis: Diagnosis | None = None
    """None once it is erased."""

    @property
    def passed(self) -> bool:
        return all(self.met)

    @property
    def name(self) -> str:
        return self.diagnosis.id if self.diagnosis else self.key


class NotCounted(NamedTuple):
    run: str
    reason: str


class Judgement(NamedTuple):
    """A status, with the source run and the rerun that decide it."""

    status: FixStatus
    source_key: str
    rerun: Rerun | None


def read_ticket(diagnosis: Diagnosis) -> str | None:
    """Give a run's ticket, if it has one."""
    return diagnosis.run.ticket if has_text(diagnosis.run.ticket) else None


def hash_ticket(diagnosis: Diagnosis) -> str | None:
    """Give the key of a run's ticket, which a fix may keep after the run's text is erased."""
    ticket = read_ticket(diagnosis)
    return delivery_key(ticket) if ticket else None


def add_tickets(fix: Fix, load_run: Callable[[str], Diagnosis]) -> Fix:
    """Complete a fix from its source runs: it may have been stored with no tickets, or before one was attached."""
    sources = [source.copy() for source in fix.proposal.sources]
    for source in sources:
        if source.get("ticketKey") is None and (diagnosis := load_run(source["key"])).run.start:
            source["ticketKey"] = hash_ticket(diagnosis)
    return fix._replace(proposal=fix.proposal.model_copy(update={"sources": sources}))


def weigh(fix: Fix, history: list[Recorded]) -> Rerun | NotCounted | None:
    """Tell what a run says about the latest rollout. None if it is no rerun of a source run."""
    diagnosis = fold_events(recorded.event for recorded in history)
    original = diagnosis.run.start.get("rerunOf") if diagnosis.run.start else None
    source = next((one for one in fix.proposal.sources if one["key"] == run_key(original or "")), None)
    if source is None:
        return None
    positions = {recorded.kind: recorded.position for recorded in history}
    finished = positions.get(ResponseGiven) or positions.get(RunAborted) or _find_last_answer(diagnosis, history)
    reason = _find_wrong_rollout(fix, diagnosis, positions[RunStarted]) or _find_wrong_incident(source, diagnosis)
    if reason:
        return NotCounted(diagnosis.id, reason)
    if finished is None:
        return NotCounted(diagnosis.id, "It has not finished: no response, answer or abort ends it.")
    met = tuple(result.met for result in check_expectations(fix.proposal.expect, diagnosis).values())
    if all(met) and (reason := _find_empty_pass(fix.proposal.expect, diagnosis)):
        return NotCounted(diagnosis.id, reason)
    return Rerun(history[0].subject, source["key"], finished, met, diagnosis)


def _find_last_answer(diagnosis: Diagnosis, history: list[Recorded]) -> int | None:
    """Find the position of the answer that ends a run of tool calls, whether it was accepted or not."""
    if not (diagnosis.run.answer and diagnosis.run.is_finished):
        return None
    steps = [recorded for recorded in history if issubclass(recorded.kind, StepEvent)]
    return steps[diagnosis.run.answer["step"] - 1].position


def _find_wrong_rollout(fix: Fix, rerun: Diagnosis, started: int) -> str | None:
    """Say why a rerun is no run of the latest rollout."""
    if not fix.rollouts:
        return "No rollout is recorded yet."
    rollout = fix.rollouts[-1]
    if started < rollout["position"]:
        return "It began before the latest rollout was recorded."
    build = ((rerun.run.start or {}).get("build") or "").strip()
    if build != rollout["build"]:
        return f"Its build is {excerpt(build) if build else 'not given'}; the rollout's is {excerpt(rollout['build'])}."
    return None


def _find_wrong_incident(source: SourceRun, rerun: Diagnosis) -> str | None:
    """Say why a rerun did not face what its source run faced."""
    cutoff = timestamp(rerun.run.cutoff) if rerun.run.cutoff else None
    if cutoff != source["cutoff"]:
        return f"Its cutoff is {cutoff or 'not given'}; the source run's is {source['cutoff'] or 'not given'}."
    ticket = read_ticket(rerun)
    if ticket and "ticketKey" in source and hash_ticket(rerun) != source["ticketKey"]:
        return f"Its ticket is {excerpt(ticket)}, which is not the source run's."
    if NOT_RECORDED in collect_error_codes(rerun):
        return "It asked for reports that the source run did not record. Rerun without --recorded."
    if any(failure["detail"].endswith(NO_RECORDING) for failure in rerun.run.failures):
        return "It made a call that the source run did not record, so it did not see the same evidence."
    return None


def _find_empty_pass(expect: Expected, rerun: Diagnosis) -> str | None:
    """Say why a rerun that passed could not have failed."""
    if rerun.run.last_turn:
        has_evidence = rerun.run.answer and rerun.run.answer["support"] != "unchecked"
        return None if has_evidence else "It gave no answer that rests on a tool's output, so passing proves nothing."
    scenarios = rerun.scenarios.values()
    if not scenarios or (rerun.run.abort and not any(scenario.handoffs for scenario in scenarios)):
        return "It ended before it had any evidence, so passing proves nothing."
    if set(expect) == {"absent_codes"} and not any(scenario.known_refs for scenario in scenarios):
        return "No evidence crossed its handoffs, so nothing in it could have failed."
    return None


def find_latest_reruns(fix: Fix, reruns: Iterable[Rerun]) -> dict[str, Rerun]:
    """Find the rerun of each source run that finished last, by the source's key. Erased reruns still count."""
    erased = (Rerun(one.run_key, one.source_key, one.finished, one.met) for one in fix.erased)
    oldest_first = sorted((*reruns, *erased), key=lambda rerun: rerun.finished)
    return {rerun.source_key: rerun for rerun in oldest_first}


def judge_fix(fix: Fix, latest: Mapping[str, Rerun], can_be_rerun: Collection[str]) -> Judgement:
    """Judge a fix by the worst of its source runs. One that met the expectations already needs no rerun."""
    to_repair = [source["key"] for source in fix.proposal.sources if not source["met"]]
    to_repair.sort(key=lambda key: key not in can_be_rerun)  # so that the next action is a command, if it can be
    if not fix.rollouts:
        return Judgement("candidate", to_repair[0], None)
    if failed := [rerun for rerun in latest.values() if not rerun.passed]:
        last = max(failed, key=lambda rerun: rerun.finished)
        return Judgement("regressed", last.source_key, last)
    if untested := [key for key in to_repair if key not in latest]:
        return Judgement("optimized_unverified", untested[0], None)
    last = max((latest[key] for key in to_repair), key=lambda rerun: rerun.finished)
    return Judgement("verified", last.source_key, last)
