"""Failures and Integrity print only figures that hold."""

from playwright.sync_api import expect

from support import console_measured as measured
from support import steps as s
from support.console_runs import eventful
from support.tampering import Forger


def on_day(day, name, steps):
    return [{**step, "run": name, "at": f"2026-08-0{day}T10:00:00Z"} for step in steps]


def test_unsupported_answers_are_shown_by_model_and_build_over_time(site, own_page, reply):
    page = own_page
    for day, build, answer in ((1, "b1", measured.ANSWER), (2, "b2", measured.INVENTED), (3, "b2", measured.INVENTED)):
        site.send(on_day(day, f"day-{day}", measured.conversation("", reply, answer, build=build)))
    page.goto("/failures")
    card = page.locator("#answers")
    expect(card.locator("tbody tr")).to_have_text(["example-model 2 of 3", "b2 2 of 2", "b1 0 of 1"])
    card.get_by_role("link", name="By build").click()
    expect(card.locator("rect")).to_have_text(["2026-08-02, b2: 1 of 1", "2026-08-03, b2: 1 of 1"])
    card.get_by_role("link", name="2026-08-03").locator("rect").click()
    expect(page.locator("#runs a.id")).to_have_text(["day-3"])
    expect(page.locator("#runs")).to_contain_text("unsupported answer")


def test_each_failure_counts_once_and_its_figure_leads_to_just_its_runs(site, own_page):
    page = own_page
    failed = s.query(status="failed", report=None)
    error = {**s.AUTH_ERROR, "queryId": "cpu"}
    handoff = s.handoff(lifecycle="failed", facts=[], queryCoverage=[], artifactRefs=[], acquisitionErrors=[error])
    for name, provider in (("upper", "Prometheus"), ("lower", "prometheus")):
        asked = [s.run(), s.route(provider=provider), s.question()]
        site.send(on_day(1, name, [*asked, failed, s.acquisition_error(**error), handoff]))
    site.send(on_day(1, "sound", [s.run(), s.route(provider="prometheus"), s.question(), s.handoff(), s.packet()]))
    page.goto("/failures")
    rejections = page.locator("#rejections")
    assert rejections.locator("table").first.locator("tbody tr").count() > 1
    expect(rejections.locator("h2")).to_have_text("Rejected steps 1 in 1 run")
    expect(rejections.locator("text.total")).to_have_text(["1"])
    provider = page.locator("#failures table").nth(1).locator("tbody tr")
    expect(provider).to_have_text(["prometheus 2"], ignore_case=True)
    provider.get_by_role("link").click()
    expect(page.locator("#runs a.id")).to_have_text(["lower", "upper"])


def test_after_a_fault_integrity_gives_no_figure_for_what_it_did_not_reach(site, own_page, services, db):
    page, verification = own_page, own_page.locator("#verification")
    site.send(eventful())
    services.sealer.seal()
    page.goto("/integrity")
    page.get_by_role("button", name="Verify now").click()
    expect(verification.locator("dt")).to_have_text(["When", "Checked", "Under a seal", "Erased"])
    forger, position = Forger(db), services.ledger.history("eventful")[0].position
    forger.edit_body(position, b"900 ms", b"100 ms")
    forger.save()
    page.get_by_role("button", name="Verify now").click()
    expect(verification).to_contain_text(f"Edited at position {position}")
    expect(verification.locator("dt")).to_have_text(["When", "Not checked"])
