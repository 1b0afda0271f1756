"""A run's page: its conclusion, its timeline and its steps."""

from datetime import timedelta
from itertools import pairwise
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import Field

from ....projections.cutoff import time_of
from ....projections.entries import USAGE
from ....projections.timeline import TimelineStep
from ....store.log import reader as log
from ...services import Wired
from ...transport.parameters import Cutoffs
from ...transport.problems import reply
from ..drawing.reports import as_json, draw_report
from ..drawing.swimlanes import Swimlanes, kind_of
from ..forms import read_form
from ..opened_run import TIME_FIELDS, OpenedRun
from ..paging import Part
from ..rendering import HEADERS, page
from ..routing import page_router
from ..visitors import Visiting
from .reviews import DECISIONS, why_no_review

router = page_router()

_STEPS_A_PAGE = 250
_SCENARIOS_IN_FULL = 12


class _Asked(Cutoffs):
    show: Literal["rejected"] | None = None
    page: int = Field(default=1, ge=1)


class _StepRow(TimelineStep):
    kind: str
    wait: timedelta | None


@router.get("/runs/{run:id}/changed")
def has_changed(_: Visiting, run: str, after: Annotated[int, Query(ge=0, lt=2**31)], services: Wired) -> Response:
    """What an open page polls. `after` is the number of the last event that it shows."""
    answer = reply({"changed": bool(log.history(services.ledger.database, services.ledger.key(run), after))})
    answer.headers.update(HEADERS)
    return answer


@router.get("/runs/{run:id}/steps/{number}")
def show_step(request: Request, _: Visiting, run: str, number: int, services: Wired) -> Response:
    opened = OpenedRun.at_latest(services, run, read_form(request, Cutoffs).values)
    event = opened.event_of(number)
    scenario = opened.diagnosis.scenarios.get(event.scenario or "")
    report = event.step.get("report") if event.type == "query" else None
    return page(
        request,
        "step",
        run=opened,
        step=opened.all_steps[number - 1],
        report=draw_report(report, scenario and scenario.window),
        sent=as_json(event.step, 500_000),
    )


@router.get("/runs/{run:rest}")
def show_run(request: Request, visitor: Visiting, run: str, services: Wired) -> Response:
    form = read_form(request, _Asked, TIME_FIELDS)
    wanted = form.values
    opened = OpenedRun(services, run, wanted)
    if opened.erasure:
        return page(request, "tombstone", run=opened)
    rows = _list_rows(opened)
    usage = opened.summary.as_json()["usage"]
    return page(
        request,
        "run",
        form.status,
        form=form,
        run=opened,
        lanes=Swimlanes(opened),
        page_of={row["step"]: index // _STEPS_A_PAGE + 1 for index, row in enumerate(rows)},
        part=Part.of([row for row in rows if wanted.show in (None, row["verdict"])], wanted.page, _STEPS_A_PAGE),
        show=wanted.show,
        most_scenarios=_SCENARIOS_IN_FULL,
        rejected=[row for row in rows if row["violations"]],
        reviews=[(row, opened.event_of(row["step"]).content) for row in rows if _is_review(row)],
        models=[total["model"] for total in usage if total["model"]],
        usage={field: sum(total[field] for total in usage) for field in USAGE},
        no_review=why_no_review(visitor.token, opened),
        decisions=DECISIONS,
    )


def _is_review(step: TimelineStep) -> bool:
    return step["type"] == "review" and not step["violations"]


def _list_rows(run: OpenedRun) -> list[_StepRow]:
    """List each step with its kind, and the time since the step before it."""
    events = [run.outline_of(step["step"]) for step in run.steps]
    times = pairwise([None, *map(time_of, events)])
    return [
        {**step, "kind": kind_of(event), "wait": now - before if before and now and now > before else None}
        for step, event, (before, now) in zip(run.steps, events, times, strict=True)
    ]
