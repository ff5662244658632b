"""Reading choices travel with a model, and data that does not fit it is never scored in silence."""

import csv
import io
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import ufa_widgets as ufa
from ufa_widgets.app.cli import main


def fitted(rule, frame):
    y = np.where(ufa.RuleSet.parse(rule).covers(frame), "yes", "no")
    return ufa.RuleSetClassifier(rules=f"{rule} [required]", budget=1).fit(frame, y)


def read(text, **options):
    return ufa.read_table(io.BytesIO(text.encode()), **options)


def predicted(model, folder, text, *options):
    model.save(folder / "model.json")
    (folder / "new.csv").write_text(text)
    said = CliRunner().invoke(
        main, ["predict", str(folder / "model.json"), str(folder / "new.csv"), *options]
    )
    return list(csv.DictReader(io.StringIO(said.stdout))), said.stderr


@pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")
@pytest.mark.parametrize(
    ("training", "answer"), [("x;z\n1.5;a\n7.5;b\n", "yes"), ("x;z\n1,5;a\n7,5;b\n", "no")]
)
def test_the_decimal_mark_is_settled_at_fit(training, answer):
    model = fitted("x > 5", read(training))
    for cells in (["1,234"], ["1,234", "2,5"], ["1,234", "2.5"]):
        assert model.predict(pd.DataFrame({"x": cells}))[0] == answer


def test_a_missing_code_from_the_reader_travels_with_a_studys_model(tmp_path):
    study = ufa.Study(read("x,y\n" + "1,no\n8,yes\n999,no\n" * 20, missing=["999"]), "y")
    model = study.solve().model
    assert model.predict(pd.DataFrame({"x": [999, 8]})).tolist() == ["no", "yes"]
    assert [row["prediction"] for row in predicted(model, tmp_path, "x\n999\n8\n")[0]] == ["no", "yes"]


@pytest.mark.parametrize("rule", ["x > 1.2", "x >= 1.3"])
def test_float32_compares_as_it_was_written(rule):
    frame = pd.DataFrame({"x": np.repeat(np.float32([1.0, 1.1, 1.2, 1.3, 1.4]), 40)})
    assert ufa.RuleSet.parse(rule).covers(frame).sum() == 80
    assert (fitted(rule, frame).predict(frame.astype(float)) == "yes").sum() == 80


def test_a_study_of_a_polars_frame_names_its_columns():
    frame = pl.DataFrame({"dose": [1.0, 9.0] * 30, "age": [50, 51, 52] * 20, "y": ["no", "yes"] * 30})
    result = ufa.Study(frame, "y").solve()
    assert result.rules.variables == ("dose",)
    assert result.model.predict(frame.select("age", "dose")).tolist() == frame["y"].to_list()


@pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")
def test_a_graded_column_with_one_stray_is_the_same_as_a_frame_and_as_a_file():
    frame = pd.DataFrame({"grade": [*"1234" * 15, "n.d."], "y": [*["no", "no", "yes", "yes"] * 15, "no"]})
    models = [
        ufa.RuleSetClassifier().fit(f[["grade"]], f.y) for f in (frame, read(frame.to_csv(index=False)))
    ]
    assert str(models[0].rules_) == str(models[1].rules_) == "grade >= 3"


def test_a_date_matches_in_a_frame_and_in_a_file(tmp_path):
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-01-02"] * 5)})
    model = fitted('day = "2024-01-01"', frame)
    rows, _ = predicted(model, tmp_path, frame.to_csv(index=False))
    assert [row["prediction"] for row in rows] == model.predict(frame).tolist() == ["yes", "no"] * 5


@pytest.mark.parametrize(
    ("rule", "old", "new", "words"),
    [
        ('size != "<=20"', ["<=20", "20-50", ">50"], [12, 35, 60], "never saw"),
        ("size > 30", [10, 20, 40], [None, None, None], "empty throughout"),
        ("size > 30", [10, 20, 40], [10_000, 20_000, 40_000], "unit"),
        ("size > 30", [10, 20, 40], ["small", "large", "12"], "should hold numbers"),
    ],
)
def test_data_that_does_not_fit_is_named(tmp_path, rule, old, new, words):
    model, frame = fitted(rule, pd.DataFrame({"size": old * 40})), pd.DataFrame({"size": new * 9, "n": 1})
    with pytest.warns(ufa.TableWarning, match=f"'size'.*{words}"):
        model.predict(frame)
    assert "'size'" in predicted(model, tmp_path, frame.to_csv(index=False))[1]


@pytest.mark.parametrize(
    ("rule", "old", "new"),
    [("v = TRUE", ["TRUE", "FALSE"], [1, 0]), ("v = 02134", ["02134", "A1"], [2134, "A1"])],
)
def test_values_match_after_being_saved_again(rule, old, new):
    model = fitted(rule, read("v\n" + "\n".join(old * 20)))
    assert model.predict(pd.DataFrame({"v": new})).tolist() == ["yes", "no"]


@pytest.mark.parametrize("name", ["support2_sepsis", "pima", "heart"])
def test_ordinary_new_rows_pass_in_silence(public_table, name):
    frame = public_table(name).sample(frac=1, random_state=0)
    old, new = frame[::2], frame[1::2]
    model = ufa.RuleSetClassifier(effort="quick").fit(old.iloc[:, :-1], old.iloc[:, -1])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for size in (1, 5, len(new)):
            for start in range(0, min(40 * size, len(new)), size):
                model.predict(new[start : start + size])


def test_each_data_row_gets_a_line_that_can_be_matched_to_it(tmp_path):
    model = fitted("dose > 5", pd.DataFrame({"age": [70, 71], "dose": [1, 6]}))
    rows, _ = predicted(model, tmp_path, "age,dose\n70,1\n,\n70,6\n", "--keep", "age")
    assert [(row["row"], row["age"], row["prediction"]) for row in rows] == [
        ("2", "70", "no"),
        ("3", "", "no"),
        ("4", "70", "yes"),
    ]


def test_the_rebuild_script_reads_the_same_sheet_and_checks_the_table(tmp_path):
    frame = pd.DataFrame({"x": [1, 8, 999] * 20, "y": ["no", "yes", "no"] * 20})
    for name, second in (("same", frame), ("other", frame[3:])):
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as book:
            frame[:30].to_excel(book, sheet_name="old", index=False)
            second.to_excel(book, sheet_name="new", index=False)
    study = ufa.Study(ufa.read_table(tmp_path / "same.xlsx", sheet="new", missing=[999]), "y")
    (tmp_path / "rebuild.py").write_text(study.to_script())
    same, other = (
        subprocess.run([sys.executable, "rebuild.py", name], cwd=tmp_path, capture_output=True, text=True)
        for name in ("same.xlsx", "other.xlsx")
    )
    assert same.stdout.strip() == repr(study.solve())
    assert other.returncode and "fingerprint" in other.stderr and "Traceback" not in other.stderr


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_a_duration_means_the_same_in_whatever_unit_a_file_stores_it(unit, tmp_path):
    def stays(unit):
        pd.DataFrame({"stay": pd.to_timedelta(range(100), "h").as_unit(unit)}).to_parquet(
            tmp_path / "t.parquet"
        )
        return ufa.read_table(tmp_path / "t.parquet")

    is_long = np.arange(100) >= 48
    model = ufa.RuleSetClassifier(style="free").fit(stays("ms"), is_long)
    assert 40 < model.predict(stays("ms")).sum() < 60
    assert (model.predict(stays(unit)) == model.predict(stays("ms"))).all()
