"""What every request passes before a route: limits on its body, and a path in which ids keep their slashes."""

import asyncio
import gc
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...domain.contract.intake import MAX_REQUEST_BYTES
from ...domain.errors import TooLarge, Unavailable
from ..metrics import Metrics
from .paths import routable
from .problems import TooSlow

BODY_SECONDS = 30.0
MEMORY_BYTES = 512 * 2**20
"""For the bodies of all requests under way, as objects."""
MAX_EXPORT_BYTES = 64 * 2**20
"""Of OpenTelemetry spans, before and after inflating. They repeat each output several times."""
_WRITE_LIMITS = {"/v1/steps": MAX_REQUEST_BYTES, "/v1/traces": MAX_EXPORT_BYTES}
_OTHER_BODY_BYTES = 4 * 2**20
_LIGHT_BYTES = 4 * 2**20
_GARBAGE_BYTES = 64 * 2**20
_WIDE = 6
"""One emoji makes each character of a text take four bytes, in the decoded body and again in the parsed one."""
_TOO_MANY_VALUES = "This request holds too many JSON values to parse at once. Send it in smaller parts."
_SAFETY_HEADERS = [(b"x-content-type-options", b"nosniff")]


def _estimate_weight(chunk: bytes) -> int:
    """Estimates the memory that JSON takes once parsed. A body of `[],[],[]` takes thirty times its size."""
    values = 90 * chunk.count(b"[") + 180 * chunk.count(b"{") + 64 * chunk.count(b",")
    # The marks may be mere text. No JSON is denser than this, so any one step within its limit gets in.
    return 4 * len(chunk) + min(values, 45 * len(chunk))


def check_json_weight(body: bytes) -> None:
    """Raises TooLarge for JSON that would take too much memory once it is parsed."""
    if _estimate_weight(body) > MEMORY_BYTES:
        raise TooLarge(_TOO_MANY_VALUES)


class BodyLimits:
    """Middleware that keeps the bodies under way within their limits, and counts each reply in the metrics."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics
        self.held = self._released = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if b"%" in (raw := scope.get("raw_path") or b""):
            scope["path"] = routable(raw)
        body = _Body(self, scope, receive)
        started = time.perf_counter()

        async def count_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_SAFETY_HEADERS]
                route = getattr(scope.get("route"), "path_format", "unknown")
                self._metrics.answered(route, message["status"], time.perf_counter() - started)
            await send(message)

        try:
            await self._app(scope, body.receive, count_and_send)
        except Exception:
            self._metrics.answered("unknown", 500, time.perf_counter() - started)
            raise
        finally:
            self.held -= body.weight
            if body.weight > _LIGHT_BYTES:
                self._collect_garbage(body.weight)

    def _collect_garbage(self, weight: int) -> None:
        """Runs the collector once enough large bodies are done with.

        A refusal's traceback keeps the body alive in a cycle, and the collector counts objects, not bytes.
        """
        self._released += weight
        if self._released > _GARBAGE_BYTES:
            self._released = 0
            gc.collect()


class _Body:
    """One request's body as it arrives, held to its size, its time and the memory that is left."""

    def __init__(self, limits: BodyLimits, scope: Scope, receive: Receive) -> None:
        self._limits = limits
        self._receive = receive
        self._scope = scope
        # Sign-in and webhooks read a body before they know its sender. Strangers must not use up the writers' room.
        self._limit = _WRITE_LIMITS.get(scope["path"], _OTHER_BODY_BYTES)
        self._room = MEMORY_BYTES if scope["path"] in _WRITE_LIMITS else MEMORY_BYTES // 2
        self._deadline = asyncio.get_running_loop().time() + BODY_SECONDS
        self._size = self.weight = 0
        self._is_whole = self._is_wide = False

    async def receive(self) -> Message:
        if self._is_whole:  # a streaming reply listens for the end of the connection
            return await self._receive()
        if not self._size:
            self._check_size(int(dict(self._scope["headers"]).get(b"content-length", 0)))
        try:
            async with asyncio.timeout_at(self._deadline):
                message = await self._receive()
        except TimeoutError:
            raise TooSlow(f"The body did not arrive within {BODY_SECONDS:g} seconds. Send it again.") from None
        self._is_whole = not message.get("more_body")
        self._count_chunk(message.get("body", b""))
        return message

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(f"This request is over its limit of {self._limit // 2**20} MiB. Send it in smaller parts.")

    def _weigh(self, chunk: bytes) -> int:
        if self._scope["path"] == "/v1/traces":  # these wait as bytes, and only a few are decoded at a time
            return 3 * len(chunk)
        weight = _estimate_weight(chunk)
        if not self._is_wide and (not chunk.isascii() or b"\\u" in chunk):
            self._is_wide = True
            weight += _WIDE * self._size  # what came before widens too
        return weight + (_WIDE * len(chunk) if self._is_wide else 0)

    def _count_chunk(self, chunk: bytes) -> None:
        weight = self._weigh(chunk)
        self._size += len(chunk)
        self.weight += weight
        self._limits.held += weight
        self._check_size(self._size)
        if self.weight > MEMORY_BYTES:
            raise TooLarge(_TOO_MANY_VALUES)
        if self._limits.held > self._room:
            raise Unavailable("The server holds too many large requests. Send this again shortly.")
