"""Who is looking at a page, and whether a form really came from them."""

import hmac
from typing import Annotated, NamedTuple

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from ...domain.errors import Forbidden
from ...domain.tokens import Token
from ...store.tables.sessions import Sessions
from ..access import READERS, bearer
from ..services import Services, Wired
from .routing import SignedOut

COOKIE = "causelog_session"


class Visitor(NamedTuple):
    token: Token
    session: str | None = None
    """The cookie's secret. None with a bearer token."""

    @property
    def csrf(self) -> str:
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest() if self.session else ""


def check_reader(token: Token) -> None:
    if token.role not in READERS:
        raise Forbidden(f"The role {token.role} may not open the console. Use one of these: {', '.join(READERS)}.")


def session_visitor(request: Request, services: Services) -> Visitor | None:
    """The token is read each time, so its revocation or expiry ends the session."""
    secret = request.cookies.get(COOKIE)
    key = secret and Sessions(services.ledger.database).token_key(secret)
    token = key and services.tokens.current(key)
    return Visitor(token, secret) if token else None


async def _visitor(request: Request, services: Wired) -> Visitor:
    # Another scheme is not ours to judge: a proxy in front may ask for a password of its own.
    if request.headers.get("authorization", "").lower().startswith("bearer"):
        visitor = Visitor(await bearer(request))
    elif (visitor := await run_in_threadpool(session_visitor, request, services)) is None:
        raise SignedOut("You are not signed in, so nothing was done. Sign in and try again.")
    check_reader(visitor.token)
    request.state.visitor = visitor
    return visitor


Visiting = Annotated[Visitor, Depends(_visitor)]


async def own_form(request: Request) -> dict[str, str]:
    """The fields of a form, unless the browser says that another site sent it."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is None and origin and origin.partition("://")[2] != request.headers.get("host"):
        site = "cross-site"  # browsers name the site only over HTTPS and to localhost
    if site not in (None, "same-origin", "none"):
        raise Forbidden("This form came from another site, so nothing was done. Use the console's own page.")
    form = await request.form(max_files=0)
    return {name: value.replace("\r\n", "\n") for name, value in form.items() if isinstance(value, str)}


async def _posted(request: Request, visitor: Visiting) -> dict[str, str]:
    form = await own_form(request)
    # No browser adds a bearer token by itself, so only a cookie needs the proof.
    if visitor.session and not hmac.compare_digest(form.get("csrf", "").encode(), visitor.csrf.encode()):
        raise Forbidden("This form is not from your current session, so nothing was done. Reload its page.")
    return form


Posted = Annotated[dict[str, str], Depends(_posted)]
