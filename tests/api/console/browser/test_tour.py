"""A new user's way through `causelog serve --demo`."""

import re

from playwright.sync_api import expect

from support import steps as s
from support.browser import addresses, tab_to
from support.console_runs import MARKUP, long, marked_up

BROKEN = "1d75c382-9db7-46e4-80a5-f88386af6cb1"
PAGES = (
    *("/", "/failures", "/fixes", "/integrity", "/tickets/APID-29231", "/tickets/APID-29231?asOf=2026-08-01"),
    *("/runs/eventful", "/runs/eventful/scenarios/s1", "/runs/eventful/steps/8", "/sign-in"),
    *("/runs/checkout-oom", "/runs/checkout-oom/steps/7/specifics/1", "/runs/checkout-cpu/scenarios/s1?packet=7"),
    *(f"/runs/{BROKEN}/replay?policy=", f"/runs/{BROKEN}/compare?other=eventful"),
)


def test_sign_in_find_the_run_move_the_cutoff_replay_the_fix_and_see_the_evidence_return(demo, tab):
    page = tab(demo)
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
    colleague = tab(demo, "auditor")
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
    assert demo.log.read_text().count(demo.link.rsplit("/", 1)[1]) == 1  # the log does not repeat the secret


def test_the_keyboard_alone_moves_the_cutoff_opens_a_step_and_records_a_review(demo, tab):
    demo.send(s.diagnosis("by-keyboard"))
    page = tab(demo, "reviewer")
    page.goto("/?text=by-keyboard")
    tab_to(page, page.locator("#runs").get_by_role("link", name="by-keyboard", exact=True))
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


def test_no_page_is_wider_than_a_phone(demo, tab):
    page = tab(demo, "reviewer", viewport={"width": 360, "height": 740})
    for address in PAGES:
        assert page.goto(address).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address


def test_the_colors_follow_the_systems_scheme(demo, tab):
    page, lightness = tab(demo, "auditor"), {}
    page.goto("/")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colors = page.evaluate("['color', 'backgroundColor'].map(name => getComputedStyle(document.body)[name])")
        lightness[scheme] = [int(re.findall(r"\d+", color)[1]) > 128 for color in colors]
    assert lightness == {"light": [False, True], "dark": [True, False]}


def test_a_run_of_2000_steps_opens_small_and_its_timeline_leads_to_the_rejected_step(demo, tab):
    demo.send(long())
    page = tab(demo, "auditor")
    page.goto("/runs/long")
    assert page.locator("*").count() < 5000
    page.locator("#timeline a:has(.rejected)").click()
    expect(page.locator("#step-1999 .json")).to_contain_text('"type": "packet"')
    page.get_by_role("slider").fill("100")
    expect(page.locator(".steps > li")).to_have_count(100)


def test_markup_stays_inert_even_with_no_content_security_policy(demo, tab):
    demo.send(marked_up())
    page = tab(demo, "reviewer", bypass_csp=True)
    page.goto("/?text=data-pwn")
    runs = addresses(page.locator("#runs a.id"))
    assert len(runs) == 4
    for run in runs:
        page.goto(run)
        tabs = addresses(page.locator("#head a:not([aria-current], [data-last-list], [href$=compare])"))
        page.get_by_role("slider").fill("4")  # the script inserts pages and steps too
        expect(page.locator("#steps ol > li[id]")).to_have_count(4)
        rows = page.locator("details[data-load]")
        rows.evaluate_all("rows => rows.forEach(row => row.open = true)")
        expect(page.locator(".detail")).to_have_count(rows.count())
        for address in (None, *tabs):
            assert address is None or page.goto(address).ok
            assert page.evaluate("[window.pwned, document.querySelector('[data-pwn]')]") == [None, None], page.url
    page.goto(runs[-1])
    expect(page.locator("#conclusion")).to_contain_text("Scaling out needs an approval." + MARKUP)
