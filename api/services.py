"""What the routes work with. The command line builds it, once."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from ..ledger.integrity.seals import Sealer
from ..ledger.ledger import Ledger
from ..ledger.tokens import Tokens


@dataclass(frozen=True)
class Services:
    ledger: Ledger
    tokens: Tokens
    sealer: Sealer
    demo_store: str | None = None
    """With `serve --demo`: the path of its store, which the commands that a page suggests must name."""


async def _services(request: Request) -> Services:
    return request.app.state.services


Wired = Annotated[Services, Depends(_services)]
