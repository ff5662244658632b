"""Workbooks and Parquet files, and the limits on size."""

import datetime
import io
import subprocess
import sys
import uuid
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ufa_widgets import limits
from ufa_widgets.errors import TableError
from ufa_widgets.tables.reading import Reading, read_with_notices, sheet_names

ROWS = [["dose", "seen", "code", "died"]] + [
    [1.125 + day, datetime.date(2024, 1, day), f"0{day}", day > 3] for day in range(1, 7)
]


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(sheet)
    book.save(file := io.BytesIO())
    return file


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file


def ods_row(text, rows=1, columns=1):
    return (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell office:value-type="string" '
        f'table:number-columns-repeated="{columns}"><text:p>{text}</text:p></table:table-cell></table:table-row>'
    )


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file


def test_a_workbooks_own_numbers_ignore_the_decimal_option():
    frame, _ = read_with_notices(workbook(Data=ROWS), decimal=",")
    assert frame.iloc[0].tolist() == [2.125, pd.Timestamp("2024-01-01"), "01", "FALSE"]


def test_sheets():
    file = workbook(Notes=[["Read me"], ["first"]], Data=ROWS, Old=ROWS[:3])
    assert sheet_names(file) == ["Notes", "Data", "Old"]
    frame, notices = read_with_notices(file)
    assert len(frame) == 6 and "'Data' was read" in notices[0] and "set sheet" in notices[0]
    assert len(read_with_notices(file, sheet="old")[0]) == len(read_with_notices(file, sheet="3")[0]) == 2
    with pytest.raises(TableError, match="Did you mean 'Data'"):
        read_with_notices(file, sheet="Dta")


def test_percent_cells_read_as_shown():
    def format_cells(sheet):
        for place, code in {"A2": "0%", "A3": "0.0%", "A4": '0"%"'}.items():
            sheet[place].number_format = code

    frame, _ = read_with_notices(workbook(format_cells, Data=[["share"], [0.07], [0.455], [12]]))
    assert frame["share"].tolist() == [7, 45.5, 12]


def test_formatting_far_from_the_table_is_harmless():
    def format_cell(sheet):
        sheet["XFD1048576"].number_format = "0.0"

    assert read_with_notices(workbook(format_cell, Data=ROWS))[0].shape == (6, 4)


def test_a_formula_with_no_saved_result_is_reported():
    assert "1 formula with no saved" in read_with_notices(workbook(Data=[["a", "b"], [1, "=A2"]]))[1][0]


def test_ods():
    assert read_with_notices(ods(ods_row("ward") + ods_row("A", rows=2)))[0]["ward"].tolist() == ["A", "A"]


def test_parquet():
    table = pa.table(
        {
            "dose": pa.array([0.1, 1.125, None], pa.float32()),
            "age": pa.array([1, 2, -9], pa.int8()),
            "grade": [1, 2, 2],
            "died": pa.array(["Yes", "yes ", "Yes"]).dictionary_encode(),
            "seen": [datetime.date(2024, 1, 31)] * 3,
            "visits": [[1], [], None],
        }
    )
    frame, notices = read_with_notices(parquet(table), missing=[-9], types={"Grade": "category"})
    assert list(frame) == ["dose", "age", "Grade", "died", "seen"] and "'visits'" in notices[0]
    np.testing.assert_array_equal(frame[["dose", "age"]].T, [[0.1, 1.125, np.nan], [1, 2, np.nan]])
    assert frame.iloc[1, 2:].tolist() == ["2", "Yes", pd.Timestamp("2024-01-31")]


def test_parquet_with_uuids_and_bytes():
    ids = [uuid.UUID(int=2**128 - number) for number in (1, 2)]
    keys = pa.array([key.bytes for key in ids], pa.uuid())
    frame, _ = read_with_notices(parquet(pa.table({"key": keys, "team": [b"Sales", b"\xff"]})))
    assert frame.to_dict("list") == {"key": list(map(str, ids)), "team": ["Sales", "\\xff"]}


def test_damaged_text_in_parquet_is_refused():
    data = parquet(pa.table({"ward": ["Surgery"]}), compression="none").getvalue()
    with pytest.raises(TableError, match="Parquet"):
        read_with_notices(io.BytesIO(data.replace(b"Surgery", b"Surg\xffry")))


def write_oversized_files(folder):
    with (folder / "large.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    long_text = pa.DictionaryArray.from_arrays(np.zeros(100_000, dtype=np.int32), ["x" * 100_000])
    contents = {
        "long.csv": b"1\n" * (limits.MAX_ROWS + 2),
        "wide.csv": b"a," * limits.MAX_COLUMNS + b"a\n1\n",
        "sparse.csv": b"a," * 40_000 + b"a\n" + b"1\n" * 2000,
        "far.xlsx": workbook(lambda sheet: sheet.cell(1_048_576, 16_384, 1), Data=ROWS).getvalue(),
        "repeated.ods": ods(ods_row("x", rows=1_000_000, columns=1000)).getvalue(),
        "long.parquet": parquet(pa.table({"x": pa.nulls(limits.MAX_ROWS + 1, pa.bool_())})).getvalue(),
        "repeated.parquet": parquet(
            pa.table({"x": long_text}), store_schema=False, write_statistics=False
        ).getvalue(),
    }
    with zipfile.ZipFile(folder / "packed.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        archive.filelist[0].file_size = limits.MAX_UNPACKED_BYTES + 1
    for name, content in contents.items():
        (folder / name).write_bytes(content)


CAPPED_READ = """
import pathlib, resource, sys
from ufa_widgets.errors import TableError
from ufa_widgets.tables.reading import read_table
resource.setrlimit(resource.RLIMIT_DATA, (2 * 1024**3, 2 * 1024**3))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        read_table(path)
    except TableError as error:
        print(path.name, error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps on memory")
def test_oversized_files_are_refused_within_caps_on_memory_and_time(tmp_path):
    write_oversized_files(tmp_path)
    run = subprocess.run(
        [sys.executable, "-c", CAPPED_READ, tmp_path], capture_output=True, text=True, timeout=90
    )
    assert run.returncode == 0, run.stderr
    refused = {line.split()[0] for line in run.stdout.splitlines() if "the limit" in line}
    assert refused == {path.name for path in tmp_path.iterdir()}, run.stdout


def test_an_open_file_is_held_to_the_file_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    with pytest.raises(TableError, match="the limit"):
        read_with_notices(io.BytesIO(b"a,b\n1,2\n3,4\n"))


def test_durations_are_minutes():
    stays = [datetime.time(1, 30), datetime.timedelta(days=2, seconds=30), None]
    frame, notices = read_with_notices(workbook(Data=[["stay", "bed"], *([stay, 1] for stay in stays)]))
    np.testing.assert_array_equal(frame["stay"], [90, 2880.5, np.nan])
    assert notices == ["Column 'stay' holds durations or times of day, which were read as minutes."]
    assert Reading.of(frame).columns["stay"].unit == "minutes"


def test_a_duration_among_plain_numbers_is_named():
    frame, notices = read_with_notices(workbook(Data=[["stay"], [2], [datetime.time(1, 30)], [3]]))
    assert "minutes, in row 3" in notices[0] and "stay" not in Reading.of(frame).columns


@pytest.mark.parametrize("as_workbook", [True, False])
def test_error_cells_are_counted(as_workbook):
    rows = [["bed", "ratio"], *([bed, 1.5 if bed < 4 else "#NAME?"] for bed in range(8))]
    file = workbook(Data=rows) if as_workbook else io.StringIO("".join(f"{a},{b}\n" for a, b in rows))
    frame, notices = read_with_notices(file)
    np.testing.assert_array_equal(frame["ratio"], [1.5] * 4 + [np.nan] * 4)
    assert len(notices) == 1 and "'ratio' has 4 error cells" in notices[0] and "#NAME?" in notices[0]


def test_the_frame_can_be_edited():
    table = pa.table({"dose": [0.5, 1.5], "bed": [1, 2]})
    for file in (parquet(table), io.StringIO(table.to_pandas().to_csv(index=False))):
        frame, _ = read_with_notices(file)
        frame.iloc[0] = [2.5, 3]
        assert frame.to_dict("list") == {"dose": [2.5, 1.5], "bed": [3, 2]}
