"""`causelog serve --demo` in Chromium. Every test also fails on a console error or a request to another host."""

import os
import re
from typing import NamedTuple

import httpx
import pytest
from playwright.sync_api import expect

from support import steps as s
from support.browser import chromium, complaints_of
from support.causelog import Server, serving
from support.console_runs import MARKUP, eventful, long, marked_up
from support.servers import eventually

BROKEN = "1d75c382-9db7-46e4-80a5-f88386af6cb1"
PAGES = (
    *("/", "/failures", "/fixes", "/integrity", "/tickets/APID-29231", "/tickets/APID-29231?asOf=2026-08-01"),
    *("/runs/eventful", "/runs/eventful/scenarios/s1", "/runs/eventful/steps/8", "/sign-in"),
    *(f"/runs/{BROKEN}/replay?policy=", f"/runs/{BROKEN}/compare?other=eventful"),
)

expect.set_options(timeout=30_000)


class Demo(NamedTuple):
    server: Server
    link: str
    admin: httpx.Client

    def send(self, steps):
        for start in range(0, len(steps), 1000):
            assert self.admin.post("/v1/steps", json=steps[start : start + 1000]).status_code in (200, 422)

    def token(self, role):
        return self.admin.post("/v1/tokens", json={"role": role}).raise_for_status().json()["token"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    with pytest.MonkeyPatch.context() as patch:  # the fixture `home` comes too late for a whole module
        for name in [name for name in os.environ if name.startswith("CAUSELOG_")]:
            patch.delenv(name)
        with serving(None, folder / "log", "--demo", CAUSELOG_HOME=str(folder / "home")) as server:
            link = eventually(lambda: re.search(r"http://\S+/sign-in/\S+", server.log.read_text()))[0]
            with server.client(re.search(r"Bearer (\S+)'", server.log.read_text())[1]) as admin:
                demo = Demo(server, link, admin)
                demo.send(eventful())
                yield demo


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def tab(browser, demo):
    """`tab(role)` is a page in a new browser profile, signed in with a token of that role."""
    watched, requests = [], []

    def opened(role=None, **options):
        page = browser.new_context(base_url=demo.server.url, **options).new_page()
        watched.append((page, complaints_of(page)))
        page.on("request", lambda request: requests.append(request.url))
        if role:
            page.goto("/")
            page.get_by_label("Token").fill(demo.token(role))
            page.keyboard.press("Enter")
            expect(page.get_by_role("heading", level=1)).to_have_text("Runs")
        return page

    yield opened
    for page, _ in watched:
        page.context.close()
    assert [complaint for _, complaints in watched for complaint in complaints] == []
    assert [url for url in requests if not url.startswith(demo.server.url)] == []


def addresses(links):
    return links.evaluate_all("links => links.map(link => link.href)")


def tab_to(page, target):
    """Presses Tab until the target has the focus."""
    expect(target).to_be_visible()
    for _ in range(100):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"The keyboard does not reach {target}")


def test_sign_in_find_the_run_move_the_cutoff_replay_the_fix_and_see_the_evidence_return(demo, tab):
    page = tab()
    page.goto(demo.link)
    page.get_by_role("searchbox").fill("1d75c382")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/?text=1d75c382")
    page.get_by_role("link", name=BROKEN).click()
    expect(page.locator("#steps .rule").first).to_have_text("diagnostic_artifactrefs_invalid")
    expect(page.locator("#conclusion")).to_contain_text("0 facts kept")

    page.get_by_role("slider").fill("3")
    expect(page.locator(".steps > li")).to_have_count(3)
    expect(page.locator("main")).not_to_contain_text("diagnostic_artifactrefs_invalid")
    expect(page.locator("#conclusion")).to_contain_text("Which workload")
    colleague = tab("auditor")
    colleague.goto(page.locator("#share").get_attribute("href"))
    expect(colleague.get_by_role("slider")).to_have_value("3")
    assert colleague.url == page.url

    page.get_by_role("link", name="Replay", exact=True).click()
    expect(page.locator("#result")).to_contain_text("Reproduced exactly")
    expect(page.locator("main")).not_to_contain_text("7.6 cores")
    policy = page.get_by_label("Policy", exact=True)
    policy.fill(policy.input_value().replace("prefixes = []", 'prefixes = ["attachment:", "summary:"]'))
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#result")).to_contain_text("handoff: rejected → accepted")
    expect(page.locator("ins")).to_contain_text(["rose from 2.1 to 7.6 cores", s.CPU, s.TOP])
    assert page.evaluate("document.cookie") == ""
    assert demo.server.log.read_text().count(demo.link.rsplit("/", 1)[1]) == 1  # the log does not repeat the secret


def test_an_open_run_updates_live_and_keeps_what_the_reader_was_doing(demo, tab):
    page, steps = tab("reviewer"), eventful("实时/1")
    demo.send(steps[:6])
    page.reload()
    page.locator("#runs").get_by_role("link", name="实时/1").click()
    page.locator("#summary-6").click()
    expect(page.locator("#step-6 .chart")).to_be_visible()
    page.get_by_label("Note").fill("Half a thought")
    demo.send(steps[6:])
    expect(page.locator("#conclusion")).to_contain_text("A human must decide")
    expect(page.get_by_role("slider")).to_have_value("21")
    expect(page.locator("#step-6 .chart")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("Half a thought")
    expect(page.get_by_label("Note")).to_be_focused()


def test_an_open_page_follows_an_erasure_and_a_revocation(demo, tab):
    demo.send([s.run(run="to-erase"), s.run(run="to-lose")])
    page = tab("auditor")
    page.goto("/runs/to-erase")
    demo.admin.post("/v1/runs/to-erase/erase", json={"reason": "Asked for."}).raise_for_status()
    expect(page.get_by_role("heading", level=1)).to_have_text("This run was erased")
    page.goto("/runs/to-lose")
    newest = demo.admin.get("/v1/tokens").json()["tokens"][-1]
    demo.admin.delete(f"/v1/tokens/{newest['id']}").raise_for_status()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_the_keyboard_alone_moves_the_cutoff_opens_a_step_and_records_a_review(demo, tab):
    demo.send(s.diagnosis("by-keyboard"))
    page = tab("reviewer")
    tab_to(page, page.get_by_role("link", name="by-keyboard"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("slider"))
    for key, steps in (("ArrowLeft", 7), ("Home", 0), ("End", 8)):
        page.keyboard.press(key)
        expect(page.locator(".steps > li")).to_have_count(steps)
    expect(page).to_have_url("/runs/by-keyboard")
    tab_to(page, page.locator("#summary-2"))
    page.keyboard.press("Enter")
    expect(page.locator("#step-2 .json")).to_contain_text('"provider": "clinic"')
    tab_to(page, page.get_by_label("approved"))
    page.keyboard.press("Space")
    page.keyboard.press("Tab")
    page.keyboard.type("Agreed.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#reviewed")).to_contain_text("Agreed.")


def test_no_page_is_wider_than_a_phone(tab):
    page = tab("reviewer", viewport={"width": 360, "height": 740})
    for address in PAGES:
        assert page.goto(address).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address


def test_the_colors_follow_the_systems_scheme(tab):
    page, lightness = tab("auditor"), {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colors = page.evaluate("['color', 'backgroundColor'].map(name => getComputedStyle(document.body)[name])")
        lightness[scheme] = [int(re.findall(r"\d+", color)[1]) > 128 for color in colors]
    assert lightness == {"light": [False, True], "dark": [True, False]}


def test_a_run_of_2000_steps_opens_small_and_its_timeline_leads_to_the_rejected_step(demo, tab):
    demo.send(long())
    page = tab("auditor")
    page.goto("/runs/long")
    assert page.locator("*").count() < 5000
    page.locator("#timeline a:has(.rejected)").click()
    expect(page.locator("#step-1999 .json")).to_contain_text('"type": "packet"')
    page.get_by_role("slider").fill("100")
    expect(page.locator(".steps > li")).to_have_count(100)


def test_markup_stays_inert_even_with_no_content_security_policy(demo, tab):
    demo.send(marked_up())
    page = tab("reviewer", bypass_csp=True)
    page.goto("/?text=data-pwn")
    runs = addresses(page.locator("#runs a.id"))
    assert len(runs) == 3
    for run in runs:
        page.goto(run)
        tabs = addresses(page.locator("#head a:not([aria-current], [href='/'], [href$=compare])"))
        page.get_by_role("slider").fill("8")  # the script inserts pages and steps too
        expect(page.locator(".steps > li")).to_have_count(8)
        page.locator(".steps details").evaluate_all("rows => rows.forEach(row => row.open = true)")
        expect(page.locator(".steps .json")).to_have_count(8)
        for address in (None, *tabs):
            assert address is None or page.goto(address).ok
            assert page.evaluate("[window.pwned, document.querySelector('[data-pwn]')]") == [None, None], page.url
    page.goto(runs[-1])
    expect(page.locator("#conclusion")).to_contain_text("Scaling out needs an approval." + MARKUP)
