"""What a part of the product adds to the server."""

from collections.abc import Sequence
from typing import NamedTuple

from fastapi import APIRouter

from ..api.services import Services
from ..workers.base import Worker
from .settings import Settings


class Serving(NamedTuple):
    settings: Settings
    services: Services
    url: str
    demo_token: str | None
    """With `serve --demo`: the secret of an admin token for the demo's store."""


class Extension(NamedTuple):
    routers: Sequence[APIRouter] = ()
    workers: Sequence[Worker] = ()
    notices: Sequence[str] = ()
    """Lines to print once the server listens."""
