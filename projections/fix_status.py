"""A fix's status, derived from its rollouts and the reruns that followed."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..domain.fixes import Fix
from ..domain.recorded import Recorded, run_key
from ..domain.run.checkpoint import bounded_failures
from ..domain.run.events import ResponseGiven, RunAborted, RunStarted
from ..domain.run.evolve import fold_events
from ..domain.run.state import Diagnosis
from ..domain.text import excerpt
from ..domain.values import Json, timestamp
from .run_view import waived_in


def _codes(diagnosis: Diagnosis) -> set[str]:
    rejected = {violation["code"] for rejection in diagnosis.rejections for violation in rejection["violations"]}
    failed = {failure["code"] for scenario in diagnosis.scenarios.values() for failure in bounded_failures(scenario)}
    return rejected | failed | set(waived_in(diagnosis))


def _absent_codes(expected: list[str], diagnosis: Diagnosis) -> tuple[bool, list[str]]:
    found = sorted(_codes(diagnosis).intersection(expected))
    return not found, found


def _artifact_refs(expected: list[str], diagnosis: Diagnosis) -> tuple[bool, list[str]]:
    found = {ref for scenario in diagnosis.scenarios.values() for ref in scenario.known_refs}
    return found == set(expected), sorted(found)


def _errors_kept(expected: list[str], diagnosis: Diagnosis) -> tuple[bool, list[str]]:
    found = {code for scenario in diagnosis.scenarios.values() for code, _, _ in scenario.errors}
    return found.issuperset(expected), sorted(found)


def _closed_by(expected: str, diagnosis: Diagnosis) -> tuple[bool, list[str]]:
    found = {scenario.closed_by or "nothing" for scenario in diagnosis.scenarios.values()}
    return found == {expected}, sorted(found)


_CHECKS: dict[str, Callable[[Any, Diagnosis], tuple[bool, list[str]]]] = {
    "absent_codes": _absent_codes,
    "artifact_refs": _artifact_refs,
    "errors_kept": _errors_kept,
    "closed_by": _closed_by,
}


def expectations(expect: Json, diagnosis: Diagnosis | None) -> list[Json]:
    """Each expectation, with what one run shows of it."""
    results = []
    for name, expected in expect.items():
        met, found = _CHECKS[name](expected, diagnosis) if diagnosis else (None, None)
        evidence = diagnosis and {"run": diagnosis.id, "found": found}
        results.append({"name": name, "expected": expected, "met": met, "evidence": evidence})
    return results


def meets(expect: Json, diagnosis: Diagnosis) -> bool:
    return all(result["met"] for result in expectations(expect, diagnosis))


class Rerun(NamedTuple):
    """A run that counts for or against the latest rollout."""

    key: str
    source_key: str
    finished: int
    """The position of the step that ended it."""
    met: tuple[bool, ...]
    diagnosis: Diagnosis | None = None
    """None once it is erased."""


class NotCounted(NamedTuple):
    run: str
    reason: str


def weigh(fix: Fix, history: list[Recorded]) -> Rerun | NotCounted | None:
    """What a run says about the latest rollout. None if it is no rerun of a source run."""
    diagnosis = fold_events(recorded.event for recorded in history)
    start = diagnosis.run.start or {}
    source = next((s for s in fix.proposal.sources if s["key"] == run_key(start.get("rerunOf") or "")), None)
    if source is None:
        return None
    positions = {type(recorded.event): recorded.position for recorded in history}
    finished = positions.get(ResponseGiven) or positions.get(RunAborted)
    if reason := _mismatch(fix, source, diagnosis, positions[RunStarted]):
        return NotCounted(diagnosis.id, reason)
    if finished is None:
        return NotCounted(diagnosis.id, "It has not finished: it has no response and no abort.")
    met = tuple(result["met"] for result in expectations(fix.proposal.expect, diagnosis))
    if all(met) and (reason := _empty_pass(fix.proposal.expect, source, diagnosis)):
        return NotCounted(diagnosis.id, reason)
    return Rerun(history[0].subject, source["key"], finished, met, diagnosis)


def _mismatch(fix: Fix, source: Json, rerun: Diagnosis, started: int) -> str | None:
    if not fix.rollouts:
        return "No rollout is recorded yet."
    rollout, build = fix.rollouts[-1], ((rerun.run.start or {}).get("build") or "").strip()
    if started < rollout["position"]:
        return "It began before the latest rollout was recorded."
    if build != rollout["build"]:
        return f"Its build is {excerpt(build) if build else 'not given'}; the rollout's is {excerpt(rollout['build'])}."
    if (cutoff := rerun.run.cutoff and timestamp(rerun.run.cutoff)) != source["cutoff"]:
        return f"Its cutoff is {cutoff or 'not given'}; the source run's is {source['cutoff'] or 'not given'}."
    return None


def _empty_pass(expect: Json, source: Json, rerun: Diagnosis) -> str | None:
    if source["met"]:
        return "Its source run met the expectations too, so passing proves nothing."
    if not rerun.scenarios or (rerun.run.abort and not any(s.handoffs for s in rerun.scenarios.values())):
        return "It ended before it had any evidence, so passing proves nothing."
    if set(expect) == {"absent_codes"} and not any(s.known_refs for s in rerun.scenarios.values()):
        return "No evidence crossed its handoffs, so nothing in it could have failed."
    return None


def latest_rerun(fix: Fix, reruns: Iterable[Rerun]) -> Rerun | None:
    erased = (Rerun(one.run_key, one.source_key, one.finished, one.met) for one in fix.erased)
    return max((*reruns, *erased), key=lambda rerun: rerun.finished, default=None)


def status_of(fix: Fix, rerun: Rerun | None) -> str:
    if not fix.rollouts:
        return "candidate"
    if rerun is None:
        return "optimized_unverified"
    return "verified" if all(rerun.met) else "regressed"
