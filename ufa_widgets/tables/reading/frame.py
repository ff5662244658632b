"""Columns to a DataFrame: each becomes numbers, dates or text."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...errors import TableError
from .columns import Column
from .dates import read_dates, report_serial_dates
from .gaps import spelled_as
from .grid import only
from .number_columns import NumberColumn
from .numbers import parse_numbers
from .options import Options
from .texts import read_texts
from .wording import rows_named


def build_frame(
    columns: list[Column], options: Options, point_is_usual: bool, notices: list[str]
) -> pd.DataFrame:
    """`point_is_usual` says that 1.234 needs no notice in this kind of file."""
    # All number columns are found first, since one may show the decimal mark of another.
    numeric: dict[str, NumberColumn] = {}
    for column in columns:
        if column.numbers is not None:
            continue
        if options.missing:
            column.cells = only(column.cells, ~spelled_as(column.cells, options.missing))
        kind = options.types.get(column.name)
        if kind != "category":
            candidate = NumberColumn(column)
            if kind == "number" or candidate.holds_numbers(notices):
                numeric[column.name] = candidate
    marks = {mark for candidate in numeric.values() for mark in candidate.numbers.marks}
    marks |= {"." for column in columns if column.shows_point}
    codes = parse_numbers(pd.Series(options.missing, dtype=object)) if options.missing else np.empty(0)

    data: dict[str, Any] = {}
    for column in columns:
        if column.name in numeric:
            try:
                column.numbers = numeric.pop(column.name).read(options, marks, point_is_usual, notices)
            except TableError as error:
                if not options.types or column.name in options.types:
                    raise
                # A column that the model does not use must not block its predictions.
                notices.append(f"{error} It was kept as text.")
        if column.numbers is not None:
            data[column.name] = _finished(column, column.numbers, codes, notices)
            report_serial_dates(column, data[column.name], notices)
        else:
            data[column.name] = _dates_or_texts(column, options, notices)
    return pd.DataFrame(data)


def _finished(column: Column, values: np.ndarray, codes: np.ndarray, notices: list[str]) -> np.ndarray:
    # Compared as numbers too, so that the code -9 also finds -9.0.
    if len(codes) and (coded := np.isin(values, codes)).any():
        values = np.where(coded, np.nan, values)
    if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        notices.append(
            f"{column} is infinite in {rows_named(column.row_numbers[infinite])}. The values were kept; "
            'to make them gaps, pass missing=["inf"] (--missing inf).'
        )
    return values


def _dates_or_texts(column: Column, options: Options, notices: list[str]) -> Any:
    if column.name not in options.types:
        if column.cells.null_count == len(column.cells):
            return np.full(len(column.cells), np.nan)
        if (dates := read_dates(column, options.dayfirst, notices)) is not None:
            return dates
    return read_texts(column, notices)
