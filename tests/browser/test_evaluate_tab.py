"""The Evaluate tab, in a browser."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import ufa_widgets as ufa


def test_compare_set_the_budget_and_cancel(page, study_link):
    path, url = study_link
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(400, 3)).round(1), columns=["lactate", "age", "sodium"])
    frame["died"] = np.where(frame.lactate + frame.age + generator.normal(size=400) > 0.7, "yes", "no")
    study = ufa.Study(frame, "died", positive="yes", validation=0.2, path=path)
    page.goto(url)
    page.get_by_role("tab", name="Evaluate").click()
    tab, head = page.locator(".ufa-evaluate"), page.locator(".ufa-evaluate-head")
    expect(tab.locator("[data-model]")).to_have_count(9)
    expect(tab.locator("[data-model=expert-only]")).to_contain_text("Write a full rule")

    study.add_rule("lactate > 1")
    expect(tab.locator("[data-model=expert-only]")).to_contain_text("1 condition")

    tab.locator(".ufa-budget-chart .dot").last.click()
    expect(tab.locator(".ufa-budgets [aria-current] th")).to_contain_text("24")
    tab.get_by_role("button", name="Use a budget of 4").click()
    expect(tab.locator(".ufa-budgets [aria-current] th")).to_have_text(re.compile(r"^4"))
    expect(head).to_have_attribute("data-status", "done")
    assert study.state.options.budget == 4
    cost = study.solve().validation.cost(1)
    expect(tab.locator("[data-model=joint] td").last).to_have_text(str(cost))

    tab.get_by_label("Check on").select_option("10")
    tab.get_by_role("button", name="Cancel").click()
    expect(head).to_have_attribute("data-status", "stopped")
    expect(tab.locator(".ufa-comparison")).to_contain_text("out of date")
    tab.get_by_role("button", name="Run again").click()
    expect(head).to_have_attribute("data-status", "running")
    tab.get_by_label("Check on").select_option("")
    expect(head).to_have_attribute("data-status", "done")
