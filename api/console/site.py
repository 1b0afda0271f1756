"""The console's routers, its static files, and the page for an address that leads nowhere."""

from pathlib import PurePath

from fastapi import APIRouter, Response
from starlette.datastructures import Headers
from starlette.routing import Match
from starlette.types import Scope

from ...domain.errors import NotFound
from .pages import compare, failures, fixes, integrity, reviews, run, run_list, scenario, sign_in, step, ticket
from .pages import replay as replay_page
from .rendering import ASSETS
from .routing import PageRoute, page_router
from .visitors import Visiting

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_NO_PAGE = "There is no page at this address. Check it, or start from the runs."


class _BrowsersOnly(PageRoute):
    """Leaves every other unknown address to the API, which answers with problem+json."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        browsing = scope.get("method") == "GET" and "text/html" in Headers(scope=scope).get("accept", "")
        return super().matches(scope) if browsing and not scope["path"].startswith("/v1/") else (Match.NONE, {})


def _asset(name: str) -> Response:
    if name not in ASSETS:
        raise NotFound(_NO_PAGE)
    headers = {"Cache-Control": "max-age=86400"}  # pages name them with a hash of their content
    return Response(ASSETS[name], headers=headers, media_type=_TYPES[PurePath(name).suffix])


def _nowhere(_: Visiting) -> Response:
    raise NotFound(_NO_PAGE)


def routers() -> list[APIRouter]:
    rest = page_router()
    rest.add_api_route("/static/{version}/{name}", _asset)
    rest.add_api_route("/{path:rest}", _nowhere, route_class_override=_BrowsersOnly)
    # The run's own page comes after those below it, since its id takes all that is left of the path.
    parts = (sign_in, run_list, scenario, replay_page, compare, reviews, step, run, ticket, fixes, failures)
    return [*(part.router for part in parts), integrity.router(), rest]
