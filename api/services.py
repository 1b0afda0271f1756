"""What the routes work with. The command line builds it, once."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from ..ledger.integrity.seals import Sealer
from ..ledger.ledger import Ledger
from ..ledger.tokens import Tokens
from ..providers.oidc.client import IdentityProvider
from .transport.rates import RateLimits


@dataclass(frozen=True)
class Services:
    ledger: Ledger
    tokens: Tokens
    sealer: Sealer
    demo_store: str | None = None
    """With `serve --demo`: the path of its store, which the commands that a page suggests must name."""
    oidc: IdentityProvider | None = None
    rates: RateLimits = field(default_factory=RateLimits)
    public_url: str | None = None
    """Where people reach the server, if that is through a proxy. It has no slash at its end."""


async def _services(request: Request) -> Services:
    return request.app.state.services


Wired = Annotated[Services, Depends(_services)]
