"""Signing in, with a token or a one-time link, and signing out."""

from typing import Annotated

from fastapi import Depends, Request, Response

from ....domain.errors import Forbidden
from ....domain.tokens import Caller, Token
from ....store.tables.sessions import SESSION_SECONDS, Sessions
from ...services import Services, Wired
from ...transport.problems import Unauthorized
from ..links import is_own_path, url
from ..rendering import page, redirect
from ..routing import page_router
from ..visitors import COOKIE, Posted, Visiting, as_reader, cookie_path, note_of, own_form, session_visitor, set_cookie

router = page_router()


def one_time_link(services: Services, token: Token) -> str:
    """A path that signs one browser in as the token."""
    return "/sign-in/" + Sessions(services.ledger.database).begin("link", token.key)


def begin_session(
    request: Request, services: Services, caller: Caller, then: str = "/", seconds: int = SESSION_SECONDS
) -> Response:
    """Sign the browser in, and send it to the path that it wanted. Raises Forbidden for a caller who may not read."""
    as_reader(caller)
    sessions = Sessions(services.ledger.database)
    if earlier := request.cookies.get(COOKIE):
        sessions.end("session", earlier)
    response = redirect(url(then if is_own_path(then) else "/"))
    set_cookie(request, response, COOKIE, sessions.begin("session", caller.key, seconds, note_of(caller)), seconds)
    return response


@router.get("/sign-in")
def ask_for_token(request: Request, next: str = "/") -> Response:
    return page(request, "sign_in", next=next)


@router.post("/sign-in")
def sign_in(request: Request, form: Annotated[dict[str, str], Depends(own_form)], services: Wired) -> Response:
    token, then = services.tokens.authenticate(form.get("token", "").strip()), form.get("next", "/")
    if token is None:
        return page(request, "sign_in", 401, next=then, error="This token is unknown, expired or revoked.")
    try:
        return begin_session(request, services, token, then)
    except Forbidden as error:
        return page(request, "sign_in", 403, next=then, error=str(error))


@router.get("/sign-in/{secret}")
def sign_in_once(request: Request, secret: str, services: Wired) -> Response:
    if request.method == "HEAD":  # a link checker must not use the link up
        return redirect(url("/sign-in"))
    key = Sessions(services.ledger.database).end("link", secret)
    if token := key and services.tokens.current(key):
        return begin_session(request, services, token)
    if session_visitor(request, services):
        return redirect(url("/"))
    raise Unauthorized("This link was used before, or has expired. Sign in with a token.")


@router.post("/sign-out")
def sign_out(visitor: Visiting, _: Posted, services: Wired) -> Response:
    if visitor.session:
        Sessions(services.ledger.database).end("session", visitor.session)
    response = redirect(url("/sign-in"))
    response.delete_cookie(COOKIE, cookie_path())
    return response
