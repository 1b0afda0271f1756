"""Charts of a real Prometheus's reply."""

import copy

from playwright.sync_api import expect

from support import console_measured as measured
from support.browser import on_each_screen, tab_to


def chart_of(demo, page, name, report):
    demo.send(measured.scenario(name, report))
    page.goto(f"/runs/{name}/scenarios/s1")
    return page.locator(".cited .chart")


def count_stretches(chart):
    return chart.locator("path.c0").get_attribute("d").count("M")


def test_a_chart_draws_the_claims_own_line_and_baseline_with_its_gap_and_both_days(demo, page, name, reply):
    chart = chart_of(demo, page, name, measured.with_baselines(reply))
    expect(chart.locator(".series li").first).to_have_text("pod=cart-8 peak 510")
    expect(chart).to_contain_text("3 more series not drawn")
    expect(chart.locator(".legend")).to_contain_text("baseline 260 of pod=cart-8")
    expect(chart.locator("figcaption")).to_contain_text("MiB · 2026-07-30 to 2026-07-31")
    expect(chart.locator("text.day")).to_have_text(["2026-07-30", "2026-07-31"])
    assert count_stretches(chart) == 2


def test_one_null_is_a_gap_in_a_chart(demo, page, name, reply):
    spoiled = copy.deepcopy(reply)
    spoiled["data"]["result"][8]["values"][3][1] = None
    assert count_stretches(chart_of(demo, page, name, spoiled)) == 3


@on_each_screen
def test_values_are_read_by_pointer_or_touch_and_by_keyboard(demo, page, name, reply):
    chart = chart_of(demo, page, name, reply)
    moment, values = chart.locator(".moment"), chart.locator("output")
    peak = chart.locator("circle.peak")
    if page.evaluate("navigator.maxTouchPoints"):
        peak.tap()
    else:
        peak.hover()
    expect(moment).to_have_text("2026-07-31 00:15:00 UTC")
    expect(values.first).to_have_text("510 MiB")
    expect(values.nth(1)).to_have_text("100 MiB")

    page.reload()
    tab_to(page, chart.locator(".plot"))
    for key in ("Home", *["ArrowRight"] * 18):
        page.keyboard.press(key)
    expect(moment).to_have_text("2026-07-30 23:48:00 UTC")
    expect(values.first).to_have_text("not measured")
