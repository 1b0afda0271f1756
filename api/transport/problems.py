"""Errors as problem+json, and JSON replies."""

from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from typing_extensions import TypedDict

from ...domain import errors
from ...domain.contract.masking import mask_text
from ...store.log.format import Unreadable

PROBLEM = "application/problem+json"


class Problem(TypedDict):
    """An error, as RFC 9457 has it. `code` is for programs and `detail` for people."""

    type: str
    title: str
    status: int
    code: str
    detail: str


class Unauthorized(errors.UserError):
    code = "unauthorized"


class TooSlow(errors.UserError):
    code = "too_slow"


class Unsupported(errors.UserError):
    code = "unsupported_media_type"


class TooManyRequests(errors.UserError):
    code = "too_many_requests"

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


_STATUSES: dict[type[errors.UserError], int] = {
    Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    TooSlow: 408,
    errors.Conflict: 409,
    errors.Erased: 410,
    errors.TooLarge: 413,
    Unsupported: 415,
    TooManyRequests: 429,
    Unreadable: 500,
    errors.Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "1"}}


def reply(content: Any, status: int = 200) -> Response:
    """Answer with JSON. It is written by orjson, which keeps 64-bit integers and NUL exact."""
    return Response(orjson.dumps(content), status, media_type="application/json")


def status_of(error: errors.UserError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)


def headers_of(error: errors.UserError) -> dict[str, str]:
    if isinstance(error, TooManyRequests):
        return {"Retry-After": str(error.seconds)}
    return _HEADERS.get(status_of(error), {})


def problem_of(error: errors.UserError) -> Problem:
    return _make_problem(status_of(error), error.code, str(error))


def _make_problem(status: int, code: str, detail: str) -> Problem:
    """Build a problem. Its detail may quote the request, so it is masked."""
    detail = mask_text(detail.encode("utf-8", "replace").decode())
    return {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}


def _respond(problem: Problem, headers: Any = None) -> Response:
    return Response(orjson.dumps(problem), problem["status"], headers, PROBLEM)


def refuse(error: errors.UserError) -> Response:
    """Answer with an error's problem, status and headers."""
    return _respond(problem_of(error), headers_of(error))


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, errors.UserError):
        return refuse(error)
    if isinstance(error, RequestValidationError):
        return _respond(_make_problem(400, "invalid_input", _describe_invalid_parameters(error)))
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        return _respond(_make_problem(error.status_code, code, f"{error.detail}. See /openapi.json."), error.headers)
    if isinstance(error, ClientDisconnect):
        return _respond(_make_problem(400, "invalid_input", "The request ended before its body did."))
    return _respond(_make_problem(500, "internal_error", "The server failed. Its log says where."))


def _describe_invalid_parameters(error: RequestValidationError) -> str:
    reasons = []
    for problem in error.errors()[:10]:
        where = ".".join(map(str, problem["loc"]))
        reasons.append(f"{where[:100]}: {problem['msg']}")
    return "; ".join(reasons).replace("Value error, ", "") + "."


def explain_errors(app: FastAPI) -> None:
    """Make the application answer every error as problem+json."""
    for kind in (errors.UserError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
