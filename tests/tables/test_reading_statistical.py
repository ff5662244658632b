"""SPSS, Stata and SAS files, with their labels and declared gaps."""

import datetime
import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import ufa_widgets as ufa
from ufa_widgets import limits
from ufa_widgets.errors import TableError
from ufa_widgets.models.exports.spreadsheet import predictions_csv
from ufa_widgets.models.model_file import read_model
from ufa_widgets.tables.columns.inference import infer_columns
from ufa_widgets.tables.reading import FILE_SUFFIXES, Reading, read_cells, read_with_notices, sheet_names

WRITERS = {
    ".sav": pyreadstat.write_sav,
    ".zsav": lambda *given, **options: pyreadstat.write_sav(*given, compress=True, **options),
    ".dta": pyreadstat.write_dta,
    ".xpt": pyreadstat.write_xport,
}
SMOKING = {1: "Never", 2: "Former", 3: "Current"}


@pytest.fixture
def write(tmp_path):
    def written(suffix, columns, **declared):
        WRITERS[suffix](pd.DataFrame(columns), str(path := tmp_path / f"table{suffix}"), **declared)
        return io.BytesIO(path.read_bytes())

    return written


def values(series):
    return [None if pd.isna(value) else value for value in series]


@pytest.mark.parametrize("suffix", WRITERS)
def test_values_are_those_of_the_csv_file(write, suffix):
    columns = {
        "age": [61, 47, 80],
        "dose": [0.1, np.nan, 1.234],
        "ward": ["Surgery", "", "Trauma"],
        "seen": [datetime.date(2024, 1, 31), datetime.date(2024, 2, 1), None],
    }
    frame, notices = read_with_notices(write(suffix, columns, column_labels={"age": "Age at entry"}))
    expected, _ = read_with_notices(io.StringIO(pd.DataFrame(columns).to_csv(index=False)))
    pd.testing.assert_frame_equal(frame, expected)
    assert infer_columns(frame)["age"].label == "Age at entry"
    assert not notices and suffix in FILE_SUFFIXES


@pytest.mark.parametrize("suffix", [".sav", ".dta"])
def test_labels_make_categories_unless_few_values_have_one(write, suffix):
    labels = {"smoking": SMOKING, "age": {90: "90 or older"}}
    file = write(suffix, {"smoking": [1, 2, 3, 1], "age": [73, 90, 55, 61]}, variable_value_labels=labels)
    frame, notices = read_with_notices(file)
    assert frame.to_dict("list") == {"smoking": [*SMOKING.values(), "Never"], "age": [73, 90, 55, 61]}
    assert "90 = 90 or older" in notices[0]
    columns = infer_columns(frame)
    assert columns["age"].kind == "number" and columns["smoking"].key(2) == "former"
    assert read_with_notices(file, types={"smoking": "number"})[0]["smoking"].tolist() == [1, 2, 3, 1]
    assert values(read_with_notices(file, missing=[3])[0]["smoking"]) == ["Never", "Former", None, "Never"]
    assert read_cells(file, names=["smoking"]).frame["smoking"].tolist() == [1, 2, 3, 1]


def test_spss_declares_codes_and_ranges(write):
    file = write(
        ".sav",
        {"dose": [1.5, 999, -2, 3], "smoking": [1, 9, 2, 3], "ward": ["A", "X", "B", "A"]},
        missing_ranges={"dose": [999, {"lo": -9, "hi": -1}], "smoking": [9], "ward": ["X"]},
        variable_value_labels={"smoking": SMOKING | {9: "Refused"}},
    )
    frame, _ = read_with_notices(file)
    assert [values(frame[name]) for name in frame] == [
        [1.5, None, None, 3],
        ["Never", None, "Former", "Current"],
        ["A", None, "B", "A"],
    ]
    columns = infer_columns(frame)
    assert {999, -2} <= set(columns["dose"].gap_numbers) and columns["smoking"].missing == ("9", "Refused")


def test_stata_declares_letters(write):
    file = write(
        ".dta",
        {"dose": [1.5, "a", 3.0]},
        missing_user_values={"dose": ["a"]},
        variable_value_labels={"dose": {"a": "Refused"}},
    )
    frame, _ = read_with_notices(file)
    np.testing.assert_array_equal(frame["dose"], [1.5, np.nan, 3])
    assert Reading.of(frame).columns["dose"].missing == (".a", "Refused")


@pytest.mark.parametrize("version", [114, 117, 118])
def test_a_stata_float_is_the_decimal_that_was_typed(version):
    stored = pd.DataFrame({"dose": np.float32([1.2, 0.1])})
    stored.to_stata(file := io.BytesIO(), write_index=False, version=version)
    assert read_with_notices(file)[0]["dose"].tolist() == [1.2, 0.1]


@pytest.mark.parametrize(
    ("suffix", "shown", "stored"),
    [
        (".dta", "%tdnn/dd/CCYY", 23_467),
        (".dta", "%tcCCYY.NN.DD_HH:MM", 23_467 * 86_400_000),
        (".dta", "%tm", 64 * 12 + 3),
        (".dta", "%tq", 64 * 4 + 1),
        (".xpt", "DATE11", 23_467),
        (".sav", "MOYR8", (datetime.date(2024, 4, 1) - datetime.date(1582, 10, 14)).days * 86_400),
    ],
)
def test_a_date_in_any_display_format(write, suffix, shown, stored):
    file = write(suffix, {"visit": [stored, np.nan], "bed": [1, 2]}, variable_format={"visit": shown})
    assert values(read_with_notices(file)[0]["visit"]) == [pd.Timestamp("2024-04-01"), None]


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_with_two_datasets(write, version):
    first, second = (
        write(".xpt", columns, table_name=name, file_format_version=version).getvalue()
        for name, columns in {"DM": {"age": [61, 47, 80]}, "LB": {"dose": [1.5, 2.5]}}.items()
    )
    file = io.BytesIO(first + second[240:])  # without the second library's header
    frame, notices = read_with_notices(file)
    assert frame.to_dict("list") == {"age": [61, 47, 80]} and "not 'LB'" in notices[0]
    assert sheet_names(file) == ["DM", "LB"]
    assert read_with_notices(file, sheet="lb")[0].to_dict("list") == {"dose": [1.5, 2.5]}


def test_a_transport_file_in_latin_1(write):
    file = io.BytesIO(write(".xpt", {"ward": ["General"]}).getvalue().replace(b"General", b"G\xe9n\xe9ral"))
    with pytest.raises(TableError, match="set encoding, for example to latin1"):
        read_with_notices(file)
    assert read_with_notices(file, encoding="latin1")[0]["ward"].tolist() == ["Général"]


def test_a_duration_keeps_its_days(write):
    file = write(".sav", {"stay": [5400.0, 180_000.0]}, variable_format={"stay": "TIME8"})
    frame, notices = read_with_notices(file)
    assert frame["stay"].tolist() == [90, 3000] and "minutes" in notices[0]


@pytest.mark.filterwarnings("ignore:The outcome follows")
def test_a_model_matches_labels_that_another_file_numbers_differently(write, tmp_path):
    file = write(".sav", {"smoking": [1, 2, 3] * 20}, variable_value_labels={"smoking": SMOKING})
    frame, _ = read_with_notices(file)
    model = ufa.RuleSetClassifier().fit(frame, np.where(frame["smoking"] == "Current", "ill", "well"))
    other = write(".dta", {"smoking": [1, 3]}, variable_value_labels={"smoking": {1: "Current", 3: "Never"}})
    model.save(path := tmp_path / "model.json")
    text, _ = predictions_csv(read_model(path), other, {})
    assert pd.read_csv(io.StringIO(text))["prediction"].tolist() == ["ill", "well"]


@pytest.mark.parametrize("suffix", [".sav", ".dta"])
def test_damaged_and_oversized_files_are_refused(write, suffix, monkeypatch):
    data = write(suffix, {"dose": np.arange(500) / 7}).getvalue()
    with pytest.raises(TableError, match="(SPSS|Stata) file cannot be read"):
        read_with_notices(io.BytesIO(data[: len(data) // 2]))
    monkeypatch.setattr(limits, "MAX_ROWS", 499)
    with pytest.raises(TableError, match="the limit"):
        read_with_notices(io.BytesIO(data))
