"""The part of a comment that says what was found in the evidence: an answer, or a mechanism, with its receipts."""

from ...domain.run.records import AnswerRecord
from ..conclusions import accepted_mechanism, cite, rank_scenarios, status_of
from ..receipts.wording import LIMIT_OF_READING, describe_missing
from ..run_types import RunView, ScenarioView
from .text import Entry, quoted

MECHANISMS = {"confirmed": "Mechanism", "suspected": "Suspected mechanism"}

ANSWERS = {
    "supported": "The agent's answer",
    "unchecked": "The agent's answer, UNCHECKED: nothing in it was found in a tool's output",
    "unsupported": "What the agent said, UNSUPPORTED by the evidence",
}
_REOPENED = Entry("The conversation has gone on since this answer, and has no newer one yet.")
_DO_NOT_RELY = Entry("This answer says things that the evidence does not. Do not rely on it.")


def is_unsupported(view: RunView) -> bool:
    return view["answer"] is not None and view["answer"]["support"] == "unsupported"


def find_leading_scenario(view: RunView) -> ScenarioView | None:
    return next((scenario for scenario in rank_scenarios(view) if accepted_mechanism(scenario)), None)


def write_findings(view: RunView) -> tuple[Entry, ...]:
    if answer := view["answer"]:
        return _write_answer(view, answer)
    scenario = find_leading_scenario(view)
    if scenario is None:
        return _write_receipts(view) if view["receipts"]["tally"]["total"] else ()
    label = MECHANISMS[status_of(scenario) or ""]
    if len(view["scenarios"]) > 1:
        label += f" (scenario {view['scenarios'].index(scenario) + 1})"
    return (
        *quoted(label, accepted_mechanism(scenario)),
        *quoted("Evidence for", *map(cite, scenario["observations"])),
        *_write_receipts(view),
    )


def _write_answer(view: RunView, answer: AnswerRecord) -> tuple[Entry, ...]:
    said, receipts = quoted(ANSWERS[answer["support"]], answer["text"]), _write_receipts(view)
    earlier_failures = (one["detail"] for one in view["boundedFailures"] if one.get("step", 0) < answer["step"])
    return (
        *((_REOPENED,) if view["state"] == "open" else ()),
        *((_DO_NOT_RELY, *receipts, *said) if is_unsupported(view) else (*said, *receipts)),
        *quoted("Calls that failed or were cut", *earlier_failures),
    )


def _write_receipts(view: RunView) -> tuple[Entry, ...]:
    """The nearest thing that the evidence says is left out: no raw report is copied to a ticket."""
    receipts = view["receipts"]
    limit = f" {LIMIT_OF_READING}" if receipts["tally"]["found"] else ""
    return (
        *quoted("Receipts", receipts["summary"] + limit),
        *quoted("Not found", *(describe_missing(one, with_nearest=False) for one in receipts["missing"])),
    )
