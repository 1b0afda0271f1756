"""A fix's status, derived from its rollouts and the reruns that followed."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..domain.aggregates import Diagnosis
from ..domain.checkpoint import bounded_failures
from ..domain.events import ResponseGiven, RunAborted, RunStarted
from ..domain.evolve import fold_events
from ..domain.fixes import Fix
from ..domain.recorded import Recorded, run_key
from ..domain.values import Json, instant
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
    finished: int
    """The position of the step that ended it."""
    diagnosis: Diagnosis


def _rerun(fix: Fix, history: list[Recorded]) -> Rerun | None:
    """The run, if it says anything about the latest rollout."""
    positions = {type(recorded.event): recorded.position for recorded in history}
    finished, rollout = positions.get(ResponseGiven) or positions.get(RunAborted), fix.rollouts[-1]
    if finished is None or positions.get(RunStarted, 0) < rollout["position"]:
        return None
    diagnosis = fold_events(recorded.event for recorded in history)
    start = diagnosis.run.start or {}
    source = next((s for s in fix.proposal.sources if s["key"] == run_key(start.get("rerunOf") or "")), None)
    if source is None or start.get("build") != rollout["build"] or diagnosis.run.cutoff != instant(source["cutoff"]):
        return None
    # Passing proves nothing where the source passed too, or where the run gave up before it had any evidence.
    gave_up = not diagnosis.scenarios or (
        diagnosis.run.abort and not any(scenario.handoffs for scenario in diagnosis.scenarios.values())
    )
    return None if (source["met"] or gave_up) and meets(fix.proposal.expect, diagnosis) else Rerun(finished, diagnosis)


def latest_rerun(fix: Fix, candidates: Iterable[list[Recorded]]) -> Rerun | None:
    reruns = (rerun for history in candidates if (rerun := _rerun(fix, history)))
    return max(reruns, key=lambda rerun: rerun.finished, default=None)


def status_of(fix: Fix, rerun: Rerun | None) -> str:
    if not fix.rollouts:
        return "candidate"
    if rerun is None:
        return "optimized_unverified"
    return "verified" if meets(fix.proposal.expect, rerun.diagnosis) else "regressed"
