"""The reader's entry points. Arrow and the format readers load on first use."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...errors import TableWarning
from .options import Codes, Options
from .source import Source, format_of, load

_MOST_NOTICES = 50


def read_table(
    source: Source,
    *,
    decimal: str | None = None,
    missing: Codes | Mapping[str, Codes] = (),
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    dayfirst: bool | None = None,
    types: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file as people save it.

    Whatever was guessed or left out is reported as a `TableWarning`. A file that cannot be read
    safely raises `TableError`, which names the option that settles it.

    Parameters
    ----------
    source : path or binary file object
    decimal : "." or ",". By default the cells decide.
    missing : codes that mean a gap, for all columns or as `{column: codes}`.
    sheet : a sheet's name, or its position from 1.
    separator : one character, or "tab".
    encoding : needed unless the text is UTF-8, UTF-16 or Windows-1252.
    header_row : the header's row, from 1 as in a spreadsheet; 0 if there is none.
    dayfirst : whether 01/02/2024 is in February.
    types : `{column: "number" or "category"}`, to read new data as a model expects it.

    Examples
    --------
    >>> import io
    >>> read_table(io.BytesIO(b"age;lactate\\n61;2,5\\n"))["lactate"].tolist()
    [2.5]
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


def read_with_notices(source: Source, **options: Any) -> tuple[pd.DataFrame, list[str]]:
    """As `read_table`, with the notices returned instead of raised as warnings."""
    from .assembly import read_columns

    checked = Options(**{name: value for name, value in options.items() if value is not None})
    notices: list[str] = []
    frame = pd.DataFrame(read_columns(load(source), checked, notices))
    if (more := len(notices) - _MOST_NOTICES) > 0:
        notices[_MOST_NOTICES:] = [f"There are {more:,} more notices about this file."]
    return frame, notices


def sheet_names(source: Source) -> list[str]:
    """A workbook's sheets, in order; empty for any other file."""
    from .workbook import workbook_sheets

    data = load(source)
    return workbook_sheets(data) if format_of(data) == "workbook" else []
