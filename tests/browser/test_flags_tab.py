"""The Flags tab, in a browser."""

import re

import numpy as np
import pandas as pd
import pytest
from browsing import drag, wait_until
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
    for head in (".ufa-flags-head", ".ufa-score-head"):
        expect(page.locator(head)).to_have_attribute("data-status", "done")
    return page.locator(".ufa-flags")


def shows_the_score(tab, study):
    result = study.solve_points()
    expect(tab.locator(".ufa-items .ufa-rule")).to_have_text(list(map(str, result.rules)))
    for box, points in zip(tab.locator(".ufa-items .ufa-number").all(), result.points, strict=True):
        expect(box).to_have_value(f"{points:+d}")
    expect(tab.locator(".ufa-cutoff")).to_contain_text(f"{result.cutoff} or more")
    expect(tab.locator(".ufa-tiles").first).to_contain_text(f"caught: {result.validation.caught} of")


def test_each_form_reveals_and_lists_its_own_rows(page, tab, study):
    reveal = page.get_by_role("button", name="Final test: Reveal…")
    expect(reveal).to_have_count(0)
    tab.get_by_label("Hand over").select_option("points")
    reveal.click()
    page.get_by_role("button", name="Reveal the test figures").click()
    expect(tab.locator(".ufa-test")).to_contain_text(f"caught: {study.reveal_test().caught} of")
    for name, result in (("Flags", study.solve_points()), ("Build", study.solve())):
        page.get_by_role("tab", name=name).click()
        expect(reveal).to_have_count(0)
        page.get_by_role("button", name=f"caught: {result.validation.caught} of").first.click()
        expect(page.get_by_label("Model to look at")).to_have_value("points" if name == "Flags" else "rules")
        expect(page.locator(".ufa-rows .ufa-model-rule .ufa-rule")).to_have_text(list(map(str, result.rules)))
    page.get_by_role("tab", name="Build").click()
    page.get_by_role("button", name="Hand over these rules instead").click()
    expect(reveal).to_be_visible()


def test_the_expert_answers_the_score_by_keyboard(page, tab, study):
    shows_the_score(tab, study)
    expect(tab.locator(".ufa-calibration .ufa-mark-validation").first).to_be_visible()

    tab.get_by_label("Pick a condition").select_option("ward = icu")
    expect(tab.get_by_label("New item", exact=True)).to_have_value("ward = icu")
    tab.get_by_label("Pick a condition").select_option("lactate is high")
    expect(tab.get_by_label("New item", exact=True)).to_have_value("ward = icu and lactate is high")
    tab.get_by_label("New item", exact=True).press("Enter")
    own = tab.locator(".ufa-item", has_text="yours")
    own.get_by_role("textbox").fill("4")
    page.keyboard.press("Enter")
    expect(own).to_contain_text(re.compile("fixed.*This gives .* in validation", re.DOTALL))
    expect(tab.locator(".ufa-score-similarity")).to_contain_text(
        f"{study.solve_points().similarity.score:.2f}"
    )

    tab.get_by_role("button", name=f"Reject `{MARKUP}`").first.press("Enter")
    expect(tab.get_by_label("Reason for rejecting")).to_be_focused()
    page.keyboard.type("Not measured here\n")
    expect(tab.locator(".ufa-item-out")).to_contain_text(MARKUP)
    assert study.history[-1].reason == "Not measured here"
    shows_the_score(tab, study)

    tab.get_by_label("Most points for an item").fill("1")
    page.keyboard.press("Enter")
    expect(tab.locator(".ufa-error")).to_contain_text("Raise the most points for an item")
    tab.locator(".ufa-item-out", has_text="not in use").get_by_role("button").press("Enter")
    expect(tab.locator(".ufa-cutoff")).to_contain_text("or more of these")
    expect(tab.locator("img")).to_have_count(0)

    tab.get_by_label("Hand over").select_option("points")
    wait_until(lambda: study.state.form == "points", "the form")
    page.get_by_role("tab", name="Rows").click()
    expect(page.locator("td.ufa-because").first).to_contain_text("the cutoff is")


def test_a_case_gets_one_answer_from_each_model(tab, study):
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
    told = study.solve_points().model.explain(pd.DataFrame({"lactate": [9], MARKUP: [40], "ward": [None]}))
    expect(case.locator("[data-form=points]")).to_contain_text(f"score: flagged {told.total[0]} points")
    expect(case.locator("[data-form=rules]")).to_contain_text(
        re.compile("rules: flagged.*load > 0.2", re.DOTALL)
    )
    case.get_by_label("lactate").fill("inf")
    expect(tab.locator(".ufa-error")).to_contain_text("“inf” is not a number")
    expect(case.locator(".ufa-answer")).to_have_count(0)


def test_flags_follow_a_threshold_and_the_correction_and_the_score_a_held_slider(page, tab, study):
    study.set_threshold("lactate", above=4.55)
    expect(tab.locator(".ufa-flag", has_text="your threshold")).to_contain_text("above 4.55")
    tab.get_by_label("Guard against chance").select_option("bonferroni")
    expect(tab.locator(".ufa-note", has_text="Not significant")).to_contain_text("lactate > 4.55")
    assert study.state.correction == "bonferroni"

    study.set_options(forbidden=["lactate", MARKUP, "ward"])
    expect(tab.locator(".ufa-empty")).to_contain_text("Flags need numeric variables")
    expect(tab.locator(".ufa-points .ufa-note")).to_contain_text("no variable is available")
    study.restore(0)
    expect(tab.locator(".ufa-flag").first).to_be_visible()

    study.add_item("lactate is high")
    own = tab.locator(".ufa-item", has_text="yours")
    own.get_by_role("button", name="Sliders").click()
    before = own.locator(".ufa-rule").inner_text()
    drag(page, tab.locator(".ufa-slider-high"), 0.6, release=False)
    expect(own.locator(".ufa-rule")).not_to_have_text(before)
    page.mouse.up()
    wait_until(lambda: study.state.thresholds, "the edit")
    wait_until(
        lambda: own.locator(".ufa-rule").inner_text() == str(study.thresholds("lactate")[1]), "its score"
    )
