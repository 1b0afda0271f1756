"""Audit queries across runs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ..ledger import audit
from ..ledger.ledger import Ledger
from ..ledger.queries import find_runs
from . import replies
from .access import Reader
from .parameters import Grouping, Listing, PagedCutoffs
from .services import Wired

router = APIRouter(prefix="/v1", tags=["audit"])

_CSV = replies.also("text/csv")


@router.get("/runs", response_model=replies.Runs, responses=_CSV)
def list_runs(_: Reader, asked: Annotated[Listing, Query()], services: Wired) -> Response:
    """Newest first."""
    return asked.answer("runs", find_runs(services.ledger, asked, asked.limit, asked.cursor), audit.RUN_COLUMNS)


def _totals(ledger: Ledger, name: str, asked: Grouping) -> Response:
    page = audit.paged(audit.totals(ledger, name, asked, asked.by), asked.limit, asked.cursor)
    return asked.answer("rows", page, audit.TALLIES[name].columns(asked.by))


@router.get("/failures", response_model=replies.Failures | replies.Rows, responses=_CSV)
def list_failures(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """The bounded-failure inventory across runs or, with `by`, its totals."""
    if asked.by is not None:
        return _totals(services.ledger, "failures", asked)
    page = audit.find_failures(services.ledger, asked, asked.limit, asked.cursor)
    return asked.answer("failures", page, audit.FAILURE_COLUMNS)


@router.get("/rejections", response_model=replies.Rows, responses=_CSV)
def count_rejections(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """How many steps each rule rejected."""
    return _totals(services.ledger, "rejections", asked)


@router.get("/usage", response_model=replies.Rows, responses=_CSV)
def sum_usage(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """Tokens, cost and time."""
    return _totals(services.ledger, "usage", asked)


@router.get("/tickets/{ticket:id}/known", response_model=replies.Rows, responses=_CSV)
def list_known(_: Reader, ticket: str, asked: Annotated[PagedCutoffs, Query()], services: Wired) -> Response:
    """What was known on a ticket at a cutoff, and who or which model said it."""
    page = audit.paged(audit.known(services.ledger, ticket, asked.cutoff), asked.limit, asked.cursor)
    return asked.answer("rows", page, audit.KNOWN_COLUMNS)


@router.get("/tickets/{ticket:id}/report", response_class=Response, responses=replies.also("text/markdown"))
def draft_report(_: Reader, ticket: str, services: Wired) -> Response:
    """A postmortem draft across the ticket's runs."""
    return Response(audit.report(services.ledger, ticket), media_type="text/markdown")
