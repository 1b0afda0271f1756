"""A stateful fake Jira over real HTTP on loopback, with faults that a test can place at any call."""

import base64
import hashlib
import hmac
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from causelog.providers.jira.client import Jira
from causelog.providers.jira.site import Site

from .fake_jira_api import Answer, Api, refusal

EMAIL = "causelog@example.com"
CONSOLE = "https://causelog.example.com"
GATEWAY = "/ex/jira/11111111-2222-3333-4444-555555555555"
DROP = Answer(0)  # the connection closes with no reply
HTML_429 = Answer(429, "<html><body>Too many requests</body></html>", {"Retry-After": "7"})


@dataclass
class Call:
    method: str
    path: str
    query: dict
    json: object

    @property
    def line(self):
        return f"{self.method} {self.path}"


class FakeJira(Api):
    """`before` and `after` hold hooks. Each gets a call, and may act on the site or give the answer."""

    def __init__(self, edition="cloud"):
        super().__init__(edition)
        self.calls, self.before, self.after = [], [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.jira = self
        self._context = "" if self.cloud else "/jira"
        self.url = f"http://127.0.0.1:{self._server.server_port}{self._context}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def table(self, **settings):
        """The `[jira]` table for this site."""
        login = {"email": EMAIL} if self.cloud else {"edition": "datacenter"}
        return {"url": self.url, "projects": ["OPS"], "console_url": CONSOLE, **login, **settings}

    def client(self, **settings):
        return Jira(Site(**self.table(**settings)), self.token)

    def once(self, pattern, effect, *, after=False, skip=0):
        """At one call whose line matches, give this answer or call this function. `after`: once Jira has acted."""
        hooks, left = self.after if after else self.before, [skip]

        def hook(call):
            if re.search(pattern, call.line):
                left[0] -= 1
                if left[0] < 0:
                    hooks.remove(hook)
                    return effect if isinstance(effect, Answer) else effect()
            return None

        hooks.append(hook)

    def writes(self):
        return [call for call in self.calls if call.method != "GET"]

    def serve(self, call, authorization):
        at_gateway = call.path.startswith(GATEWAY)
        base = GATEWAY if at_gateway else self._context
        if not call.path.startswith(base):
            return Answer(404, "<html>Not found</html>")
        call.path = call.path.removeprefix(base)
        self.calls.append(call)
        if authorization != self._authorization() or (self.switches.scoped_token and not at_gateway):
            return self._as_a_visitor(call)
        if answer := _first_answer(self.before, call):
            return answer
        answer = self.route(call)
        return _first_answer(self.after, call) or answer

    def _authorization(self):
        basic = base64.b64encode(f"{EMAIL}:{self.token}".encode()).decode()
        return f"Basic {basic}" if self.cloud else f"Bearer {self.token}"

    def _as_a_visitor(self, call):
        if not self.switches.anonymous_fallback or call.path.endswith("/myself"):
            return Answer(401, "Client must be authenticated to access this resource.")
        answer = Answer(200, {"permissions": {}}) if "mypermissions" in call.path else refusal(404, "No such issue.")
        answer.headers["X-Seraph-LoginReason"] = "AUTHENTICATED_FAILED"
        return answer

    def issue_event(self, key, name, user, **more):
        issue = self.find(key)
        event = {"timestamp": int(self.now.timestamp() * 1000), "webhookEvent": name, "user": self.user(user)}
        return {**event, "issue": {"id": issue.id, "key": issue.key, "fields": {}}, **more}

    def comment_events(self, key, comment, name="comment_created"):
        """What Jira sends for one change of a comment: on Data Center two events, the first with no issue."""
        shown = self.comment_json(self.find(key), comment) | {"body": "always a string"}
        event = self.issue_event(key, name, comment.editor, comment=shown)
        if self.cloud:
            del event["user"]
            return [event]
        kind = {"comment_created": "issue_commented", "comment_updated": "issue_comment_edited"}
        second = {"webhookEvent": "jira:issue_updated", "issue_event_type_name": kind.get(name, f"issue_{name}")}
        return [{key: event[key] for key in ("timestamp", "webhookEvent", "comment")}, event | second]


def signed(event, secret):
    """The body and headers of a webhook delivery."""
    body = json.dumps(event).encode()
    return body, {"X-Hub-Signature": "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()}


def _first_answer(hooks, call):
    return next((answer for hook in list(hooks) if isinstance(answer := hook(call), Answer)), None)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        address, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, unquote(address.path), dict(parse_qsl(address.query)), json.loads(sent or "null"))
        answer = self.server.jira.serve(call, self.headers.get("Authorization"))
        if answer is DROP:
            self.close_connection = True
            return
        is_html = isinstance(answer.body, str)
        body = b"" if answer.body is None else (answer.body if is_html else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        kind = "text/html" if is_html else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass
