"""A fix, as `fix show`, the API and the console show it."""

from typing import Literal

from typing_extensions import TypedDict

from ..domain.fixes import Rollout

FixStatus = Literal["candidate", "optimized_unverified", "verified", "regressed"]


class Found(TypedDict):
    """What one run shows of an expectation."""

    run: str
    found: list[str]


class ExpectationView(TypedDict):
    """An expectation, with what the rerun shows in `evidence`. `met` is null until a rerun counts."""

    name: str
    expected: str | list[str]
    met: bool | None
    evidence: Found | None
    source: Found | None


class SourceView(TypedDict):
    """A source run with its latest rerun that counts. `needsRerun` is false if it met the expectations already."""

    run: str
    needsRerun: bool
    rerun: str | None
    met: bool | None


class NotCountedView(TypedDict):
    run: str
    reason: str


class FixComment(TypedDict):
    """The refresh of the ticket's Jira comment, which never changes the status."""

    ticket: str | None
    state: Literal["not_applicable", "pending", "read_back"]


class FixView(TypedDict):
    """A fix. `rerun`, `expectations` and `jira` are those of the source run that decides the status."""

    id: str
    owner: str
    problem: str
    status: FixStatus
    sourceRuns: list[str]
    cutoffs: list[str | None]
    sources: list[SourceView]
    build: str | None
    rollouts: list[Rollout]
    rerun: str | None
    expectations: list[ExpectationView]
    notCounted: list[NotCountedView]
    jira: FixComment
    nextAction: str
