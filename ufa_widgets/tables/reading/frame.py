"""Columns to a DataFrame: as numbers, dates and text for fitting, or cell by cell for scoring."""

import unicodedata
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ufa_widgets.errors import TableError
from ufa_widgets.messages import Message
from ufa_widgets.tables.columns.cells import cell_key, cell_number
from ufa_widgets.tables.columns.gaps import GAPS_ANYWHERE
from ufa_widgets.tables.columns.numbers import text_numbers
from ufa_widgets.templating import counted

from .columns import Column, Distinct
from .dates import read_dates, report_serial_dates
from .grid import TEXT, matches, whole_if_possible, without
from .numbers import NumberColumn, comma_numbers, holds_points, plain_numbers, sole_mark
from .options import Options, advised, gap_code, loose_key
from .record import ColumnReading, Reading
from .wording import listed, quoted, rows_named

# #N/A is what people type for a gap, whereas these are formulas that failed.
_ERRORS = {gap for gap in GAPS_ANYWHERE if gap.startswith("#")} - {"#n/a", "#nv"}
_MOST_LOOSE_COLUMNS = 50  # joining columns into blocks copies them, but pandas is slow with many loose ones


def typed_frame(columns: list[Column], options: Options, point_is_usual: bool) -> pd.DataFrame:
    """`point_is_usual` says that 1.234 needs no notice in this kind of file."""
    numbers: dict[str, np.ndarray] = {}
    with_points, with_commas = list[Column](), list[Column]()  # the columns that needed no judging
    judged: dict[str, NumberColumn] = {}
    for column in columns:
        if options.types.get(column.name, column.reading.kind) == "category":
            column.record(kind="category")
            column.cells = column.cells.cast(TEXT)
        _blank_codes(column, options)
        if column.cells.type != TEXT:
            numbers[column.name] = np.asarray(column.cells).copy()  # Arrow lends it read-only
        elif column.reading.kind == "category":
            continue
        elif (plain := plain_numbers(column.cells)) is not None:
            numbers[column.name] = plain
            with_points.append(column)
        elif (plain := comma_numbers(column, options.decimal)) is not None:
            numbers[column.name] = plain
            with_commas.append(column)
        else:
            judged[column.name] = NumberColumn(column)
    has_commas = any("," in found.marks or found.has_doubtful_commas() for found in judged.values())
    if has_commas or with_commas or options.decimal == "," or not point_is_usual:  # points could be thousands
        pointed = (c for c in with_points if not c.stored.all() and holds_points(c.cells))
        judged |= {column.name: NumberColumn(column) for column in pointed}
    others = numbers.keys() - {column.name for column in with_commas}
    has_fractions = any((numbers[name] > np.floor(numbers[name])).any() for name in others)
    numeric = _confirmed(list(judged.values()), options, has_fractions, len(with_commas))
    marks = {mark for found in numeric for mark in found.marks} | ({","} if with_commas else set())
    file_mark = options.decimal or sole_mark(marks)
    for column in with_commas:
        column.record(decimal="" if file_mark == "," else ",")
    for found in numeric:
        column = found.column
        try:
            decimal = found.decimal(options.decimal, marks, point_is_usual)
        except TableError as error:
            if not options.types or column.name in options.types:
                raise
            # A column that the model does not use must not block its predictions.
            column.notices.append(Message.joined("kept_as_text", [error.message, "It was kept as text."]))
            column.record(kind="category")
            numbers.pop(column.name, None)
        else:
            column.record(decimal="" if decimal == file_mark else decimal)
            numbers[column.name] = found.read(decimal, options.decimal)
            _report_errors(found)
    codes, data = _code_numbers(options, file_mark), dict[str, Any]()
    for column in columns:
        if column.name in numbers:
            data[column.name] = _finished(column, numbers[column.name], codes)
        else:
            distinct = judged.pop(column.name) if column.name in judged else Distinct(column)
            data[column.name] = _dates_or_texts(distinct, options)
    return _recorded(pd.DataFrame(data, copy=len(data) > _MOST_LOOSE_COLUMNS), columns, options, file_mark)


def _recorded(frame: pd.DataFrame, columns: list[Column], options: Options, decimal: str) -> pd.DataFrame:
    unusual = {column.name: column.reading for column in columns if column.reading != ColumnReading()}
    return Reading(options.given(), decimal, unusual).attach(frame)


def _confirmed(
    candidates: list[NumberColumn], options: Options, has_fractions: bool, comma_columns: int
) -> list[NumberColumn]:
    """Those that hold numbers."""
    has_points = has_fractions or any(
        found.count(found.is_marked) > found.count(found.is_stray) and "," not in found.marks
        for found in candidates
    )
    has_commas = comma_columns + sum("," in found.marks for found in candidates) > 1
    mark = options.decimal or ("." if has_points else "," if has_commas else None)
    numeric = []
    for found in candidates:
        is_given = found.column.name in options.types
        if is_given or (not found.holds_ticked_boxes(mark) and found.holds_numbers()):
            numeric.append(found)
        elif found.is_number.any():
            found.column.record(kind="category")
    return numeric


def cell_frame(columns: list[Column], options: Options, dates: Collection[str]) -> pd.DataFrame:
    """Text stays text, and what the file stores as a number stays a number."""
    data: dict[str, Any] = {}
    codes = _code_numbers(options, options.decimal)
    for column in columns:
        _blank_codes(column, options)
        cells = column.cells.to_pandas()
        if column.name in dates:
            cells = read_dates(Distinct(column), options.dayfirst, required=True)
        elif column.cells.type != TEXT:
            cells = cells.mask(np.isin(cells, codes))
        elif len(codes) or column.stored.any():
            found = Distinct(column)
            numbers = np.where(
                found.stored,
                text_numbers(found.texts, "."),
                text_numbers(found.texts, options.decimal or "."),
            )
            is_code = np.isin(numbers, codes) & ~matches(found.texts, r"0\d+")
            cells, numbers = cells.mask(is_code[found.codes]), np.where(is_code, np.nan, numbers)[found.codes]
            if column.stored.any():
                is_mixed = (cells.notna() & ~column.stored).any()
                cells = (
                    cells.astype(object).mask(column.stored, numbers)
                    if is_mixed
                    else whole_if_possible(numbers)
                )
        data[column.name] = cells
    return _recorded(pd.DataFrame(data).fillna(np.nan), columns, options, options.decimal or ".")


def _blank_codes(column: Column, options: Options) -> None:
    if options.missing and column.cells.type == TEXT:
        is_code = pc.is_in(pc.utf8_lower(column.cells), pa.array(options.missing, TEXT))
        column.cells = without(column.cells, is_code)


def _code_numbers(options: Options, decimal: str | None) -> np.ndarray:
    """Codes are compared as numbers too, so that -9 also finds -9.0. A point in a code is a decimal one."""
    return np.array(
        [cell_number(code, "," if decimal == "," and "." not in code else ".") for code in options.missing]
    )


def _report_errors(found: Distinct) -> None:
    if (errors := found.spelled_as(_ERRORS)).any():
        count = counted(found.count(errors), "error cell")
        found.column.tell(f"has {count}, read as missing: {found.naming(errors)}.")


def _finished(column: Column, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    if len(codes) and (coded := np.isin(values, codes)).any():
        values = np.where(coded, np.nan, values)
    if (infinite := np.isinf(values)).any():
        finding = f"is infinite in {rows_named(column.row_numbers[infinite])}. The values were kept."
        column.tell(advised(finding, "To make them gaps, set {}.", gap_code("inf")))
    report_serial_dates(column, values)
    return values


def _dates_or_texts(found: Distinct, options: Options) -> np.ndarray | pd.Series:
    column = found.column
    _report_errors(found)
    if column.name not in options.types and not column.reading.aliases:
        if column.cells.null_count == len(column.cells):
            return np.full(len(column.cells), np.nan)
        if (dates := read_dates(found, options.dayfirst)) is not None:
            return dates
    # pandas picks its own type for text, which differs between its versions.
    return pd.Series(
        pd.Series(_spellings(found, column.name in options.types)).array.take(found.codes), copy=False
    )


def _spellings(found: Distinct, is_given: bool) -> np.ndarray:
    """For each text, the commonest spelling of its value. A given type merges only what any model would."""
    column, raw = found.column, found.texts.to_pylist()
    values = np.full(len(raw), np.nan, dtype=object)
    commonest: dict[str, str] = {}
    gaps, merged, aliases, judged = [], [], {}, []
    for index in np.argsort(-found.counts, kind="stable").tolist():
        composed = unicodedata.normalize("NFC", raw[index])
        spelling = composed.replace("\u00a0", " ")
        key = loose_key(spelling)
        if key in GAPS_ANYWHERE:
            gaps.append(spelling)
        elif spelling:
            # "died." is "died", but the code "250." is not "250".
            key = key[:-1] if key[-1:] == "." and key[-2:-1].isalpha() else key
            values[index] = value = commonest.setdefault(cell_key(spelling) if is_given else key, spelling)
            if value != spelling:
                merged.append((value, spelling))
            if value != composed and cell_key(value) != cell_key(composed):
                aliases[raw[index]] = value
                judged += [(raw[index], value)] * (value != spelling)
    if gaps := [gap for gap in gaps if gap.lower() not in _ERRORS]:
        column.tell(f"has {listed(gaps)}, read as missing.")
    if "na" in commonest:
        finding = f"has {quoted(commonest['na'])}, kept as a category."
        column.tell(advised(finding, "If it marks a gap, set {}.", gap_code("NA")))
    if merged:
        used, replaced = map(listed, zip(*merged, strict=True))
        column.tell(f"spells some values in several ways. The commonest was used: {used} for {replaced}.")
    labels = [(code, aliases.get(label, label)) for code, label in column.reading.aliases]
    column.record(aliases=(*labels, *aliases.items()), judged=tuple(judged))
    return values
