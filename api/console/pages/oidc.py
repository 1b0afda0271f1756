"""Signing in at the identity provider: the way there, and the way back."""

import hmac
from hashlib import sha256
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from ....domain.errors import UserError
from ....domain.principal import Person
from ....domain.text import excerpt
from ....providers.oidc.claims import NotVouched
from ....providers.oidc.client import Attempt, IdentityProvider
from ...services import Wired
from ...transport.problems import problem_of
from ..rendering import page, redirect
from ..routing import page_router
from ..visitors import cookie_path, set_cookie
from .sign_in import begin_session

CALLBACK = "/oidc/callback"
_ATTEMPT_SECONDS = 900
_LONGEST_PATH = 1000  # a browser drops a cookie of over 4 KiB


class _Answer(BaseModel):
    """What the provider sends the browser back with."""

    state: str = ""
    code: str = ""
    iss: str | None = None
    error: str | None = None


def router(provider: IdentityProvider, public_url: str) -> APIRouter:
    """A sign-in under way is kept in a cookie, so any replica can finish it, and a stranger can store nothing."""
    routes, callback = page_router(), public_url + CALLBACK

    @routes.get("/oidc/start")
    def go_to_provider(request: Request, next: str = "/") -> Response:
        attempt = Attempt.new()
        try:
            response = redirect(provider.begin_sign_in(attempt, callback))
        except UserError as error:
            return _explain(request, error, next)
        kept = ".".join((*attempt, quote(next if len(next) <= _LONGEST_PATH else "/", safe="")))
        set_cookie(request, response, _cookie_of(attempt.state), kept, _ATTEMPT_SECONDS, CALLBACK)
        return response

    @routes.get(CALLBACK)
    def come_back(request: Request, services: Wired, answer: Annotated[_Answer, Query()]) -> Response:
        *secrets, path = request.cookies.get(_cookie_of(answer.state), "").split(".", len(Attempt._fields))
        then = unquote(path) or "/"
        try:
            person = _find_person(provider, callback, _check_attempt(secrets, answer.state), answer)
            response = begin_session(request, services, person, then, provider.options.session_seconds)
        except UserError as error:
            response = _explain(request, error, then)
        response.delete_cookie(_cookie_of(answer.state), cookie_path(CALLBACK))
        return response

    return routes


def _cookie_of(state: str) -> str:
    """Name a sign-in's cookie. Each tab has its own."""
    return f"causelog_sign_in_{sha256(state.encode()).hexdigest()[:12]}"


def _check_attempt(secrets: list[str], state: str) -> Attempt:
    if len(secrets) != len(Attempt._fields) or not hmac.compare_digest(secrets[0].encode(), state.encode()):
        raise NotVouched("This sign-in was not begun in this browser, or it took too long. Sign in again.")
    return Attempt(*secrets)


def _find_person(provider: IdentityProvider, callback: str, attempt: Attempt, answer: _Answer) -> Person:
    if answer.iss not in (None, provider.options.issuer):
        raise NotVouched("The answer is from another issuer. Have `issuer` in [oidc] checked.")
    if answer.error:
        raise NotVouched(f"The identity provider answered {excerpt(answer.error)}. Try again, or ask who runs it.")
    return provider.finish_sign_in(attempt, callback, answer.code)


def _explain(request: Request, error: UserError, then: str) -> Response:
    problem = problem_of(error)
    status = 401 if isinstance(error, NotVouched) else problem["status"]
    return page(request, "sign_in", status, next=then, error=problem["detail"])
