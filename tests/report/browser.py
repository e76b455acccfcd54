"""Headless Chromium, on local files and the tests' own app only."""

import os
import shutil
from contextlib import contextmanager

import pytest

NO_NETWORK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        missing = pytest.fail if os.environ.get("SERSPLAT_REQUIRE_SHARED") else pytest.skip
        missing("the pages are tested in Chromium: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[NO_NETWORK])
        yield browser
        browser.close()


@contextmanager
def opened(browser, path, scripts=True):
    """Any message in the console, any error and any request but for the file itself fails the test."""
    page = browser.new_page(viewport={"width": 1200, "height": 900}, offline=True, java_script_enabled=scripts)
    page.set_default_timeout(120_000)
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    if scripts:
        settle(page)
    yield page
    page.close()
    assert complaints == []
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [path.as_uri()]


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")


def traces(chart):
    """What plotly was given, by name."""
    return {trace.get("name"): trace for trace in chart.evaluate("chart => chart.data")}


def click_point(page, image, x, y):
    """With the mouse, at a map's own coordinates."""
    image.evaluate("chart => chart.scrollIntoView()")
    left, top = image.evaluate(
        """(chart, [x, y]) => {
            const box = chart.getBoundingClientRect(), { xaxis, yaxis } = chart._fullLayout;
            return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
        }""",
        [x, y],
    )
    page.mouse.click(left, top)
    page.wait_for_selector("#viewer:not([hidden])")
    settle(page)
