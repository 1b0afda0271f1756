"""The type of a run's summary, as the index stores it and lists show it."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

UsageField = Literal["inputTokens", "outputTokens", "costUsd", "durationMs"]
RunState = Literal["unstarted", "open", "finished", "erased"]


class FailureCount(TypedDict):
    kind: str
    code: str
    tool: NotRequired[str]
    count: int


class RejectionCount(TypedDict):
    code: str
    model: str | None
    count: int


class RejectedSteps(TypedDict):
    """How many steps broke just these rules."""

    codes: list[str]
    model: str | None
    provider: str | None
    count: int


class AnswerCount(TypedDict):
    model: str | None
    support: str
    count: int


class ModelUsage(TypedDict):
    """What one model's steps cost, the rejected ones too."""

    model: str | None
    steps: int
    inputTokens: float
    outputTokens: float
    costUsd: float
    durationMs: float


class ScenarioSummary(TypedDict):
    scenario: str
    state: Literal["open", "closed"]
    status: str | None
    attribution: str | None
    provider: str
    component: str
    instance: str | None
    deadline: str
    failures: list[FailureCount]


class AlertPage(TypedDict):
    """The alert that started a run."""

    since: str
    resolvedAt: str | None
    place: dict[str, str]
    """Its labels that say where it is, such as the cluster."""
    names: list[str]
    """The services, pods and hosts that its labels or its run's findings name."""


class RelatedPage(TypedDict):
    """Another page of the same outage."""

    run: str
    alertName: str | None
    since: str
    resolvedAt: str | None
    ticket: str | None
    shared: list[str]
    """The names that both pages have."""


class SummaryRow(TypedDict):
    """A run in brief. Long names are cut."""

    run: str
    key: str
    position: int
    lastPosition: int
    ticket: str | None
    build: str | None
    environment: str | None
    cutoff: str | None
    rerunOf: str | None
    alertName: str | None
    page: AlertPage | None
    mode: str | None
    purpose: str | None
    imported: bool
    arrival: str | None
    arrivals: list[str]
    state: RunState
    outcome: str | None
    humanRequired: bool
    waiting: str | None
    """Why it waits for a person, if it does."""
    support: str | None
    """That of its latest answer."""
    startedAt: str
    updatedAt: str
    steps: int
    rejected: int
    reviews: list[str]
    waived: list[str]
    held: bool
    senders: list[str]
    people: list[str]
    scenarios: list[ScenarioSummary]
    toolFailures: list[FailureCount]
    rejections: list[RejectionCount]
    rejectedSteps: list[RejectedSteps]
    answers: list[AnswerCount]
    tools: list[str]
    usage: list[ModelUsage]


def list_failure_counts(summary: SummaryRow) -> list[FailureCount]:
    """List a run's bounded failures: those of its scenarios, then those of its tool calls."""
    in_scenarios = [failure for scenario in summary["scenarios"] for failure in scenario["failures"]]
    return in_scenarios + summary["toolFailures"]
