"""What all pages share: the templates, the headers, their parameters, and errors as HTML."""

from collections.abc import Callable, Coroutine, Sequence
from hashlib import sha256
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import structlog
from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import ChainableUndefined, Environment, FileSystemLoader
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ...domain.errors import Unavailable, UserError
from ...domain.text import clip, counted
from ..transport.problems import Unauthorized, problem_of
from . import links, text

Model = TypeVar("Model", bound=BaseModel)

_FOLDER = Path(__file__).parent
ASSETS = {path.name: path.read_bytes() for path in sorted((_FOLDER / "static").iterdir())}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",  # an erased run must not live on in a cache
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def _shown(value: Any) -> Any:
    if value is None:
        return ""
    return text.visible(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDER / "templates"),
    autoescape=True,
    finalize=_shown,
    undefined=ChainableUndefined,  # most of a step's fields are optional
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_FILTERS = (text.tone, text.words, clip, counted, text.entity, text.when, text.span, text.lasted, text.marked)
_TEMPLATES.filters.update({function.__name__: function for function in _FILTERS})
_GLOBALS: dict[str, Any] = {function.__name__: function for function in (links.url, links.run_url, links.ticket_url)}
_TEMPLATES.globals.update(_GLOBALS, assets=sha256(b"".join(ASSETS.values())).hexdigest()[:12])


def page(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    visitor = getattr(request.state, "visitor", None)
    html = _TEMPLATES.get_template(f"{template}.html").render(visitor=visitor, **context)
    return HTMLResponse(html, status, {**HEADERS, **({"WWW-Authenticate": "Bearer"} if status == 401 else {})})


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303, HEADERS)


def asked(request: Request, model: type[Model]) -> Model:
    """The address's parameters. A form sends its blank fields too, and those ask for nothing."""
    try:
        return model.model_validate({name: value for name, value in request.query_params.items() if value.strip()})
    except ValidationError as error:
        raise _unreadable(error.errors()) from None


def _unreadable(problems: Sequence[Any]) -> UserError:
    reasons = {"extra_forbidden": "this page has no such parameter"}
    found = (f"{str(p['loc'][-1])[:100]}: {reasons.get(p['type'], p['msg'])}" for p in problems[:10])
    return UserError("; ".join(found).replace("Value error, ", "") + ". Correct the address.")


class Part(NamedTuple):
    """One page of a long list."""

    rows: Sequence[Any]
    number: int
    pages: int

    @classmethod
    def of(cls, rows: Sequence[Any], number: int, size: int) -> "Part":
        pages = max(1, -(-len(rows) // size))
        number = min(number, pages)
        return cls(rows[(number - 1) * size : number * size], number, pages)


class SignedOut(Unauthorized):
    """No credentials came, or the session is over."""


def _explained(request: Request, error: UserError) -> Response:
    if isinstance(error, Unavailable) and not hasattr(request.state, "visitor"):
        error = Unavailable("The store does not answer. Try again shortly.")  # a stranger need not learn where it is
    problem = problem_of(error)
    if isinstance(error, SignedOut) and request.method != "POST":
        here = request.scope["raw_path"].partition(b"?")[0] + b"?" + request.scope["query_string"]
        here = here.decode("utf-8", "replace").removesuffix("?")
        return redirect(links.url("/sign-in", next=None if here == "/" else here))
    if isinstance(error, Unauthorized):
        return page(request, "sign_in", 401, error=problem["detail"])
    return page(request, "error", problem["status"], title=problem["title"], detail=problem["detail"])


class PageRoute(APIRoute):
    """A route whose errors are pages, where the API's are problem+json."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explaining(request: Request) -> Response:
            try:
                return await handle(request)
            except UserError as error:
                return _explained(request, error)
            except RequestValidationError as error:
                return _explained(request, _unreadable(error.errors()))
            except ClientDisconnect:
                raise  # no fault of the server's, and nobody is left to read a page
            except HTTPException as error:
                status, detail = error.status_code, error.detail
            except Exception:
                structlog.get_logger().exception("page_failed", route=self.path_format)
                status, detail = 500, "The server failed. Its log says where."
            return page(request, "error", status, title=HTTPStatus(status).phrase, detail=detail)

        return explaining


def page_router() -> APIRouter:
    return APIRouter(route_class=PageRoute, include_in_schema=False)
