"""One headless Chromium for all browser tests, and tabs that fail their test on any error or outside request."""

import os
import shutil

import pytest

from tests.browser.screenshot import draw_all
from tests.render.sites import write_site


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("REPORTGEN_REQUIRE_BROWSER") else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build(report, timelines=None, css="") writes a site with its single file, and returns the folder."""
    return lambda *arguments, **options: write_site(tmp_path_factory.mktemp("site"), *arguments, **options)


@pytest.fixture
def visit(browser):
    """visit(path or URL, anchor="", **context options) opens a page, draws its charts, and returns the tab."""
    contexts, problems = [], []

    def opened(target, anchor="", *, draw=True, **options):
        url = target if isinstance(target, str) else target.resolve().as_uri()
        allowed = (url.rpartition("/")[0] + "/", "data:", "blob:")
        contexts.append(browser.new_context(**{"viewport": {"width": 1360, "height": 900}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(30_000)
        page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack or error.message))
        page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(allowed) or problems.append(request.url))
        page.goto(f"{url}#{anchor}" if anchor else url)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("html[data-ready]", state="attached")
            if draw:
                draw_all(page)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert problems == []
