"""The Flags tab, in a browser."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import ufa_widgets as ufa

MARKUP = "<img src=x> BP"


@pytest.fixture
def study(study_link):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"lactate": generator.normal(3, 1, 400), MARKUP: generator.normal(80, 10, 400)}
    ).round(1)
    frame["died"] = np.where(
        frame.lactate - frame[MARKUP] / 10 + generator.normal(size=400) > -4.5, "yes", "no"
    )
    frame["ward"] = generator.choice(["icu", "other"], 400)
    return ufa.Study(frame, "died", positive="yes", validation=0.2, path=study_link[0])


@pytest.fixture
def tab(page, study_link, study):
    page.goto(study_link[1])
    page.get_by_role("tab", name="Flags").click()
    expect(page.locator(".ufa-flags-head")).to_have_attribute("data-status", "done")
    return page.locator(".ufa-flags")


def test_a_case_gets_the_answer_of_the_model_in_view(tab, study):
    tab.get_by_label("Rows in the chart").select_option("validation")
    expect(tab.locator(".ufa-flag-chart .dot")).to_have_count(80)
    tab.locator(".ufa-flag-chart .dot").last.click()
    case = tab.locator(".ufa-case")
    expect(case).to_contain_text("Recorded: died = yes")
    study.add_variable("load", f"lactate / `{MARKUP}`")
    study.add_rule("load > 0.2", required=True)
    expect(tab.locator(".ufa-flag", has_text="load").first).to_be_attached()
    expect(case).to_contain_text("Recorded: died = yes")  # a partner's edit leaves the picked row
    case.get_by_role("button", name="Try other values").click()
    expect(case.get_by_label("lactate")).not_to_have_value("")

    case.get_by_label("lactate").fill("9")
    case.get_by_label(MARKUP).fill("40")
    expect(case.locator(".ufa-answer")).to_contain_text(re.compile("died = yes.*load > 0.2", re.DOTALL))
    study.set_options(form="points")
    told = study.solve_points().model.explain(pd.DataFrame({"lactate": [9], MARKUP: [40], "ward": [None]}))
    expect(case.locator("[data-form=points]")).to_contain_text(f"{told.total[0]} points")
    case.get_by_label("lactate").fill("-5")
    expect(case).to_contain_text("Outside the training range: lactate")
    case.get_by_label("lactate").fill("inf")
    expect(tab.locator(".ufa-error")).to_contain_text("“inf” is not a number")
    expect(case.locator(".ufa-answer")).to_have_count(0)


def test_flags_follow_a_threshold_and_the_correction(tab, study):
    study.set_threshold("lactate", above=4.55)
    expect(tab.locator(".ufa-flag", has_text="your threshold")).to_contain_text("above 4.55")
    tab.get_by_label("Guard against chance").select_option("bonferroni")
    expect(tab.locator(".ufa-note", has_text="Not significant")).to_contain_text("lactate > 4.55")
    assert study.state.correction == "bonferroni"

    study.set_options(forbidden=["lactate", MARKUP, "ward"])
    expect(tab.locator(".ufa-empty")).to_contain_text("Flags need numeric variables")
    study.restore(0)
    expect(tab.locator(".ufa-flag").first).to_be_visible()
