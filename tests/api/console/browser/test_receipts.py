from playwright.sync_api import expect

from support import console_measured as measured
from support import steps as s
from support.browser import on_each_screen, tab_to


def choose(page, words):
    page.locator(".answer .prose").get_by_role("link", name=words, exact=True).click()
    receipt = page.locator(".answer .chosen .receipt")
    expect(receipt.locator("h3")).to_contain_text(words)
    expect(receipt).to_be_in_viewport()
    return receipt


def test_each_mark_leads_to_its_very_place_and_says_how_it_follows(site, own_page, reply):
    site.send(measured.conversation("talk", reply))
    page = own_page
    page.goto("/runs/talk")
    expect(page.locator(".conclusion h2")).to_have_text("Answered, with receipts")
    expect(page.locator("main")).not_to_contain_text("**")

    receipt = choose(page, "510 MiB")
    expect(receipt.locator("text.pointed")).to_have_text("510 MiB at 00:15:00 UTC")
    expect(receipt.locator(".series li").first).to_contain_text("pod=cart-8")
    expect(receipt.locator("dd").last).to_have_text("converted → 510 MiB")

    receipt = choose(page, "cache warmup loaded 48210 entries")
    expect(receipt.locator(".source")).to_contain_text("The output of logs line 26")
    expect(receipt.locator("mark")).to_have_text("cache warmup loaded 48210 entries")
    expect(receipt.locator("pre")).to_contain_text("00:04:25 INFO")

    receipt = choose(page, "512 MiB")
    expect(receipt.locator("pre")).to_contain_text('"memory": "512Mi"')
    receipt.get_by_role("link", name="step 2").click()
    expect(page.locator("#content h2")).to_contain_text("Step 2: tool call")


def test_what_was_not_found_and_the_call_that_failed_stand_out_at_once(demo, page, name, reply):
    demo.send(measured.conversation(name, reply, measured.INVENTED))
    page.goto(f"/runs/{name}")
    expect(page.locator(".conclusion h2")).to_have_text("The evidence does not support this answer")
    flags = page.locator(".flags > li")
    expect(flags).to_contain_text(["4.7 s not found", "no recorded call did this", "401 Unauthorized"])
    expect(flags.last).to_be_in_viewport()
    expect(choose(page, "4.7 s")).to_contain_text("No receipt")
    assert not {"true", "verified", "confirmed"} & set(page.locator("#content").inner_text().lower().split())


def test_a_run_of_tool_calls_reads_as_a_conversation_and_says_how_its_evidence_arrived(demo, page, name, reply):
    more = [s.prompt(run=name, text="And its limit?"), s.answer(run=name, text="Its limit is 512 MiB.")]
    demo.send([*measured.conversation(name, reply), *more])
    page.goto(f"/runs/{name}")
    turns = ["Why does the cart", "get_pod pod=cart-8", "query_range", "logs", "failed", "OOMKilled", "And its limit?"]
    expect(page.locator(".turns > li")).to_contain_text([*turns, "Its limit is 512 MiB."])
    expect(page.locator(".answer .question")).to_have_text("Asked: And its limit?")
    expect(page.locator("#about")).to_contain_text("4 tool calls, sent to the API")
    page.locator("#step-3 > summary").click()
    expect(page.locator("#step-3 .chart")).to_be_visible()


@on_each_screen
def test_the_keyboard_opens_and_closes_the_receipt_of_a_claim(page):
    page.goto("/runs/eventful/scenarios/s1")
    claim = page.locator("article.claim").nth(1)
    mark = claim.get_by_role("link", name="5.0 cores")
    tab_to(page, mark)
    page.keyboard.press("Enter")
    expect(claim.locator(".receipt .series")).to_contain_text(s.SQL)
    expect(mark).to_have_attribute("aria-expanded", "true")
    page.keyboard.press("Escape")
    expect(claim.locator(".receipt")).to_have_count(0)
    expect(mark).to_be_focused()


@on_each_screen
def test_a_run_of_scenarios_leads_with_its_mechanism_and_the_receipts_of_its_evidence(page):
    page.goto("/runs/eventful")
    scenario = page.locator("#conclusion article").first
    expect(scenario.locator("dt")).to_contain_text(["Mechanism", "Its evidence", "Worded as"])
    mark = scenario.get_by_role("link", name="5.5 cores")
    mark.click()
    expect(scenario.locator(".receipt .chart")).to_be_in_viewport()
    mark.click(trial=True)  # the receipt does not cover it
    scenario.get_by_role("button", name="Close").click()
    expect(scenario.locator(".receipt")).to_have_count(0)
