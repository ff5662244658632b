"""Columns to a DataFrame: as numbers, dates and text for fitting, or cell by cell for scoring."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import TableError
from ..cells import cell_key
from ..gaps import GAPS_ANYWHERE
from ..numbers import text_numbers
from .columns import Column
from .dates import read_dates, report_serial_dates
from .grid import TEXT, matches, only
from .numbers import NumberColumn, parse_numbers, sole_mark, whole_if_possible
from .options import Options, loose_key
from .record import ColumnReading, Reading
from .wording import listed, quoted, rows_named


def typed_frame(columns: list[Column], options: Options, point_is_usual: bool) -> pd.DataFrame:
    """`point_is_usual` says that 1.234 needs no notice in this kind of file."""
    data: dict[str, Any] = dict.fromkeys(column.name for column in columns)
    numeric: list[NumberColumn] = []
    has_stored_fractions = False
    columns = [_without_codes(column, options) for column in columns]
    # All number columns are found first, since one may show the decimal mark of another.
    for column in columns:
        kind = options.types.get(column.name, column.reading.kind)
        if kind != "category" and column.cells.type != TEXT:
            data[column.name] = values = column.cells.to_numpy(zero_copy_only=False)
            has_stored_fractions = has_stored_fractions or bool((values > np.floor(values)).any())
        elif kind != "category":
            numeric.append(NumberColumn(column))
        else:
            column.record(kind="category")
    numeric = _confirmed(numeric, options, has_stored_fractions)
    marks = {mark for found in numeric for mark in found.marks}
    file_mark = options.decimal or sole_mark(marks)
    for found in numeric:
        column = found.column
        try:
            decimal = found.decimal(options.decimal, marks, point_is_usual)
        except TableError as error:
            if not options.types or column.name in options.types:
                raise
            # A column that the model does not use must not block its predictions.
            column.notices.append(f"{error} It was kept as text.")
            column.record(kind="category")
        else:
            column.record(decimal="" if decimal == file_mark else decimal)
            data[column.name] = found.read(decimal, options.decimal)
    codes = _code_numbers(options)
    for column in columns:
        values = data[column.name]
        data[column.name] = (
            _dates_or_texts(column, options) if values is None else _finished(column, values, codes)
        )
    unusual = {column.name: column.reading for column in columns if column.reading != ColumnReading()}
    return Reading(options.given(), file_mark, unusual).attach(pd.DataFrame(data))


def _confirmed(
    candidates: list[NumberColumn], options: Options, has_stored_fractions: bool
) -> list[NumberColumn]:
    """Those that hold numbers."""
    has_points = has_stored_fractions or any(
        (found.is_marked & ~found.shows[","]).sum() > found.is_stray.sum() and "," not in found.marks
        for found in candidates
    )
    uses_point = options.decimal == "." or (has_points and not options.decimal)
    numeric = []
    for found in candidates:
        is_given = found.column.name in options.types
        if is_given or (not found.holds_ticked_boxes(uses_point) and found.holds_numbers()):
            numeric.append(found)
        elif found.is_number.any():
            found.column.record(kind="category")
    return numeric


def cell_frame(columns: list[Column], options: Options, dates: Collection[str]) -> pd.DataFrame:
    """Text stays text, and what the file stores as a number stays a number."""
    data: dict[str, Any] = {}
    codes = _code_numbers(options)
    for column in columns:
        column = _without_codes(column, options)
        cells = column.cells.to_pandas()
        if column.name in dates:
            data[column.name] = read_dates(column, options.dayfirst, required=True)
            continue
        if column.cells.type != TEXT:
            cells = cells.mask(np.isin(cells, codes))
        elif len(codes):
            is_code = np.isin(text_numbers(column.texts, options.decimal or "."), codes)
            cells = cells.mask((is_code & ~matches(column.texts, r"0\d+"))[column.codes] & ~column.stored)
        if column.stored.any():
            numbers = text_numbers(column.texts, ".")[column.codes]
            numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
            is_mixed = (cells.notna() & ~column.stored).any()
            cells = (
                cells.astype(object).mask(column.stored, numbers) if is_mixed else whole_if_possible(numbers)
            )
        data[column.name] = cells
    return pd.DataFrame(data).fillna(np.nan)


def _without_codes(column: Column, options: Options) -> Column:
    if options.types.get(column.name) == "category":
        column = replace(column, cells=column.cells.cast(TEXT))
    if options.missing and column.cells.type == TEXT:
        return replace(column, cells=only(column.cells, ~column.spelled_as(options.missing)))
    return column


def _code_numbers(options: Options) -> np.ndarray:
    """Codes are compared as numbers too, so that -9 also finds -9.0."""
    return parse_numbers(pd.Series(options.missing, dtype=object))


def _finished(column: Column, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    if len(codes) and (coded := np.isin(values, codes)).any():
        values = np.where(coded, np.nan, values)
    if (infinite := np.isinf(values)).any():
        column.tell(
            f"is infinite in {rows_named(column.row_numbers[infinite])}. The values were kept; "
            'to make them gaps, pass missing=["inf"] (--missing inf).'
        )
    report_serial_dates(column, values)
    return values


def _dates_or_texts(column: Column, options: Options) -> np.ndarray | pd.Series:
    if column.name not in options.types:
        if column.cells.null_count == len(column.cells):
            return np.full(len(column.cells), np.nan)
        if (dates := read_dates(column, options.dayfirst)) is not None:
            column.record(kind="")
            return dates
    return _texts(column)


def _texts(column: Column) -> pd.Series:
    """The column with one spelling for each value: its commonest."""
    raw = column.texts.to_pylist()
    values = np.full(len(raw), np.nan, dtype=object)
    commonest: dict[str, str] = {}
    gaps, merged, aliases = [], [], []
    for index in np.argsort(-np.bincount(column.codes), kind="stable").tolist():
        composed = unicodedata.normalize("NFC", raw[index])
        spelling = composed.replace("\u00a0", " ")
        key = loose_key(spelling)
        if key in GAPS_ANYWHERE:
            gaps.append(spelling)
        elif spelling:
            # "died." is "died", but the code "250." is not "250".
            key = key[:-1] if key[-1:] == "." and key[-2:-1].isalpha() else key
            values[index] = value = commonest.setdefault(key, spelling)
            if value != spelling:
                merged.append((value, spelling))
            if value != composed and cell_key(value) != cell_key(composed):
                aliases.append((raw[index], value))
    if gaps:
        column.tell(f"has {listed(gaps)}, read as missing.")
    if "na" in commonest:
        column.tell(
            f"has {quoted(commonest['na'])}, kept as a category. "
            'If it marks a gap, pass missing=["NA"] (--missing NA).'
        )
    if merged:
        used, replaced = map(listed, zip(*merged, strict=True))
        column.tell(f"spells some values in several ways. The commonest was used: {used} for {replaced}.")
    final = dict(aliases)
    labels = [(code, final.get(label, label)) for code, label in column.reading.aliases]
    column.record(aliases=(*labels, *aliases))
    # pandas picks its own type for text, which differs between its versions.
    return pd.Series(values).take(column.codes).reset_index(drop=True)
