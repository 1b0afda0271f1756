"""The HTTP server: uvicorn, with the limits on a request's head that it lacks."""

import asyncio
import socket
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from ..domain.errors import UserError

HEAD_SECONDS = 10.0
HEAD_BYTES = 128 * 2**10
DRAIN_SECONDS = 20


class _Protocol(HttpToolsProtocol):
    """Closes a connection whose request line and headers come too slowly or never end."""

    _head_timer: asyncio.TimerHandle | None = None
    _head_bytes = 0

    def _await_head(self) -> None:
        self._head_timer = self._head_timer or self.loop.call_later(HEAD_SECONDS, self.transport.close)

    def _head_done(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
        self._head_timer, self._head_bytes = None, 0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._await_head()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.cycle is None or self.cycle.response_complete:
            self._await_head()
            self._head_bytes += len(data) if self.cycle is None or not self.cycle.more_body else 0
            if self._head_bytes > HEAD_BYTES:
                self.transport.close()

    def on_headers_complete(self) -> None:
        self._head_done()
        super().on_headers_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._head_done()
        super().connection_lost(exc)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port.") from None


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Returns after SIGTERM or SIGINT, once the requests under way are answered."""
    config = uvicorn.Config(
        app,
        http=_Protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # a URL can hold a sender's text, and every write is in the log anyway
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    uvicorn.Server(config).run(sockets=[listener])
