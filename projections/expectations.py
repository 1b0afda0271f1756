"""What a run shows of the expectations of a fix."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..domain.fixes import Expected
from ..domain.run.checkpoint import bounded_failures
from ..domain.run.state import Diagnosis
from .run_view import waived_in


class Result(NamedTuple):
    met: bool
    found: list[str]


def check_expectations(expect: Expected, diagnosis: Diagnosis) -> dict[str, Result]:
    """Check a run against each expectation, by its name."""
    return {name: _CHECKS[name](expected, diagnosis) for name, expected in expect.items()}


def meets(expect: Expected, diagnosis: Diagnosis) -> bool:
    return all(result.met for result in check_expectations(expect, diagnosis).values())


def collect_codes(diagnosis: Diagnosis) -> set[str]:
    """Collect the codes of a run's rejections, bounded failures and waived rules."""
    rejected = {violation["code"] for rejection in diagnosis.rejections for violation in rejection["violations"]}
    failed = {failure["code"] for scenario in diagnosis.scenarios.values() for failure in bounded_failures(scenario)}
    failed.update(failure["code"] for failure in diagnosis.run.failures)
    return rejected | failed | set(waived_in(diagnosis))


def collect_error_codes(diagnosis: Diagnosis) -> set[str]:
    """Collect the codes of a run's acquisition errors."""
    of_calls = {failure["code"] for failure in diagnosis.run.failures if failure["kind"] == "acquisition_error"}
    return of_calls | {code for scenario in diagnosis.scenarios.values() for code, _, _ in scenario.errors}


def _check_absent_codes(expected: list[str], diagnosis: Diagnosis) -> Result:
    found = sorted(collect_codes(diagnosis).intersection(expected))
    return Result(not found, found)


def _check_artifact_refs(expected: list[str], diagnosis: Diagnosis) -> Result:
    found = {ref for scenario in diagnosis.scenarios.values() for ref in scenario.known_refs}
    return Result(found == set(expected), sorted(found))


def _check_errors_kept(expected: list[str], diagnosis: Diagnosis) -> Result:
    found = collect_error_codes(diagnosis)
    return Result(found.issuperset(expected), sorted(found))


def _check_closed_by(expected: str, diagnosis: Diagnosis) -> Result:
    found = {scenario.closed_by or "nothing" for scenario in diagnosis.scenarios.values()}
    return Result(found == {expected}, sorted(found))


def _check_answer(expected: str, diagnosis: Diagnosis) -> Result:
    answer = diagnosis.run.answer
    found = [answer["support"]] if answer else []
    return Result(found == [expected], found)


_CHECKS: dict[str, Callable[[Any, Diagnosis], Result]] = {
    "absent_codes": _check_absent_codes,
    "artifact_refs": _check_artifact_refs,
    "errors_kept": _check_errors_kept,
    "closed_by": _check_closed_by,
    "answer": _check_answer,
}
