"""Serving under a path prefix, behind a proxy that may or may not strip it."""

from collections.abc import Iterable

from fastapi import APIRouter
from starlette.types import ASGIApp, Receive, Scope, Send

from ...domain.errors import UserError


def check_prefix(prefix: str, routers: Iterable[APIRouter]) -> None:
    """Refuse a prefix that begins as a route does. A path would not show whether the proxy has stripped it."""
    first = prefix.split("/")[1]
    paths = (getattr(route, "path", "") for router in routers for route in router.routes)
    if any(f"{path}/".startswith(f"/{first}/") for path in paths):
        raise UserError(f"CAUSELOG_PUBLIC_URL: /{first} is one of Causelog's own paths. Choose another prefix.")


class PathPrefix:
    """Routes see a path without the prefix, and find the prefix in `root_path`. The prefix needs no escaping."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["root_path"] = self._prefix
            if f"{scope['path']}/".startswith(f"{self._prefix}/"):
                scope["path"] = scope["path"].removeprefix(self._prefix) or "/"
                scope["raw_path"] = scope["raw_path"].removeprefix(self._prefix.encode()) or b"/"
        await self._app(scope, receive, send)
