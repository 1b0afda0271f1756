"""What a run's page leads with: its answer, or each scenario's accepted mechanism with the claims that bear it."""

from dataclasses import dataclass
from typing import NamedTuple

from ....domain.run.records import AnswerRecord, ClaimRecord
from ....domain.values import Json
from ....projections.receipts.wording import describe_status
from ....projections.run_types import ScenarioView
from ....projections.timeline import TimelineStep
from ..opened_run import OpenedRun
from .receipt import ShownReceipt, show_receipt

_MOST_CLAIMS = 4
_GRAVEST_FIRST = ("contradicted", "not_found", "doubtful")


class StepText(NamedTuple):
    """A text, and where it stands."""

    step: int
    path: str
    text: str


class Flagged(NamedTuple):
    """A specific that was not found, is contradicted, or is doubtful."""

    number: int
    specific: Json
    finding: str


@dataclass(frozen=True)
class ShownAnswer:
    record: AnswerRecord
    question: str | None
    """The start of what was asked last before it."""
    flagged: list[Flagged]
    receipt: ShownReceipt | None
    """The one that is open at first."""
    is_last_turn: bool


@dataclass(frozen=True)
class ShownScenario:
    view: ScenarioView
    packet: int | None
    claims: list[StepText]
    wording: StepText | None
    """The response's finding."""
    rejected_handoffs: list[TimelineStep]


def show_answer(run: OpenedRun, answer: AnswerRecord) -> ShownAnswer:
    numbered = list(enumerate(answer["specifics"], 1))
    flagged = [
        Flagged(number, specific, describe_status(specific))
        for status in _GRAVEST_FIRST
        for number, specific in numbered
        if specific["status"] == status
    ]
    found = [(number, specific) for number, specific in numbered if specific["status"] == "found"]
    first = max(found, key=_rank_as_example, default=None)
    receipt = first and show_receipt(run, answer["step"], first[0])
    prompts = [step["summary"] for step in run.list_steps("prompt", "accepted") if step["step"] < answer["step"]]
    question = prompts[-1] if prompts else run.view["context"]
    return ShownAnswer(answer, question, flagged, receipt, is_last_turn=run.diagnosis.run.last_turn == "answer")


def _rank_as_example(numbered: tuple[int, Json]) -> tuple[bool, bool, bool]:
    """A figure from a tool's output says most about an answer, above all one that stands on a chart."""
    _, specific = numbered
    receipt = specific.get("receipt", {})
    return receipt.get("source") == "output", specific["kind"] == "quantity", "point" in receipt.get("place", ())


def show_scenario(run: OpenedRun, view: ScenarioView) -> ShownScenario:
    name = view["scenario"]
    packet = run.list_steps("packet", "accepted", name)[-1]["step"] if view["decision"] else None
    return ShownScenario(
        view=view,
        packet=packet,
        claims=_list_counting_claims(run, packet) if packet else [],
        wording=_find_wording(run, name),
        rejected_handoffs=list_lost_handoffs(run, name),
    )


def list_lost_handoffs(run: OpenedRun, scenario: str) -> list[TimelineStep]:
    """List a scenario's rejected handoffs that no accepted one followed."""
    accepted = [step["step"] for step in run.list_steps("handoff", "accepted", scenario)]
    return [step for step in run.list_steps("handoff", "rejected", scenario) if step["step"] > max(accepted, default=0)]


def _list_counting_claims(run: OpenedRun, packet: int) -> list[StepText]:
    """List the first claims that counted towards a packet's status, those of the mechanism first."""
    event = run.event_of(packet)
    field = "counterEvidence" if event.content["status"] == "ruled_out" else "observations"
    claims: list[tuple[int, ClaimRecord]] = list(enumerate(event.content.get(field) or ()))
    return [
        StepText(packet, f"{field}[{index}].statement", claim["statement"])
        for index, claim in sorted(claims, key=lambda numbered: numbered[1]["role"] != "mechanism")
        if not (event.standing or {}).get(f"{field}[{index}]")
    ][:_MOST_CLAIMS]


def _find_wording(run: OpenedRun, scenario: str) -> StepText | None:
    response = run.view["response"]
    for index, finding in enumerate((response.get("findings") or ()) if response else ()):
        if finding["scenario"] == scenario:
            step = run.list_steps("response", "accepted")[-1]["step"]
            return StepText(step, f"findings[{index}].text", finding["text"])
    return None
