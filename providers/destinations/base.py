"""What every destination shares: its requests, and how one can fail."""

from typing import Any

import httpx

from ..exchange import NoReply, Reply, exchange

_TIMEOUT_SECONDS = 15


class NotDelivered(Exception):
    """`reason` is in our words alone, so it may be recorded. If `passing`, a later try may well succeed."""

    def __init__(self, code: str, reason: str, *, passing: bool = False, wait: float = 0) -> None:
        super().__init__(reason)
        self.code = code
        self.reason = reason
        self.passing = passing
        self.wait = wait


def call(client: httpx.Client, who: str, method: str, url: str, **request: Any) -> Reply:
    """Sends a request, and raises NotDelivered unless it is answered with a 2xx."""
    try:
        reply = exchange(client, method, url, _TIMEOUT_SECONDS, **request)
    except NoReply as error:
        raise NotDelivered("unreachable", f"{who} {error}.", passing=True) from None
    if httpx.codes.is_success(reply.status):
        return reply
    answered = f"{who} answered {reply.status}."
    if reply.status == httpx.codes.TOO_MANY_REQUESTS:
        raise NotDelivered("rate_limited", answered, passing=True, wait=max(1, reply.retry_after))
    if reply.status == httpx.codes.REQUEST_TIMEOUT or httpx.codes.is_server_error(reply.status):
        raise NotDelivered("unavailable", answered, passing=True, wait=reply.retry_after)
    if reply.status == httpx.codes.GONE:
        raise NotDelivered("gone", answered)
    raise NotDelivered("refused", f"{answered} Check the URL and the secret. No redirect is followed.")
