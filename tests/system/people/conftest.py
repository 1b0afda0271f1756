from dataclasses import replace

import httpx
import pytest
from starlette.testclient import TestClient

from causelog.cli.wiring.people import build_identity_provider
from causelog.cli.wiring.settings import load_settings
from support.oidc import SECRET, SECRET_VARIABLE, issuers
from support.servers import free_port


@pytest.fixture(scope="package")
def public_url():
    """Where a proxy will serve the console."""
    return f"http://127.0.0.1:{free_port()}/tools/causelog"


@pytest.fixture(scope="package")
def both_issuers(public_url, tmp_path_factory):
    callbacks = ["http://testserver/oidc/callback", f"{public_url}/oidc/callback"]
    with issuers(callbacks, tmp_path_factory.mktemp("oidc") / "log") as started:
        yield started


@pytest.fixture(scope="package")
def issuer(both_issuers):
    return both_issuers[0]


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "store.db")


@pytest.fixture
def services(services, issuer, tmp_path, monkeypatch):
    (tmp_path / "causelog.toml").write_text(issuer.table)
    monkeypatch.setenv(SECRET_VARIABLE, SECRET)
    return replace(services, oidc=build_identity_provider(load_settings()))


@pytest.fixture
def bearing(app):
    return lambda secret: TestClient(app, headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def person(bearing, issuer):
    """`person("sre")` is a client of the API with the JWT of somebody in that group."""
    return lambda login: bearing(issuer.jwt(login))


@pytest.fixture
def begin(app, issuer):
    """`begin("sre")` gives a browser, and the address that the provider sends it back to."""

    def begun(login, then="/", **changed):
        browser = TestClient(app)
        there = browser.get("/oidc/start", params={"next": then}, follow_redirects=False).headers["location"]
        return browser, issuer.authorize(httpx.URL(there).copy_merge_params(changed), login)

    return begun


@pytest.fixture
def signed_in(begin):
    def browser_of(login):
        browser, back = begin(login)
        assert browser.get(str(back)).status_code == 200
        return browser

    return browser_of
