"""What real servers seldom do over HTTP, from a scripted one."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from causelog.gateway.mcp.http import HttpServer
from support.gateways import POD, gateway, recorded, text
from support.servers import free_port

EVENTS = {"Content-Type": "text/event-stream"}


@contextmanager
def before(answer):
    """`answer(headers, message)` gives a status, headers and a body. A GET has no message."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = answer(self.headers, json.loads(sent) if sent else {})
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body.encode())

        do_POST = do_DELETE = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with gateway(HttpServer(f"http://127.0.0.1:{server.server_port}/mcp", {"X-Key": "k1"})) as agent:
            yield agent
        server.shutdown()


def reply(request_id, result):
    return json.dumps({"jsonrpc": "2.0", "id": request_id, "result": result}, indent=1)


def test_a_session_that_the_server_forgot_is_opened_again():
    sessions = iter(["forgotten", "second"])

    def answer(headers, message):
        if message.get("method") == "initialize":
            return 200, {"Mcp-Session-Id": next(sessions)}, reply(message["id"], {"protocolVersion": "2025-06-18"})
        sent = (headers["Mcp-Session-Id"], headers["MCP-Protocol-Version"], headers["X-Key"])
        if sent != ("second", "2025-06-18", "k1") or "id" not in message:
            return 404, {}, ""
        return 200, {}, reply(message["id"], text(POD))

    with before(answer) as agent:
        agent.ask("initialize")

        assert agent.call() == text(POD)


def test_a_stream_that_ends_early_is_resumed():
    def answer(headers, message):
        if message.get("method") == "initialize":
            return 200, {"Mcp-Session-Id": "s"}, reply(1, {"protocolVersion": "2025-11-25"})
        if headers["Last-Event-ID"] == "e1":
            return 200, EVENTS, "".join(f"data: {line}\r\n" for line in reply(2, text(POD)).splitlines()) + "\r\n"
        return 200, EVENTS, ": ping\n\nid: e1\nretry: 1\ndata:\n\nid: e2\ndata: {"

    with before(answer) as agent:
        agent.ask("initialize")

        assert agent.call() == text(POD)


def test_what_the_server_sends_unasked_reaches_the_agent():
    changed = '{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}'

    def answer(headers, message):
        if message.get("method") == "initialize":
            return 200, {"Mcp-Session-Id": "s"}, reply(1, {"protocolVersion": "2025-11-25"})
        return (202, {}, "") if message else (200, EVENTS, f"data: {changed}\n\n")

    with before(answer) as agent:
        agent.ask("initialize")
        agent.said.put(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')

        assert agent.hear() == f"{changed}\n".encode()


def test_every_failure_reaches_the_agent_as_an_error_and_is_recorded():
    own_error = json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": -32020, "message": "Bad header."}})
    answers = iter([(401, {}, "k1 is wrong"), (400, {}, own_error), (200, {}, "<html>"), (307, {"Location": "/"}, "")])
    with before(lambda *_: next(answers)) as agent:
        errors = [agent.call()["message"] for _ in range(4)]
    with gateway(HttpServer(f"http://127.0.0.1:{free_port()}/mcp", {})) as agent:
        errors.append(agent.call()["message"])

    expected = ["401. Check the gateway's --header", "Bad header.", "without a reply", "307", "not reached"]
    assert all(words in error for words, error in zip(expected, errors, strict=True))
    assert [call["error"] for call in recorded("ledger.db", "r1", "tool_call")] == errors
