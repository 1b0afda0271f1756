"""A scenario's page: each claim beside its evidence, coverage, what was not learned, and the checkpoint."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from fastapi import Request, Response
from pydantic import Field

from ....domain.contract.packet import Claim
from ....domain.errors import NotFound
from ....domain.recorded import Recorded
from ....domain.run.checkpoint import GATE_REASONS
from ....domain.run.coverage import Coverage
from ....domain.run.events import PacketValidated, QueryRecorded
from ....domain.run.state import Scenario
from ....domain.text import excerpt
from ....domain.values import Span
from ....projections.claims import Cited, Evidence, JudgedClaim, SentPacket, packets_in, scenario_events
from ....projections.lanes import lanes
from ....projections.run_view import scenario_view
from ...services import Wired
from ...transport.parameters import Cutoffs
from ..drawing.reports import Excerpt, Plot, SlowTable, as_json, draw_report, passage
from ..forms import read_form
from ..links import scenario_name
from ..opened_run import TIME_FIELDS, OpenedRun
from ..paging import Part
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting

router = page_router()

_CLAIMS_A_PAGE = 20
_QUERIES_A_PAGE = 250
_REFS_DRAWN = 4


class _Asked(Cutoffs):
    packet: int | None = None
    """The step number of a packet other than the one that stands."""
    page: int = Field(default=1, ge=1)
    queries: int = Field(default=1, ge=1)


class _RefCard(NamedTuple):
    """What stands behind a ref, with one of its reports drawn."""

    ref: str
    known: bool
    coverage: list[tuple[str, str]]
    facts: list[str]
    step: int | None
    """The query whose report is drawn."""
    others: list[int]
    """The other queries with a report under the ref."""
    quoted: str | None
    report: Plot | SlowTable | Excerpt | None


@dataclass(frozen=True)
class _ClaimCard:
    """A claim beside its evidence. A handoff's fact was not judged as a claim."""

    claim: Mapping[str, object]
    evidence: list[_RefCard]
    more: list[str]
    """The refs that there is no room to draw."""
    judged: JudgedClaim | None = None


class _QueryRow(NamedTuple):
    id: str
    entry: Coverage
    step: int | None
    presence: bool
    absence: bool


@router.get("/runs/{run:id}/scenarios/{scenario:rest}")
def show_scenario(request: Request, _: Visiting, run: str, scenario: str, services: Wired) -> Response:
    form = read_form(request, _Asked, TIME_FIELDS)
    wanted = form.values
    opened = OpenedRun(services, run, wanted).unerased()
    name = _find_scenario(opened, scenario)
    if (state := opened.diagnosis.scenarios.get(name)) is None:
        return page(request, "scenario", form.status, form=form, run=opened, name=name)
    events = scenario_events(opened.history, name)
    packets = {opened.number_of(sent): sent for sent in packets_in(events)}
    accepted = [number for number, sent in packets.items() if type(sent.event) is PacketValidated]
    standing = accepted[-1] if state.packet else None
    chosen = wanted.packet if wanted.packet in packets else standing  # a cutoff may leave the wanted one out
    if chosen:
        sent = SentPacket(events, packets[chosen])
        claims, decision = _show_claims(opened, sent, wanted.page), sent.decision
    else:
        claims, decision = _show_facts(opened, Evidence(events), wanted.page), None
    return page(
        request,
        "scenario",
        form.status,
        form=form,
        run=opened,
        name=name,
        scenario=scenario_view(state, opened.diagnosis.run.revised.get(name)),
        packets=[opened.all_steps[number - 1] for number in packets],
        standing=standing,
        chosen=chosen,
        coverage=_show_coverage(opened, state, events, wanted.queries),
        checkpoint=state.checkpoint and as_json(state.checkpoint, 100_000),
        readbacks=[step for step in opened.steps if step["type"] == "checkpoint" and step["scenario"] == name],
        gate_reasons=GATE_REASONS,
        claims=claims,
        decision=decision and decision.model_dump(by_alias=True),
    )


def _find_scenario(run: OpenedRun, wanted: str) -> str:
    for lane in lanes(run.whole):
        if wanted in (lane.scenario, scenario_name(run.key, lane.scenario)):
            return lane.scenario
    raise NotFound(f"This run has no scenario {excerpt(wanted)}. The run's page lists its scenarios.")


def _show_claims(run: OpenedRun, sent: SentPacket, number: int) -> Part:
    """Make a card for each claim on one page of a packet."""
    part = Part.of(sent.claims, number, _CLAIMS_A_PAGE)
    window = sent.evidence.scenario.window
    cards: list[_ClaimCard] = []
    for judged in part.rows:
        claim = judged.claim
        refs = list(dict.fromkeys(claim.refs))
        evidence = [_show_ref(run, sent.behind(claim, ref), window, claim) for ref in refs[:_REFS_DRAWN]]
        cards.append(_ClaimCard(claim.model_dump(by_alias=True), evidence, refs[_REFS_DRAWN:], judged))
    return part._replace(rows=cards)


def _show_facts(run: OpenedRun, held: Evidence, number: int) -> Part:
    """Make a card for each of the handoffs' facts, which stand where a decision's claims would."""
    part = Part.of(held.facts, number, _CLAIMS_A_PAGE)
    cards: list[_ClaimCard] = []
    for fact in part.rows:
        refs = list(dict.fromkeys(fact["refs"]))
        evidence = [_show_ref(run, held.behind(ref), held.scenario.window, None) for ref in refs[:_REFS_DRAWN]]
        cards.append(_ClaimCard(fact, evidence, refs[_REFS_DRAWN:]))
    return part._replace(rows=cards)


def _show_ref(run: OpenedRun, cited: Cited, window: Span, claim: Claim | None) -> _RefCard:
    """Draw one report of a ref: the one with the quote, else the newest that the claim rests on."""
    rests_on = dict(cited.coverage)
    numbers = map(run.number_of, cited.reports)
    ranked = sorted(numbers, key=lambda number: run.event_of(number).content["queryId"] not in rests_on)
    step, quoted = _choose_report(run, ranked, (claim.quote or "").strip() if claim else "")
    report = None
    if step is not None:
        chosen = run.event_of(step).content["report"]
        report = draw_report(chosen, window, claim and claim.interval.span) or as_json(chosen)
    others = [number for number in ranked if number != step]
    return _RefCard(cited.ref, cited.known, cited.coverage, cited.facts, step, others, quoted, report)


def _choose_report(run: OpenedRun, steps: list[int], quote: str) -> tuple[int | None, str | None]:
    """Choose the first step whose report holds the quote, and give the passage. Else choose the first step."""
    for step in steps:
        if quote and (quoted := passage(run.event_of(step).content["report"], quote)):
            return step, quoted
    return next(iter(steps), None), None


def _show_coverage(run: OpenedRun, state: Scenario, events: list[Recorded], number: int) -> Part:
    queries = (run.number_of(recorded) for recorded in events if recorded.kind is QueryRecorded)
    steps = {run.event_of(step).content["queryId"]: step for step in queries}
    part = Part.of(list(state.coverage.items()), number, _QUERIES_A_PAGE)
    rows = [
        _QueryRow(query, entry, steps.get(query), entry.shows_presence(None), absence=not entry.is_bounded_failure)
        for query, entry in part.rows
    ]
    return part._replace(rows=rows)
