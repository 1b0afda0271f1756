"""Probes, metrics and the API's own description."""

from datetime import UTC, datetime
from hashlib import sha256
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from typing_extensions import TypedDict

from ...domain.errors import Unavailable, UserError
from ...domain.tokens import Caller, Token
from ...store.tables.schema import is_current
from ..access import READERS, Allow, Reader
from ..openapi import describe_text
from ..services import Wired
from ..transport.problems import Unauthorized, reply

router = APIRouter(tags=["operations"])


class Health(TypedDict):
    status: Literal["ok"]


class _Scraper(Allow):
    """No token can be checked while the store is down, which is when metrics matter. So the last answer stands."""

    async def __call__(self, request: Request) -> Caller:
        known: dict[bytes, Token] = request.app.state.metrics.scrapers
        name = sha256(request.headers.get("authorization", "").encode()).digest()
        try:
            caller = await super().__call__(request)
        except Unauthorized:
            known.pop(name, None)
            raise
        except Unavailable:
            if name not in known or not known[name].is_valid(datetime.now(UTC)):
                raise
            return known[name]
        if isinstance(caller, Token):  # a JWT is checked without the store
            known[name] = caller
        return caller


@router.get("/healthz", response_model=Health)
async def check_health() -> Response:
    """The process answers."""
    return reply(Health(status="ok"))


@router.get("/readyz", response_model=Health)
def check_readiness(services: Wired) -> Response:
    """The store answers too, takes writes, and has the version that this server writes."""
    database = services.ledger.database
    try:
        current, writable = is_current(database), database.takes_writes()
    except UserError:
        # Anybody may ask here, so the reason, which names the database, is left out.
        raise Unavailable("The store does not answer.") from None
    if not current:
        raise Unavailable("The store was migrated to another version. Upgrade this server.")
    if not writable:
        raise Unavailable("The store is read-only, as a standby is. Point this server at the primary.")
    return reply(Health(status="ok"))


@router.get("/metrics", response_class=Response, responses=describe_text("text/plain"))
def show_metrics(_: Annotated[Caller, Depends(_Scraper("monitor", *READERS))], request: Request) -> Response:
    """In Prometheus's text format."""
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)


@router.get("/openapi.json", response_model=dict)
def describe_api(_: Reader, request: Request) -> Response:
    """This document. It holds the packet's schema, so a scoped token cannot read it."""
    return reply(request.app.openapi())
