"""HTTP to one ledger, with retries."""

import random
import re
import ssl
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import orjson

from ..domain.contract.intake import MAX_REQUEST_STEPS
from ..domain.errors import Unavailable, UserError
from ..domain.values import Json
from .errors import Refused
from .verdict import Verdict, unrecorded, verdict_of

T = TypeVar("T")

_ATTEMPT_SECONDS = 15.0
_LONGEST_HOLD_SECONDS = 60
_BATCH_BYTES = 2**20
_PASSING = (408, 429, 502, 503, 504)


def pauses() -> Iterator[float]:
    """Growing, and uneven so that clients do not all return at once."""
    pause = 0.05
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(2 * pause, 2)


def batches(items: Iterable[T], step_of: Callable[[T], Json]) -> Iterator[list[T]]:
    """Each is small enough for one request."""
    batch: list[T] = []
    total = 0
    for item in items:
        size = len(orjson.dumps(step_of(item)))
        if batch and (len(batch) == MAX_REQUEST_STEPS or total + size > _BATCH_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch


def run_path(run: str) -> str:
    segment = quote(run, safe="").replace(".", "%2E")  # a run may be called `..`
    return f"/v1/runs/{segment}"


class Transport:
    def __init__(self, url: str, token: str, tls: ssl.SSLContext | None) -> None:
        if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url.strip()):
            raise UserError("Give the ledger's address as http://HOST:PORT or https://HOST, with no user or query.")
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise UserError("This is no token. Give what `causelog token create --role runner` prints.")
        self._url = url.strip()
        headers = {"Authorization": f"Bearer {token.strip()}", "Content-Type": "application/json"}
        self._http = httpx.Client(base_url=self._url, headers=headers, verify=tls or True)
        self._held_until: dict[str, float] = {}
        """By method, since the ledger limits reads and writes apart: when its `Retry-After` has passed."""

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, wait: float | None, body: Any = None, query: Json | None = None) -> Json:
        """Tries for `wait` seconds, or once if that is None. Raises Unavailable if no answer came."""
        deadline, waits = time.monotonic() + (wait or 0), pauses()
        content = None if body is None else orjson.dumps(body)
        while True:
            timeout = _ATTEMPT_SECONDS if wait is None else min(_ATTEMPT_SECONDS, max(1, deadline - time.monotonic()))
            try:
                return self._once(method, path, content, query, timeout)
            except Unavailable:
                pause = max(next(waits), self._seconds_held(method))
                if time.monotonic() + pause >= deadline:
                    raise
                time.sleep(pause)

    def _seconds_held(self, method: str) -> float:
        return self._held_until.get(method, 0) - time.monotonic()

    def _once(self, method: str, path: str, content: bytes | None, query: Json | None, timeout: float) -> Json:
        if self._seconds_held(method) > 0:
            raise Unavailable(f"{self._url} has asked for a pause: this token is over its rate limit. Send less.")
        try:
            response = self._http.request(method, path, content=content, params=query, timeout=timeout)
        except httpx.RequestError as error:
            raise Unavailable(f"{self._url} does not answer ({error}). Check the address and the server.") from None
        status, reply = response.status_code, _object(response.content)
        if response.is_success and reply:
            return reply
        if status == 429 and (seconds := response.headers.get("retry-after", "")).isdecimal():
            self._held_until[method] = time.monotonic() + min(float(seconds), _LONGEST_HOLD_SECONDS)
        is_problem = response.headers.get("content-type") == "application/problem+json" and "code" in reply
        stranger = f"{self._url} answered {status}, and not as a ledger does. Check the address and any proxy."
        detail, code = (reply["detail"], reply["code"]) if is_problem else (stranger, "http_error")
        raise Unavailable(detail) if status in _PASSING else Refused(detail, status, code)

    def steps(
        self, steps: list[Json], wait: float | None, dry_run: bool = False, arrival: str | None = None
    ) -> list[Verdict]:
        """Each step has an id, so the ledger knows a resend, and a retry records nothing twice."""
        query = {name: value for name, value in (("dryRun", dry_run), ("arrival", arrival)) if value}
        try:
            reply = self.request("POST", "/v1/steps", wait, steps, query or None)
        except Refused as error:
            if error.status != 413:
                raise
            # A proxy may take less than the ledger does.
            if len(steps) == 1:
                return [unrecorded(steps[0], error)]
            half = len(steps) // 2
            return self.steps(steps[:half], wait, dry_run, arrival) + self.steps(steps[half:], wait, dry_run, arrival)
        return [verdict_of(step, answer) for step, answer in zip(steps, reply["verdicts"], strict=True)]


def _object(content: bytes) -> Json:
    try:
        value = orjson.loads(content)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}
