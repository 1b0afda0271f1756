"""The addresses of the console's pages. An id may hold any text.

A *path* is counted from the console's root, and is never sent to a browser. `url` alone makes an address of it.
"""

import re
from contextvars import ContextVar
from urllib.parse import quote, urlencode

from starlette.requests import Request

from ...domain.recorded import run_address, stream_key

ROOT: ContextVar[str] = ContextVar("root", default="")
"""The prefix under which the present request reaches the console, with no slash at its end."""

_LONGEST_NAME = 200
_LONGEST_TICKET = 300
# A second slash, a backslash or a control character could make a browser leave the site.
_OWN_PATH = re.compile(r"/(?!/)[^\\\x00-\x20]*")


def url(path: str, /, **parameters: object) -> str:
    """Make the address of a path. A parameter of None is left out."""
    query = urlencode({name: value for name, value in parameters.items() if value is not None}, safe=":")
    return ROOT.get() + (f"{path}?{query}" if query else path)


def path_of(request: Request) -> str:
    """Give the path that a request asked for, still percent-encoded."""
    raw: bytes = request.scope["raw_path"]
    return raw.partition(b"?")[0].decode("utf-8", "replace").removeprefix(ROOT.get()) or "/"


def same_page(request: Request, /, **changes: object) -> str:
    """Make the address of the present page, with some of its parameters changed."""
    return url(path_of(request), **{**request.query_params, **changes})


def is_own_path(path: str) -> bool:
    return _OWN_PATH.fullmatch(path) is not None


def run_path(run: str) -> str:
    return f"/runs/{run_address(run)}"


def scenario_name(key: str, scenario: str) -> str:
    """Give what an address calls a scenario of the run with this key."""
    # Browsers resolve a segment of dots, however it is encoded.
    fits = len(scenario) <= _LONGEST_NAME and scenario not in (".", "..")
    return scenario if fits else stream_key(key, scenario).partition("/")[2]


def ticket_path(ticket: str) -> str:
    # Tickets are compared without surrounding space, so a space keeps a browser from resolving one of dots.
    return "/tickets/" + quote(ticket[:_LONGEST_TICKET] + ("" if ticket.strip(".") else " "), safe="")
