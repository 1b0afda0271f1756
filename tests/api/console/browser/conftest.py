"""Every test here also fails on a script's error, a request to another host, or a page wider than its screen."""

from itertools import count

import pytest
from playwright.sync_api import expect

from support import console_measured as measured
from support.browser import SCREENS, chromium, complaints_of
from support.console_runs import eventful
from support.console_sites import ThreadSite, demo_site

expect.set_options(timeout=30_000)

# Chromium logs a page's own status, which several tests ask for.
_EXPECTED = "Failed to load resource"
_NUMBERS = count(100)


@pytest.fixture(scope="package")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="package")
def reply(tmp_path_factory):
    return measured.ask_prometheus(tmp_path_factory.mktemp("prometheus"))


@pytest.fixture(scope="package")
def demo(tmp_path_factory):
    with demo_site(tmp_path_factory.mktemp("console")) as site:
        site.send(eventful())
        yield site


@pytest.fixture
def tab(browser):
    """`tab(site, role)` is a page in a new browser profile, signed in with a token of that role."""
    watched = []

    def opened(site, role=None, **options):
        page = browser.new_context(base_url=site.url, **options).new_page()
        complaints = complaints_of(page)
        page.on("request", lambda request: request.url.startswith(site.url) or complaints.append(request.url))
        watched.append((page, complaints))
        if role:
            page.request.post("/sign-in", form={"token": site.token(role)}, max_redirects=0)
        return page

    yield opened
    too_wide = [page.url for page, _ in watched if _is_too_wide(page)]
    for page, _ in watched:
        page.context.close()
    assert [one for _, complaints in watched for one in complaints if not one.startswith(_EXPECTED)] == []
    assert too_wide == []


def _is_too_wide(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]


@pytest.fixture
def page(request, tab, demo):
    """A reviewer's page on the shared server: on a dark phone, unless the test is `on_each_screen`."""
    return tab(demo, "reviewer", **SCREENS[getattr(request, "param", "dark phone")])


@pytest.fixture
def db(new_db):
    return new_db()


@pytest.fixture
def site(app, services):
    """A server of the test's own, once on each store."""
    served = ThreadSite(app, services.tokens.create("admin")[0])
    with served.admin:
        yield served
    served.stop()


@pytest.fixture
def own_page(db, site, tab):
    """A reviewer's page on `site`. Each store gets one of the screens."""
    return tab(site, "reviewer", **SCREENS["dark phone" if db.startswith("postgres") else "desk"])


@pytest.fixture
def name():
    """A run's id that no other test on the shared server has."""
    return f"run-{next(_NUMBERS)}"
