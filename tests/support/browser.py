"""Debian's Chromium, driven by Playwright, for pages that the tests serve on loopback."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from .servers import program

SCREENS = {
    "desk": {"viewport": {"width": 1280, "height": 800}},
    "dark phone": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark", "has_touch": True},
}
on_each_screen = pytest.mark.parametrize("page", SCREENS, indirect=True)

_OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


@contextmanager
def chromium():
    path = program("chromium", "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        try:
            yield browser
        finally:
            browser.close()


def complaints_of(page):
    """A list that gathers the page's console errors, uncaught exceptions and dialogs."""
    found = []
    page.on("console", lambda message: message.type in ("error", "warning") and found.append(message.text))
    page.on("pageerror", lambda error: found.append(str(error)))
    page.on("dialog", lambda dialog: (found.append(dialog.message), dialog.dismiss()))
    return found


def tab_to(page, target):
    """Presses Tab until the target has the focus."""
    expect(target).to_be_visible()
    for _ in range(100):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"The keyboard does not reach {target}")


def addresses(links):
    return links.evaluate_all("links => links.map(link => link.href)")
