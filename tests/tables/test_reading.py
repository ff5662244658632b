"""Files as people save them, with the right values."""

import io
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ufa_widgets.errors import TableError, TableWarning
from ufa_widgets.tables.reading import parse_numbers, read_table, read_with_notices, sheet_names

CLEAN = "ward,age,lactate\nMédecine,61,2.5\nSurgery,47,\nSurgery,80,0.75\n"
EXPECTED = pd.DataFrame(
    {"ward": ["Médecine", "Surgery", "Surgery"], "age": [61, 47, 80], "lactate": [2.5, np.nan, 0.75]}
)


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    frame, notices = read_with_notices(io.BytesIO(data), **options)
    return frame, " ".join(notices)


def column(cells, **options):
    frame, notices = read("x\tother\n" + "".join(f"{cell}\tz\n" for cell in cells), **options)
    return [None if pd.isna(value) else value for value in frame["x"].tolist()], notices


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-32"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n\r\n , ,\r\n"),
        CLEAN.replace("é", "e\u0301"),
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_dialects_read_as_the_clean_file(content):
    frame, notices = read(content)
    pd.testing.assert_frame_equal(frame, EXPECTED)
    assert not notices


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN.encode("cp1252"), "Windows-1252"),
        ("Cohort, spring\n\n" + CLEAN, "Row 3 was taken as the header"),
        ("Report,,\nExported:,2024-01-31,\nBy:,Ann,\n" + CLEAN, "Row 4 was taken as the header"),
        ("Who,Values,Values\n" + CLEAN, "Row 2 was taken as the header"),
        (CLEAN.replace("lactate\n", "lactate\n,years,mmol/L\n"), "units"),
        (CLEAN.replace("lactate\n", "lactate\n,-,-\n"), "units"),
        (CLEAN + "Total,188,3.25\n\nSource: the ward\n", "rows 5, 7"),
        (CLEAN.replace("Surgery,80", "ward,age,lactate\nSurgery,80"), "comes again in row 4"),
        (CLEAN.replace("47,", "47"), "Fewer cells than the header's 3 in row 3"),
    ],
)
def test_what_is_guessed_or_left_out_is_said(content, said):
    frame, notices = read(content)
    pd.testing.assert_frame_equal(frame, EXPECTED)
    assert said in notices


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", "n/a", "?", ".", "NULL", "#N/A", ""], [1] + [None] * 7),
        (["45%", "7.5 %"], [45, 7.5]),
        (["$1,234.50", "-$3", "($20.00)", "$1,000"], [1234.5, -3, -20, 1000]),
        (["1.234,5 €", "2.000 €"], [1234.5, 2000]),
        (["1 234", "1'234'567", "12,34,567", "−5", "5-", "１２"], [1234, 1234567, 1234567, -5, -5, 12]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["9007199254740993", ""], ["9007199254740993", None]),
        (["02134", "90210"], ["02134", "90210"]),
        (["None", "mild", "-"], ["None", "mild", "-"]),
        (["<50", ">=50"], ["<50", ">=50"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["part", "Total", "part", "Total"], ["part", "Total", "part", "Total"]),
    ],
)
def test_cells_that_need_no_notice(cells, values):
    assert column(cells) == (values, "")


@pytest.mark.parametrize(
    ("cells", "values", "said"),
    [
        (["0.5", "<0.01", "2"], [0.5, None, 2], "'<0.01' in row 3 was read as missing"),
        (["1", "2", "None"], [1, 2, None], "'None' in row 4"),
        (["1", "2", "2a", "3b"], ["1", "2", "2a", "3b"], "read as text"),
        (["Yes", "yes ", "YES", "yes"], ["yes"] * 4, "'Yes' as 'yes'"),
        (["EU", "NA", "NULL"], ["EU", "NA", None], "'NA' is a category"),
        (["1", "-inf"], [1, -np.inf], "infinite"),
        (["1.5", "2,5"], [1.5, 2.5], "decimal comma"),
        (["45%", "0.45"], [45, 0.45], "mixes units"),
        (["01/02/2024", "03/04/2024"], ["01/02/2024", "03/04/2024"], "--dayfirst"),
        (["13/02/2024", "02/13/2024"], ["13/02/2024", "02/13/2024"], "--dayfirst"),
        ([45300] * 20, [45300] * 20, "serial dates"),
    ],
)
def test_cells_that_earn_a_notice(cells, values, said):
    found, notices = column(cells)
    assert found == values
    assert said in notices and "'x'" in notices


def test_a_comma_that_could_be_either_needs_the_option():
    with pytest.raises(TableError, match=r"'x'.*'1,234'.*--decimal"):
        column(["1,234", "12"])
    assert column(["1,234", "12"], decimal=".") == ([1234, 12], "")
    assert column(["1,234", "12"], decimal=",") == ([1.234, 12], "")


def test_other_columns_settle_the_decimal_mark():
    frame, notices = read("a;b\n1.234;0,5\n12;1,5\n")
    assert frame["a"].tolist() == [1234, 12] and frame["a"].dtype == np.int64
    assert "'1.234' were read as 1234" in notices
    assert "--decimal" in read("a;b\n1.234;5\n12;1\n")[1]
    assert read("a\n1,5\n2,25\n")[0]["a"].tolist() == [1.5, 2.25]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024/2/1"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "2/1/24 12:00 AM"],
        ["31.01.2024", "1.2.2024"],
        ["31 Jan 2024", "February 1st, 2024"],
        ["2024-01-31T01:00:00+01:00", "2024-02-01 00:00"],
    ],
)
def test_dates(cells):
    assert column([*cells, "NA"])[0] == [datetime(2024, 1, 31), datetime(2024, 2, 1), None]


def test_options():
    assert column(["01/02/2024"], dayfirst=True) == ([datetime(2024, 2, 1)], "")
    assert column(["01/02/2024"], dayfirst=False) == ([datetime(2024, 1, 2)], "")
    assert column(["1", "-9.0", "Refused"], missing=[-9, "refused"]) == ([1, None, None], "")
    assert read("a,b\n0,0\n", missing={"b": 0})[0].isna().values.tolist() == [[False, True]]
    assert read("a\nЖук\n".encode("cp1251"), encoding="cp1251")[0]["a"][0] == "Жук"
    assert list(read("a:b\n1:2\n", separator=":")[0]) == ["a", "b"]
    assert list(read("x,y\n\na,b\n1,2\n", header_row=3)[0]) == ["a", "b"]
    assert read("1,2\n3,4\n", header_row=0)[0].shape == (2, 2)
    assert "--header-row" in read("1,2\n3,4\n")[1]


def test_a_models_types():
    types = {"stage": "category", "Mean BP": "number", "zip": "number"}
    frame, notices = read('STAGE,meanbp ,zip,unused\n1,,007,"1,234"\n2,high,8,1\n', types=types)
    assert list(frame) == [*types, "unused"]
    assert frame["stage"].tolist() == ["1", "2"] and frame["zip"].tolist() == [7, 8]
    assert frame["Mean BP"].dtype == np.float64 and "'high' in row 3" in notices


def test_names_are_unique_and_otherwise_as_typed():
    frame, notices = read("a,a,a (2),,<img src=x>\n1,2,3,4,5\n")
    assert list(frame) == ["a", "a (3)", "a (2)", "column 4", "<img src=x>"]
    assert "'a (3)'" in notices and "'column 4'" in notices


def test_quotation_marks():
    assert read('a,b\n"x,\n""y""",1\n')[0]["a"][0] == 'x,\n"y"'
    assert read('a,b\n"x" ,5" nail\n')[0].values.tolist() == [["x", '5" nail']]
    assert "row 2 runs over several lines" in read('a,b\n1,"\n2,"\n3,x\n')[1]


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", {}, "Row 3 has 3 cells"),
        ('a,b\n1,"x\n2,y\n', {}, "Row 2 has a quotation mark"),
        ("%PDF-1.7", {}, "PDF"),
        (b"PK\x03\x04 cut short", {}, "damaged"),
        (b"PAR1\0 cut short", {}, "Parquet"),
        (CLEAN, {"encoding": "ascii"}, "--encoding"),
        (CLEAN, {"encoding": "nonsense"}, "--encoding"),
        (CLEAN, {"decimal": ";"}, "--decimal"),
        (CLEAN, {"separator": "::"}, "--separator"),
        (CLEAN, {"header_row": 99}, "--header-row"),
        (CLEAN, {"missing": {"agee": 0}}, "Did you mean 'age'"),
    ],
)
def test_refusals(content, options, said):
    with pytest.raises(TableError, match=said):
        read(content, **options)


def test_paths_uploads_and_warnings(tmp_path):
    with pytest.raises(TableError, match="Cannot open"):
        read_table(tmp_path / "absent.csv")
    (path := tmp_path / "a.xlsx").write_text("Title\n" + CLEAN, encoding="utf-8")
    with pytest.warns(TableWarning, match="header"):
        pd.testing.assert_frame_equal(read_table(path), EXPECTED)
    upload = io.BytesIO(CLEAN.encode())
    assert sheet_names(upload) == []
    pd.testing.assert_frame_equal(read_table(upload), EXPECTED)


def test_workbook():
    rows = [[None, 1.234, "2,5", date(2024, 1, 31), True, 3]] * 4
    data = workbook(Notes=[["Read me"]], Data=[[], [None, "a", "b", "c", "d", 2024], *rows])
    assert sheet_names(io.BytesIO(data)) == ["Notes", "Data"]
    frame, notices = read(data)
    assert frame.iloc[0].to_dict() == {
        "a": 1.234,
        "b": 2.5,
        "c": datetime(2024, 1, 31),
        "d": "TRUE",
        "2024": 3,
    }
    assert "Sheet 'Data' was read" in notices
    for sheet in ("data", 2):
        assert read(data, sheet=sheet, decimal=",")[0].equals(frame)
    assert read(data, types={"a": "category"})[0]["a"][0] == "1.234"
    with pytest.raises(TableError, match="Did you mean 'Data'"):
        read(data, sheet="Dat")
    assert "no saved result (1)" in read(workbook(S=[["a", "b"], [1, "=A2"]]))[1]


def test_parquet():
    table = {
        "a": pa.array([0.1, None], pa.float32()),
        "b": pa.array([1, None], pa.uint8()),
        "c": pa.array([" x", None]).dictionary_encode(),
        "d": [date(2024, 1, 31), None],
        "e": [Decimal("1.234"), None],
        "f": [True, None],
        "g": [[1], [2]],
    }
    pq.write_table(pa.table(table), file := io.BytesIO())
    frame, notices = read(file.getvalue())
    assert frame.iloc[0].tolist() == [0.1, 1, "x", datetime(2024, 1, 31), 1.234, "true"]
    assert frame.iloc[1].isna().all() and "'g'" in notices
    assert read(file.getvalue(), types={"B": "category"})[0]["B"][0] == "1"


def test_parse_numbers():
    values = pd.Series([" 45% ", "1,234", "x", None, 2, [1], "10²", "1_0", 10**400], dtype=object)
    np.testing.assert_array_equal(parse_numbers(values), [45, 1234, np.nan, np.nan, 2] + [np.nan] * 4)
    assert parse_numbers(pd.Series(["1,234", "0,5"], dtype="category")).tolist() == [1.234, 0.5]
    assert parse_numbers(pd.Series([], dtype=object)).dtype == np.float64
