"""The FastAPI application."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from urllib.parse import urlsplit

from fastapi import APIRouter, FastAPI

from .metrics import Metrics
from .openapi import document
from .reading import NoteReads
from .routes import audit, calls, custody, fixes, health, incidents, proofs, reads, runs, steps
from .services import Services
from .transport.body_limits import BodyLimits
from .transport.prefix import PathPrefix, check_prefix
from .transport.problems import explain_errors

_DESCRIPTION = "The audit ledger for AI on-call diagnosis. `x-roles` lists the roles that may call an operation."


def create_app(services: Services, more: Sequence[APIRouter] = ()) -> FastAPI:
    app = FastAPI(
        title="Causelog",
        version=version("causelog"),
        description=_DESCRIPTION,
        openapi_url=None,
        redirect_slashes=False,
    )
    app.state.services = services
    app.state.metrics = Metrics(services.ledger)
    core = (steps, health, audit, incidents, runs, calls, proofs, reads, custody, fixes)
    routers = [*(module.router for module in core), *more, runs.last]
    for router in routers:
        app.include_router(router)
    app.openapi = cache(lambda: document(app, routers))
    app.add_middleware(NoteReads)
    app.add_middleware(BodyLimits, metrics=app.state.metrics)
    if prefix := urlsplit(services.public_url or "").path:
        check_prefix(prefix, routers)
        app.add_middleware(PathPrefix, prefix=prefix)  # the last added runs first
    explain_errors(app)
    return app
