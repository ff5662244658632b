"""What a model needs from the reader: its record, raw cells, and its judgement of a frame's text."""

import io

import numpy as np
import pandas as pd
import pytest

from ufa_widgets.tables.reading import ColumnReading, Reading, judge_text, read_cells, read_with_notices


def file(text):
    return io.BytesIO(text.encode())


def rows(cells):
    return [[None if pd.isna(cell) else cell for cell in row] for row in cells.frame.to_numpy(dtype=object)]


def test_the_record_holds_the_options_and_what_was_found():
    text = "dose;zip;died;cost;rate;seen\n0,5;01;no;(2);1.5;31/01/2024\n-9;02;no;3;2;\n1;03;No.;4;3;\n"
    frame, _ = read_with_notices(file(text), missing=-9, header_row=1)
    reading = Reading.of(frame)
    assert reading.options == {"missing": ["-9"], "header_row": 1}
    pd.testing.assert_frame_equal(read_with_notices(file(text), **reading.options)[0], frame)
    assert reading.columns == {
        "dose": ColumnReading(decimal=","),
        "zip": ColumnReading(kind="category"),
        "died": ColumnReading(aliases=(("No.", "no"),), judged=(("No.", "no"),)),
        "cost": ColumnReading(dressed=True, judged=(("(2)", "-2"),)),
        "seen": ColumnReading(judged=(("31/01/2024", "2024-01-31"),)),
    }
    assert Reading.of(read_with_notices(file("a;b\n0,5;1\n"))[0]) == Reading(decimal=",")


def test_cells_are_not_interpreted():
    text = 'AGE ,died,seen\n"1,234", Yes,01/02/2024\nn/a,yes.,soon\n-9.0,refused,\n'
    cells = read_cells(file(text), names=["age"], dates=["seen"], missing=[-9, "Refused"], dayfirst=True)
    assert list(cells.frame) == ["age", "died", "seen"]
    assert rows(cells) == [["1,234", "Yes", pd.Timestamp("2024-02-01")], ["n/a", "yes.", None], [None] * 3]


@pytest.mark.parametrize(
    ("text", "row_numbers"),
    [
        ("a,b\n70,1\n,\n70,6\n", [2, 3, 4]),
        (",\na,b\n,\n70,1\n\n70,6\n,\n\n", [3, 4, 6, 7]),
        ("a,b\n,\n", [2]),
        ("a\n1\n\n3\n\n", [2, 3, 4]),
        ("a,b\n-,-\n1,2\n3,4\n", [2, 3, 4]),
        ("a,b\nclotted,refused\n1,2\n3,4\n5,6\nclotted,\n", [2, 3, 4, 5, 6]),
        ("a,b\npartial,1\npartial,2\ntotal,3\n", [2, 3, 4]),
        ("Title\na,b\nyears,mmol/L\n" + "1,2\n" * 5 + "Total,10\n\nSource: the ward\n", [4, 5, 6, 7, 8]),
    ],
)
def test_each_data_row_is_kept(text, row_numbers):
    cells = read_cells(file(text), names=["a", "b"])
    assert cells.row_numbers.tolist() == row_numbers and len(cells.frame) == len(row_numbers)


def test_a_row_of_separators_is_a_row_of_gaps():
    cells = read_cells(file("a,b\n70,1\n,\n70,6\n"), names=["a"])
    assert rows(cells) == [["70", "1"], [None, None], ["70", "6"]]
    assert "1 row with no values" in cells.notices[0]


@pytest.mark.parametrize(
    ("cells", "kind", "decimal", "dressed"),
    [
        (["1", "2", "3"] * 3 + ["n.d."], "number", ".", False),
        ([1, 2.5, "n.d.", None], "number", ".", False),
        (["0,5", "1,234", np.nan], "number", ",", False),
        (["$5", "(2)"], "number", ".", True),
        ([None, None], "number", ".", False),
        (["1", "2", "3+"] * 3, "category", ".", False),
        (["02134", "10001"], "category", ".", False),
        (["1", "1,2", "2,3"], "category", ",", False),
        ([True, False, None], "category", ".", False),
        (["mild", "severe"], "category", ".", False),
    ],
)
@pytest.mark.parametrize("dtype", [None, object, "category"])
def test_text_in_a_frame_is_judged_as_in_a_file(cells, kind, decimal, dressed, dtype):
    series = pd.Series(cells, dtype=dtype)
    assert judge_text(series) == ColumnReading(kind=kind, decimal=decimal, dressed=dressed)
    frame, _ = read_with_notices(file(pd.DataFrame({"x": series, "dose": 0.5}).to_csv(index=False)))
    assert pd.api.types.is_numeric_dtype(frame["x"]) == (kind == "number")


@pytest.mark.parametrize("cell", ["\ud800", b"\xff", [1, 2], {"a": 1}, pd.NaT, 10**400])
def test_any_cell_can_be_judged(cell):
    assert judge_text(pd.Series(["word", cell], dtype=object)).kind == "category"
