"""The list of runs, and the queue of those that wait for a human."""

from collections import Counter
from typing import Any, get_args

from fastapi import Request, Response

from ....domain.contract.packet import Attribution, Status
from ....ledger.search import find_runs
from ....projections.filters import RunFilter
from ....projections.summary_row import SummaryRow, list_failure_counts
from ...services import Wired
from ..forms import as_parameters, read_form
from ..links import url
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting

router = page_router()

_ROWS = 50
_QUEUE_ROWS = 5
_WAITING = {"waiting": "true"}


class _Listing(RunFilter):
    cursor: str | None = None


def _choices(enum: Any) -> tuple[str, ...]:
    return get_args(get_args(enum)[0])


def _choices_of(name: str) -> tuple[str, ...]:
    return _choices(get_args(RunFilter.model_fields[name].annotation)[0])


_CHOICES = {
    "status": _choices(Status),
    "attribution": _choices(Attribution),
    **{name: _choices_of(name) for name in ("outcome", "state", "purpose", "review", "support", "counted_in")},
    **dict.fromkeys(("human", "waiting", "reviewed", "waived", "imported"), ("true", "false")),
}
_FILTERS = {
    field.alias or name: {"hint": field.description, "choices": _CHOICES.get(name)}
    for name, field in RunFilter.model_fields.items()
}


class ListedRun(SummaryRow):
    violations: list[str]
    failures: list[str]


def with_codes(summary: SummaryRow) -> ListedRun:
    """Add the codes of a run's rejections, and those of its bounded failures with the commonest first."""
    failed: Counter[str] = Counter()
    for failure in list_failure_counts(summary):
        failed[failure["code"]] += failure["count"]
    rejected = dict.fromkeys(rejection["code"] for rejection in summary["rejections"])
    return {**summary, "violations": list(rejected), "failures": [code for code, _ in failed.most_common()]}


@router.get("/")
def list_runs(request: Request, _: Visiting, services: Wired) -> Response:
    form = read_form(request, _Listing, _FILTERS)
    only = form.values
    chosen = {name: value for name, value in as_parameters(only).items() if name != "cursor"}
    found = find_runs(services.ledger, only, _ROWS, only.cursor)
    waiting = find_runs(services.ledger, RunFilter.model_validate(_WAITING), _ROWS)
    return page(
        request,
        "runs",
        form.status,
        form=form,
        runs=list(map(with_codes, found.rows)),
        older=found.next,
        paged=bool(only.cursor),
        filters=_FILTERS,
        chosen=chosen,
        queue=list(map(with_codes, waiting.rows[:_QUEUE_ROWS])),
        queue_size=f"{len(waiting.rows)}{'+' if waiting.next else ''}",
        queue_filter=_WAITING,
        steps_address=f"{request.url.scheme}://{request.url.netloc}{url('/v1/steps')}",
    )
