"""Who is asking, and whether their role allows it."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from ..domain.errors import Forbidden, Unavailable
from ..domain.principal import Role
from ..domain.tokens import Token
from .transport.parameters import check_query
from .transport.problems import Unauthorized

READERS: tuple[Role, ...] = ("admin", "runner", "reviewer", "auditor")


async def bearer(request: Request) -> Token:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("Send a token in the Authorization header, as a bearer. `causelog token create` makes one.")
    tokens, secret = request.app.state.services.tokens, secret.strip()
    needs_store = tokens.needs_store(secret)
    try:
        token = await run_in_threadpool(tokens.authenticate, secret) if needs_store else tokens.authenticate(secret)
    except Unavailable:
        # The caller is still a stranger, so the reason, which names the database, is left out.
        raise Unavailable("The store does not answer. Try again shortly.") from None
    if token is None:
        raise Unauthorized("This token is unknown, expired or revoked. Ask for a new one.")
    return token


class Allow:
    """A dependency that gives the caller's token. The OpenAPI document lists its roles."""

    def __init__(self, *roles: Role) -> None:
        self.roles = roles

    async def __call__(self, request: Request) -> Token:
        token = await bearer(request)
        if token.role not in self.roles:
            raise Forbidden(f"The role {token.role} may not do this. Use one of these: {', '.join(self.roles)}.")
        check_query(request)  # here, so that a stranger hears only that they are one
        return token


Admin = Annotated[Token, Depends(Allow("admin"))]
Auditor = Annotated[Token, Depends(Allow("admin", "auditor"))]
Runner = Annotated[Token, Depends(Allow("admin", "runner"))]
Reader = Annotated[Token, Depends(Allow(*READERS))]
Scoped = Annotated[Token, Depends(Allow("evidence", "diagnostic"))]
Sender = Annotated[Token, Depends(Allow("admin", "runner", "reviewer", "evidence", "diagnostic"))]
