"""`causelog serve` under a path prefix, behind nginx, with a person in Chromium."""

from dataclasses import replace
from typing import NamedTuple

import httpx
import pytest
from playwright.sync_api import expect

from causelog.api.app import create_app
from causelog.cli.wiring.settings import load_settings
from causelog.client import Client
from causelog.domain.errors import UserError
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from support import steps as s
from support.browser import chromium, complaints_of
from support.causelog import PLAIN, Server, answers, serving
from support.nginx import nginx
from support.oidc import SECRET, SECRET_VARIABLE
from support.servers import eventually

RUN = "checkout/cpu 1"


class Site(NamedTuple):
    server: Server
    ledger: Ledger


@pytest.fixture(scope="module")
def site(tmp_path_factory, issuer, public_url):
    folder, public = tmp_path_factory.mktemp("proxied"), httpx.URL(public_url)
    (folder / "causelog.toml").write_text(issuer.table)
    db = str(folder / "ledger.db")
    settings = {"CAUSELOG_HOME": str(folder), "CAUSELOG_PUBLIC_URL": f"{public_url}/", SECRET_VARIABLE: SECRET}
    with Ledger(db) as ledger, serving(db, folder / "log", **settings) as server:
        ledger.record(s.diagnosis(RUN))
        with nginx(folder, public.port, f"location {public.path}/ {{ proxy_pass {server.url}; }}"):
            eventually(lambda: answers(f"{public_url}/readyz"))
            yield Site(server, ledger)


def test_a_person_signs_in_reviews_and_signs_out_and_no_request_leaves_the_prefix(site, issuer, public_url):
    with chromium() as browser:
        page = browser.new_page()
        complaints, requests = complaints_of(page), []
        page.on("request", lambda request: requests.append(request.url))

        page.goto(f"{public_url}/runs/checkout%2Fcpu%201")
        page.get_by_role("link", name="Sign in with your company account").click()
        page.locator("[name=login]").fill("sre")
        page.locator("[name=password]").fill("any")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Continue").click()
        page.get_by_label("approved").check()
        page.get_by_label("Note").fill("Looks right.")
        page.get_by_role("button", name="Record the review").click()
        expect(page.locator("#reviews")).to_contain_text("sre@example.test", timeout=30_000)

        [cookie] = [cookie for cookie in page.context.cookies() if cookie["name"].startswith("causelog")]
        assert (cookie["path"], cookie["httpOnly"]) == ("/tools/causelog", True)
        for section in page.locator("header nav a").evaluate_all("links => links.map(link => link.href)"):
            assert page.goto(section).status == 200
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url(f"{public_url}/sign-in")
        assert [cookie for cookie in page.context.cookies() if cookie["name"].startswith("causelog")] == []

    assert [complaint for complaint in complaints if "404" not in complaint] == []  # the provider has no icon
    assert [url for url in requests if not url.startswith((f"{public_url}/", issuer.url))] == []
    with site.server.client(issuer.jwt("audit")) as auditor:
        reads = eventually(lambda: auditor.get("/v1/reads", params={"reader": "sre@example.test"}).json()["reads"])
    assert {(read["run"], read["way"]) for read in reads} == {(RUN, "console")}


def test_an_address_that_cannot_work_is_refused(services, monkeypatch):
    with pytest.raises(UserError, match="/v1 is one of Causelog's own paths"):
        create_app(replace(services, public_url="https://ops.example.test/v1"))
    for wrong in ("ops.example.test", "https://ops.example.test/a b", "https://ops.example.test//elsewhere.test"):
        monkeypatch.setenv("CAUSELOG_PUBLIC_URL", wrong)
        with pytest.raises(UserError, match="CAUSELOG_PUBLIC_URL"):
            load_settings()


def test_the_api_works_through_the_proxy_and_where_a_proxy_strips_the_prefix(site, public_url):
    token = Tokens(site.ledger).create("runner")[0]

    with Client(public_url, token) as client:
        assert client.send(s.run(run="r2")).accepted
    with site.server.client(token) as stripped:
        assert stripped.get("/v1/runs/r2").json()["run"] == "r2"
    sent_to = httpx.get(f"{site.server.url}/runs/r2", **PLAIN).headers["location"]
    assert sent_to == "/tools/causelog/sign-in?next=%2Fruns%2Fr2"
