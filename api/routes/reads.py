"""Who read which run."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field
from typing_extensions import TypedDict

from ...domain.times import TypedTime
from ...ledger import readers
from ..access import Auditor
from ..openapi import describe_text
from ..services import Wired
from ..transport.parameters import Paging

router = APIRouter(prefix="/v1", tags=["audit"])


class ReadsAsked(Paging):
    run: str | None = Field(default=None, description="Only this run.")
    reader: str | None = Field(default=None, description="Only this person or token, by name or key.")
    since: TypedTime | None = Field(default=None, description="From the hour of this time on.")


class ReadPage(TypedDict):
    reads: list[readers.ReadRow]
    next: str | None


@router.get("/reads", response_model=ReadPage, responses=describe_text("text/csv"))
def list_reads(_: Auditor, asked: Annotated[ReadsAsked, Query()], services: Wired) -> Response:
    """Who read which run, the earliest first: a reader's first read in each hour, for each way."""
    page = readers.list_reads(services.ledger, asked.run, asked.reader, asked.since, asked.limit, asked.cursor)
    return asked.answer("reads", page, readers.READ_COLUMNS)
