"""Who is looking at a page, and whether a form really came from them.

A token's session lasts 12 hours and works on every replica. It ends sooner if you sign out, or if its token is
revoked or expires. The demo's link signs in one browser, once. Pages also take `Authorization: Bearer TOKEN`; the
API takes no cookie.

- The cookie is `HttpOnly` and `SameSite=Lax`. It is also `Secure` over HTTPS, or behind a proxy that sends
  `X-Forwarded-Proto: https`. The store holds only its hash.
- Each form carries a proof of its session, and a form from another site is refused. A proxy must pass `Host` on.
- The content security policy allows no inline script or style, no other host and no framing. Pages are not cached.
- A sender's text is always escaped, and control characters are shown as signs, such as ␀.
"""

import hmac
import json
from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from ...domain.errors import Forbidden
from ...domain.principal import Person, is_person
from ...domain.tokens import Caller
from ...store.tables.sessions import Sessions, note_in
from ..access import READERS, admit, bearer, in_role
from ..services import Services, Wired
from .links import url
from .routing import SignedOut

COOKIE = "causelog_session"


class Visitor(NamedTuple):
    token: Caller
    """A token, or a person."""
    session: str | None = None
    """The cookie's secret. None with a bearer token."""

    @property
    def csrf(self) -> str:
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest() if self.session else ""


def as_reader(caller: Caller) -> Caller:
    """Give the caller in the role in which they use the console. Raises Forbidden if they have none."""
    return in_role(caller, READERS, "open the console")


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int, path: str = "/") -> None:
    """Set a cookie that no script reads, and that goes to nothing else on the host outside the console's prefix."""
    # Believing a proxy's header can only make the cookie stricter.
    public_scheme = (_public_origin(request) or "").partition(":")[0]
    schemes = (request.scope["scheme"], request.headers.get("x-forwarded-proto", ""), public_scheme)
    secure = any("https" in scheme.lower() for scheme in schemes)
    # Lax, so that a link in a Jira comment opens signed in.
    response.set_cookie(name, value, seconds, path=cookie_path(path), secure=secure, httponly=True, samesite="lax")


def cookie_path(path: str = "/") -> str:
    return url(path).rstrip("/") or "/"


def _public_origin(request: Request) -> str | None:
    public_url = request.app.state.services.public_url
    return public_url and "://".join(urlsplit(public_url)[:2])


def note_of(caller: Caller) -> str:
    """Write what a session must keep beside its key. A person's name stays in the cookie, and out of the store."""
    return json.dumps([caller.name, caller.roles], ensure_ascii=False) if isinstance(caller, Person) else ""


def session_visitor(request: Request, services: Services) -> Visitor | None:
    """Find whose cookie this is. A token is read each time, so its revocation or expiry ends the session."""
    secret = request.cookies.get(COOKIE)
    key = secret and Sessions(services.ledger.database).key_of(secret)
    if not secret or not key:
        return None
    if is_person(key):
        name, roles = json.loads(note_in(secret))
        return Visitor(Person(key, name, tuple(roles)), secret) if services.oidc else None
    token = services.tokens.current(key)
    return Visitor(token, secret) if token else None


async def _visitor(request: Request, services: Wired) -> Visitor:
    # Another scheme is not ours to judge: a proxy in front may ask for a password of its own.
    if request.headers.get("authorization", "").lower().startswith("bearer"):
        visitor = Visitor(await bearer(request))
    elif (visitor := await run_in_threadpool(session_visitor, request, services)) is None:
        raise SignedOut("You are not signed in, so nothing was done. Sign in and try again.")
    admit(request, visitor.token)
    visitor = request.state.visitor = visitor._replace(token=as_reader(visitor.token))
    return visitor


Visiting = Annotated[Visitor, Depends(_visitor)]


async def own_form(request: Request) -> dict[str, str]:
    """The fields of a form, unless the browser says that another site sent it."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    is_ours = origin in (None, _public_origin(request)) or origin.partition("://")[2] == request.headers.get("host")
    if site is None and not is_ours:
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
