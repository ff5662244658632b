"""Every tab fits its window, and a chart in a tab that is opened later has its full size."""

import pytest
from browsing import wait_until
from playwright.sync_api import expect
from workbench_page import open_tab, open_workbench

import ufa_widgets as ufa

# Panels whose content is wider than they are. A .ufa-sheet is meant to scroll sideways.
OVERFLOWING = """() => [document.documentElement,
        ...document.querySelectorAll(".ufa-workbench, .ufa-header, .ufa-column, .ufa-scroll")]
    .filter((element) => element.scrollWidth > element.clientWidth + 1)
    .map((element) => element.className || element.tagName)"""
CHARTS_ARE_FULL = """() => [...document.querySelectorAll(".ufa-chart")].filter((chart) => chart.offsetParent)
    .every((chart) => chart.querySelector(".plotarea_background")?.getBoundingClientRect().width
        > 0.6 * chart.clientWidth)"""
READY = {
    "Flags": ".ufa-flag-chart",
    "Evaluate": ".ufa-table",
    "Rows": ".ufa-because",
    "History": ".ufa-match",
    "Data": ".ufa-column-table",
    "Build": ".ufa-objective",
}


@pytest.mark.parametrize(("width", "height", "theme"), [(1440, 900, "light"), (820, 900, "dark")])
def test_every_tab_fits(study_link, new_page, width, height, theme):
    (path, url), data = study_link, ufa.load_dataset()
    study = ufa.Study(data.frame, data.target, positive=data.positive, validation=0.2, path=path)
    study.set_options(effort="quick")
    study.add_rule("worst_perimeter is high and ...")
    page = new_page(viewport={"width": width, "height": height})
    open_workbench(page, f"{url}&theme={theme}")
    for name, sign in READY.items():
        open_tab(page, name)
        shown = page.locator(f".ufa-body > :not(.ufa-hidden) {sign}").first
        # bqplot draws a chart only while it is in view, and what loads above it can push it out.
        wait_until(lambda shown=shown: shown.scroll_into_view_if_needed() or shown.is_visible(), sign)
        page.wait_for_function(CHARTS_ARE_FULL)
        assert page.evaluate(OVERFLOWING) == [], name
    for part in (".ufa-slider", ".ufa-rule-input", ".ufa-model", ".ufa-total", ".ufa-score"):
        expect(page.locator(part).first).to_be_in_viewport()
    expect(page.locator(".ufa-error")).to_have_count(0)
