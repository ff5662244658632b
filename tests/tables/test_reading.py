"""Text files as people save them, and the values that they must give."""

import io
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ufa_widgets.errors import TableError, TableWarning
from ufa_widgets.messages import COMMAND, PAGE, PYTHON
from ufa_widgets.tables.columns.inference import infer_columns
from ufa_widgets.tables.reading import read_table, read_with_notices, sheet_names

CLEAN = "age,lactate,ward,died\n61,0.1,Général,yes\n47,4.25,Surgery,no\n80,,Surgery,no\n55,2.5,Général,no\n"
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    frame, notices = read_with_notices(io.BytesIO(data), **options)
    assert not any("\n" in notice for notice in notices)
    return frame, " ".join(map(COMMAND.reads, notices))


def column(cells, **options):
    frame, notices = read("x\tdied\n" + "".join(f"{cell}\tno\n" for cell in cells), **options)
    return [None if pd.isna(value) else value for value in frame["x"]], notices


def test_a_clean_file_reads_as_in_pandas_with_no_notice():
    frame, notices = read(CLEAN)
    pd.testing.assert_frame_equal(frame, pd.read_csv(io.StringIO(CLEAN)))
    assert not notices


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (EUROPEAN, ""),
        ("sep=;\n" + EUROPEAN, ""),
        (CLEAN.replace(",", "\t"), ""),
        (CLEAN.replace(",", "|"), ""),
        (CLEAN.replace(",", " , "), ""),
        (CLEAN.replace("\n", "\r"), ""),
        (CLEAN.replace("\n", "\r\n"), ""),
        (CLEAN.replace("\n", ",\n") + ",,,,\n", ""),
        (CLEAN.replace("\n", "\n\n  \n"), ""),
        (CLEAN.replace("Surgery", ' "Surgery" '), ""),
        (CLEAN.replace("é", "e\u0301", 2), ""),
        (f"```csv\n{CLEAN}```\n", ""),
        (CLEAN.encode("utf-8-sig"), ""),
        (CLEAN.encode("utf-16"), ""),
        (CLEAN.encode("utf-16-le"), ""),
        (CLEAN.encode("utf-16-be"), ""),
        (CLEAN.encode("cp1252"), "--encoding"),
        ("Cohort 2024\n\n" + CLEAN, "Row 3 was read as the header"),
        ("Cohort, ward 2\n" + EUROPEAN, "--header-row"),
        ("Exported,today,by me\nRows,4\n\n" + CLEAN, "Row 4 was read as the header"),
        ("Patient,Lab,Stay,Stay\n" + CLEAN, "Row 2 was read as the header"),
        (f"{HEADER}\nyears,mmol/L,,\n{BODY}", "row 2 as units"),
        (f"{HEADER}\n-,-,,\n{BODY}", "row 2 as units"),
        (CLEAN + "Total,6.85,,\n", "row 6 as totals"),
        (CLEAN + "\nSource: the ward\n", "row 7 as totals or notes"),
        (CLEAN.replace("\n80", f"\n{HEADER}\n80"), "row 4 as a repeat"),
    ],
)
def test_other_ways_to_save_give_the_clean_table(content, notice):
    frame, notices = read(content)
    pd.testing.assert_frame_equal(frame, read(CLEAN)[0])
    assert notice in notices if notice else not notices


@pytest.mark.parametrize(
    ("cells", "values", "notice"),
    [
        (["1", "NA", "n/a", "?", ".", "NULL", "#N/A", ""], [1] + [None] * 7, ""),
        (["45%", "0.5 %"], [45, 0.5], ""),
        (
            ["$1,234.50", "-$3", "($2.25)", "7.5-", "−4", "+5", "１２"],
            [1234.5, -3, -2.25, -7.5, -4, 5, 12],
            "",
        ),
        (["1.234,5 €", "12.000 €"], [1234.5, 12000], ""),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000], ""),
        (["1,234", "1,234,567", "12,34,567"], [1234, 1234567, 1234567], ""),
        (["1,234", "0,5"], [1.234, 0.5], ""),
        (["1.234", "2.345"], [1.234, 2.345], ""),
        (["9007199254740993", "1"], [9007199254740993, 1], ""),
        (["1.5", "2.5", "3,5"], [1.5, 2.5, 3.5], "'3,5' in row 4"),
        (["<0.01", "0.5", "2"], [0.01, 0.5, 2], "'<0.01' in row 2"),
        (["1.5", "clotted", "2"], [1.5, None, 2], "'clotted' in row 3"),
        (["1.5", "10²", "2"], [1.5, None, 2], "'10²' in row 3"),
        (["45%", "0.3"], [45, 0.3], "mixes units"),
        (["1", "-Infinity"], [1, -math.inf], "infinite in row 3"),
        (["01", "10"], ["01", "10"], "codes"),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"], "codes"),
        (["1", "2", "3+"] * 3, ["1", "2", "3+"] * 3, "'3+' in row 4"),
        (["<30", ">30"], ["<30", ">30"], ""),
        (["yes ", "Yes", "YES", "Yes", "no"], ["Yes"] * 4 + ["no"], "several ways"),
        (["None", "mild", ""], ["None", "mild", None], ""),
        (["NA", "EU"], ["NA", "EU"], "--missing NA"),
        (["mild", "?", "N/A"], ["mild", None, None], "read as missing"),
        (["01/02/2024", "03/04/2024"], ["01/02/2024", "03/04/2024"], "--dayfirst"),
        (["13/02/2024", "02/13/2024"], ["13/02/2024", "02/13/2024"], "--dayfirst"),
    ],
)
def test_cells(cells, values, notice):
    found, notices = column(cells)
    assert found == values
    assert notice in notices if notice else not notices


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "2/1/24 12:00 AM"],
        ["31.01.2024", "1.2.2024"],
        ["2024/01/31", "2024-02-01T01:00+01:00"],
        ["31 Jan 2024", "February 1st, 2024"],
        ["31-JAN-24", "01FEB2024"],
    ],
)
def test_dates(cells):
    assert column([*cells, "n/a"]) == ([pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01"), None], "")


def test_dayfirst_settles_dates():
    assert column(["01/02/2024"], dayfirst=True)[0] == [pd.Timestamp("2024-02-01")]
    assert column(["01/02/2024"], dayfirst=False)[0] == [pd.Timestamp("2024-01-02")]


def test_a_number_with_two_readings_needs_the_option():
    with pytest.raises(TableError, match="'x'.*decimal=','"):
        column(["1,234", "17"])
    assert column(["1,234", "17"], decimal=",") == ([1.234, 17], "")
    assert column(["1,234", "17"], decimal=".") == ([1234, 17], "")
    assert column(["1.234", "17"], decimal=",") == ([1234, 17], "")


def test_another_column_can_show_the_decimal_mark():
    frame, notices = read("income;rate\n12.500;0,5\n900;1,25\n")
    assert frame["income"].tolist() == [12500, 900]
    assert "'income'" in notices


def test_missing_codes_match_as_text_and_as_numbers():
    assert column(["-9.0", "-9", "Refused", "3"], missing=[-9, "refused"]) == ([None, None, None, 3], "")
    assert column(["NA", "EU"], missing="NA") == ([None, "EU"], "")


def test_a_models_types_replace_the_guess():
    types = {"Zip code": "category", "Grade": "category", "dose": "number", "unused": "number"}
    frame, notices = read(" zip  CODE ,grade,Dose\n01,1,high\nNA,2,\n02,2,low\n03,1,4\n", types=types)
    assert frame["Zip code"].tolist() == ["01", "NA", "02", "03"]
    assert frame["Grade"].tolist() == ["1", "2", "2", "1"]
    np.testing.assert_array_equal(frame["dose"], [np.nan, np.nan, np.nan, 4])
    assert "'high' in row 2" in notices


def test_a_column_that_the_model_does_not_use_cannot_block_it():
    frame, notices = read('age,income\n61,"1,234"\n', types={"age": "number"})
    assert frame.iloc[0].tolist() == [61, "1,234"] and "--decimal" in notices


def test_serial_dates_are_pointed_out():
    assert "serial dates" in read("visit date,age\n45322,61\n")[1]
    assert not read("gene_at,update\n45322,45322\n")[1]


def test_names_are_unique_and_otherwise_as_typed():
    frame, notices = read("a,a,a (2),,BP (mm Hg),<img src=x>\n1,2,3,4,5,6\n")
    assert list(frame) == ["a", "a (3)", "a (2)", "column 4", "BP (mm Hg)", "<img src=x>"]
    assert "'a (3)'" in notices and "'column 4'" in notices


def test_a_short_row_is_padded_and_named():
    frame, notices = read(CLEAN + "33,1.5\n")
    assert frame["age"].iloc[-1] == 33 and pd.isna(frame["died"].iloc[-1])
    assert "row 6" in notices


@pytest.mark.parametrize(
    "content",
    [
        "kind,cost\npartial,1\ntotal,2\npartial,3\ntotal,4\n",
        "kind,cost,died\npartial,1,no\npartial,2,no\npartial,3,no\ntotal,4,yes\n",
        "name,cost,died\nAnn,1,no\nBo,2,no\nCy,3,no\nDi,,\n",
        "name,cost,died\nAnn,clotted,no\nBo,2,no\nCy,3,no\nDi,4,yes\n",
        "id,sex,dose\n1,f,2\n\nx,m,clotted\n3,f,5\n4,m,6\n",
        ",ward,died\n0,a,no\n1,b,no\n2,a,no\n3,b,yes\n",
        "ward,sex,died\n\na,f,no\n\nb,m,no\n\na,f,no\n\nb,m,yes\n",
    ],
)
def test_odd_rows_of_data_are_kept(content):
    assert len(read(content)[0]) == 4


def test_a_file_with_no_header():
    assert "--header-row to 0" in read(BODY)[1]
    frame, _ = read(BODY, header_row=0)
    assert frame["column 1"].tolist() == [61, 47, 80, 55]


def test_separator_encoding_and_header_can_be_given():
    frame, notices = read(
        "x:y\nward:b\nЖ:2\n".encode("cp1251"), separator=":", encoding="cp1251", header_row=2
    )
    assert frame.to_dict("list") == {"ward": ["Ж"], "b": [2]} and not notices


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (HEADER, {}, "no rows"),
        (CLEAN + "1,2,5,Surgery,no\n", {}, "more cells in row 6"),
        (CLEAN.replace("Surgery", '"Surgery', 1), {}, "Row 3 opens a quote"),
        (CLEAN.replace("Surgery", '"Surgery'), {}, "Row 3 opens a quote"),
        (b"%PDF-1.7", {}, "PDF"),
        (bytes(range(256)) * 4, {}, "not CSV"),
        (b"PK\x03\x04 cut short", {}, "workbook"),
        (b"PAR1\x15 cut short", {}, "Parquet"),
        (CLEAN, {"encoding": "klingon"}, "--encoding"),
        (CLEAN, {"decimal": ";"}, "--decimal"),
        (CLEAN, {"separator": "::"}, "--separator"),
        (CLEAN, {"header_row": 99}, "--header-row"),
        (CLEAN, {"types": {"age": "date"}}, "'age'"),
    ],
)
def test_refusals_are_one_line(content, options, message):
    with pytest.raises(TableError) as raised:
        read(content, **options)
    assert message in COMMAND.reads(raised.value) and "\n" not in str(raised.value)


def test_read_table_takes_paths_and_warns(tmp_path):
    path = tmp_path / "misnamed.xlsx"
    with pytest.raises(TableError, match="misnamed.xlsx"):
        read_table(path)
    path.write_text("Cohort\n" + CLEAN, encoding="utf-8")
    with pytest.warns(TableWarning, match="header"):
        assert read_table(str(path)).shape == (4, 4)
    assert sheet_names(path) == []


def test_format_libraries_load_only_on_demand():
    code = "import sys, ufa_widgets.tables.reading; sys.exit('openpyxl' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("boxes", [["1", "1,2", "2,3"], ["1", "1,2", "1,2,3"], ["2", "1;2", "1"]])
def test_ticked_boxes_are_categories(boxes):
    frame, notices = read("symptoms,dose\n" + "".join(f'"{ticked}",0.5\n' for ticked in boxes))
    assert frame["symptoms"].tolist() == boxes and "ticked boxes" in notices
    assert infer_columns(frame)["symptoms"].kind == "category"


@pytest.mark.parametrize("name", ["CLIENTNUM", "SK_ID_CURR", "LOANID", "acct_no"])
def test_a_counter_is_no_predictor(name):
    columns = infer_columns(pd.DataFrame({name: range(1000, 1100), "DAYS_ID_PUBLISH": range(-100, 0)}))
    assert [column.left_out for column in columns.values()] == ["identifier", ""]


@pytest.mark.parametrize(("separator", "gap"), [("§", "§"), (" ", "   ")])
def test_unusual_separators(separator, gap):
    frame, _ = read(f'age{gap}ward\n61{gap}"a{gap}b"\n', separator=separator)
    assert frame.to_dict("list") == {"age": [61], "ward": [f"a{gap}b"]}


def test_rows_are_numbered_as_an_editor_shows_them():
    assert "'clotted' in row 8" in read('Cohort\n\nnote,dose\n"a\n\nb",1.5\nc,2\nd,clotted\ne,3\n')[1]


def test_advice_is_worded_for_its_reader():
    (notice,) = read_with_notices(io.StringIO("region\nNA\nEU\n"))[1]
    assert [audience.reads(notice).split(", set ")[1] for audience in (PYTHON, COMMAND, PAGE)] == [
        "missing=['NA'].",
        "--missing NA.",
        "the missing codes “NA”.",
    ]


def test_decimal_commas_are_no_ticked_boxes():
    assert column(["1", "1,2", "2,3"], decimal=",") == ([1, 1.2, 2.3], "")
    assert column(["1", "1,5", "2,5"]) == ([1, 1.5, 2.5], "")
    found, notices = column(["1", "1,2", "2,3"])
    assert found == [1, 1.2, 2.3] and "ticked boxes" in notices
    frame, notices = read("a;b\n1;0,25\n1,2;37,5\n2,3;4\n")
    assert frame["a"].tolist() == [1, 1.2, 2.3] and not notices


@pytest.mark.parametrize("label", ["Checked", "1"])
def test_a_box_exported_as_its_label_or_a_blank_is_usable(label):
    frame, _ = read("fever,died\n" + f"{label},yes\n,no\n" * 10)
    fever = infer_columns(frame)["fever"]
    assert frame["fever"].notna().tolist() == [True, False] * 10
    assert fever.box and not fever.left_out


@pytest.mark.parametrize("code", ["99,9", "99.9", 99.9])
@pytest.mark.parametrize("decimal", [None, ","])
def test_a_missing_code_with_a_decimal_comma(code, decimal):
    frame, _ = read("dose;bed\n99,9;99\n99,90;9\n0,5;1\n99;2\n", missing=[code], decimal=decimal)
    np.testing.assert_array_equal(frame.T, [[np.nan, np.nan, 0.5, 99], [99, 9, 1, 2]])
    assert infer_columns(frame)["dose"].gap_numbers == (99.9,)


def test_a_code_with_two_readings_follows_the_file():
    assert column(["9,999", "9,9990", "9999", "0,5"], missing=["9,999"]) == ([None, None, 9999, 0.5], "")


@pytest.mark.parametrize("note", ["a" * 999, '"' + "a\n" * 499 + '"'], ids=["one line", "many lines"])
def test_a_long_file_keeps_every_row(note):
    frame, _ = read("bed,note\n" + "".join(f"{bed},{note}\n" for bed in range(9000)))
    assert frame["bed"].tolist() == list(range(9000)) and frame["note"].nunique() == 1
