"""The Flags tab, in a browser."""

import re

import numpy as np
import pandas as pd
import pytest
from browsing import served
from playwright.sync_api import expect

import ufa_widgets as ufa

MARKUP = "<img src=x> BP"


@pytest.fixture(scope="module")
def study_file(tmp_path_factory):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"lactate": generator.normal(3, 1, 400), MARKUP: generator.normal(80, 10, 400)}
    ).round(1)
    frame["died"] = np.where(
        frame.lactate - frame[MARKUP] / 10 + generator.normal(size=400) > -4.5, "yes", "no"
    )
    path = tmp_path_factory.mktemp("flags") / "cohort.ufa"
    ufa.Study(frame, "died", path=path)
    return path


@pytest.fixture(scope="module")
def server(study_file):
    with served(study_file) as running:
        yield running


@pytest.fixture
def tab(page, server):
    page.goto(server.url)
    page.get_by_role("tab", name="Flags").click()
    expect(page.locator(".ufa-flags-head")).to_have_attribute("data-status", "done")
    return page.locator(".ufa-flags")


def test_rows_new_cases_and_points(tab):
    expect(tab.locator(".ufa-flag", has_text=MARKUP).first).to_contain_text(
        re.compile(r"Validation [\d.]+% of")
    )
    expect(tab.locator("img")).to_have_count(0)

    tab.get_by_label("Rows in the chart").select_option("validation")
    expect(tab.locator(".ufa-flag-chart .dot")).to_have_count(80)
    tab.locator(".ufa-flag-chart .dot").last.click()
    expect(tab.locator(".ufa-case")).to_contain_text("Recorded: died = yes")
    tab.get_by_role("button", name="Try other values").click()
    expect(tab.get_by_label("lactate")).not_to_have_value("")

    tab.get_by_label("lactate").fill("9")
    tab.get_by_label(MARKUP).fill("40")
    expect(tab.locator(".ufa-case-result")).to_contain_text("2 high-risk")
    expect(tab.locator(".ufa-case-result")).to_contain_text("predicts died = yes")
    tab.get_by_label("lactate").fill("lots")
    expect(tab.locator(".ufa-error")).to_contain_text("'lots' is not a number")

    tab.get_by_role("button", name="Points table").click()
    expect(tab.locator(".ufa-points")).to_contain_text("20")


def test_flags_follow_a_threshold_and_the_correction(tab, study_file):
    study = ufa.Study.open(study_file)
    study.set_threshold("lactate", above=4.25)
    expect(tab.locator(".ufa-flag", has_text="your threshold")).to_contain_text("above 4.25")

    study.set_threshold("lactate", above=4.55)
    expect(tab.locator(".ufa-flag", has_text="your threshold")).to_contain_text("above 4.55")
    tab.get_by_label("Guard against chance").select_option("bonferroni")
    expect(tab.locator(".ufa-note")).to_contain_text("lactate > 4.55")

    study.set_options(forbidden=["lactate", MARKUP])
    expect(tab.locator(".ufa-empty")).to_contain_text("Flags need numeric variables")
    study.restore(0)
    expect(tab.locator(".ufa-flag").first).to_be_visible()
