"""Who is asking, and whether their role allows it.

Every route but `/healthz` and `/readyz` needs a bearer token, or a person's JWT. Jira's webhook has a signature
instead.

- `admin`: sends any step, but no `review` of a run that this token wrote. It reads all. Also: tokens, holds,
  erasure, and all that a runner does.
- `runner`: sends any step but `review`, in its own runs. It reads all runs. Also: mints scoped tokens for its runs
  and revokes its own; starts diagnoses; records fixes.
- `reviewer`: sends `review`. It reads all runs.
- `auditor`: sends nothing. It reads all runs. Also: lists tokens and reads.
- `monitor`: sends nothing. It reads `/metrics` alone.
- `evidence`: sends `handoff` and `acquisition_error`, in one scenario. It reads `GET /v1/scope`: its route, its open
  question, the schemas of its two steps.
- `diagnostic`: sends `question` and `packet`, in one scenario. It reads the same, with the ticket's context and the
  accepted handoffs; never a raw report.

A scoped token needs a routed scenario. It lasts an hour unless `seconds` says otherwise, a day at most, and never
longer than the token that minted it. Other tokens expire only if given `seconds`. A scoped token sends at most 2,000
steps.

A run belongs to the name of the token that sent its `run` step. Runner tokens of that name can write to it, so give
a rotated token the name of the old one. A token with no name shares its runs with none. An admin can write to any
run, and only an admin to one that was imported or that Causelog's own runner made.

A person's steps have the sender `person:` and a hash of issuer and subject, the same by both ways in. Their name is
in the event's body, so an erasure takes it. `show`, the console, `known` and the postmortem give the name; in JSON
it is `person`. `causelog runs --sender NAME` finds a person's runs.

Whoever sent a run's steps cannot review it, and gets a 403. A token counts as a person's if it has their name, or if
they minted it with their JWT, directly or through other tokens. So mint an agent's token with `causelog token
create`.
"""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from ..domain.errors import Forbidden, Unavailable
from ..domain.principal import Person, Role
from ..domain.tokens import Caller, Token
from ..ledger.tokens import Tokens
from ..providers.oidc.claims import NotVouched
from ..providers.oidc.client import IdentityProvider
from .services import Services
from .transport.parameters import check_query
from .transport.problems import Unauthorized

READERS: tuple[Role, ...] = ("admin", "reviewer", "runner", "auditor")


async def bearer(request: Request) -> Caller:
    """Find out who sent the Authorization header: a token's holder, or a person with a JWT."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("Send a token in the Authorization header, as a bearer. `causelog token create` makes one.")
    services: Services = request.app.state.services
    secret = secret.strip()
    if services.oidc and secret.count(".") == 2:
        return await _check_jwt(services.oidc, secret)
    return await _check_token(services.tokens, secret)


async def _check_jwt(provider: IdentityProvider, jwt: str) -> Person:
    try:
        return await run_in_threadpool(provider.check_bearer, jwt)
    except NotVouched as error:
        raise Unauthorized(str(error)) from None


async def _check_token(tokens: Tokens, secret: str) -> Token:
    needs_store = tokens.needs_store(secret)
    try:
        token = await run_in_threadpool(tokens.authenticate, secret) if needs_store else tokens.authenticate(secret)
    except Unavailable:
        # The caller is still a stranger, so the reason, which names the database, is left out.
        raise Unavailable("The store does not answer. Try again shortly.") from None
    if token is None:
        raise Unauthorized("This token is unknown, expired or revoked. Ask for a new one.")
    return token


def in_role(caller: Caller, roles: Sequence[Role], action: str = "do this") -> Caller:
    """Give the caller in the first of these roles that they hold. Raises Forbidden if they hold none."""
    held = caller.roles if isinstance(caller, Person) else (caller.role,)
    for role in roles:
        if role in held:
            return caller.acting_as(role) if isinstance(caller, Person) else caller
    if not held:
        raise Forbidden(
            f"{caller.name} has no role here. Ask whoever runs this server to give one to a group of yours, "
            "in [oidc.roles]."
        )
    raise Forbidden(f"The role {' or '.join(held)} may not {action}. Use one of these: {', '.join(roles)}.")


def admit(request: Request, caller: Caller) -> None:
    """Count a request against its caller's rate, and keep who it is for the record of reads."""
    services: Services = request.app.state.services
    services.rates.count(caller.key, request.method)
    request.state.caller = caller


class Allow:
    """A dependency that gives the caller. The OpenAPI document lists its roles."""

    def __init__(self, *roles: Role) -> None:
        self.roles = roles

    async def __call__(self, request: Request) -> Caller:
        caller = await bearer(request)
        admit(request, caller)
        caller = in_role(caller, self.roles)
        check_query(request)  # here, so that a stranger hears only that they are one
        return caller


Admin = Annotated[Caller, Depends(Allow("admin"))]
Auditor = Annotated[Caller, Depends(Allow("admin", "auditor"))]
Runner = Annotated[Caller, Depends(Allow("admin", "runner"))]
Reader = Annotated[Caller, Depends(Allow(*READERS))]
Scoped = Annotated[Token, Depends(Allow("evidence", "diagnostic"))]
Sender = Annotated[Caller, Depends(Allow("admin", "runner", "reviewer", "evidence", "diagnostic"))]
