"""Requests that are too large, too deep, too slow or too many."""

import http.client
import json
import re
import select
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
import uvicorn

from causelog.api.transport import body_limits, server
from causelog.domain.contract.intake import MAX_REQUEST_BYTES, MAX_STEP_BYTES
from support import steps
from support.causelog import PLAIN, serving
from support.servers import eventually

MEMORY_CAP = 2**30  # what deploy/ gives a replica
sqlite_only = pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)


def step_with(value):
    return b'{"type":"run","run":"big","ticket":"OPS-1","context":"c","extra":%b}' % value


def many(item, size):
    return b"[" + (item + b",") * (size // (len(item) + 1)) + item + b"]"


@pytest.mark.skipif(sys.platform != "linux", reason="reads a process's peak memory from /proc")
def test_hostile_bodies_are_refused_within_the_memory_cap(tmp_path, token_for):
    token, most = token_for("ledger.db"), MAX_REQUEST_BYTES - 100
    refusals = [
        (step_with(b'"%b"' % (b"x" * MAX_STEP_BYTES)), 413),
        (b" " * (MAX_REQUEST_BYTES + 1), 413),
        (iter([b" " * 2**20] * 33), 413),  # with no Content-Length
        (many(b"{}", 3003), 413),
        (step_with(b"[" * 65 + b"]" * 65), 400),
        (step_with(b"[" * 10**6 + b"]" * 10**6), 400),
        (step_with(b'{"a":' * 10**5 + b"1" + b"}" * 10**5), 400),
        *((step_with(many(item, most)), 413) for item in (b"[]", b"{}", b"1.5", b'"ab"')),
        (step_with(b'"%b"' % ("😀".encode() + b"x" * most)), 413),  # four bytes a character once decoded
    ]
    with serving("ledger.db", tmp_path / "log") as live, live.client(token) as client:
        client.timeout = 120

        def send(body):
            return client.post("/v1/steps", content=body).status_code

        assert [send(body) for body, _ in refusals] == [status for _, status in refusals]
        with ThreadPoolExecutor(16) as pool:
            assert set(pool.map(send, [refusals[-1][0]] * 16)) <= {413, 503}
        assert send(json.dumps(steps.run(context="x" * (MAX_STEP_BYTES - 200)))) == 200
        peak = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{live.process.pid}/status").read_text())
        assert int(peak[1]) * 1024 < MEMORY_CAP
        assert [run["run"] for run in client.get("/v1/runs").json()["runs"]] == ["r1"]


@pytest.fixture
def port(app, monkeypatch):
    """The real server, in a thread, so that a test can shorten its limits."""
    running = []
    monkeypatch.setattr(uvicorn.Server, "on_tick", stop_when(stopping := threading.Event(), running))
    with server.listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.serve, args=(app, listener))
        thread.start()
        eventually(lambda: running)
        yield listener.getsockname()[1]
        stopping.set()
        thread.join()


def stop_when(stopping, running):
    async def on_tick(*_):
        running.append(True)
        return stopping.is_set()

    return on_tick


@pytest.fixture
def token(services):
    return services.tokens.create("runner")[0]


def opened(port, data=b""):
    connection = socket.create_connection(("127.0.0.1", port), timeout=20)
    connection.sendall(data)
    return connection


def head(path, token, length):
    fields = f"Host: x\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}"
    return f"POST {path} HTTP/1.1\r\n{fields}\r\n\r\n".encode()


def status(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    reply.read()
    return reply.status


def is_closed(connection):
    with suppress(ConnectionError):
        return connection.recv(1) == b""
    return True


def write(port, token, **fields):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.post(f"http://127.0.0.1:{port}/v1/steps", json=steps.run(**fields), headers=headers, **PLAIN)


@sqlite_only
def test_a_body_declared_too_large_or_by_a_stranger_is_refused_before_it_is_sent(port, token):
    for secret, length, expected in [(token, 10**12, 413), ("nobody", 1000, 401)]:
        with opened(port, head("/v1/steps", secret, length)) as connection:
            assert status(connection) == expected


@sqlite_only
def test_a_slow_body_gets_a_408_and_holds_up_nobody(port, token, ledger, monkeypatch):
    monkeypatch.setattr(body_limits, "BODY_SECONDS", 1)
    with opened(port, head("/v1/steps", token, 1000) + json.dumps(steps.run(run="slow")).encode()) as slow:
        assert write(port, token).status_code == 200
        assert status(slow) == 408 and is_closed(slow)
    assert len(ledger.subjects("run")) == 1


@sqlite_only
@pytest.mark.parametrize("sent", [b"", b"POST /v1/steps HTTP/1.1\r\nHost: x\r\nX-Slow: a"])
def test_a_head_that_never_comes_loses_its_connection(port, monkeypatch, sent):
    monkeypatch.setattr(server, "HEAD_SECONDS", 0.2)
    with opened(port, sent) as slow:
        assert is_closed(slow)


@sqlite_only
def test_a_refused_body_cannot_trickle_on_for_ever(port, monkeypatch):
    monkeypatch.setattr(server, "HEAD_SECONDS", 0.2)
    with opened(port, head("/v1/steps", "nobody", 10**6)) as slow:
        assert status(slow) == 401
        slow.sendall(b" ")
        assert is_closed(slow)


@sqlite_only
def test_a_head_without_end_is_refused(port):
    with opened(port, b"GET /healthz HTTP/1.1\r\nX-Long: " + b"a" * server.HEAD_BYTES) as long:
        assert status(long) == 400


@sqlite_only
def test_connections_past_the_limit_are_dropped_until_others_leave(port, token, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 3)
    monkeypatch.setattr(server, "HEAD_SECONDS", 60)
    with ExitStack() as stack:
        for _ in range(3):
            assert status(stack.enter_context(opened(port, b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"))) == 200
        assert is_closed(stack.enter_context(opened(port)))

    def gets_in():
        with suppress(httpx.TransportError):
            return write(port, token).is_success

    eventually(gets_in)


@sqlite_only
def test_strangers_with_unfinished_bodies_leave_room_for_writers(port, token, monkeypatch):
    monkeypatch.setattr(body_limits, "MEMORY_BYTES", 80_000)
    form = b"Content-Type: application/x-www-form-urlencoded\r\n"
    unfinished = head("/sign-in", "nobody", 10**6).replace(b"Host", form + b"Host")
    with ExitStack() as stack:
        strangers = [stack.enter_context(opened(port, unfinished + b"x" * 6000)) for _ in range(3)]
        assert status(select.select(strangers, [], [], 20)[0][0]) == 503
        assert write(port, token, context="x" * 9000).status_code == 200
