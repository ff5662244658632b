"""The live loop, on real Voila."""

import re

import numpy as np
import pandas as pd
import pytest
from browsing import served
from playwright.sync_api import expect
from workbench_page import (
    add_rule,
    drag_and_watch,
    open_tab,
    open_workbench,
    shown_rules,
    step_number,
    type_rule,
    wait_for_model,
)

import ufa_widgets as ufa


def test_the_loop_from_slider_and_rules_to_model(demo, page):
    open_workbench(page, demo.url + "&dataset=breast_cancer")
    study = ufa.Study.from_dataset()
    assert shown_rules(page) == list(map(str, study.solve().rules))
    expect(page.locator(".ufa-similarity")).to_contain_text("Kept 2 of your 2 rules")
    assert step_number(page) == len(study.history) - 1, "opening the page must not edit the study"

    drag_and_watch(page)
    page.locator(".ufa-slider-high .noUi-handle").first.focus()
    expect(page.get_by_role("slider", name="worst_perimeter: high slider")).to_be_focused()
    value = float(page.get_by_label("High threshold of worst_perimeter").first.input_value())
    study.set_threshold("worst_perimeter", above=value, inclusive=True)
    for text in ("area_error > 50 and mean_concavity > 0.05", "mean_smoothness > ? and ..."):
        add_rule(page, text)
        study.add_rule(text)
    result = study.solve()
    assert shown_rules(page) == list(map(str, result.rules))
    expect(page.locator(".ufa-score")).to_have_text(f"{result.similarity.score:.2f}")
    expect(page.locator(".ufa-model .ufa-badge")).to_have_text(list(result.origins))
    expect(page.locator(".ufa-rule-input input")).to_have_value("")

    step = step_number(page)
    type_rule(page, "mean_radus > 15")
    expect(page.locator(".ufa-error")).to_contain_text("Did you mean 'mean_radius'?")
    expect(page.locator(".ufa-rule-input input")).to_have_value("mean_radus > 15")
    type_rule(page, "mean_radius > 20 and mean_radius < 10")
    expect(page.locator(".ufa-error")).to_contain_text("contradict")
    type_rule(page, "mean_concavity > 0.05 and area_error > 50")
    expect(page.locator(".ufa-error")).to_contain_text("already in your list")
    page.get_by_label("Low threshold of worst_perimeter").first.fill("1000")
    page.keyboard.press("Enter")
    expect(page.locator(".ufa-banner .ufa-error")).to_contain_text("cannot cross")
    assert step_number(page) == step


def test_a_dropped_rule_says_why_and_one_click_keeps_it(demo, page):
    open_workbench(page, demo.url)
    page.get_by_label("Variable", exact=True).select_option("sodium")
    page.get_by_label("Test", exact=True).select_option(label="below")
    page.get_by_label("Value", exact=True).fill("136")
    page.keyboard.press("Enter")
    expect(page.locator(".ufa-preview")).to_contain_text(re.compile(r"sodium < 136 mmol/L\s+covers \d+ rows"))
    page.get_by_role("button", name="Add", exact=True).click()

    line = page.locator(".ufa-line").nth(2)
    expect(line).to_contain_text("dropped")
    expect(line).to_contain_text(re.compile(r"adds [\d.]+ errors"))
    line.get_by_role("button", name="Keep it").first.click()
    expect(line.locator(".ufa-badge")).to_have_text("! kept")
    expect(page.locator(".ufa-model")).to_contain_text("sodium < 136")

    line.get_by_role("button", name="Edit").click()
    expect(page.get_by_label("Rule", exact=True)).to_be_focused()
    page.keyboard.press("Escape")
    line.get_by_role("button", name="Edit").click()
    page.get_by_label("Rule", exact=True).fill("sodium < 132")
    page.keyboard.press("Enter")
    expect(page.get_by_label("New rule")).to_be_focused()
    expect(page.locator(".ufa-model")).to_contain_text("sodium < 132")
    line.get_by_label("Use this rule").click()
    expect(page.locator(".ufa-model")).not_to_contain_text("sodium < 132")
    line.get_by_role("button", name="Delete").click()
    expect(page.locator(".ufa-line")).to_have_count(2)
    page.get_by_label("Undo").click()
    expect(page.locator(".ufa-line")).to_have_count(3)

    for index in (0, 1):
        page.locator(".ufa-line").nth(index).get_by_label("required").click()
    page.get_by_label("Budget", exact=True).fill("1")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Set the budget to 3").click()
    expect(page.locator(".ufa-model .ufa-rule")).to_have_count(2)


def test_a_condition_survives_the_pickers_and_a_comma_is_a_decimal_mark(page, study_link):
    path, url = study_link
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(110, 9, (600, 2)).round(1), columns=["sugar", "pulse"])
    frame = frame.assign(race=generator.choice(["asian", "black", "white"], 600), sick=frame.pulse > 115)
    frame.to_csv(table := path.with_suffix(".csv"), sep=";", decimal=",", index=False)
    study = ufa.Study(ufa.read_table(table), "sick", validation=0.2, path=path)
    study.add_rule("race in (black, asian) and sugar > 1.1 * pulse [required]  # known")
    before = study.rules[0]
    open_workbench(page, url).locator(".ufa-line").get_by_role("button", name="Edit").click()
    for name in ("race", "sugar"):
        page.locator(".ufa-chip", has_text=name).click()
        page.get_by_role("button", name="Insert").click()
        expect(page.locator(".ufa-chip")).to_have_count(2)
    page.get_by_label("Variable", exact=True).select_option("pulse")
    page.get_by_label("Test", exact=True).select_option("<")
    page.get_by_label("Value", exact=True).fill("110,5")
    page.get_by_role("button", name="Save", exact=True).click()
    wait_for_model(page, 2)
    after = study.rules[0]
    assert ufa.RuleSet.parse(after.text) == ufa.RuleSet.parse(before.text + " and pulse < 110.5")
    assert (after.required, after.note) == (True, "known")
    expect(page.locator(".ufa-entry")).not_to_contain_text("already in your list")
    add_rule(page, "sugar > 120,5")
    assert study.rules[1].text == "sugar > 120.5"

    open_tab(page, "Data")
    codes = page.get_by_label("Missing codes of sugar")
    codes.fill("none at all")
    codes.press("Enter")
    expect(page.locator(".ufa-banner .ufa-error")).to_be_visible()
    expect(codes).to_have_value("")


def test_two_edits_during_a_solve_give_only_the_newest_model(page, study_link):
    path, url = study_link
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(4000, 12)).round(2), columns=list("abcdefghijkl"))
    frame["sick"] = np.where(frame.a + frame.b * frame.c + generator.normal(size=4000) > 0.5, "yes", "no")
    study = ufa.Study(frame, "sick", positive="yes", path=path)
    open_workbench(page, url)
    page.evaluate(
        """() => { window.finished = new Set(); new MutationObserver(() => {
            const { status, step } = document.querySelector(".ufa-status").dataset;
            if (status === "solved") finished.add(step);
        }).observe(document.body, { subtree: true, attributes: true }); }"""
    )
    study.set_options(effort="thorough", style="free", budget=40)
    expect(page.locator(".ufa-status[data-step='1']")).to_have_attribute("data-status", "solving")
    type_rule(page, "k > 2 [required]")
    expect(page.locator(".ufa-status[data-step='2']")).to_have_attribute("data-status", "solving")
    study.set_options(effort="quick", budget=5)
    wait_for_model(page, 3)
    assert set(page.evaluate("[...finished]")) - {"0"} == {"3"}
    assert shown_rules(page) == list(map(str, study.solve().rules))


def test_a_table_without_numbers_gets_a_full_workbench(demo, page):
    open_workbench(page, demo.url + "&dataset=tictactoe")
    expect(page.locator(".ufa-slider")).to_have_count(0)
    expect(page.locator(".ufa-similarity")).to_contain_text("Add a rule of your own")
    expect(page.locator(".ufa-similarity")).to_contain_text("Similarity to the true rules")
    page.get_by_role("button", name="Make it a rule").first.click()
    expect(page.locator(".ufa-line")).to_have_count(1)


def test_quick_opening_and_searching_edit_nothing(demo, page):
    open_workbench(page, demo.url)
    step, search = step_number(page), page.get_by_label("Find a variable")
    for _ in range(6):
        page.locator(".ufa-variable[aria-expanded=false]").last.click()
    expect(page.locator(".ufa-variable")).to_have_count(15)
    for word in ("rate", "in", "te", "glucose"):
        search.fill("")
        search.press_sequentially(word, delay=80)
    expect(page.locator(".ufa-card:visible h3")).to_have_text(["glucose (mg/dL)"])
    expect(page.locator(".ufa-slider:visible")).to_have_count(2)
    add_rule(page, "glucose > 200")
    assert step_number(page) == step + 1


def test_option_sliders_keep_every_key_and_refused_values_go_back(demo, page):
    open_workbench(page, demo.url)
    budget = page.get_by_label("Budget", exact=True)
    step, before = step_number(page), budget.input_value()
    page.get_by_label("Budget slider").evaluate(
        """(slider) => { for (let key = 0; key < 4; key++) {
            slider.stepUp();
            for (const name of ["input", "change"]) slider.dispatchEvent(new Event(name, { bubbles: true }));
        } }"""
    )
    wait_for_model(page, step + 1)
    expect(budget).to_have_value(str(int(before) + 4))
    page.get_by_label("Undo").click()
    expect(budget).to_have_value(before)

    budget.fill("0")
    budget.press("Enter")
    expect(page.locator(".ufa-banner .ufa-error")).to_contain_text("whole number")
    expect(budget).to_have_value(before)


def test_from_a_table_to_a_list_of_findings_with_pickers_and_buttons(page, public_path, tmp_path):
    pd.read_csv(public_path("gusto"))[::10].to_csv(tmp_path / "gusto.csv", index=False)
    with served("gusto.csv", cwd=tmp_path) as server:
        open_workbench(page, server.url)
        study = ufa.Study.open(tmp_path / "gusto.ufa")
        page.get_by_label("A list of single findings").check()
        page.get_by_label("Goal", exact=True).select_option(label="Catch at least")
        page.get_by_label("Catch at least").fill("97")
        page.keyboard.press("Enter")
        wait_for_model(page, 3)
        rejected = shown_rules(page)[0]
        page.get_by_role("button", name="Reject").first.click()
        page.get_by_label("Reason for rejecting").fill("Unreliable")
        page.keyboard.press("Enter")
        wait_for_model(page, 4)
        page.get_by_label("Variable", exact=True).select_option("shock")
        page.get_by_label("Value", exact=True).select_option("yes")
        page.get_by_role("button", name="Add", exact=True).click()
        wait_for_model(page, 5)
        result = study.solve()
        assert shown_rules(page) == list(map(str, result.rules))
        assert "shock = yes" in shown_rules(page) and rejected not in shown_rules(page)
        assert result.training.sensitivity.value >= 0.97 and study.history[4].reason == "Unreliable"
        held_out = page.locator(".ufa-validation").get_by_text(f"caught: {result.validation.caught} of")
        expect(held_out).to_be_in_viewport()


@pytest.fixture
def eager_link(tmp_path):
    """Like `study_link`, on a server that starts the slow extras at once."""
    with served(env={"UFA_WIDGETS_REST_SECONDS": "0", "UFA_WIDGETS_HOME": str(tmp_path)}) as server:
        (tmp_path / "studies").mkdir(mode=0o700, exist_ok=True)
        yield tmp_path / "studies" / f"cohort-{'a' * 32}.ufa", f"{server.url}&study={'a' * 32}"


def test_the_curve_other_models_and_ideas_are_one_click_each(page, eager_link):
    path, url = eager_link
    data = ufa.load_dataset()
    frame = data.frame[["mean_radius", "mean_texture", "mean_concavity", "mean_area", data.target]]
    study = ufa.Study(frame, data.target, positive=data.positive, validation=0.2, path=path)
    study.set_options(budget=3, effort="quick")
    open_workbench(page, url)
    page.get_by_role("button", name="Take the tour").last.click()
    for _ in range(5):
        expect(page.locator(".ufa-tour .ufa-primary")).to_be_focused()
        stop = page.locator(".ufa-tour").get_attribute("data-stop")
        page.keyboard.press("Enter")
        expect(page.locator(f"[data-stop={stop}]")).to_have_count(0)
    expect(page.locator(".ufa-model")).to_contain_text("% of refits")
    page.locator(".ufa-point").first.focus()
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    wait_for_model(page, 2)
    assert shown_rules(page) == list(study.state.adopted.rules)
    page.get_by_label("Undo").click()
    wait_for_model(page, 3)
    page.get_by_role("button", name="Other good models").click()
    page.get_by_role("button", name="Use this model").first.click()
    wait_for_model(page, 4)
    assert shown_rules(page) == list(study.state.adopted.rules)
    expect(page.locator(".ufa-model mark").first).to_be_visible()
    page.get_by_role("button", name="Require it").first.dblclick()
    wait_for_model(page, 5)
    assert len(study.rules) == 1 and study.rules[0].text in shown_rules(page)
    page.reload()
    wait_for_model(page, 5)
    expect(page.locator(".ufa-tour")).to_have_count(0)


def test_a_goal_on_a_small_table_is_borne_out_or_said_to_be_out_of_reach(page, study_link):
    path, url = study_link
    frame = ufa.load_dataset().frame[["mean_radius", "mean_texture", "diagnosis"]][:400]
    ufa.Study(frame, "diagnosis", positive="malignant", path=path).set_options(
        min_sensitivity=0.8, effort="quick"
    )
    open_workbench(page, url)
    expect(page.locator(".ufa-support")).to_contain_text("can support")
    expect(page.locator(".ufa-outlook")).to_contain_text(re.compile("80% is met.*by cross-validation"))
    page.locator(".ufa-goal input").fill("99.9")
    page.keyboard.press("Enter")
    expect(page.locator(".ufa-caution")).to_contain_text("cannot be promised")
    expect(page.locator(".ufa-validation .ufa-tiles")).to_be_visible()
    expect(page.locator(".ufa-outlook")).to_have_count(0)
    expect(page.locator(".ufa-goal input")).to_have_value("99.9")
