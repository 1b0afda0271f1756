"""Reading one run, and the feed of all events."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from typing_extensions import TypedDict

from ...domain.contract.policy import Policy
from ...domain.errors import Erased, NotFound, UserError
from ...domain.recorded import RUN, Recorded, RecordedBodies
from ...domain.run.checkpoint import bounded_failures
from ...domain.run.events import BodyErased, RunStarted
from ...domain.run.records import BoundedFailure
from ...domain.run.state import Diagnosis, Scenario
from ...domain.text import excerpt
from ...domain.values import Json
from ...ledger import audit, feed
from ...ledger.ledger import diagnosis_of
from ...projections.agent_view import ScopedView, scoped_view
from ...projections.artifacts import write_artifacts
from ...projections.cutoff import until
from ...projections.diff import Difference
from ...projections.receipts.marks import show_receipts
from ...projections.receipts.types import Receipts
from ...projections.replay import ReplayView
from ...projections.run_types import Artifact, RunView, ScenarioView
from ...projections.run_view import scenario_view
from ...projections.timeline import TimelineStep, timeline_within
from ..access import Reader, Scoped
from ..reading import note_shown
from ..services import Wired
from ..transport.parameters import AtCutoff, Body, Feed
from ..transport.problems import reply

router = APIRouter(prefix="/v1", tags=["runs"])
# Included after every other route, so that a slash in a run's id works even where it is not percent-encoded.
last = APIRouter(prefix="/v1", tags=["runs"])

_SCENARIO = "/runs/{run:id}/scenarios/{scenario:id}"
OtherPolicy = Annotated[Policy | None, Depends(Body(Policy, required=False))]


class Timeline(TypedDict):
    steps: list[TimelineStep]


class Inventory(TypedDict):
    boundedFailures: list[BoundedFailure]


class ArtifactList(TypedDict):
    artifacts: list[Artifact]


class FeedEvent(TypedDict):
    """An event of the log. An erased one has no body."""

    position: int
    topic: str
    subject: str
    number: int
    stream: str
    version: int
    recordedAt: str
    sender: str
    arrival: str
    body: Json | None


class EventPage(TypedDict):
    events: list[FeedEvent]
    cursor: str | None
    next: int
    size: int


@last.get("/runs/{run:rest}", response_model=RunView)
def show_run(_: Reader, run: str, cutoff: AtCutoff, services: Wired) -> Response:
    """The run as `causelog show --json` prints it."""
    return reply(services.ledger.view(run, cutoff))


@router.get("/runs/{run:id}/timeline", response_model=Timeline)
def show_timeline(_: Reader, run: str, cutoff: AtCutoff, services: Wired) -> Response:
    """Each step with its verdict, position, recorded time and sender."""
    whole = services.ledger.history(run)
    return reply(Timeline(steps=timeline_within(whole, until(whole, cutoff))))


@router.get("/runs/{run:id}/receipts", response_model=Receipts)
def list_receipts(_: Reader, run: str, cutoff: AtCutoff, services: Wired) -> Response:
    """The run's conclusion with each specific marked: where it was found in the evidence, or that it was not."""
    whole = services.ledger.history(run)
    diagnosis = diagnosis_of(until(whole, cutoff), run)
    _check_not_erased(diagnosis)
    return reply(show_receipts(diagnosis, RecordedBodies.of(whole)))


def _check_not_erased(diagnosis: Diagnosis) -> None:
    if diagnosis.run.erasure is not None:
        raise Erased("This run was erased.")


def _find_scenario(diagnosis: Diagnosis, name: str) -> Scenario:
    _check_not_erased(diagnosis)
    if name not in diagnosis.scenarios:
        raise NotFound(f"This run has no scenario {excerpt(name)} at that cutoff. The run lists its scenarios.")
    return diagnosis.scenarios[name]


@router.get(f"{_SCENARIO}/checkpoint", response_model=ScenarioView)
def show_checkpoint(_: Reader, run: str, scenario: str, cutoff: AtCutoff, services: Wired) -> Response:
    """The scenario's checkpoint, rebuilt from its events, and how it reads back against the one written last."""
    diagnosis = services.ledger.diagnosis(run, cutoff)
    return reply(scenario_view(_find_scenario(diagnosis, scenario), diagnosis.run.revised.get(scenario)))


@router.get(f"{_SCENARIO}/inventory", response_model=Inventory)
def show_inventory(_: Reader, run: str, scenario: str, cutoff: AtCutoff, services: Wired) -> Response:
    """What the scenario did not learn."""
    found = _find_scenario(services.ledger.diagnosis(run, cutoff), scenario)
    return reply(Inventory(boundedFailures=list(bounded_failures(found))))


@router.get(f"{_SCENARIO}/artifacts", response_model=ArtifactList)
def list_artifacts(_: Reader, run: str, scenario: str, cutoff: AtCutoff, services: Wired) -> Response:
    """Each ref with its reports. `known` says that an accepted handoff carried it."""
    history = services.ledger.history(run, cutoff)
    found = _find_scenario(diagnosis_of(history, run), scenario)
    bodies = RecordedBodies.of(history)
    return StreamingResponse(write_artifacts(found, bodies), media_type="application/json")


@router.get("/runs/{run:id}/replay", response_model=ReplayView)
def replay_exactly(_: Reader, run: str, services: Wired) -> Response:
    """Today's rules on the recorded steps, under the run's frozen policy. Writes nothing."""
    return reply(services.ledger.replay(run).as_json())


@router.post("/runs/{run:id}/replay", response_model=ReplayView)
def replay_under_policy(_: Reader, run: str, services: Wired, policy: OtherPolicy) -> Response:
    """The same under the policy in the body: `{}` is the default one. Writes nothing."""
    return reply(services.ledger.replay(run, policy).as_json())


@router.get("/runs/{run:id}/diff/{other:id}", response_model=Difference)
def diff_runs(_: Reader, run: str, other: str, services: Wired) -> Response:
    """What differs in setup, routes, questions, evidence, failures and conclusions."""
    return reply(audit.compare(services.ledger, run, other))


@router.get("/events", response_model=EventPage)
def follow_events(request: Request, _: Reader, asked: Annotated[Feed, Query()], services: Wired) -> Response:
    """The whole log in commit order. A reader that resumes from `cursor` misses nothing, or is refused."""
    ledger = services.ledger
    if asked.cursor is None:
        page = feed.read_from_position(ledger, services.sealer, asked.after, asked.limit)
    elif asked.after:
        raise UserError("`cursor` and `after` both say where to resume. Give only `cursor`.")
    else:
        page = feed.read_from_cursor(ledger, asked.cursor, asked.limit)
    note_shown(request, (recorded.subject for recorded in page.events if recorded.subject.startswith(RUN)), "feed")
    events = [_show_event(recorded) for recorded in page.events]
    return reply(EventPage(events=events, cursor=page.cursor, next=page.next, size=ledger.size()))


def _show_event(recorded: Recorded) -> FeedEvent:
    erased = isinstance(recorded.event, BodyErased)
    return {
        "position": recorded.position,
        "topic": recorded.topic,
        "subject": recorded.subject,
        "number": recorded.number,
        "stream": recorded.originator_id,
        "version": recorded.originator_version,
        "recordedAt": recorded.recorded_at,
        "sender": recorded.sender,
        "arrival": recorded.arrival,
        "body": None if erased else recorded.event.model_dump(mode="json", exclude={"secret_hash"}),
    }


@router.get("/scope", response_model=ScopedView)
def show_scope(request: Request, token: Scoped, services: Wired) -> Response:
    """All that an evidence or a diagnostic token may read."""
    stream = token.scope or ""
    run_key = stream.partition("/")[0]
    scenario = services.ledger.scenario(stream)
    start = services.ledger.aggregate(run_key, _find_start)
    if scenario is None or start is None:
        raise Erased("This token's run was erased.")
    note_shown(request, [run_key])
    return reply(scoped_view(token.role, scenario, start.content, start.rules))


def _find_start(_: None, history: Iterable[Recorded]) -> RunStarted | None:
    """Find a run's accepted `run` step. It has the form of a fold, which is what `aggregate` takes."""
    events = (recorded.event for recorded in history)
    return next((event for event in events if isinstance(event, RunStarted)), None)
