"""Signing in, with a token or a one-time link, and signing out."""

from typing import Annotated

from fastapi import Depends, Request, Response

from ....domain.errors import Forbidden
from ....domain.tokens import Token
from ....store.tables.sessions import SESSION_SECONDS, Sessions
from ...services import Services, Wired
from ...transport.problems import Unauthorized
from ..links import is_own_path, url
from ..rendering import page, redirect
from ..routing import page_router
from ..visitors import COOKIE, Posted, Visiting, check_reader, own_form, session_visitor

router = page_router()


def one_time_link(services: Services, token: Token) -> str:
    """A path that signs one browser in as the token."""
    return "/sign-in/" + Sessions(services.ledger.database).begin("link", token.key)


def _signed_in(request: Request, services: Services, token: Token, then: str = "/") -> Response:
    check_reader(token)
    sessions = Sessions(services.ledger.database)
    if earlier := request.cookies.get(COOKIE):
        sessions.end("session", earlier)
    # Believing a proxy's header can only make the cookie stricter.
    secure = request.scope["scheme"] == "https" or "https" in request.headers.get("x-forwarded-proto", "").lower()
    response = redirect(url(then if is_own_path(then) else "/"))
    # Lax, so that a link in a Jira comment opens signed in.
    secret = sessions.begin("session", token.key)
    response.set_cookie(COOKIE, secret, SESSION_SECONDS, secure=secure, httponly=True, samesite="lax")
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
        return _signed_in(request, services, token, then)
    except Forbidden as error:
        return page(request, "sign_in", 403, next=then, error=str(error))


@router.get("/sign-in/{secret}")
def sign_in_once(request: Request, secret: str, services: Wired) -> Response:
    if request.method == "HEAD":  # a link checker must not use the link up
        return redirect(url("/sign-in"))
    key = Sessions(services.ledger.database).end("link", secret)
    if token := key and services.tokens.current(key):
        return _signed_in(request, services, token)
    if session_visitor(request, services):
        return redirect(url("/"))
    raise Unauthorized("This link was used before, or has expired. Sign in with a token.")


@router.post("/sign-out")
def sign_out(visitor: Visiting, _: Posted, services: Wired) -> Response:
    if visitor.session:
        Sessions(services.ledger.database).end("session", visitor.session)
    response = redirect(url("/sign-in"))
    response.delete_cookie(COOKIE)
    return response
