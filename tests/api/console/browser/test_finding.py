"""Fields, ids, search, links and downloads."""

import shlex

from playwright.sync_api import expect

from support import steps as s
from support.console_runs import eventful

LONG_ID = "0f8e2a51-7c1d-4b7e-9a33-5d2c6e1f4a90"


def submit(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def test_a_bad_time_or_id_is_answered_beside_its_field(page):
    slips = [
        ("/runs/eventful", "What had happened by", "asOf", "a time"),
        ("/tickets/OPS-1", "What was known at", "asOf", "a time"),
        ("/failures", "since", "since", "a time"),
        ("/runs/eventful/compare", "Compare with", "other", "There is no run"),
        ("/integrity", "Run", "run", "There is no run"),
    ]
    for address, label, field, advice in slips:
        page.goto(address)
        if address == "/runs/eventful":
            page.get_by_text("Go to a time").click()
        submit(page, label, "half past ten")
        expect(page.locator(f"#problem-{field}")).to_contain_text(advice)
        expect(page.locator(f"#problem-{field}")).to_be_in_viewport()
        expect(page.locator("[aria-invalid]")).to_have_value("half past ten")


def test_short_ids_and_words_in_any_order_find_a_run_and_downloads_are_named_after_it(site, own_page):
    page = own_page
    site.send([*eventful(LONG_ID), *s.diagnosis("other", ticket="OPS-2")])
    for words in (" 0f8e2a51 ", "approval deadline_passed scaling"):
        page.goto("/")
        submit(page, "Search", words)
        expect(page.locator("#runs a.id")).to_have_text([LONG_ID])
    page.goto("/runs/0f8e2a51")
    expect(page.get_by_role("heading", level=1)).to_have_text(LONG_ID)
    page.goto("/runs/other/compare")
    submit(page, "Compare with", " 0f8e2a51 ")
    expect(page.locator(".sides").first).to_be_visible()

    page.goto("/integrity")
    with page.expect_download() as bundle:
        submit(page, "Run", " 0f8e2a51 ")
    page.goto("/tickets/OPS-2")
    with page.expect_download() as draft:
        page.get_by_role("link", name="Download as Markdown").click()
    assert bundle.value.suggested_filename == f"{LONG_ID}.bundle.jsonl"
    assert draft.value.suggested_filename == "OPS-2-postmortem.md"


def test_links_keep_the_cutoff_the_chosen_packet_and_the_filters(page):
    page.goto("/?ticket=OPS-1&outcome=human_required")
    page.locator("#runs").get_by_role("link", name="eventful", exact=True).click()
    page.get_by_role("slider").fill("18")
    expect(page.locator("#moment output")).to_contain_text("Step 18 of 21")
    for tab in ("Replay", "Compare", "Scenario s1"):
        page.locator(".tabs").get_by_role("link", name=tab).click()
    page.get_by_role("link", name="Step 17: rejected").click()
    page.goto(page.locator("#share").get_attribute("href"))
    expect(page.get_by_role("slider")).to_have_value("18")
    page.get_by_text("Go to a time").click()
    submit(page, "What had happened by", "2026-07-30 10:04:00 UTC")
    expect(page.get_by_role("slider")).to_have_value("17")
    page.get_by_role("link", name="show the latest").click()
    expect(page.get_by_role("slider")).to_have_value("21")
    expect(page.locator("#decision h2")).to_contain_text("step 17")
    page.locator(".crumbs").get_by_role("link", name="Runs").click()
    expect(page).to_have_url("/?ticket=OPS-1&outcome=human_required")


def test_the_sign_in_pages_command_makes_a_token_for_the_demos_store(cli, demo, tab):
    page = tab(demo)
    page.goto("/")
    made = cli(*shlex.split(page.locator("pre").inner_text())[1:])
    submit(page, "Token", made.out.strip())
    expect(page.get_by_role("heading", level=1)).to_have_text("Runs")
