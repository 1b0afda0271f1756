"""Both ways in, against the real oidc-provider."""

import json
from dataclasses import replace

from starlette.testclient import TestClient

from causelog.api.console.visitors import COOKIE
from causelog.providers.oidc.client import Attempt
from support import steps as s


def test_a_jwt_has_the_roles_of_its_groups_and_none_by_default(person):
    assert person("audit").get("/v1/reads").status_code == 200
    reviewer, stranger = person("sre"), person("sales")

    assert (reviewer.get("/v1/runs").status_code, reviewer.get("/v1/reads").status_code) == (200, 403)
    assert reviewer.post("/v1/steps", json=s.run()).status_code == 403
    for refused in (stranger.get("/v1/runs"), stranger.get("/metrics"), stranger.post("/v1/steps", json=s.run())):
        assert (refused.status_code, "sales@example.test has no role" in refused.text) == (403, True)


def test_a_jwt_that_is_not_ours_or_has_expired_is_refused_with_the_reason(bearing, issuer, both_issuers):
    head, _, signature = issuer.jwt("sre").split(".")
    wrong = {
        "another issuer": both_issuers[1].jwt("sre"),
        "another audience": issuer.jwt("sre", audience="urn:other"),
        "has expired": issuer.jwt("sre", scope="late"),
        "signature": ".".join((head, issuer.jwt("platform").split(".")[1], signature)),
    }
    for reason, jwt in wrong.items():
        for path in ("/v1/runs", "/"):
            reply = bearing(jwt).get(path)
            assert (reply.status_code, reason in reply.text) == (401, True), (reason, path)


def test_signing_in_leads_to_the_page_that_was_wanted_and_works_once(begin, ledger):
    ledger.record(s.diagnosis())
    browser, back = begin("sre", "/runs/r1?position=3")

    reply = browser.get(str(back))

    assert (reply.status_code, str(reply.url)) == (200, "http://testserver/runs/r1?position=3")
    assert "sre@example.test" in reply.text
    assert list(browser.cookies) == [COOKIE]
    assert "sre@example.test" not in str(ledger.database.query("SELECT * FROM causelog_sessions"))
    assert browser.get(str(back)).status_code == 401


def test_signing_in_never_leads_to_another_site(begin):
    browser, back = begin("sre", "//elsewhere.test/")

    assert browser.get(str(back), follow_redirects=False).headers["location"] == "/"


def test_a_sign_in_that_is_not_the_one_begun_here_is_refused(app, begin, both_issuers):
    def with_answer(**changed):
        browser, back = begin("sre")
        return browser, back.copy_merge_params(changed)

    wrong = {
        "nonce differs": begin("sre", nonce="another"),
        "invalid_grant": begin("sre", code_challenge=Attempt.new().challenge),
        "not begun in this browser": (TestClient(app), begin("sre")[1]),
        "took too long": with_answer(state="another"),
        "another issuer": with_answer(iss=both_issuers[1].url),
        "access_denied": with_answer(error="access_denied"),
    }
    for reason, (browser, back) in wrong.items():
        reply = browser.get(str(back))
        assert (reply.status_code, reason in reply.text, COOKIE in browser.cookies) == (401, True, False), reason


def test_somebody_with_no_role_gets_no_session(begin):
    browser, back = begin("sales")

    reply = browser.get(str(back))

    assert (reply.status_code, "has no role" in reply.text, COOKIE in browser.cookies) == (403, True, False)


def test_a_session_ends_if_its_roles_are_edited_or_the_table_is_removed(app, services, signed_in):
    browser = signed_in("audit")
    promoted = json.dumps(["audit@example.test", ["admin"]]).encode().hex()
    edited = TestClient(app, cookies={COOKIE: f"{browser.cookies[COOKIE].split('.')[0]}.{promoted}"})

    assert (browser.get("/").url.path, edited.get("/").url.path) == ("/", "/sign-in")
    app.state.services = replace(services, oidc=None)
    assert browser.get("/").url.path == "/sign-in"
