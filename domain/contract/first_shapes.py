"""The shapes of ruleset 1, where they are narrower than today's. They never change."""

# Each class narrows fields of a frozen model, which nothing can assign to.
# pyright: reportIncompatibleVariableOverride=false, reportGeneralTypeIssues=false

from typing import Annotated, Literal

from pydantic import Field

from ..values import CaseInsensitive, Text
from . import packet, steps
from .packet import MAX_CLAIMS, EvidenceRefinement, Workload


class Claim(packet.Claim):
    evidence_class: Annotated[
        Literal["alert", "metric", "process_cpu", "top_sql", "slow_query", "trace", "log", "event", "user_report"],
        CaseInsensitive,
    ]


class Packet(steps.Packet):
    """The scenario's decision."""

    observations: list[Claim] = Field(default_factory=list, max_length=MAX_CLAIMS)
    counter_evidence: list[Claim] = Field(default_factory=list, max_length=MAX_CLAIMS)
    workload: Workload
    evidence_refinement: EvidenceRefinement


class Response(steps.Response):
    """The final wording. It may change no conclusion."""

    customer_reply: Text


FIRST_STEPS: dict[str, type[steps.Step]] = {
    "run": steps.RunStep,
    "discovery": steps.Discovery,
    "route": steps.Route,
    "question": steps.Question,
    "query": steps.Query,
    "acquisition_error": steps.AcquisitionError,
    "handoff": steps.Handoff,
    "packet": Packet,
    "reserve": steps.Reserve,
    "checkpoint": steps.Checkpoint,
    "reconciliation": steps.Reconciliation,
    "response": Response,
    "abort": steps.Abort,
    "review": steps.Review,
}
