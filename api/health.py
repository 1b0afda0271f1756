"""Probes, metrics and the API's own description."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from ..domain.errors import Unavailable, UserError
from . import replies
from .access import Reader
from .problems import reply
from .services import Wired

router = APIRouter(tags=["operations"])


@router.get("/healthz", response_model=replies.Health)
async def check_health() -> Response:
    """The process answers."""
    return reply({"status": "ok"})


@router.get("/readyz", response_model=replies.Health)
def check_readiness(services: Wired) -> Response:
    """The store answers too."""
    try:
        services.ledger.size()
    except UserError:
        # Anybody may ask here, so the reason, which names the database, is left out.
        raise Unavailable("The store does not answer.") from None
    return reply({"status": "ok"})


@router.get("/metrics", response_class=Response, responses=replies.also("text/plain"))
def show_metrics(_: Reader, request: Request) -> Response:
    """In Prometheus's text format."""
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)


@router.get("/openapi.json", response_model=dict)
def describe_api(_: Reader, request: Request) -> Response:
    """This document. It holds the packet's schema, so a scoped token cannot read it."""
    return reply(request.app.openapi())
