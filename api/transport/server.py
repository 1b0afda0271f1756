"""The HTTP server: uvicorn, with the limits on connections and on a request's head that it lacks.

One replica has these limits:

- About 512 MiB for the bodies under way, once parsed. Other routes than `/v1/steps` get none of the second half.
  Past that: 503, or 413 for one request that alone needs more.
- 32 MiB for a body to `/v1/steps`, 64 MiB for one to `/v1/traces`, and 4 MiB for any other. Past that: 413.
- 30 seconds for a body. Past that: 408.
- 10 seconds and 64 KiB for a request's line and headers. Past that: the connection is closed.
- 2,000 connections. Past that: new ones are closed.
- 16 connections to PostgreSQL, and one to probe it. Past that: a wait of 10 seconds, then 503.

On SIGTERM or Ctrl-C the server stops listening, gives the requests under way 20 seconds, and gives the workers 15
more. It commits what is queued, seals it, frees its leases and exits 0. Allow 60 seconds before SIGKILL.
"""

import asyncio
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from ...domain.errors import UserError

HEAD_SECONDS = 10.0
HEAD_BYTES = 64 * 2**10
MAX_CONNECTIONS = 2000
DRAIN_SECONDS = 20
_UNREAD_SECONDS = 60
_IDLE_SECONDS = 75  # longer than a load balancer's usual 60, which would else send into a closing connection


class _Protocol(HttpToolsProtocol):
    """Closes a connection whose request line and headers come too slowly or never end."""

    _head_timer: asyncio.TimerHandle | None = None
    _held_bytes = 0
    """What the parser has taken and not handed on: a head, or the trailers of a chunked body."""

    def _await_head(self) -> None:
        self._head_timer = self._head_timer or self.loop.call_later(HEAD_SECONDS, self.transport.close)

    def _stop_timer(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        if len(self.connections) > MAX_CONNECTIONS:
            transport.abort()
        self._await_head()

    def data_received(self, data: bytes) -> None:
        self._held_bytes += len(data)
        super().data_received(data)
        is_idle = self.cycle is None or self.cycle.response_complete
        if is_idle:
            self._await_head()
        if self._held_bytes > HEAD_BYTES:
            if is_idle and not self.transport.is_closing():
                self.send_400_response(f"The request's line and headers are over {HEAD_BYTES // 2**10} KiB.")
            self.transport.close()

    def on_headers_complete(self) -> None:
        self._held_bytes = 0
        self._stop_timer()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)


class Tls(NamedTuple):
    cert: Path
    key: Path


def checked_tls(cert: Path | None, key: Path | None) -> Tls | None:
    """Checks that a certificate and its key can serve TLS. Gives None if neither is set."""
    if cert is None and key is None:
        return None
    if cert is None or key is None:
        raise UserError("TLS needs both CAUSELOG_TLS_CERT and CAUSELOG_TLS_KEY. Set the other one too.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except OSError as error:
        raise UserError(
            f"{cert} and {key} cannot serve TLS ({error.strerror}). Give a PEM certificate and its unencrypted key."
        ) from None
    return Tls(cert, key)


def listen(host: str, port: int) -> socket.socket:
    """Opens the server's socket, or says why it cannot."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port.") from None
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # on Linux, this drops a client that never reads its reply
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNREAD_SECONDS * 1000)
    return listener


def _allow_open_files() -> None:
    """Raises the limit on open files. Under the usual 1,024, idle connections could leave none for the store."""
    with suppress(ImportError, ValueError, OSError):
        import resource  # not on Windows

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * MAX_CONNECTIONS, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def serve(app: FastAPI, listener: socket.socket, tls: Tls | None = None) -> None:
    """Serves until SIGTERM or SIGINT, and returns once the requests under way are answered."""
    _allow_open_files()
    config = uvicorn.Config(
        app,
        http=_Protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # a URL can hold a sender's text, and every write is in the log anyway
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        ssl_certfile=tls and tls.cert,
        ssl_keyfile=tls and tls.key,
    )
    uvicorn.Server(config).run(sockets=[listener])
