"""The steps of a run itself: its start, its alerts, its end, and a person's review."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from ...values import CaseInsensitive, Shape, Text, Time
from ..packet import Status
from .base import Step

Outcome = Annotated[Literal["diagnosed", "inconclusive", "human_required"], CaseInsensitive]


class AlertRef(Shape):
    alert_name: str | None = None
    service: str | None = None


class Alert(AlertRef):
    severity: str | None = None
    description: str | None = None
    labels: dict[str, str] | None = None


class RunStep(Step):
    """Starts a run: one attempt to diagnose a ticket or an alert."""

    ticket: str | None = None
    """The ticket's key."""
    context: str | None = None
    """The ticket's text, or the question that the agent was asked."""
    alert: Alert | None = None
    """The alert that started it. Routes must then keep to that alert."""
    purpose: Annotated[Literal["live", "replay", "simulation"], CaseInsensitive] = "live"
    """Only a live run goes to Jira and chat by itself."""
    cutoff: Time | None = None
    """No evidence may be later than this."""
    build: str | None = None
    """The agent's version. A fix is verified on a build."""
    environment: str | None = None
    rerun_of: str | None = None
    """The id of the run that this one repeats."""


class DiscoveredAlert(Shape):
    alert_name: Text
    service: str | None = None
    severity: str | None = None
    state: Annotated[Literal["firing", "pending", "resolved"], CaseInsensitive]
    active_at: Time


class Discovery(Step):
    """The alerts that were active when a run with no payload looked."""

    alerts: list[DiscoveredAlert] = Field(default_factory=list)


class Revision(Shape):
    scenario: Text
    status: Status
    """The status that replaces the one which its packet gave."""
    reason: Text
    supported_by: str | None = None
    """Another scenario, which is confirmed and justifies the change."""


class Reconciliation(Step):
    """The run's outcome across its scenarios."""

    outcome: Outcome
    severity: str | None = None
    human_reason: str | None = None
    """Why a person is needed. Required with `human_required`."""
    revisions: list[Revision] = Field(default_factory=list)
    """At most one for each scenario."""

    @field_validator("revisions")
    @classmethod
    def _each_scenario_once(cls, revisions: list[Revision]) -> list[Revision]:
        if len({revision.scenario for revision in revisions}) < len(revisions):
            raise ValueError("give at most one revision for each scenario")
        return revisions


class Finding(Shape):
    scenario: Text
    status: Status
    text: Text


class Response(Step):
    """The final wording. It may change no conclusion."""

    outcome: Outcome
    """The reconciliation's outcome."""
    findings: list[Finding] = Field(default_factory=list)
    """One for each scenario, with its status after the revisions."""
    customer_reply: Text | None = None
    internal_note: str | None = None
    related_risks: list[Annotated[Text, Field(max_length=500)]] = Field(default_factory=list, max_length=5)
    """Up to 5 texts of 500 characters."""


class Abort(Step):
    """Reserves every open scenario and ends the run."""

    reason: Text


class Review(Step):
    """A person's word on the run, at any time after it began."""

    decision: Annotated[Literal["approved", "declined", "action_taken", "correct", "incorrect"], CaseInsensitive]
    note: Text
