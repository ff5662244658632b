"""A real browser, whose pages may talk to this machine only."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest
from browsing import Server, launch_browser, served
from playwright.sync_api import Browser, Page, expect, sync_playwright

TIMEOUT_MS = 30_000
WINDOW = {"width": 1440, "height": 900}
OUTSIDE = re.compile(r"^https?://(?!(127\.0\.0\.1|localhost|\[::1\])[:/])")


@pytest.fixture(scope="package")
def browser() -> Iterator[Browser]:
    """Playwright keeps an event loop running, which must end before tests that start their own."""
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = launch_browser(playwright)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def demo() -> Iterator[Server]:
    """One server for every test that neither stops it nor needs options. Each visitor is private.

    The sepsis table has a validation part. The default table is cross-validated after every edit.
    """
    with served("--dataset", "sepsis") as server:
        yield server


@pytest.fixture
def study_link(demo: Server) -> tuple[Path, str]:
    """A path for a new study, and the address at which `demo` shows it."""
    study_id = secrets.token_hex(16)
    folder = demo.home / "studies"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / f"cohort-{study_id}.ufa", f"{demo.url}&study={study_id}"


@pytest.fixture(scope="package")
def spare_pages(browser: Browser) -> list[Page]:
    """A page with its scripts cached and compiled opens the workbench with a third of the work."""
    return []


@pytest.fixture
def new_page(browser: Browser, spare_pages: list[Page]) -> Iterator[Callable[..., Page]]:
    """Make pages that share no cookies, as for different people. Keywords go to `new_context`.

    A test that changes its page for good, as with a script or a throttle, passes `reusable=False`.
    """
    lent: list[tuple[Page, bool]] = []
    requested: list[str] = []

    def note(request: Any) -> None:
        requested.append(request.url)

    def make(reusable: bool = True, viewport: Any = WINDOW, **options: Any) -> Page:
        reusable = reusable and not options
        page = spare_pages.pop() if reusable and spare_pages else browser.new_context(**options).new_page()
        page.set_viewport_size(viewport)
        page.set_default_timeout(TIMEOUT_MS)
        page.context.on("request", note)
        lent.append((page, reusable))
        return page

    yield make
    for page, reusable in reversed(lent):
        # Leaving a page ends its kernel, while closing the context would not.
        for opened in page.context.pages:
            if opened.url.startswith("http"):
                opened.evaluate("sessionStorage.clear()")
            opened.goto("about:blank")
        page.context.remove_listener("request", note)
        if reusable and page.context.pages == [page]:
            forget(page, requested)
            spare_pages.append(page)
        else:
            page.context.close()
    outside = list(filter(OUTSIDE.match, requested))
    assert not outside, f"The page made outside requests: {outside}"


def forget(page: Page, urls: list[str]) -> None:
    """All that these visits left behind, but for the cache."""
    page.context.clear_cookies()
    page.emulate_media(media="null")
    session = page.context.new_cdp_session(page)
    session.send("Page.resetNavigationHistory")
    for host in {urlsplit(url).netloc for url in urls if url.startswith("http:")}:
        session.send(
            "Storage.clearDataForOrigin", {"origin": f"http://{host}", "storageTypes": "local_storage"}
        )
    session.detach()


@pytest.fixture
def page(new_page: Callable[..., Page]) -> Page:
    return new_page()
