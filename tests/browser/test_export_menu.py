"""The Export menu: the model for other programs, and predictions for next month's file."""

import openpyxl
import pandas as pd
from playwright.sync_api import expect
from workbench_page import download, open_workbench

import ufa_widgets as ufa


def write_workbook(path, frame):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["Extract of the ward", "See the next sheet"]}).to_excel(
            book, sheet_name="Notes"
        )
        frame.to_excel(book, sheet_name="Visits", index=False)


def test_downloads_and_next_months_workbook(page, study_link, tmp_path):
    path, link = study_link
    frame = ufa.load_dataset("sepsis").frame[["age", "lactate", "confused", "died"]]
    write_workbook(tmp_path / "may.xlsx", frame[:600])
    study = ufa.Study(
        ufa.read_table(tmp_path / "may.xlsx", sheet="Visits"), "died", positive="yes", validation=0.3
    )
    study.add_rule("age >= 85 [required]")
    study.save_copy(path)
    open_workbench(page, link)

    with download(page, "Model as Excel").open("rb") as file:
        assert "prediction" in next(openpyxl.load_workbook(file).worksheets[0].values)
    assert "predict_model <- function" in download(page, "Model as R").read_text()
    assert "<RuleSetModel" in download(page, "Model as PMML").read_text(encoding="utf-8")
    assert '"source": "validation"' in download(page, "Model as JSON").read_text()
    assert "expected_prediction" in pd.read_csv(download(page, "Check cases"))
    page.get_by_label("Table for the SQL").fill("ward.visits")
    page.keyboard.press("Enter")
    assert 'FROM "ward"."visits"' in download(page, "Model as SQL").read_text(encoding="utf-8")
    expect(page.get_by_role("button", name="SQL")).to_have_count(1)

    write_workbook(
        tmp_path / "june.xlsx",
        frame[600:700].rename(columns={"age": "Age_"}).assign(**{"a long name " * 5: 1}),
    )
    page.locator(".ufa-export input[type=file]").set_input_files(tmp_path / "june.xlsx")
    expect(page.locator(".ufa-export .ufa-error")).to_contain_text("needs a column 'age'")
    expect(page.get_by_label("File’s column for age")).to_have_value("Age_")
    assert page.locator(".ufa-menu-list").evaluate("menu => menu.scrollWidth <= menu.clientWidth")
    page.get_by_label("File’s column for age").select_option("Age_")
    predictions = pd.read_csv(download(page, "Score june.xlsx again")).prediction
    assert predictions.tolist() == study.solve().model.predict(frame[600:700]).tolist()
