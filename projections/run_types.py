"""The types of a run as `show`, the API and the console give it."""

from typing import Any, Literal

from typing_extensions import TypedDict

from ..domain.run import records as r
from ..domain.values import Json
from .receipts.types import ReceiptsBrief
from .summary_row import RunState

Readback = Literal["matches", "superseded", "differs"]


class QueryCoverage(TypedDict):
    queryId: str
    status: str
    ref: str | None
    interval: r.IntervalRecord | None


class ScenarioView(r.Checkpoint):
    """A scenario's checkpoint as its events give it today, with the steps that it rests on."""

    revisedStatus: r.Status | None
    closedBy: Literal["packet", "reserve"] | None
    readback: Readback | None
    route: r.RouteBody
    questions: list[r.QuestionRecord]
    coverage: list[QueryCoverage]
    handoffs: list[r.HandoffBody]
    decision: r.PacketBody | None
    humanHandoff: r.HumanHandoffRecord | None


class Erasure(TypedDict):
    reason: str


class RunView(TypedDict):
    """A run. It holds no position or sender, so equal transcripts give equal views in any store."""

    run: str
    ticket: str | None
    context: str | None
    alert: r.AlertRecord | None
    resolvedAt: str | None
    """When its alert stopped firing."""
    cutoff: str | None
    build: str | None
    environment: str | None
    rerunOf: str | None
    purpose: str | None
    startedAt: str | None
    mode: r.Mode | None
    rules: int | None
    state: RunState
    outcome: str | None
    humanRequired: bool
    steps: int
    alerts: list[r.DiscoveredAlertRecord] | None
    scenarios: list[ScenarioView]
    answer: r.AnswerRecord | None
    receipts: ReceiptsBrief
    boundedFailures: list[r.BoundedFailure]
    reconciliation: r.ReconciliationBody | None
    response: r.ResponseBody | None
    abort: r.AbortBody | None
    reviews: list[r.ReviewBody]
    rejections: list[r.Rejection]
    waived: list[str]
    policy: Json | None
    hold: str | None
    erased: Erasure | None


class Artifact(TypedDict):
    """A ref with its reports. `known` says that an accepted handoff carried it."""

    ref: str
    known: bool
    queryIds: list[str]
    reports: list[Any]
