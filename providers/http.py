"""One bounded HTTP read, with every way it can fail turned into a provider error."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx

from .base import ProviderError, TerminalError, TransientError

MAX_REPLY_BYTES = 64 * 1024 * 1024


def get_json(
    client: httpx.Client,
    path: str,
    params: Mapping[str, Any],
    timeout: float,
    headers: Mapping[str, str] | None = None,
) -> Any:
    try:
        status, body = _get(client, path, params, timeout, headers)
    except httpx.TimeoutException:
        raise TransientError("provider_timeout", f"{path} did not answer in time.") from None
    except httpx.HTTPError as error:  # its text can quote a header, and so a credential
        message = f"{path} was not reached ({type(error).__name__}). Check the provider's URL, and that it is running."
        raise TransientError("provider_unavailable", message) from None
    if status != httpx.codes.OK:
        raise status_error(status, path, body.decode(errors="replace"))
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise TerminalError("provider_bad_reply", f"{path} did not answer with JSON. Check the URL.") from None


def status_error(status: int, source: str, body: str = "") -> ProviderError:
    """What an HTTP status means for a retry. The body of a refused login is left out: it may echo the credential."""
    answered = f"{source} answered {status}"
    if status in (401, 403):
        return TerminalError("provider_auth_bounded_failure", f"{answered}. Check the provider's credentials.")
    if status in (404, 405, 501) or status < 400:
        return TerminalError("provider_unsupported", f"{answered}. Check the provider's URL.")
    detail = f"{answered}: {' '.join(body.split())[:400]}" if body.strip() else f"{answered}."
    if status in (408, 429) or status >= 500:
        return TransientError("provider_unavailable", detail)
    return TerminalError("provider_bad_request", detail)


def _get(
    client: httpx.Client, path: str, params: Mapping[str, Any], timeout: float, headers: Mapping[str, str] | None
) -> tuple[int, bytes]:
    deadline = time.monotonic() + timeout
    body = bytearray()
    with client.stream("GET", path, params=params, headers=headers, timeout=timeout, follow_redirects=False) as reply:
        for chunk in reply.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise TerminalError("provider_bad_reply", f"{path} answered with over 64 MiB. Ask for less.")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply is still trickling in")
    return reply.status_code, bytes(body)


@contextmanager
def expecting(system: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
        raise TerminalError("provider_bad_reply", f"The reply does not have the shape that {system} gives.") from None
