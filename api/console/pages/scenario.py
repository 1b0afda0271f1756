"""A scenario's page: each claim beside its evidence, coverage, what was not learned, and the checkpoint."""

from collections.abc import Callable
from functools import partial

from fastapi import Request, Response
from pydantic import Field

from ....domain.contract.packet import Claim
from ....domain.errors import NotFound
from ....domain.recorded import Recorded
from ....domain.run.checkpoint import GATE_REASONS
from ....domain.run.events import PacketValidated, QueryRecorded, StepEvent
from ....domain.run.state import Scenario
from ....domain.text import excerpt
from ....domain.values import Json, Span
from ....projections.claims import Cited, Evidence, SentPacket, packets_in, scenario_events
from ....projections.lanes import lanes
from ....projections.run_view import scenario_view
from ...services import Wired
from ...transport.parameters import Cutoffs
from ..drawing.reports import as_json, drawn, passage
from ..links import scenario_name
from ..opened_run import OpenedRun
from ..rendering import Part, asked, page, page_router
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


@router.get("/runs/{run:id}/scenarios/{scenario:rest}")
def show_scenario(request: Request, _: Visiting, run: str, scenario: str, services: Wired) -> Response:
    wanted = asked(request, _Asked)
    opened = OpenedRun(services, run, wanted).unerased()
    name = _named(opened, scenario)
    if (state := opened.diagnosis.scenarios.get(name)) is None:
        return page(request, "scenario", run=opened, name=name)
    events = scenario_events(opened.history, name)
    packets = {opened.number_of(sent): sent for sent in packets_in(events)}
    accepted = [number for number, sent in packets.items() if type(sent.event) is PacketValidated]
    standing = accepted[-1] if state.packet else None
    chosen = wanted.packet if wanted.packet in packets else standing  # a cutoff may leave the wanted one out
    if chosen:
        shown = _packet(opened, SentPacket(events, packets[chosen]), wanted.page)
    else:
        shown = _facts(opened, Evidence(events), wanted.page)
    return page(
        request,
        "scenario",
        run=opened,
        name=name,
        scenario=scenario_view(state, opened.diagnosis.run.revised.get(name)),
        packets=[opened.all_steps[number - 1] for number in packets],
        standing=standing,
        chosen=chosen,
        coverage=_coverage(opened, state, events, wanted.queries),
        checkpoint=state.checkpoint and as_json(state.checkpoint, 100_000),
        readbacks=[step for step in opened.steps if step["type"] == "checkpoint" and step["scenario"] == name],
        gate_reasons=GATE_REASONS,
        **shown,
    )


def _named(run: OpenedRun, wanted: str) -> str:
    for lane in lanes(run.whole):
        if wanted in (lane.scenario, scenario_name(run.key, lane.scenario)):
            return lane.scenario
    raise NotFound(f"This run has no scenario {excerpt(wanted)}. The run's page lists its scenarios.")


def _packet(run: OpenedRun, sent: SentPacket, number: int) -> Json:
    part, cards = Part.of(sent.claims, number, _CLAIMS_A_PAGE), []
    for judged in part.rows:
        claim = judged.claim
        evidence = _evidence(run, claim.refs, partial(sent.behind, claim), sent.evidence.scenario.window, claim)
        cards.append({**judged._asdict(), "claim": claim.model_dump(by_alias=True), **evidence})
    decision = sent.decision and sent.decision.model_dump(by_alias=True)
    return {"claims": part._replace(rows=cards), "decision": decision}


def _facts(run: OpenedRun, held: Evidence, number: int) -> Json:
    """With no decision, the handoffs' facts stand where its claims would."""
    part, window = Part.of(held.facts, number, _CLAIMS_A_PAGE), held.scenario.window
    cards = [{"claim": fact, **_evidence(run, fact["refs"], held.behind, window, None)} for fact in part.rows]
    return {"claims": part._replace(rows=cards)}


def _evidence(
    run: OpenedRun, refs: list[str], behind: Callable[[str], Cited], window: Span, claim: Claim | None
) -> Json:
    refs = list(dict.fromkeys(refs))
    return {
        "evidence": [_cited(run, behind(ref), window, claim) for ref in refs[:_REFS_DRAWN]],
        "more": refs[_REFS_DRAWN:],
    }


def _cited(run: OpenedRun, cited: Cited, window: Span, claim: Claim | None) -> Json:
    """One report of the ref is drawn: the one with the quote, else the newest that the claim rests on."""
    quote, rests_on = ((claim and claim.quote) or "").strip(), dict(cited.coverage)
    queries = {run.number_of(r): r.event.content for r in cited.reports if isinstance(r.event, StepEvent)}
    ranked = sorted(queries, key=lambda number: queries[number]["queryId"] not in rests_on)
    quoting = (
        found for number in ranked if quote and (found := (number, passage(queries[number]["report"], quote)))[1]
    )
    number, quoted = next(quoting, (ranked[0] if ranked else None, None))
    shown = {**cited._asdict(), "step": number, "quoted": quoted, "others": [n for n in ranked if n != number]}
    if number is None:
        return shown
    report = queries[number]["report"]
    return {**shown, "report": drawn(report, window, claim and claim.interval.span) or as_json(report)}


def _coverage(run: OpenedRun, state: Scenario, events: list[Recorded], number: int) -> Part:
    queries = {r.event.content["queryId"]: run.number_of(r) for r in events if type(r.event) is QueryRecorded}
    part = Part.of(list(state.coverage.items()), number, _QUERIES_A_PAGE)
    rows = [
        {
            "id": query,
            "entry": entry,
            "step": queries.get(query),
            "presence": entry.shows_presence(None),
            "absence": not entry.is_bounded_failure,
        }
        for query, entry in part.rows
    ]
    return part._replace(rows=rows)
