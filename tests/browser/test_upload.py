"""From a file as people save it to a first model, with no code."""

import numpy as np
import pandas as pd
from evaluation.known_truth import followed
from playwright.sync_api import expect
from workbench_page import (
    add_rule,
    download,
    open_studies,
    open_tab,
    open_workbench,
    shown_rules,
    wait_for_model,
)

import ufa_widgets as ufa
from ufa_widgets.limits import MAX_UPLOAD_BYTES

MARKUP = "<img src=x onerror=window.hacked=1>"


def clinic(*names):
    generator = np.random.default_rng(1)
    frame = pd.DataFrame({name: generator.normal(50, 8, 300).round(1) for name in names})
    frame["Ausgang"] = np.where(frame[names[0]] + generator.normal(0, 4, 300) > 55, "tot", "lebt")
    return frame


def upload(page, path):
    page.locator(".ufa-start input[type=file]").set_input_files(path)


def start_screen(page, demo):
    page.goto(f"{demo.url}&start=1")
    expect(page.locator(".ufa-start")).to_be_visible()
    expect(page.locator("#ufa-loading")).to_have_count(0)


def test_a_semicolon_file_after_an_oversized_one(demo, page, tmp_path):
    frame = clinic("Größe", "Puls")
    frame.loc[::10, "Puls"] = 999
    frame.to_csv(tmp_path / "klinik.csv", sep=";", decimal=",", index=False, encoding="cp1252")
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(MAX_UPLOAD_BYTES + 1)
    open_workbench(page, demo.url)
    page.get_by_role("button", name="New study").click()
    upload(page, tmp_path / "huge.csv")
    expect(page.locator(".ufa-error")).to_contain_text("too large")

    upload(page, tmp_path / "klinik.csv")
    expect(page.get_by_label("Outcome", exact=True)).to_have_value("Ausgang")
    expect(page.get_by_label("Positive class")).to_contain_text("our guess")
    page.get_by_label("Split", exact=True).select_option("group")
    expect(page.get_by_label("Column to split by")).to_have_value("")
    page.get_by_label("Split", exact=True).select_option("random")
    expect(page.get_by_label("Column to split by")).to_have_count(0)
    page.get_by_role("button", name="Start modelling").click()
    expect(page.locator(".ufa-title")).to_contain_text("Ausgang = tot")
    wait_for_model(page, 0)
    assert shown_rules(page) == list(map(str, ufa.Study(frame, "Ausgang", positive="tot").solve().rules))

    open_tab(page, "Data")
    page.get_by_role("button", name="Treat 999 as missing").click()
    expect(page.get_by_label("Missing codes of Puls")).to_have_value("999")
    page.get_by_role("button", name="Add variable").click()
    expect(page.locator(".ufa-column-table")).to_contain_text("Größe_per_Puls")
    page.get_by_label("Outcome", exact=True).select_option("Größe")
    page.get_by_label("Cut", exact=True).fill("52.5")
    page.get_by_role("button", name="Use this outcome").click()
    expect(page.locator(".ufa-title")).to_contain_text("Größe above 52.5")
    page.get_by_label("Undo").click()
    expect(page.locator(".ufa-title")).to_contain_text("Ausgang = tot")

    page.reload()
    expect(page.locator(".ufa-title")).to_contain_text("klinik.csv")
    expect(page.locator(".ufa-thresholds")).to_contain_text("Größe_per_Puls")


def test_markup_in_a_workbook_is_shown_as_typed_on_every_tab(demo, page, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        clinic("other").to_excel(book, sheet_name="first", index=False)
        clinic(MARKUP, "$5 to $10").replace({"tot": MARKUP}).to_excel(book, sheet_name="second", index=False)
    start_screen(page, demo)
    upload(page, tmp_path / "book.xlsx")
    page.get_by_label("Sheet").select_option("second")
    expect(page.locator(".ufa-start thead")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Start modelling").click()
    expect(page.locator(".ufa-variable")).to_contain_text([MARKUP, "$5 to $10"])
    wait_for_model(page, 0)
    add_rule(page, f"`{MARKUP}` is high # {MARKUP}")
    for name in ("Flags", "Evaluate", "Rows", "History", "Data"):
        open_tab(page, name)
        expect(page.locator(".ufa-body > :not(.ufa-hidden)")).to_contain_text(MARKUP)
    assert page.locator(".ufa-workbench img").count() == 0
    assert page.evaluate("window.hacked") is None


def test_an_ambiguous_file_is_settled_on_the_page_and_a_study_opens(demo, page, tmp_path):
    rows = [f"{n % 9 + 1},{n + 100};{'yes' if n % 9 > 5 else 'no'}" for n in range(100)]
    (tmp_path / "dose.tsv").write_text("\n".join(["dose;sick", *rows]).replace(";", "\t"))
    start_screen(page, demo)
    upload(page, tmp_path / "dose.tsv")
    expect(page.locator(".ufa-start .ufa-error")).to_contain_text("dose")
    page.get_by_label("Decimal mark").select_option(",")
    expect(page.locator(".ufa-start tbody td").first).to_have_text("1.1")

    ufa.Study.from_dataset("tictactoe", path=tmp_path / "saved.ufa")
    upload(page, tmp_path / "saved.ufa")
    expect(page.locator(".ufa-title")).to_contain_text("x_wins = yes")


def test_a_changed_file_continues_the_study_and_the_same_file_offers_it(demo, page, tmp_path):
    frame = clinic("age", "pulse", "salt", "sugar", "weight")
    frame.loc[::10, "salt"] = 999
    frame.to_csv(tmp_path / "first.csv", index=False)
    frame[5:].rename(columns={"pulse": "heart rate"}).drop(columns="sugar").to_csv(
        tmp_path / "second.csv", index=False
    )
    start_screen(page, demo)
    upload(page, tmp_path / "first.csv")
    page.get_by_text("How the file is read").first.click()
    page.get_by_label("Missing codes").fill("999")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Start modelling").click()
    wait_for_model(page, 0)
    for text in ("pulse > 60", "sugar > 70"):
        add_rule(page, text)
    open_studies(page)
    upload(page, tmp_path / "first.csv")
    expect(page.locator(".ufa-offer")).to_contain_text("already have a study of this table")
    upload(page, tmp_path / "second.csv")
    expect(page.locator(".ufa-offer")).to_contain_text(
        "295 rows as before (0 with changed cells), 0 new and 5 gone"
    )
    expect(page.get_by_label("New name of pulse")).to_have_value("heart rate")
    page.get_by_role("button", name="Carry over my work").click()
    expect(page.locator(".ufa-line")).to_have_count(1)
    expect(page.locator(".ufa-line")).to_contain_text("`heart rate` > 60")
    add_rule(page, "age > 70")
    page.reload()
    expect(page.locator(".ufa-pending")).to_contain_text("sugar > 70")
    page.get_by_role("button", name="Dealt with").click()
    expect(page.locator(".ufa-pending")).to_have_count(0)


def test_a_table_with_follow_up_becomes_a_card(page, demo, tmp_path):
    frame = followed(np.random.default_rng(0), 3000, competing=True)[["age", "marker", "days", "event"]]
    frame.assign(event=frame.event.map({0: "censored", 1: "relapse", 2: "other"})).to_csv(
        tmp_path / "t.csv", index=False
    )
    open_studies(open_workbench(page, demo.url))
    upload(page, tmp_path / "t.csv")
    start = page.locator(".ufa-start")
    start.get_by_label("Outcome", exact=True).select_option("days")
    start.get_by_role("button", name="Predict event within a set time").click()
    expect(start).to_contain_text("days looks like how long each row was followed. Is it?")
    start.get_by_label("Positive class").select_option("relapse")
    expect(start.get_by_label("What other means")).to_have_value("competing")
    expect(start.get_by_label("Horizon")).to_have_value("3 years")
    start.get_by_label("Horizon").fill("20 years")
    start.get_by_role("button", name="Start modelling").click()
    expect(page.locator(".ufa-error:visible")).to_contain_text("support a horizon of up to")
    start.get_by_label("Horizon").fill("5 years")
    start.get_by_role("button", name="Start modelling").click()
    expect(page.locator(".ufa-title")).to_contain_text("event = relapse within 5 years")
    open_tab(page, "Data")
    page.get_by_label("Horizon").fill("2 years")
    page.get_by_role("button", name="Use this outcome").click()
    wait_for_model(page, 1)
    open_tab(page, "Rows")
    page.get_by_role("button", name="censored").click()
    expect(page.locator(".ufa-rows .ufa-sheet")).to_contain_text("censored at")
    open_tab(page, "Evaluate")
    page.get_by_role("button", name="Time", exact=True).click()
    expect(page.locator(".ufa-curves")).to_contain_text("Cumulative incidence within 2 years")
    assert "event = relapse within 2 years" in download(page, "Card").read_text(encoding="utf-8")
