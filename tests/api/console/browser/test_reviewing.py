from playwright.sync_api import expect

from support.console_runs import eventful


def write_review(page, note):
    page.get_by_label("approved").check()
    page.get_by_label("Note").fill(note)


def send_review(page):
    page.get_by_role("button", name="Record the review").click()


def test_a_review_outlasts_the_end_of_a_sign_in_and_is_one_review_after_back(site, own_page, ledger):
    page = own_page
    site.send(eventful())
    page.goto("/runs/eventful")
    write_review(page, "Add one node.")
    page.context.clear_cookies()
    send_review(page)
    expect(page.get_by_text("Your review is kept")).to_be_visible()
    page.get_by_label("Token").fill(site.token("reviewer"))
    page.keyboard.press("Enter")
    expect(page.get_by_label("Note")).to_have_value("Add one node.")
    expect(page.get_by_label("approved")).to_be_checked()
    expect(page.get_by_text("not recorded yet")).to_be_in_viewport()

    send_review(page)
    expect(page.locator("#reviewed")).to_contain_text("Add one node.")
    expect(page.get_by_label("Note")).to_have_value("")
    page.go_back()
    expect(page.locator("#reviewed")).to_contain_text("Add one node.")
    expect(page.get_by_label("Note")).to_have_value("")
    write_review(page, "Add one node.")
    send_review(page)
    expect(page.get_by_label("Note")).to_have_value("")
    assert [review["note"] for review in ledger.view("eventful")["reviews"]] == ["Add one node."]


def test_a_run_that_was_reviewed_while_open_joins_the_queue_with_its_reason(site, own_page):
    page, steps = own_page, eventful()
    site.send(steps[:5])
    page.goto("/runs/eventful")
    write_review(page, "Go on.")
    send_review(page)
    expect(page.locator("#reviewed")).to_contain_text("Go on.")
    site.send(steps[5:])
    page.goto("/")
    expect(page.locator("#queue")).to_contain_text("Scaling out needs an approval.")

    page.locator("#queue").get_by_role("link", name="eventful").click()
    expect(page.locator("#conclusion")).to_contain_text("waits for a review")
    write_review(page, "Go on.")
    send_review(page)
    expect(page.locator("#reviewed article")).to_have_count(2)
    page.goto("/")
    expect(page.locator("#runs")).to_contain_text("None waits for a review")
