"""A run's incident: its ticket, and the other pages of its outage."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from ...domain.tokens import Caller
from ...ledger import incidents
from ...projections.run_types import RunView
from ...projections.summary_row import RelatedPage
from ..access import Allow, Reader
from ..services import Wired
from ..transport.parameters import Body
from ..transport.problems import reply

router = APIRouter(prefix="/v1", tags=["incidents"])


class TicketRequest(BaseModel, extra="forbid", strict=True):
    ticket: str = Field(description="The ticket's key, such as OPS-42.")


class RelatedPages(TypedDict):
    pages: list[RelatedPage]


Filer = Annotated[Caller, Depends(Allow("admin", "reviewer", "runner"))]
Asked = Annotated[TicketRequest, Depends(Body(TicketRequest))]


@router.post("/runs/{run:id}/ticket", response_model=RunView)
def attach_ticket(token: Filer, run: str, asked: Asked, services: Wired) -> Response:
    """Files a run that has no ticket under one, for good. A runner may do so for what it started or asked for."""
    incidents.attach_ticket(services.ledger, run, asked.ticket, token.principal)
    return reply(services.ledger.view(run))


@router.get("/runs/{run:id}/related", response_model=RelatedPages)
def list_related_pages(_: Reader, run: str, services: Wired) -> Response:
    """The other pages of this run's outage, the earliest first."""
    return reply({"pages": incidents.find_related_pages(services.ledger, run)})
