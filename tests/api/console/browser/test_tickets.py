"""A ticket's page, with a fake Jira, and a source beside its rerun."""

import pytest
from playwright.sync_api import expect

from causelog.ledger.erasure import erase
from support import steps as s
from support.console_runs import eventful
from support.fake_jira import FakeJira
from support.jira_desk import Desk


@pytest.fixture
def desk(ledger):
    with FakeJira("cloud") as fake, fake.client() as jira:
        fake.add_issue("OPS-1")
        yield Desk(ledger, fake, jira)


def test_a_ticket_tells_what_was_delivered_from_what_is_unsent_even_after_its_runs_are_erased(own_page, desk, ledger):
    page, comment = own_page, own_page.locator("#comment")
    desk.finish("first", "We are looking.")
    desk.sync()
    page.goto("/tickets/OPS-1")
    expect(comment.locator("header .badge")).to_have_text("verified")
    expect(page.locator("#unsent")).to_have_count(0)

    desk.finish("second", "It was the export.")
    page.reload()
    expect(page.locator("#delivered")).to_contain_text("We are looking.")
    expect(page.locator("#delivered")).not_to_contain_text("It was the export.")
    expect(page.locator("#unsent")).to_contain_text("It was the export.")
    expect(comment).not_to_contain_text("verified")

    for run in ("first", "second"):
        erase(ledger, run, "Asked for.")
    assert page.reload().ok
    expect(page.locator("#runs")).to_contain_text("Every run of this ticket was erased.")
    expect(comment).to_contain_text("Jira may still hold the text")
    expect(comment).not_to_contain_text("We are looking.")
    page.goto("/tickets/OPS-1?asOf=2099-01-01")
    expect(page.locator("#runs")).to_contain_text("A run that was erased is not on record.")


def test_what_was_known_says_who_said_it_and_marks_a_replay_and_the_draft_names_its_reviewer(demo, page, name):
    agent = {"name": "on-call-agent", "model": "example-model"}
    demo.send(
        [s.run(run=name, ticket=name, purpose="replay"), s.tool_call(run=name), s.answer(run=name, producer=agent)]
    )
    token = demo.admin.post("/v1/tokens", json={"role": "reviewer", "name": f"lead-of-{name}"}).json()["token"]
    demo.admin.post("/v1/steps", json=s.review(run=name), headers={"Authorization": f"Bearer {token}"})
    page.goto(f"/tickets/{name}")
    expect(page.locator("#postmortem")).to_contain_text(f"lead-of-{name}")
    page.goto(f"/tickets/{name}?asOf=2099-01-01")
    row = page.locator("#known tr", has_text="cart-0 used 510 MiB.")
    expect(row.locator("[data-label='Said by']")).to_have_text("on-call-agent example-modelsent by demo")
    expect(row.locator(".badge")).to_have_text("replay")


def test_a_source_and_its_rerun_lead_to_each_other_and_compare_in_that_order(demo, page, name):
    source, rerun = eventful(f"{name}-1"), eventful(f"{name}-2")
    source[0].update(ticket=name)
    rerun[0].update(ticket=name, rerunOf=f"{name}-1", build="2026.07.4")
    rerun[17].update(trigger="A backup began.", impact={"statement": "Refunds are slow.", "active": True})
    rerun[17]["mechanism"]["explainedShare"] = 0.95
    rerun[19].update(severity="P2")
    demo.send([*source, *rerun])
    page.goto(f"/runs/{name}-1")
    page.locator("#about").get_by_role("link", name=f"{name}-2").click()
    expect(page.locator("#about").get_by_role("link", name=f"{name}-1")).to_be_visible()
    page.locator("#about").get_by_role("link", name="compare", exact=True).click()
    expect(page.locator("#pair > span")).to_have_text([f"Source: {name}-1", f"Rerun: {name}-2"])
    assert {"2026.07.3", "P1", "An export began.", "Orders are slow.", "0.91"} <= {
        *page.locator("del").all_inner_texts()
    }
    assert {"2026.07.4", "P2", "A backup began.", "Refunds are slow.", "0.95"} <= {
        *page.locator("ins").all_inner_texts()
    }
