"""Every route against every role. A new route of the API fails here until its roles are written down."""

import re

import pytest
from fastapi.routing import iter_route_contexts
from starlette.testclient import TestClient

from causelog.domain.contract.steps import STEPS
from support import steps

ADMIN = {"admin"}
RUNNERS = {"admin", "runner"}
READERS = {"admin", "runner", "reviewer", "auditor"}
SCOPED = {"evidence", "diagnostic"}
STRANGERS = {"no token", "unknown", "revoked"}
ANYBODY = READERS | SCOPED | STRANGERS | {"monitor"}

SCENARIO = "/v1/runs/{run}/scenarios/{scenario}"
API = {
    "GET /healthz": ANYBODY,
    "GET /readyz": ANYBODY,
    "GET /metrics": READERS | {"monitor"},
    "GET /openapi.json": READERS,
    "POST /v1/steps": READERS - {"auditor"} | SCOPED,
    "POST /v1/traces": RUNNERS,
    "GET /v1/scope": SCOPED,
    "GET /v1/runs": READERS,
    "GET /v1/runs/{run}": READERS,
    "GET /v1/runs/{run}/timeline": READERS,
    "GET /v1/runs/{run}/receipts": READERS,
    "GET /v1/answers": READERS,
    "GET /v1/runs/{run}/calls": READERS,
    f"GET {SCENARIO}/checkpoint": READERS,
    f"GET {SCENARIO}/inventory": READERS,
    f"GET {SCENARIO}/artifacts": READERS,
    "GET /v1/runs/{run}/replay": READERS,
    "POST /v1/runs/{run}/replay": READERS,
    "GET /v1/runs/{run}/diff/{other}": READERS,
    "GET /v1/runs/{run}/related": READERS,
    "POST /v1/runs/{run}/ticket": READERS - {"auditor"},
    "GET /v1/events": READERS,
    "GET /v1/failures": READERS,
    "GET /v1/rejections": READERS,
    "GET /v1/usage": READERS,
    "GET /v1/tickets/{ticket}/known": READERS,
    "GET /v1/tickets/{ticket}/report": READERS,
    "GET /v1/tickets/{ticket}/comment": READERS,
    "GET /v1/deliveries": READERS,
    "GET /v1/seal": READERS,
    "GET /v1/witnesses": READERS,
    "GET /v1/key": READERS,
    "GET /v1/proofs/inclusion": READERS,
    "GET /v1/proofs/consistency": READERS,
    "POST /v1/runs/{run}/bundle": READERS,
    "POST /v1/runs/{run}/export": READERS,
    "POST /v1/runs/{run}/hold": ADMIN,
    "POST /v1/runs/{run}/release": ADMIN,
    "GET /v1/runs/{run}/erasure": ADMIN,
    "POST /v1/runs/{run}/erase": ADMIN,
    "GET /v1/reads": {"admin", "auditor"},
    "GET /v1/tokens": {"admin", "auditor"},
    "POST /v1/tokens": RUNNERS,
    "DELETE /v1/tokens/{id}": RUNNERS,
    "GET /v1/fixes": READERS,
    "GET /v1/fixes/{id}": READERS,
    "POST /v1/fixes": RUNNERS,
    "POST /v1/fixes/{id}/deployed": RUNNERS,
    "POST /v1/diagnoses": RUNNERS,
    "POST /v1/webhooks/alertmanager": RUNNERS,
    "POST /v1/webhooks/grafana": RUNNERS,
    "POST /v1/webhooks/jira": set(),  # only a signature opens it
}
# Every other page of the console is for readers.
CONSOLE = {
    "GET /sign-in": ANYBODY,
    "GET /static/{version}/{name}": ANYBODY,
    "POST /sign-in": set(),  # these two take their secret from the form and the path
    "GET /sign-in/{secret}": set(),
    "POST /runs/{run}/reviews": {"admin", "reviewer"},
}
IDS = {"run": "r1", "other": "r1", "scenario": "s1", "ticket": "OPS-1", "number": "1", "name": "base.css"}


def routes(app):
    found = iter_route_contexts(app.routes)
    return {f"{method} {r.path_format}": r.include_in_schema for r in found for method in r.methods - {"HEAD"}}


def is_refusal(reply):
    sent_to_sign_in = reply.request.method == "GET" and reply.headers.get("location", "").startswith("/sign-in")
    return reply.status_code in (401, 403) or sent_to_sign_in


@pytest.fixture
def callers(app, api, services):
    services.ledger.record(steps.diagnosis(), services.tokens.create("admin", "owner")[1].principal)
    services.sealer.seal()
    clients = {role: api(role, name="owner") for role in (*READERS, "monitor")}
    clients |= {role: api(role, run="r1", scenario="s1") for role in SCOPED}
    revoked, _ = services.tokens.create("admin")
    services.tokens.revoke(revoked)
    unknown = clients["admin"].headers["authorization"][:-43] + "A" * 43  # a real id, with another secret
    strangers = {
        "no token": {},
        "unknown": {"Authorization": unknown},
        "revoked": {"Authorization": f"Bearer {revoked}"},
    }
    return clients | {name: TestClient(app, headers=headers) for name, headers in strangers.items()}


def test_every_route_lets_in_its_roles_and_no_other(app, callers, ledger):
    found = routes(app)
    assert {route for route, is_api in found.items() if is_api} == set(API)
    assert set(CONSOLE) <= set(found)
    for route in found:
        method, template = route.split()
        path, admitted = re.sub(r"{(\w+)}", lambda name: IDS.get(name[1], "none"), template), set()
        for caller, client in callers.items():
            size = ledger.size()
            # No route can read this body, so a caller who gets a 400 was let in.
            reply = client.request(method, path, content="{", headers={"Accept": "text/html"}, follow_redirects=False)
            assert reply.status_code < 500, (route, caller)
            if is_refusal(reply):
                assert ledger.size() == size and "Orders API" not in reply.text, (route, caller)
            else:
                admitted.add(caller)
        assert admitted == (API | CONSOLE).get(route, READERS), route


def test_the_openapi_document_names_the_same_roles(app):
    described = {
        f"{method.upper()} {path}": set(operation.get("x-roles", ()))
        for path, methods in app.openapi()["paths"].items()
        for method, operation in methods.items()
    }
    assert described == {route: set() if roles == ANYBODY else roles for route, roles in API.items()}


def test_every_step_is_taken_from_its_roles_and_no_other(callers):
    senders = {
        "review": {"admin", "reviewer"},
        **dict.fromkeys(("handoff", "acquisition_error"), RUNNERS | {"evidence"}),
        **dict.fromkeys(("question", "packet"), RUNNERS | {"diagnostic"}),
    }
    for kind in (*STEPS, "unheard_of"):
        for spelling in (kind, f" {kind.upper()} "):
            step = {"type": spelling, "run": "r1", "scenario": "s1"}
            replies = {name: client.post("/v1/steps?dryRun=true", json=step) for name, client in callers.items()}
            assert {name for name, reply in replies.items() if not is_refusal(reply)} == senders.get(kind, RUNNERS)
