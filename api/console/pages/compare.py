"""A run beside another. A source always stands before its rerun, so that a fix reads as one."""

from fastapi import Request, Response

from ....domain.errors import Unavailable, UserError
from ....domain.recorded import RecordedBodies
from ....domain.text import has_text
from ....ledger.ledger import Ledger
from ....ledger.search import find_runs
from ....projections.diff import find_source, read_fields
from ....projections.filters import RunFilter
from ...services import Wired
from ...transport.parameters import Cutoffs
from ...transport.problems import status_of
from ..forms import read_form
from ..opened_run import OpenedRun
from ..parts.sides import set_side_by_side
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting
from .run_list import ListedRun, with_codes

router = page_router()

_SUGGESTED = 20


class _Asked(Cutoffs):
    other: str | None = None


@router.get("/runs/{run:id}/compare")
def compare_runs(request: Request, _: Visiting, run: str, services: Wired) -> Response:
    form = read_form(request, _Asked)
    opened = OpenedRun.at_latest(services, run, form.values)
    if form.values.other is None:
        return page(request, "compare", form=form, run=opened, related=_suggest_runs(services.ledger, opened))
    try:
        other = OpenedRun(services, form.values.other).unerased()
    except Unavailable:
        raise
    except UserError as error:
        form, related = form.with_problem("other", error), _suggest_runs(services.ledger, opened)
        return page(request, "compare", status_of(error), form=form, run=opened, related=related)
    source = find_source(opened.diagnosis, other.diagnosis)
    pair = (other, opened) if source == "b" else (opened, other)
    left, right = (read_fields(one.diagnosis, RecordedBodies.of(one.whole)) for one in pair)
    groups = set_side_by_side(left, right)
    return page(request, "compare", form=form, run=opened, pair=pair, is_rerun=source is not None, groups=groups)


def _suggest_runs(ledger: Ledger, run: OpenedRun) -> list[ListedRun]:
    """List the ticket's other runs or, if it has none, the newest."""

    def list_others(ticket: str | None) -> list[ListedRun]:
        rows = find_runs(ledger, RunFilter(ticket=ticket), _SUGGESTED).rows
        return [with_codes(row) for row in rows if row["key"] != run.key and row["state"] != "erased"]

    return (list_others(run.view["ticket"]) if has_text(run.view["ticket"]) else []) or list_others(None)
