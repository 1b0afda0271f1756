"""One short HTTP exchange with a witness or a destination, bounded in time and size."""

import time
from typing import Annotated, Any, NamedTuple

import httpx
from pydantic import AfterValidator

from .options import plain_url

_MAX_REPLY_BYTES = 8 * 2**20
_LONGEST_WAIT = 3600


def _check_url(url: str) -> str:
    plain_url(url)
    return url.strip()


ExactUrl = Annotated[str, AfterValidator(_check_url)]
"""A URL that is used as it was written. A server may tell `/hook/` from `/hook`, and no redirect is followed."""
BaseUrl = Annotated[str, AfterValidator(plain_url)]
"""A URL to which a path is added."""


class NoReply(Exception):
    """The message says why, as the rest of a sentence about the server."""


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: float
    """Seconds for which the server asked to be left alone, or 0."""


def exchange(client: httpx.Client, method: str, url: str, seconds: float, **request: Any) -> Reply:
    """Sends a request, and reads the whole reply. `request` is passed on to httpx."""
    deadline = time.monotonic() + seconds
    body = bytearray()
    try:
        with client.stream(method, url, timeout=seconds, follow_redirects=False, **request) as reply:
            for chunk in reply.iter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES or time.monotonic() > deadline:
                    raise NoReply("sent a reply that does not end")
    except (httpx.ConnectError, httpx.ConnectTimeout):
        raise NoReply("was not reached: check its URL, network and certificate") from None
    except httpx.HTTPError as error:  # its text can quote a header, and so a credential
        raise NoReply(f"did not answer ({type(error).__name__})") from None
    wait = reply.headers.get("Retry-After", "")
    return Reply(reply.status_code, bytes(body), min(float(wait), _LONGEST_WAIT) if wait.isdecimal() else 0)
