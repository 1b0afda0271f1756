"""Audit queries across runs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ...ledger import audit
from ...ledger.ledger import Ledger
from ...ledger.search import find_runs
from .. import schemas
from ..access import Reader
from ..services import Wired
from ..transport.parameters import Grouping, Listing, PagedCutoffs

router = APIRouter(prefix="/v1", tags=["audit"])

_CSV = schemas.also("text/csv")


@router.get("/runs", response_model=schemas.Runs, responses=_CSV)
def list_runs(_: Reader, asked: Annotated[Listing, Query()], services: Wired) -> Response:
    """Newest first."""
    return asked.answer("runs", find_runs(services.ledger, asked, asked.limit, asked.cursor), audit.RUN_COLUMNS)


def _totals(ledger: Ledger, name: str, asked: Grouping) -> Response:
    page = audit.paged(audit.totals(ledger, name, asked, asked.by), asked.limit, asked.cursor)
    return asked.answer("rows", page, audit.TALLIES[name].columns(asked.by))


@router.get("/failures", response_model=schemas.Failures | schemas.Rows, responses=_CSV)
def list_failures(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """The bounded-failure inventory across runs or, with `by`, its totals."""
    if asked.by is not None:
        return _totals(services.ledger, "failures", asked)
    page = audit.find_failures(services.ledger, asked, asked.limit, asked.cursor)
    return asked.answer("failures", page, audit.FAILURE_COLUMNS)


@router.get("/rejections", response_model=schemas.Rows, responses=_CSV)
def count_rejections(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """How many steps each rule rejected."""
    return _totals(services.ledger, "rejections", asked)


@router.get("/usage", response_model=schemas.Rows, responses=_CSV)
def sum_usage(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """Tokens, cost and time."""
    return _totals(services.ledger, "usage", asked)


@router.get("/tickets/{ticket:id}/known", response_model=schemas.Rows, responses=_CSV)
def list_known(_: Reader, ticket: str, asked: Annotated[PagedCutoffs, Query()], services: Wired) -> Response:
    """What was known on a ticket at a cutoff, and who or which model said it."""
    page = audit.paged(audit.known(services.ledger, ticket, asked.cutoff), asked.limit, asked.cursor)
    return asked.answer("rows", page, audit.KNOWN_COLUMNS)


@router.get("/tickets/{ticket:id}/report", response_class=Response, responses=schemas.also("text/markdown"))
def draft_report(_: Reader, ticket: str, services: Wired) -> Response:
    """A postmortem draft across the ticket's runs."""
    return Response(audit.report(services.ledger, ticket), media_type="text/markdown")
