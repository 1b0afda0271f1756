"""A scenario's page: its decision, each claim beside its evidence, what was not learned, and the checkpoint."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fastapi import Request, Response
from pydantic import Field

from ....domain.errors import NotFound
from ....domain.recorded import Recorded
from ....domain.run.checkpoint import GATE_REASONS
from ....domain.run.coverage import Coverage
from ....domain.run.events import QueryRecorded
from ....domain.run.state import Scenario
from ....domain.text import excerpt
from ....domain.values import Span
from ....projections.claims import CLAIM_FIELDS, Evidence, SentPacket, packets_in, scenario_events
from ....projections.lanes import lanes
from ....projections.run_view import scenario_view
from ...services import Wired
from ...transport.parameters import Cutoffs
from ..drawing.reports import show_value
from ..forms import read_form
from ..links import scenario_name
from ..opened_run import TIME_FIELDS, OpenedRun
from ..paging import Part
from ..parts.changes import find_repair
from ..parts.claims import show_claim, show_fact
from ..parts.conclusion import list_lost_handoffs
from ..parts.decision import Row, list_rows
from ..parts.faults import Fault, list_faults
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting

router = page_router()

_CLAIMS_A_PAGE = 20
_QUERIES_A_PAGE = 250


class _Asked(Cutoffs):
    packet: int | None = None
    """The step number of a packet other than the one that stands."""
    fault: int | None = None
    """The number of a violation of that packet. Its claim chooses the page."""
    page: int = Field(default=1, ge=1)
    queries: int = Field(default=1, ge=1)


@dataclass(frozen=True)
class _Shown:
    """A packet, or else the handoffs' facts, which then stand where its claims would."""

    claims: Part
    rows: list[Row] = field(default_factory=list[Row])
    faults_of_claims: list[Fault] = field(default_factory=list[Fault])
    """Those that are about its claims as a whole."""


class _QueryRow(NamedTuple):
    id: str
    entry: Coverage
    step: int | None
    presence: bool
    absence: bool
    reach: str | None
    """How its interval falls short of the route's window, if it does."""


@router.get("/runs/{run:id}/scenarios/{scenario:rest}")
def show_scenario(request: Request, _: Visiting, run: str, scenario: str, services: Wired) -> Response:
    form = read_form(request, _Asked, TIME_FIELDS)
    wanted = form.values
    opened = OpenedRun(services, run, wanted).unerased()
    name = _find_scenario(opened, scenario)
    if (state := opened.diagnosis.scenarios.get(name)) is None:
        return page(request, "scenario", form.status, form=form, run=opened, name=name)
    events = scenario_events(opened.history, name)
    recorded = {opened.number_of(sent): sent for sent in packets_in(events)}
    packets = [opened.all_steps[number - 1] for number in recorded]
    standing = opened.list_steps("packet", "accepted", name)[-1]["step"] if state.packet else None
    chosen = wanted.packet if wanted.packet in recorded else standing  # a cutoff may leave the wanted one out
    if chosen:
        sent = SentPacket(events, recorded[chosen])
        shown = _show_packet(opened, sent, state if chosen == standing else None, wanted)
    else:
        shown = _show_facts(opened, Evidence(events), wanted.page)
    return page(
        request,
        "scenario",
        form.status,
        form=form,
        run=opened,
        name=name,
        scenario=scenario_view(state, opened.diagnosis.run.revised.get(name)),
        packets=packets,
        standing=standing,
        chosen=chosen,
        shown=shown,
        repair=chosen and find_repair(opened, packets, chosen),
        lost_handoffs=list_lost_handoffs(opened, name),
        coverage=_show_coverage(opened, state, events, wanted.queries),
        checkpoint=state.checkpoint and show_value(state.checkpoint, 100_000),
        readbacks=[step for step in opened.steps if step["type"] == "checkpoint" and step["scenario"] == name],
        gate_reasons=GATE_REASONS,
    )


def _find_scenario(run: OpenedRun, wanted: str) -> str:
    for lane in lanes(run.whole):
        if wanted in (lane.scenario, scenario_name(run.key, lane.scenario)):
            return lane.scenario
    raise NotFound(f"This run has no scenario {excerpt(wanted)}. The run's page lists its scenarios.")


def _show_packet(run: OpenedRun, sent: SentPacket, standing: Scenario | None, wanted: _Asked) -> _Shown:
    """`standing` is the scenario, if this is the packet that stands in it."""
    faults = list_faults(sent.event)
    claim_of = {
        fault.number: index
        for fault in faults
        for index, judged in enumerate(sent.claims)
        if fault.is_within(judged.path)
    }
    of_no_claim = [fault for fault in faults if fault.number not in claim_of]
    of_all_claims = [fault for fault in of_no_claim if any(map(fault.is_within, CLAIM_FIELDS))]
    of_fields = [fault for fault in of_no_claim if fault not in of_all_claims]
    if standing:  # a request for a human stays over later rounds
        fields = {**sent.fields, "humanHandoff": standing.human_handoff}
        rows = list_rows(fields, run.diagnosis.statuses()[standing.id], of_fields)
    else:
        rows = list_rows(sent.fields, None, of_fields)
    number = claim_of[wanted.fault] // _CLAIMS_A_PAGE + 1 if wanted.fault in claim_of else wanted.page
    part = Part.of(sent.claims, number, _CLAIMS_A_PAGE)
    cards = [show_claim(run, sent, judged, faults) for judged in part.rows]
    return _Shown(part._replace(rows=cards), rows, of_all_claims)


def _show_facts(run: OpenedRun, held: Evidence, number: int) -> _Shown:
    part = Part.of(held.facts, number, _CLAIMS_A_PAGE)
    return _Shown(part._replace(rows=[show_fact(run, held, fact) for fact in part.rows]))


def _show_coverage(run: OpenedRun, state: Scenario, events: list[Recorded], number: int) -> Part:
    queries = (run.number_of(recorded) for recorded in events if recorded.kind is QueryRecorded)
    steps = {run.event_of(step).content["queryId"]: step for step in queries}
    part = Part.of(list(state.coverage.items()), number, _QUERIES_A_PAGE)
    rows = [
        _QueryRow(
            id=query,
            entry=entry,
            step=steps.get(query),
            presence=entry.shows_presence(state.window),
            absence=entry.shows_absence(state.window),
            reach=_describe_reach(entry.span, state.window),
        )
        for query, entry in part.rows
    ]
    return part._replace(rows=rows)


def _describe_reach(span: Span | None, window: Span) -> str | None:
    if span is None or span.contains(window):
        return None
    return "only part of the window" if span.overlaps(window) else "outside the window"
