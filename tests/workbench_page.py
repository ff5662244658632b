"""What a user does on the workbench, for the browser tests."""

import re

from browsing import drag
from playwright.sync_api import expect


def open_workbench(page, url):
    page.goto(url)
    expect(page.locator(".ufa-card:visible").first).to_be_visible()
    expect(page.locator("#ufa-loading")).to_have_count(0)
    wait_for_model(page)
    return page


def step_number(page):
    return int(page.locator(".ufa-status").first.get_attribute("data-step"))


def wait_for_model(page, step=None):
    """Wait for the final model, of the given step if there is one."""
    at_step = "" if step is None else f"[data-step='{step}']"
    expect(page.locator(f".ufa-status[data-status=solved]{at_step}").first).to_be_visible()


def type_rule(page, text):
    page.locator(".ufa-rule-input input").first.fill(text)
    page.keyboard.press("Enter")


def add_rule(page, text):
    step = step_number(page)
    type_rule(page, text)
    wait_for_model(page, step + 1)


def drag_and_watch(page):
    """The first card's variable is in a rule as “high”, so the objective must follow its slider."""
    tail, total = page.locator(".ufa-tail-high").first, page.locator(".ufa-total").first
    before, step = (tail.inner_text(), total.inner_text()), step_number(page)
    drag(page, page.locator(".ufa-slider-high").first, 0.33, release=False)
    expect(tail).not_to_have_text(before[0], use_inner_text=True)
    expect(total).not_to_have_text(before[1])
    page.mouse.up()
    expect(page.locator(".ufa-status").first).not_to_have_attribute("data-step", str(step))
    wait_for_model(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    expect(page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")


def shown_rules(page):
    texts = page.locator(".ufa-model .ufa-rule").all_inner_texts()
    return [re.sub(r"\s+", " ", text) for text in texts]


def download(page, words):
    if not page.locator(".ufa-export .ufa-menu[open]").count():
        page.get_by_text("Export", exact=True).click()
    with page.expect_download(timeout=180_000) as started:  # a report refits 200 times
        page.get_by_role("button", name=words).first.click()
    return started.value.path()


def open_studies(page):
    page.get_by_role("button", name="Studies").click()
    expect(page.locator(".ufa-start")).to_be_visible()
