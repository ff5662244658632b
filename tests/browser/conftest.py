"""A real browser, whose pages may talk to this machine only."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

import pytest
from browsing import launch_browser
from playwright.sync_api import Browser, BrowserContext, Page, Route, expect, sync_playwright

TIMEOUT_MS = 30_000
OUTSIDE = re.compile(r"^https?://(?!(127\.0\.0\.1|localhost|\[::1\])[:/])")


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    """Playwright keeps an event loop running, which must end before tests that start their own."""
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = launch_browser(playwright)
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser: Browser) -> Iterator[Callable[..., Page]]:
    """Make pages that share no cookies, as for different people. Keywords go to `new_context`."""
    contexts: list[BrowserContext] = []
    outside: list[str] = []

    def block(route: Route) -> None:
        outside.append(route.request.url)
        route.abort()

    def make(**options: Any) -> Page:
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.route(OUTSIDE, block)
        return context.new_page()

    yield make
    for context in contexts:
        # Leaving a page ends its kernel, while closing the context would not.
        for page in context.pages:
            page.goto("about:blank")
        context.close()
    assert not outside, f"The page made outside requests: {outside}"


@pytest.fixture
def page(new_page: Callable[..., Page]) -> Page:
    return new_page()
