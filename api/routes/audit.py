"""Audit queries across runs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from typing_extensions import TypedDict

from ...ledger import audit
from ...ledger.ledger import Ledger
from ...ledger.search import find_runs
from ...ledger.tallies import Total, list_columns, sum_tally
from ...projections.summary_row import SummaryRow
from ..access import Reader
from ..openapi import describe_text
from ..services import Wired
from ..transport.parameters import Grouping, Listing, PagedCutoffs

router = APIRouter(prefix="/v1", tags=["audit"])

_CSV = describe_text("text/csv")


class _Paged(TypedDict):
    next: str | None


class RunPage(_Paged):
    runs: list[SummaryRow]


class FailurePage(_Paged):
    failures: list[audit.FailureRow]


class TotalPage(_Paged):
    rows: list[Total]


class KnownPage(_Paged):
    rows: list[audit.KnownRow]


@router.get("/runs", response_model=RunPage, responses=_CSV)
def list_runs(_: Reader, asked: Annotated[Listing, Query()], services: Wired) -> Response:
    """Newest first."""
    return asked.answer("runs", find_runs(services.ledger, asked, asked.limit, asked.cursor), audit.RUN_COLUMNS)


def _answer_totals(ledger: Ledger, name: str, asked: Grouping) -> Response:
    page = audit.paged(sum_tally(ledger, name, asked, asked.by), asked.limit, asked.cursor)
    return asked.answer("rows", page, list_columns(name, asked.by))


@router.get("/failures", response_model=FailurePage | TotalPage, responses=_CSV)
def list_failures(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """The bounded-failure inventory across runs or, with `by`, its totals."""
    if asked.by is not None:
        return _answer_totals(services.ledger, "failures", asked)
    page = audit.find_failures(services.ledger, asked, asked.limit, asked.cursor)
    return asked.answer("failures", page, audit.FAILURE_COLUMNS)


@router.get("/rejections", response_model=TotalPage, responses=_CSV)
def count_rejections(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """How many steps were rejected. One that broke several rules counts once, and by `code`, once for each."""
    return _answer_totals(services.ledger, "rejections", asked)


@router.get("/answers", response_model=TotalPage, responses=_CSV)
def count_answers(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """How many answers were unsupported, unchecked and supported. One that was repaired later counts too."""
    return _answer_totals(services.ledger, "answers", asked)


@router.get("/usage", response_model=TotalPage, responses=_CSV)
def sum_usage(_: Reader, asked: Annotated[Grouping, Query()], services: Wired) -> Response:
    """Tokens, cost and time."""
    return _answer_totals(services.ledger, "usage", asked)


@router.get("/tickets/{ticket:id}/known", response_model=KnownPage, responses=_CSV)
def list_known(_: Reader, ticket: str, asked: Annotated[PagedCutoffs, Query()], services: Wired) -> Response:
    """What was known at a cutoff, and who or which model said it. A run or an alert may stand for the ticket."""
    page = audit.paged(audit.known(services.ledger, ticket, asked.cutoff), asked.limit, asked.cursor)
    return asked.answer("rows", page, audit.KNOWN_COLUMNS)


@router.get("/tickets/{ticket:id}/report", response_class=Response, responses=describe_text("text/markdown"))
def draft_report(_: Reader, ticket: str, services: Wired) -> Response:
    """A postmortem draft across the ticket's runs. A run or an alert may stand for the ticket."""
    return Response(audit.report(services.ledger, ticket), media_type="text/markdown")
