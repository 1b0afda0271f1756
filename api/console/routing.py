"""Routes whose errors are pages, where the API's are problem+json."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ...domain.errors import Unavailable, UserError
from ..transport.problems import Unauthorized, headers_of, problem_of
from .forms import unreadable
from .links import ROOT, is_own_path, path_of, url
from .rendering import page, redirect


class SignedOut(Unauthorized):
    """No credentials came, or the session is over."""


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            ROOT.set(request.scope.get("root_path", "").rstrip("/"))
            try:
                return await handle(request)
            except UserError as error:
                return _explain(request, error)
            except RequestValidationError as error:
                return _explain(request, unreadable(error.errors()))
            except ClientDisconnect:
                raise  # no fault of the server's, and nobody is left to read a page
            except HTTPException as error:
                status, detail = error.status_code, error.detail
            except Exception:
                structlog.get_logger().exception("page_failed", route=self.path_format)
                status, detail = 500, "The server failed. Its log says where."
            return _show_error(request, status, HTTPStatus(status).phrase, detail)

        return handle_or_explain


def page_router() -> APIRouter:
    return APIRouter(route_class=PageRoute, include_in_schema=False)


def _explain(request: Request, error: UserError) -> Response:
    if isinstance(error, Unavailable) and not hasattr(request.state, "visitor"):
        error = Unavailable("The store does not answer. Try again shortly.")  # a stranger need not learn where it is
    if isinstance(error, SignedOut) and request.method != "POST":
        return _send_to_sign_in(request)
    problem = problem_of(error)
    if isinstance(error, Unauthorized):
        return page(request, "sign_in", 401, error=problem["detail"], next=_page_of_form(request))
    response = _show_error(request, problem["status"], problem["title"], problem["detail"])
    response.headers.update(headers_of(error))
    return response


def _show_error(request: Request, status: int, title: str, detail: str) -> Response:
    return page(request, "error", status, title=title, detail=detail, back=_page_of_form(request))


def _send_to_sign_in(request: Request) -> Response:
    query = request.scope["query_string"].decode("utf-8", "replace")
    wanted = f"{path_of(request)}?{query}".removesuffix("?")
    return redirect(url("/sign-in", next=None if wanted == "/" else wanted))


def _page_of_form(request: Request) -> str | None:
    """Give the path of the page that a form was sent from. A form names it in its own address, as `from`."""
    path = request.query_params.get("from", "")
    return path if request.method == "POST" and is_own_path(path) else None
