"""The one reader behind Python, the command line and the upload."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import TableError, TableWarning
from .columns import Column, name_columns
from .decoding import decode
from .delimited import read_delimited
from .frame import cell_frame, typed_frame
from .layout import split_header
from .options import MissingCodes, Options
from .record import Cells
from .source import Source, is_parquet, is_workbook, load, refuse_other_formats
from .wording import counted, rows_named

_MOST_NOTICES = 50


def read_table(
    source: Source,
    *,
    decimal: str | None = None,
    missing: MissingCodes = (),
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    dayfirst: bool | None = None,
    types: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, OpenDocument or Parquet file, as people save them.

    What was guessed, changed or left out is reported as a `TableWarning`. A file that cannot be read safely
    raises `TableError`, which names the option that settles it.

    Parameters
    ----------
    source : a path, or a binary file, which is read from its start
    decimal : "." or ",", for numbers like 1,234 that have two readings
    missing : further words or numbers that mean "no value", in any column
    sheet : a sheet's name, or its position from 1; by default the first that holds a table
    separator : one character, or "tab"
    encoding : the name of a text encoding, such as "cp1250"
    header_row : the row of column names, counted from 1; 0 if there is none
    dayfirst : whether 01/02/2024 is the first of February
    types : "number" or "category" by column name, in place of the guess
    """
    frame, notices = read_with_notices(
        source,
        decimal=decimal,
        missing=missing,
        sheet=sheet,
        separator=separator,
        encoding=encoding,
        header_row=header_row,
        dayfirst=dayfirst,
        types=types,
    )
    for notice in notices:
        warnings.warn(notice, TableWarning, stacklevel=2)
    return frame


def read_with_notices(
    source: Source,
    *,
    decimal: str | None = None,
    missing: MissingCodes = (),
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    dayfirst: bool | None = None,
    types: Mapping[str, str] | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """`read_table`, with its notices returned instead of issued as warnings."""
    options = Options(decimal, missing, sheet, separator, encoding, header_row, dayfirst, types or {})
    notices: list[str] = []
    columns, _, point_is_usual = _read_columns(source, options, notices)
    return typed_frame(name_columns(columns, options.types, notices), options, point_is_usual), _capped(
        notices
    )


def read_cells(source: Source, *, names: Sequence[str], dates: Sequence[str] = (), **options: Any) -> Cells:
    """Read a file for a model to score: one row for each data row, and no cell judged by its neighbours.

    Headers that loosely match `names` take their spelling, and the columns in `dates` are read as dates.
    `options` are those of `read_table`; `types` has no effect.
    """
    chosen, known = replace(Options(**options), types={}), {*names, *dates}
    notices: list[str] = []
    columns, empty_rows, _ = _read_columns(source, chosen, notices, known)
    frame = cell_frame(name_columns(columns, known, notices), chosen, dates)
    row_numbers = columns[0].row_numbers
    if len(empty_rows):
        count = counted(len(empty_rows), "row")
        notices.insert(0, f"The file has {count} with no values, kept as gaps: {rows_named(empty_rows)}.")
        frame.index, row_numbers = row_numbers, np.union1d(row_numbers, empty_rows)
        frame = frame.reindex(row_numbers).reset_index(drop=True)
    return Cells(frame, row_numbers, _capped(notices))


def _capped(notices: list[str]) -> list[str]:
    more = len(notices) - _MOST_NOTICES
    return (
        [*notices[:_MOST_NOTICES], f"There are {more:,} more notices about columns."] if more > 0 else notices
    )


def _read_columns(
    source: Source, options: Options, notices: list[str], scored: Collection[str] | None = None
) -> tuple[list[Column], np.ndarray, bool]:
    """The columns; the empty rows that count as data; and whether 1.234 is plainly a decimal here."""
    data = load(source)
    # The libraries for other formats than text are imported on demand, to keep start-up short.
    if is_parquet(data):
        from .parquet import read_parquet

        return read_parquet(data, notices), np.empty(0), True
    if is_sheet := is_workbook(data):
        from .workbook import Workbook

        grid, point_is_usual = Workbook(data).read(options.sheet, notices), False
    else:
        refuse_other_formats(data)
        grid, separator = read_delimited(decode(data, options.encoding, notices), options.separator, notices)
        point_is_usual = separator != ";"
    header_number, header, body = split_header(grid, options.header_row, notices, scored)
    empty_rows = grid.separator_rows[grid.separator_rows > header_number]
    if body.height and (is_sheet or grid.width == 1):
        first = header_number if grid.width == 1 and header_number else body.row_numbers[0]
        between = (grid.empty_rows > first) & (grid.empty_rows < body.row_numbers[-1])
        empty_rows = np.union1d(empty_rows, grid.empty_rows[between])
    if not body.height and (scored is None or not len(empty_rows)):
        raise TableError("The file has a header but no rows of data.")
    columns = [
        Column(
            name,
            body.columns(np.array([index])),
            body.row_numbers,
            notices,
            body.stored_in(np.array([index])),
        )
        for index, name in enumerate(header)
    ]
    return columns, empty_rows, point_is_usual


def sheet_names(source: Source) -> list[str]:
    """The sheets of a workbook, in order; none for any other file."""
    data = load(source)
    if not is_workbook(data):
        return []
    from .workbook import Workbook

    return Workbook(data).names
