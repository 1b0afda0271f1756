"""Notices a PostgreSQL server that has gone silent, as after a freeze or a partition, where no error ever comes."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any

import psycopg

_SUSPECT_SECONDS = 1.0
_LOOK_SECONDS = 0.25


class Watched(psycopg.Connection[Any]):
    """Knows how long it has waited for the server."""

    waiting_since: float | None = None

    def wait(self, *arguments: Any, **options: Any) -> Any:
        self.waiting_since = time.monotonic()
        try:
            return super().wait(*arguments, **options)
        finally:
            self.waiting_since = None


class Watchdog:
    """A statement may rightly be slow. It is cut short only if the server does not answer a new connection either."""

    def __init__(self, connect: Callable[[], Watched]) -> None:
        self._connect = connect
        self.silent = False
        self._answered_at = -inf
        self._sockets: dict[Watched, socket.socket] = {}
        self._lock = threading.Lock()
        self._watching = False

    def connect(self) -> Watched:
        """Fails at once while the server is known to be silent."""
        if self.silent:
            raise psycopg.errors.ConnectionTimeout("it does not answer")
        began = time.monotonic()
        try:
            connection = self._connect()
        except psycopg.errors.ConnectionTimeout:
            with self._lock:
                # An attempt from the time of an outage can end after it, and then says nothing of the present.
                self.silent = self.silent or self._answered_at < began
                self._start()
            raise
        with self._lock:
            # A descriptor of our own: libpq may close its one at any time, and the number is then reused.
            self._sockets[connection] = socket.socket(fileno=os.dup(connection.fileno()))
            self._start()
        return connection

    def close(self, connection: Watched) -> None:
        with self._lock:
            if own := self._sockets.pop(connection, None):
                own.close()
        connection.close()

    def _start(self) -> None:
        if not self._watching:
            self._watching = True
            threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def _watch(self) -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            with self._lock:
                self._watching = self.silent or bool(self._sockets)
                if not self._watching:
                    return
                suspect = self.silent or bool(self._list_stuck())
            if suspect:
                self._probe()

    def _list_stuck(self) -> list[socket.socket]:
        limit = time.monotonic() - _SUSPECT_SECONDS
        return [own for connection, own in self._sockets.items() if (connection.waiting_since or limit) < limit]

    def _probe(self) -> None:
        try:
            self._connect().close()
        except psycopg.errors.ConnectionTimeout:
            self.silent = True
            with self._lock:
                for own in self._list_stuck():
                    with suppress(OSError):
                        own.shutdown(socket.SHUT_RDWR)
            return
        except psycopg.Error:
            pass  # a refusal is an answer too
        with self._lock:
            self.silent, self._answered_at = False, time.monotonic()
        time.sleep(_SUSPECT_SECONDS)
