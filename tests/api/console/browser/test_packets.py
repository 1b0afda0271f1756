"""Claims wear the label that they earned, and a refused packet shows what to repair."""

from playwright.sync_api import expect

from support import steps as s
from support.browser import on_each_screen
from support.grounding import HANDED


def open_scenario(demo, page, name, steps, query=""):
    demo.send([{**step, "run": name} for step in steps])
    page.goto(f"/runs/{name}/scenarios/s1{query}")


@on_each_screen
def test_a_refused_packet_marks_its_fault_has_nothing_green_and_shows_what_its_repair_changed(demo, page, name):
    misquoted = s.packet(observations=[s.claim(), s.cause(quote="a scan of 99 tables")])
    demo.send([{**step, "run": name} for step in [*HANDED, misquoted, s.packet()]])
    page.goto(f"/runs/{name}")
    page.locator("#steps").get_by_role("link", name="observations[1].quote").click()
    at_fault = page.locator("article.at-fault")
    expect(at_fault.locator(":target")).to_be_in_viewport()
    expect(at_fault.locator(".at-fault dd")).to_have_text("a scan of 99 tables")
    expect(page.locator("article.claim > div > p > .badge")).to_have_text(["in a rejected packet", "refused"])
    expect(page.locator("#decision h2")).to_have_text("The packet of step 7 rejected")
    expect(page.locator("#decision.good, #decision .good")).to_have_count(0)
    expect(page.locator("#changes tbody tr")).to_have_text(["observations[1].quote a scan of 99 tables nothing"])

    page.get_by_role("link", name="Step 8: stands").click()
    expect(page.locator("#decision h2")).to_have_text("Scenario s1 confirmed")
    expect(page.locator("#changes del")).to_have_text("a scan of 99 tables")


def test_one_bad_field_hides_no_claim(demo, page, name):
    packet = s.packet(observations=[s.claim(basis="hunch"), s.cause()], mechanism={"statement": "A scan."})
    open_scenario(demo, page, name, [*HANDED, packet], "?packet=7")
    expect(page.locator("article.claim h3")).to_have_text(["CPU rose by 5.5 cores.", "One digest used 5.0 cores."])
    expect(page.locator("article.at-fault .fault")).to_contain_text("observations[0].basis")
    expect(page.locator("article.claim .chart")).to_have_count(1)
    page.locator(".violations").get_by_role("link", name="mechanism.boundary").click()
    expect(page.locator("#decision .at-fault :target")).to_be_in_viewport()
    expect(page.locator("#decision")).to_contain_text("Compaction on the same store.")


def test_a_report_keeps_its_own_label_and_a_query_outside_the_window_shows_no_absence(demo, page, name):
    day_before = {"start": "2026-07-29T09:00:00Z", "end": "2026-07-29T09:30:00Z"}
    retry = s.query(status="timed_out", report=None)
    empty = s.query(queryId="restarts", status="verified_empty", ref=None, report=None, interval=day_before)
    packet = s.packet(status="inconclusive", observations=[s.claim()], mechanism=None)
    open_scenario(demo, page, name, [*HANDED[:-1], retry, empty, s.handoff(queryCoverage=[]), packet])
    expect(page.locator(".cited .source .badge")).to_have_text("ok")
    expect(page.locator(".cited .attempt")).to_have_text("The last attempt of the query cpu timed out")
    row = page.locator("#coverage tr", has_text="restarts")
    expect(row.locator("[data-label='Can show absence']")).to_have_text("no")
    expect(row).to_contain_text("outside the window")


def test_a_scenario_that_lost_its_evidence_leads_to_the_rejected_handoff(page):
    for address in ("/runs/eventful", "/runs/eventful/scenarios/s2"):
        page.goto(address)
        page.get_by_role("link", name="its handoff in step 15").click()
        expect(page.locator(".fault")).to_contain_text("deadline_passed")
    expect(page.locator(".fault .said code").first).to_have_text("reserve")
    expect(page.locator("main")).not_to_contain_text("`")
