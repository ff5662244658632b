"""The one reader behind Python, the command line and the upload."""

from __future__ import annotations

import warnings
from collections.abc import Mapping

import pandas as pd

from ...errors import TableWarning
from .columns import Column, grid_columns
from .decoding import decode
from .delimited import read_delimited
from .frame import build_frame
from .layout import split_header
from .options import MissingCodes, Options, missing_codes, separator_character
from .source import Source, is_parquet, is_workbook, load, refuse_other_formats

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
    options = Options(
        decimal=decimal,
        missing=missing_codes(missing),
        sheet=sheet,
        separator=separator_character(separator),
        encoding=encoding,
        header_row=header_row,
        dayfirst=dayfirst,
        types=types or {},
    )
    notices: list[str] = []
    columns, point_is_usual = _read_columns(load(source), options, notices)
    frame = build_frame(columns, options, point_is_usual, notices)
    if len(notices) > _MOST_NOTICES:
        notices[_MOST_NOTICES:] = [f"There are {len(notices) - _MOST_NOTICES:,} more notices about columns."]
    return frame, notices


def _read_columns(data: bytes, options: Options, notices: list[str]) -> tuple[list[Column], bool]:
    """The columns, and whether 1.234 is plainly a decimal in this kind of file."""
    # The libraries for workbooks and Parquet are imported on demand, to keep start-up short.
    if is_parquet(data):
        from .parquet import read_parquet

        return read_parquet(data, options, notices), True
    if is_workbook(data):
        from .workbook import Workbook

        grid, point_is_usual = Workbook(data).read(options.sheet, notices), False
    else:
        refuse_other_formats(data)
        grid, separator = read_delimited(decode(data, options.encoding, notices), options.separator, notices)
        point_is_usual = separator != ";"
    header, body = split_header(grid, options.header_row, notices)
    return grid_columns(header, body, options, notices), point_is_usual


def sheet_names(source: Source) -> list[str]:
    """The sheets of a workbook, in order; none for any other file."""
    data = load(source)
    if not is_workbook(data):
        return []
    from .workbook import Workbook

    return Workbook(data).names
