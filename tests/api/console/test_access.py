import pytest
from starlette.testclient import TestClient

from causelog.api.console.pages.sign_in import one_time_link
from causelog.api.console.site import routers
from causelog.api.console.visitors import COOKIE
from causelog.domain.errors import Unavailable
from support import steps as s
from support.console_pages import parsed, signed_in

pytestmark = pytest.mark.usefixtures("recorded")

_VALUES = {"run": "eventful", "scenario": "s1", "number": 1, "specific": 1, "ticket": "OPS-1", "path": "nowhere"}
# Taken from the routers, so that a new page cannot be left out.
GUARDED = [
    (method, route.path_format.format(**_VALUES))
    for router in routers()
    for route in router.routes
    for method in sorted(route.methods)
    if not route.path.startswith(("/sign-in", "/static/"))
]
FORMS = [path for method, path in GUARDED if method == "POST"]
REVIEW = {"decision": "correct", "note": "It was the export."}


def answers(client):
    ask = {"headers": {"Accept": "text/html"}, "follow_redirects": False}
    return {(method, path): client.request(method, path, **ask) for method, path in GUARDED}


def test_a_stranger_is_sent_to_sign_in_from_every_page_and_no_form_is_taken(app):
    assert len(GUARDED) > 12
    for (method, path), response in answers(TestClient(app)).items():
        assert response.status_code == (401 if method == "POST" else 303), path
        assert method == "POST" or response.headers["location"].startswith("/sign-in")


def test_an_unknown_bearer_token_opens_no_page_even_beside_a_good_cookie(session):
    client = session("admin")
    client.headers["Authorization"] = "Bearer clg_wrong"
    assert {response.status_code for response in answers(client).values()} == {401}


@pytest.mark.parametrize("role", ["evidence", "diagnostic"])
def test_a_scoped_token_opens_no_page_and_gets_no_session(app, services, api, role):
    scope = {"run": "eventful", "scenario": "s1"}
    assert {response.status_code for response in answers(api(role, **scope)).values()} == {403}
    client, (secret, token) = TestClient(app), services.tokens.create(role, **scope)
    assert "may not open the console" in parsed(client.post("/sign-in", data={"token": secret}), 403).text
    assert client.get(one_time_link(services, token)).status_code == 403
    assert not client.cookies


@pytest.mark.parametrize("role", ["admin", "runner", "reviewer", "auditor"])
def test_whoever_may_read_the_api_may_read_pages_by_cookie_or_bearer(api, session, role):
    for client in (api(role), session(role)):
        page = parsed(client.get("/runs/eventful"))
        assert role in page.one(".who").text
        assert bool(page.all(".review")) == (role in ("admin", "reviewer"))


def test_signing_in_leads_back_to_the_shared_link(app, services):
    client, shared = TestClient(app), "/runs/eventful?position=3"
    fields = parsed(client.get(shared)).fields
    assert "unknown, expired or revoked" in parsed(client.post("/sign-in", data={**fields, "token": "x"}), 401).text
    response = client.post("/sign-in", data={**fields, "token": f" {services.tokens.create('auditor')[0]}\n"})
    assert response.url == f"http://testserver{shared}"
    assert "Step 3 of 21" in parsed(response).text


@pytest.mark.parametrize("elsewhere", ["https://a.invalid", "//a.invalid", "/\\a.invalid", "/\t/a.invalid", ""])
def test_signing_in_never_leads_to_another_site(app, services, elsewhere):
    form = {"token": services.tokens.create("auditor")[0], "next": elsewhere}
    assert TestClient(app).post("/sign-in", data=form, follow_redirects=False).headers["location"] == "/"


@pytest.mark.parametrize(
    ("scheme", "headers", "secure"),
    [("http", {}, False), ("https", {}, True), ("http", {"X-Forwarded-Proto": "https"}, True)],
)
def test_the_cookie_is_hidden_from_scripts_and_other_sites_and_is_not_the_token(app, services, scheme, headers, secure):
    secret, client = services.tokens.create("admin")[0], TestClient(app, f"{scheme}://testserver", headers=headers)
    cookie = client.post("/sign-in", data={"token": secret}, follow_redirects=False).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert ("Secure" in cookie.split("; ")) == secure
    assert secret not in cookie


def test_a_session_is_worth_nothing_to_the_api(session):
    client = session("admin")
    assert client.get("/v1/runs").status_code == 401
    assert client.post("/v1/steps", json=s.run()).status_code == 401
    assert client.get("/v1/runs", headers={"Authorization": f"Bearer {client.cookies[COOKIE]}"}).status_code == 401


def test_revoking_a_token_ends_its_session(app, services):
    secret = services.tokens.create("reviewer")[0]
    client = signed_in(app, secret)
    fields = parsed(client.get("/runs/eventful")).one(".review").fields
    services.tokens.revoke(secret)
    assert client.get("/runs/eventful").url.path == "/sign-in"
    assert client.post("/runs/eventful/reviews", data={**fields, **REVIEW}).status_code == 401


def test_signing_out_ends_the_session_for_a_copy_of_the_cookie_too(app, session):
    client = session("auditor")
    copy = TestClient(app, cookies={COOKIE: client.cookies[COOKIE]})
    assert copy.get("/").url.path == "/"
    client.post("/sign-out", data=parsed(client.get("/")).one(".who").fields)
    assert not client.cookies
    assert copy.get("/").url.path == "/sign-in"


def test_a_one_time_link_signs_in_one_browser(app, services):
    link, first = one_time_link(services, services.tokens.create("admin")[1]), TestClient(app)
    assert "set-cookie" not in TestClient(app).head(link, follow_redirects=False).headers
    assert parsed(first.get(link)).one("h1").text == "Runs"
    assert parsed(first.get(link)).one("h1").text == "Runs"
    assert "used before" in parsed(TestClient(app).get(link), 401).text


def test_a_link_dies_with_its_token(app, services):
    secret, token = services.tokens.create("admin")
    link = one_time_link(services, token)
    services.tokens.revoke(secret)
    assert TestClient(app).get(link).status_code == 401


@pytest.mark.parametrize("path", FORMS)
def test_a_form_needs_the_proof_of_its_own_session_and_site(ledger, session, path):
    client, other = session("admin"), session("admin")
    own, foreign = (parsed(one.get("/")).one(".who").fields for one in (client, other))
    form, size = {**REVIEW, "run": "eventful"}, ledger.size()
    for proof in ({}, {"csrf": "中"}, foreign):
        assert client.post(path, data={**form, **proof}).status_code == 403
    for headers in ({"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "http://["}):
        assert client.post(path, data={**form, **own}, headers=headers).status_code == 403
    assert ledger.size() == size
    assert client.post(path, data={**form, **own}, headers={"Origin": "http://testserver"}).status_code == 200


def test_another_site_cannot_sign_a_browser_in(app, services):
    client, form = TestClient(app), {"token": services.tokens.create("admin")[0]}
    assert client.post("/sign-in", data=form, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert not client.cookies


def test_every_answer_forbids_inline_code_other_hosts_frames_and_caches(app, api):
    for response in (*answers(api("admin")).values(), TestClient(app).get("/sign-in")):
        policy = dict(rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; "))
        assert set(policy.values()) == {"'none'", "'self'"}
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
        assert response.headers["cache-control"] == "no-store"


def test_a_stranger_is_not_told_where_a_failing_store_is(app, ledger, monkeypatch):
    def down(*_):
        raise Unavailable("postgresql://ledger@db.invalid does not answer.")

    monkeypatch.setattr(ledger.database, "query", down)
    page = parsed(TestClient(app, cookies={COOKIE: "anything"}).get("/"), 503)
    assert page.one(".said").text == "The store does not answer. Try again shortly."


def test_the_openapi_document_has_no_page(app):
    assert "/v1/runs" in (paths := app.openapi()["paths"])
    assert not set(paths) & {route.path_format for router in routers() for route in router.routes}


def test_an_unknown_address_is_a_page_only_for_a_browser_outside_the_api(api):
    client, browsing = api("auditor"), {"Accept": "text/html"}
    assert "no page at this address" in parsed(client.get("/nowhere", headers=browsing), 404).text
    assert client.get("/nowhere").json()["status"] == 404
    assert client.get("/v1/nowhere", headers=browsing).json()["status"] == 404
    assert client.get("/static/any/..%2Fpages.py").status_code == 404
