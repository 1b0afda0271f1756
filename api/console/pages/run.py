"""A run's page: its conclusion, and how it came to that, as a conversation or on a timeline."""

from datetime import timedelta
from itertools import pairwise
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import Field

from ....ledger.search import find_runs
from ....projections.arrivals import describe_evidence
from ....projections.cutoff import time_of
from ....projections.entries import USAGE
from ....projections.filters import RunFilter
from ....projections.receipts.wording import LIMIT_OF_READING, ONLY_OWN_WORDS
from ....projections.timeline import TimelineStep
from ....store.log import reader as log
from ...services import Wired
from ...transport.parameters import Cutoffs
from ...transport.problems import reply
from ..drawing.swimlanes import Swimlanes, kind_of
from ..forms import read_form
from ..opened_run import TIME_FIELDS, OpenedRun
from ..paging import Part
from ..parts.conclusion import show_answer, show_scenario
from ..parts.conversation import describe_failure, list_turns
from ..rendering import HEADERS, page
from ..routing import page_router
from ..visitors import Visiting
from .reviews import DECISIONS, why_no_review

router = page_router()

_STEPS_A_PAGE = 250
_SCENARIOS_IN_FULL = 12
_RERUNS_LISTED = 10


class _Asked(Cutoffs):
    show: Literal["rejected"] | None = None
    page: int = Field(default=1, ge=1)


class _StepRow(TimelineStep):
    kind: str
    wait: timedelta | None


@router.get("/runs/{run:id}/changed")
def has_changed(_: Visiting, run: str, after: Annotated[int, Query(ge=0, lt=2**31)], services: Wired) -> Response:
    """What an open page polls. `after` is the number of the last event that it shows."""
    answer = reply({"changed": bool(log.read_history(services.ledger.database, services.ledger.key(run), after))})
    answer.headers.update(HEADERS)
    return answer


@router.get("/runs/{run:rest}")
def show_run(request: Request, visitor: Visiting, run: str, services: Wired) -> Response:
    form = read_form(request, _Asked, TIME_FIELDS)
    opened = OpenedRun(services, run, form.values)
    if opened.erasure:
        return page(request, "tombstone", run=opened)
    summary = opened.summary.as_json()
    usage = summary["usage"]
    course = _show_conversation if opened.is_conversation else _show_scenarios
    return page(
        request,
        "run",
        form.status,
        form=form,
        run=opened,
        waiting=summary["waiting"],
        reruns=find_runs(services.ledger, RunFilter(rerun_of=opened.id), _RERUNS_LISTED).rows,
        arrivals=describe_evidence(opened.steps),
        limit_of_reading=LIMIT_OF_READING,
        rejected=[step for step in opened.steps if step["violations"]],
        reviews=[(step, opened.event_of(step["step"]).content) for step in opened.list_steps("review", "accepted")],
        models=[total["model"] for total in usage if total["model"]],
        usage={field: sum(total[field] for total in usage) for field in USAGE},
        no_review=why_no_review(visitor.token, opened),
        decisions=DECISIONS,
        **course(opened, form.values),
    )


def _show_conversation(run: OpenedRun, wanted: _Asked) -> dict[str, object]:
    part = Part.of(run.steps, wanted.page, _STEPS_A_PAGE)
    return {
        "answer": run.view["answer"] and show_answer(run, run.view["answer"]),
        "part": part._replace(rows=list_turns(run, list(part.rows))),
        "describe_failure": describe_failure,
        "only_own_words": ONLY_OWN_WORDS,
    }


def _show_scenarios(run: OpenedRun, wanted: _Asked) -> dict[str, object]:
    rows = _list_rows(run)
    return {
        "scenarios": [show_scenario(run, view) for view in run.view["scenarios"][:_SCENARIOS_IN_FULL]],
        "lanes": Swimlanes(run),
        "page_of": {row["step"]: index // _STEPS_A_PAGE + 1 for index, row in enumerate(rows)},
        "part": Part.of([row for row in rows if wanted.show in (None, row["verdict"])], wanted.page, _STEPS_A_PAGE),
        "show": wanted.show,
    }


def _list_rows(run: OpenedRun) -> list[_StepRow]:
    """List each step with its kind, and the time since the step before it."""
    events = [run.outline_of(step["step"]) for step in run.steps]
    times = pairwise([None, *map(time_of, events)])
    return [
        {**step, "kind": kind_of(event), "wait": now - before if before and now and now > before else None}
        for step, event, (before, now) in zip(run.steps, events, times, strict=True)
    ]
