"""A loopback HTTP server that answers with a function of the test's, and keeps what it was sent."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Call:
    path: str
    query: dict
    headers: Message
    json: object
    body: bytes


@dataclass
class Server:
    url: str = ""
    calls: list = field(default_factory=list)


@contextmanager
def scripted(answer):
    """`answer(call)` gives a JSON value, or a (status, JSON value) tuple."""
    seen = Server()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            call = Call(url.path, dict(parse_qsl(url.query)), self.headers, json.loads(sent) if sent else None, sent)
            seen.calls.append(call)
            reply = answer(call)
            status, value = reply if isinstance(reply, tuple) else (200, reply)
            with suppress(ConnectionError):  # the client may have given up
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(value).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        seen.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()
