"""The HTTP API.

`GET /openapi.json` has the schema of every request and reply.

- Percent-encode an id in a path, slashes too: the run `团队/1` is `/v1/runs/%E5%9B%A2%E9%98%9F%2F1`.
- A time in a parameter or a request for a diagnosis has any form with one reading.
- A list has `limit` rows, 50 by default and 1,000 at most. Pass its `next` as `cursor` until that is null. With
  `format=csv` the cursor is in the header `X-Next-Cursor`.
- An unknown or repeated query parameter is a 400, so a misspelt filter never passes for an answer.
- Integers have up to 64 bits, and JavaScript's `JSON.parse` rounds those above 2^53.

An error is `application/problem+json`, with a `code` for programs and a `detail` that says what to do.

- 400: the request cannot be read.
- 401, 403: the token is missing, unknown, expired or revoked; its role or scope does not allow this.
- 404, 410: there is no such thing; the run was erased.
- 408, 413: the body came too slowly; it is over a limit.
- 409: the state does not allow this, as with erasing a run on hold.
- 422: no error but a verdict: the one step sent is recorded, and rejected.
- 429: the caller is past its rate limit. Send the same again after `Retry-After`.
- 503: the store is out of reach or the queue is full. Send the same again after `Retry-After`.
"""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from urllib.parse import urlsplit

from fastapi import APIRouter, FastAPI

from .metrics import Metrics
from .openapi import describe_api
from .reading import NoteReads
from .routes import audit, calls, custody, fixes, health, incidents, proofs, reads, runs, steps
from .services import Services
from .transport.body_limits import BodyLimits
from .transport.prefix import PathPrefix, check_prefix
from .transport.problems import explain_errors

_DESCRIPTION = "The audit ledger for AI on-call diagnosis. `x-roles` lists the roles that may call an operation."


def create_app(services: Services, more: Sequence[APIRouter] = ()) -> FastAPI:
    """Build the application. `more` holds the routers that depend on settings, such as Jira's and the console's."""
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
    app.openapi = cache(lambda: describe_api(app, routers))
    app.add_middleware(NoteReads)
    app.add_middleware(BodyLimits, metrics=app.state.metrics)
    if prefix := urlsplit(services.public_url or "").path:
        check_prefix(prefix, routers)
        app.add_middleware(PathPrefix, prefix=prefix)  # the last added runs first
    explain_errors(app)
    return app
