"""What a text says must be in the evidence."""

from ...contract.steps import Step
from ...contract.verdict import Violation
from ...reading import Specific
from ...run.readings import StepReading
from ...text import clip, excerpt
from ...values import Json
from ..case import Case, Violations
from .passages import fact_path

_LONGEST_HINT = 300


def statement_not_in_evidence(_: Step, case: Case) -> Violations:
    for specific in _list_refused(case):
        if specific.kind != "action":
            verdict = "is contradicted by" if specific.status == "contradicted" else "is not in"
            message = f"The {specific.kind} {excerpt(specific.text)} {verdict} the evidence. Correct it, or remove it."
            yield Violation("statement_not_in_evidence", specific.path, message).with_evidence(_write_hint(specific))


def action_not_recorded(_: Step, case: Case) -> Violations:
    for specific in _list_refused(case):
        if specific.kind == "action":
            message = (
                f"No recorded call did what {excerpt(specific.text)} reports. "
                "Record the call, or a person's `action_taken` review, or word it as advice."
            )
            yield Violation("action_not_recorded", specific.path, message).with_evidence(_write_hint(specific))


def _list_refused(case: Case) -> list[Specific]:
    assert case.reading is not None
    return [
        specific for passage in case.reading.passages.values() for specific in passage.specifics if specific.rejects
    ]


def _write_hint(specific: Specific) -> str | None:
    if not specific.hint:
        return None
    where = f" (step {specific.hint_step})" if specific.hint_step else ""
    return clip(specific.hint, _LONGEST_HINT) + where


def sift_facts(handoff: Json, reading: StepReading) -> Json:
    """Turns each fact that its reports do not bear out into a gap, and marks those that have no report as unchecked.

    Takes and returns the handoff's fields. A fact becomes a gap by losing its refs, which stay known to the scenario.
    """
    facts: list[Json] = []
    refuted: list[Json] = []
    for index, fact in enumerate(handoff.get("facts", ())):
        passage = reading.passages.get(fact_path(index))
        if passage is None:
            facts.append({**fact, "unchecked": True} if fact.get("refs") else fact)
        elif any(specific.rejects for specific in passage.specifics):
            facts.append({**fact, "refs": []})
            refuted.append(fact)
        else:
            facts.append(fact)
    sifted = {**handoff, "facts": facts} if facts else dict(handoff)
    if refuted:
        refs = [*handoff.get("artifactRefs", ()), *(ref for fact in refuted for ref in fact["refs"])]
        sifted["artifactRefs"] = list(dict.fromkeys(refs))
    if handoff["lifecycle"] == "complete" and any(fact.get("required", True) for fact in refuted):
        sifted["lifecycle"] = "partial"
    return sifted
