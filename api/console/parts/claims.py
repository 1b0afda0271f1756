"""A card for each claim of a packet, or each fact of a handoff, with the evidence that it cites."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ....domain.contract.intake import text_field
from ....projections.claims import Cited, Evidence, JudgedClaim, SentPacket
from ..drawing.charts import Focus
from ..drawing.reports import Drawing, Excerpt, draw_evidence, find_passage, show_value
from ..opened_run import OpenedRun
from .faults import Fault

_REFS_DRAWN = 4


class Label(NamedTuple):
    words: str
    tone: str


@dataclass(frozen=True)
class DrawnReport:
    step: int
    status: str
    """That of the very query which gave this report."""
    drawing: Drawing
    quoted: str | None
    """The passage that holds the claim's quote."""
    others: list[int]
    """The other steps with a report under the ref."""


@dataclass(frozen=True)
class RefCard:
    cited: Cited
    report: DrawnReport | None
    coverage: list[tuple[str, str]]
    """The id and the latest status of each query, less what the report's own label says."""


@dataclass(frozen=True)
class ClaimCard:
    """A handoff's fact has only a statement and evidence."""

    statement: str
    evidence: list[RefCard]
    more_refs: list[str]
    """Those that there is no room to draw."""
    claim: Mapping[str, Any] | None = None
    judged: JudgedClaim | None = None
    label: Label | None = None
    faults: list[Fault] = field(default_factory=list[Fault])
    unreadable: Excerpt | None = None
    """A claim of no valid shape, as it was sent."""

    def is_at_fault(self, *fields: str) -> bool:
        assert self.judged
        return any(fault.is_within(f"{self.judged.path}.{name}") for fault in self.faults for name in fields)


def show_fact(run: OpenedRun, held: Evidence, fact: Mapping[str, Any]) -> ClaimCard:
    refs = list(dict.fromkeys(fact["refs"]))
    evidence = [_show_ref(run, held.behind(ref), Focus(held.scenario.window)) for ref in refs[:_REFS_DRAWN]]
    label = Label("unchecked", "warn") if fact.get("unchecked") else None
    return ClaimCard(fact["statement"], evidence, refs[_REFS_DRAWN:], label=label)


def show_claim(run: OpenedRun, sent: SentPacket, judged: JudgedClaim, faults: list[Fault]) -> ClaimCard:
    """`faults` are the packet's."""
    own_faults = [fault for fault in faults if fault.is_within(judged.path)]
    claim = judged.claim
    if claim is None:
        statement = text_field(judged.sent, "statement") or judged.path
        card = ClaimCard(statement, [], [], judged=judged, faults=own_faults, unreadable=show_value(judged.sent))
    else:
        refs = list(dict.fromkeys(claim.refs))
        focus = Focus(sent.evidence.scenario.window, claim.interval.span, claim.entity.name)
        evidence = [_show_ref(run, sent.behind(claim, ref), focus, judged) for ref in refs[:_REFS_DRAWN]]
        fields = claim.model_dump(by_alias=True)
        card = ClaimCard(claim.statement, evidence, refs[_REFS_DRAWN:], fields, judged, faults=own_faults)
    return replace(card, label=_label(card, judged, sent))


def _label(card: ClaimCard, judged: JudgedClaim, sent: SentPacket) -> Label | None:
    """Only a claim that counts, in an accepted packet, with nothing missing from its evidence, is green."""
    if card.faults or card.unreadable:
        return Label("refused", "bad")
    if any(specific["status"] in ("not_found", "contradicted") for specific in judged.specifics):
        return Label("not in the evidence", "bad")
    if "quote_not_in_evidence" in sent.event.waived and _lacks_its_quote(card):
        return Label("its quote is not in the evidence", "bad")
    if judged.shortfall:
        return Label("cannot rule out" if judged.counter else "not admitted", "warn")
    if sent.event.violations:
        return Label("in a rejected packet", "plain")
    if not judged.has_standing:
        return None
    return Label("shows absence" if judged.counter else "admitted", "good")


def _lacks_its_quote(card: ClaimCard) -> bool:
    quote = (card.claim or {}).get("quote")
    if not quote:
        return False
    return not any((ref.report and ref.report.quoted) or find_passage(ref.cited.facts, quote) for ref in card.evidence)


def _show_ref(run: OpenedRun, cited: Cited, focus: Focus, judged: JudgedClaim | None = None) -> RefCard:
    """Draw one report of a ref: that with a receipt, else with the quote, else the newest that the claim rests on."""
    if not cited.reports:
        return RefCard(cited, None, cited.coverage)
    receipts = [specific["receipt"] for specific in (judged.specifics if judged else ()) if specific.get("receipt")]
    quote = (judged.claim.quote or "").strip() if judged and judged.claim else ""
    steps = [run.number_of(recorded) for recorded in cited.reports]

    def rank(number: int) -> tuple[bool, bool, bool]:
        query = run.event_of(number).content
        has_receipt = any(receipt["step"] == number for receipt in receipts)
        has_quote = bool(quote and find_passage(query["report"], quote))
        return has_receipt, has_quote, query["queryId"] in dict(cited.coverage)

    step = max(steps, key=rank)
    query = run.event_of(step).content
    places = (receipt["place"] for receipt in receipts if receipt["step"] == step)
    focus = replace(focus, cited=[place["series"] for place in places if "series" in place])
    report = DrawnReport(
        step=step,
        status=query["status"],
        drawing=draw_evidence(query, focus) or show_value(query["report"]),
        quoted=find_passage(query["report"], quote) if quote else None,
        others=[number for number in steps if number != step],
    )
    return RefCard(cited, report, [one for one in cited.coverage if one != (query["queryId"], query["status"])])
