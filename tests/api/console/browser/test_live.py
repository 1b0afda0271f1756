"""What a page does as steps arrive, when the server goes, and after Back."""

from playwright.sync_api import expect

from support import steps as s
from support.console_runs import eventful

SELECT = "element => getSelection().selectAllChildren(element)"


def test_new_steps_keep_scroll_selection_and_a_half_written_note(site, own_page):
    page, steps = own_page, eventful("实时/1")
    site.send(steps[:10])
    page.goto("/")
    page.locator("#runs").get_by_role("link", name="实时/1").click()
    page.get_by_label("Note").fill("Half a thought")
    page.locator("#summary-6").click()
    page.locator("#step-6").get_by_text("As sent").click()
    sent, row = page.locator("#step-6 .json"), page.locator("#summary-7 .line")
    sent.evaluate("element => element.scrollTop = 200")
    row.evaluate(SELECT)
    page.locator("#summary-6").evaluate("element => element.scrollIntoView()")
    top = row.bounding_box()["y"]

    site.send(steps[10:])
    expect(page.locator("#conclusion")).to_contain_text("A human must decide")
    expect(page.get_by_role("slider")).to_have_value("21")
    assert abs(row.bounding_box()["y"] - top) < 2
    assert sent.evaluate("element => element.scrollTop") == 200
    assert page.evaluate("getSelection().toString().trim()") == "top_sql top: ok"
    expect(page.get_by_label("Note")).to_have_value("Half a thought")
    updated = page.locator("#conclusion").inner_text()
    page.reload()
    assert page.locator("#conclusion").inner_text() == updated


def test_with_the_server_down_the_bar_tells_of_what_is_shown_and_the_warning_is_in_sight(site, own_page):
    page = own_page
    site.send(eventful()[:12])
    page.goto("/runs/eventful")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    page.locator("#reviews").scroll_into_view_if_needed()
    site.stop()
    page.get_by_role("slider").fill("3")
    expect(page.locator("#trouble")).to_be_in_viewport()
    expect(page.get_by_role("slider")).to_have_value("12")
    expect(page.locator("#moment output")).to_contain_text("Step 12 of 12")
    expect(page.locator("#moment .badge:visible")).to_have_text(["Offline"])

    site.start()
    expect(page.locator("#moment .badge:visible")).to_have_text(["Live"])
    expect(page.locator("#trouble")).to_be_hidden()


def test_a_replay_never_shows_one_policy_beside_the_result_of_another(page):
    page.goto("/runs/eventful/replay")
    policy, result = page.get_by_label("Policy", exact=True), page.locator("#result")
    recorded = policy.input_value()
    policy.fill("min_explained_share = 0.95")
    expect(result.get_by_text("from before your edit")).to_be_visible()
    page.get_by_role("button", name="Replay").click()
    expect(result).to_contain_text("contribution_too_small")
    page.go_back()
    expect(result.locator("h2")).to_have_text("Reproduced exactly")
    expect(policy).to_have_value(recorded)


def test_an_open_page_follows_an_erasure_and_a_revocation(demo, tab):
    demo.send([s.run(run="to-erase", ticket=None), s.run(run="to-lose", ticket=None)])
    page = tab(demo, "auditor")
    page.goto("/runs/to-erase")
    demo.admin.post("/v1/runs/to-erase/erase", json={"reason": "Asked for."}).raise_for_status()
    expect(page.get_by_role("heading", level=1)).to_have_text("This run was erased")
    page.goto("/runs/to-lose")
    newest = demo.admin.get("/v1/tokens").json()["tokens"][-1]
    demo.admin.delete(f"/v1/tokens/{newest['id']}").raise_for_status()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
