"""Two screens on one study, private visitors, reloads, history and downloads."""

import re
import sqlite3

import pandas as pd
import pytest
from browsing import served
from playwright.sync_api import expect
from workbench_page import (
    add_rule,
    download,
    open_tab,
    open_workbench,
    shown_rules,
    step_number,
    wait_for_model,
)

import ufa_widgets as ufa
from ufa_widgets.rules.words import labelled


def test_two_pages_share_a_study_and_a_third_has_its_own(demo, new_page):
    first = open_workbench(new_page(), demo.url)
    first.get_by_label("Your name").fill("Expert <b>")
    first.keyboard.press("Enter")
    link = first.locator(".ufa-share").input_value()
    assert re.search(r"study=[0-9a-f]{32}", link)
    second, third = open_workbench(new_page(), link), open_workbench(new_page(), demo.url)

    half_typed = second.locator(".ufa-rule-input input")
    half_typed.fill("glucose > 7")
    add_rule(first, "heart_rate > 130 [required]")
    wait_for_model(second, step_number(first))
    expect(second.locator(".ufa-news")).to_contain_text("Expert <b>: Added the rule heart_rate > 130")
    assert shown_rules(second) == shown_rules(first)
    expect(half_typed).to_have_value("glucose > 7")
    expect(third.locator(".ufa-line")).to_have_count(2)

    first.reload()
    expect(first.locator(".ufa-line")).to_have_count(3)
    expect(first.get_by_label("Your name")).to_have_value("Expert <b>")
    wait_for_model(first)
    model = ufa.RuleSetClassifier.load(download(first, "Model as JSON"))
    columns = ufa.Study.from_dataset("sepsis").session.journal.plan().workspace.columns
    with_units = [" and ".join(labelled(c, columns) for c in rule.conditions) for rule in model.rules_]
    assert with_units == shown_rules(second)

    guest = third.get_by_label("Your name").input_value()
    third.reload()
    expect(third.get_by_label("Your name")).to_have_value(guest)
    third.goto(demo.url + "&study=../../outside")
    expect(third.locator(".ufa-error")).to_contain_text("names no study")


@pytest.mark.long
def test_history_rows_reveal_and_hand_over(page, tmp_path):
    # Few columns, since the report learns the model 200 times.
    frame = ufa.load_dataset().frame[["mean_symmetry", "mean_area", "diagnosis"]][:300]
    X = frame.drop(columns="diagnosis")
    frame.to_csv(tmp_path / "cohort.csv", index=False)
    with served("cohort.csv", "--target", "diagnosis", cwd=tmp_path) as server:
        open_workbench(page, server.url)
        study = ufa.Study.open(tmp_path / "cohort.ufa")
        original = shown_rules(page)
        add_rule(page, "mean_symmetry > 0.2 [required]")

        page.locator(".ufa-validation").get_by_role("button", name="false alarm").click()
        expect(page.locator(".ufa-rows .ufa-pager")).to_contain_text(
            f"of {study.solve().training.false_alarms} row"
        )
        expect(page.locator("td.ufa-because").first).to_contain_text("hold")
        expect(page.get_by_label("Part of the data")).not_to_contain_text("Test")

        open_tab(page, "History")
        page.get_by_label("Reason for step 1").fill("Seen in clinic")
        page.keyboard.press("Enter")
        page.get_by_label("Snapshot name").fill("with symmetry")
        page.keyboard.press("Enter")
        start = page.locator(".ufa-steps tr[data-key='0']")
        expect(page.locator(".ufa-snapshots")).to_contain_text("with symmetry")
        start.get_by_role("button", name="Compare").click()
        expect(page.locator(".ufa-comparison")).to_contain_text(
            f"{len(study.compare(0).changed)} predictions changed"
        )
        start.get_by_role("button", name="Restore").click()
        open_tab(page, "Build")
        wait_for_model(page, 3)
        assert shown_rules(page) == original

        expect(page.locator(".ufa-validation .ufa-tiles")).to_have_count(1)
        page.get_by_role("button", name="Reveal…").click()
        page.get_by_role("button", name="Reveal the test figures").click()
        expect(page.locator(".ufa-validation .ufa-tiles")).to_have_count(2)

        page.get_by_text("Export", exact=True).click()
        page.get_by_role("button", name="Report").click()
        page.locator(".ufa-reporting").get_by_role("button", name="Cancel").click()
        expect(page.locator(".ufa-reporting")).to_have_count(0)
        report = download(page, "Report").read_text(encoding="utf-8")
        assert "Seen in clinic" in report and "revealed <b>1 time</b>" in report
        predicted = study.solve().model.predict(X).tolist()
        with sqlite3.connect(":memory:") as database:
            X.to_sql("cases", database)
            rows = database.execute(download(page, "Model as SQL").read_text())
            assert [label for label, *_ in rows] == predicted
        assert "def predict(row)" in download(page, "Model as Python").read_text()
        assert "Subject To" in download(page, "Integer program").read_text()
        assert "def rebuild(frame)" in download(page, "Script").read_text()
        assert ufa.Study.open(download(page, "Study, with")).state == study.state
        with page.expect_download() as started:
            page.locator(".ufa-export input[type=file]").set_input_files(tmp_path / "cohort.csv")
        assert pd.read_csv(started.value.path()).prediction.tolist() == predicted
        page.get_by_role("button", name="Now learn from all").click()
        expect(page.locator(".ufa-validation")).to_contain_text("Before that, the model caught")
        add_rule(page, "mean_area > 900")
        expect(page.locator(".ufa-validation .ufa-tiles")).to_have_count(1)

    frame.iloc[10:].to_csv(tmp_path / "cohort.csv", index=False)
    with served("cohort.csv", "--target", "diagnosis", cwd=tmp_path) as server:
        open_workbench(page, server.url)
        add_rule(page, "mean_area > 2000")
        page.get_by_role("button", name="Carry over").click()
        expect(page.locator(".ufa-line").last).to_contain_text("mean_area > 900")
        carried = ufa.Study.open(download(page, "Study, with"))
        assert "revealed <b>1 time</b>" in carried.report(resamples=2)
