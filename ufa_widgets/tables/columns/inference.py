"""Settling each column's recipe from the training rows, and whether the solver should use it."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ufa_widgets.errors import TableError, TableWarning
from ufa_widgets.limits import MAX_CATEGORIES
from ufa_widgets.tables.columns.titles import told_apart
from ufa_widgets.tables.frames import in_batches, selected
from ufa_widgets.tables.reading import judge_text
from ufa_widgets.tables.reading.record import ColumnReading, Reading

from .cells import cell_number, cell_text
from .column import BOOLEAN, CATEGORY, DATE, NUMBER, TEXT, Column, Stored
from .identifiers import is_named_as_identifier, is_named_as_place, numbers_identify
from .numbers import column_numbers, is_single
from .values import category_key, factorize, format_number, to_number

_DATE_TEXT = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T].*)?")
_MOST_CODES_AS_TEXT = 10
# Each with the number of grades that it has at least.
_SCALES = (
    (("0", "I", "II", "III", "IV", "V", "VI"), 5),
    (("none", "mild", "moderate", "severe"), 4),
    (("none", "low", "medium", "high"), 4),
)
# Such as <=20, 20-50, >50 or 65+.
_RANGE = re.compile(
    r"(?P<below>(<=?|≤) ?N)|(>=?|≥) ?(?P<above>N)|(?P<start>N)(\+| ?(-|–|to) ?N)".replace("N", r"\d+(\.\d+)?")
)
# With fewer ticks or fewer blanks than this, a column of one value is constant and no box.
_FEWEST_TICKS = 5


def stored_type(dtype: Any) -> Stored:
    if isinstance(dtype, pd.CategoricalDtype):
        return stored_type(dtype.categories.dtype)
    if types.is_bool_dtype(dtype):
        return BOOLEAN
    if types.is_complex_dtype(dtype):
        raise TableError("Complex data not supported. Keep the real part or the magnitude of the column.")
    if types.is_numeric_dtype(dtype):
        return NUMBER
    return DATE if dtype.kind in "mM" else TEXT


def describe_storage(name: str, series: pd.Series) -> Column:
    """A column judged by its data type alone."""
    stored = stored_type(series.dtype)
    if series.dtype == object:
        found = types.infer_dtype(series)
        numbers = ("floating", "integer", "mixed-integer-float", "decimal", "empty")
        dates = ("date", "datetime", "time")
        stored = NUMBER if found in numbers else BOOLEAN if found == "boolean" else stored
        stored = DATE if found in dates else stored
    is_number = stored == NUMBER and not isinstance(series.dtype, pd.CategoricalDtype)
    is_ordered = isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered
    order = tuple(map(cell_text, series.cat.categories)) if is_ordered else ()
    return Column(name, NUMBER if is_number else CATEGORY, stored, order=order)


def describe_bare(name: str, series: pd.Series) -> Column:
    """A column that has no recipe. Its grades are in order, so that learned rules can be read on it."""
    column = describe_storage(name, series)
    if column.stored != TEXT or column.order:
        return column
    texts = [text for text in map(cell_text, series.dropna().unique()[:_MOST_CODES_AS_TEXT]) if text]
    return replace(column, order=_order({category_key(text): text for text in texts}, fewest=1))


def infer_columns(frame: pd.DataFrame) -> dict[str, Column]:
    """A recipe for every column. Those that cannot help a rule are marked."""
    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    is_plain = {
        d: not isinstance(d, pd.CategoricalDtype) and stored_type(d) == NUMBER for d in set(dtypes.values())
    }
    reading = Reading.of(frame)
    columns: dict[str, Column] = {}
    for names in in_batches([name for name, dtype in dtypes.items() if is_plain[dtype]], len(frame)):
        matrix = selected(frame, names).to_numpy(dtype=np.float64, na_value=np.nan).T
        columns.update((column.name, column) for column in _number_columns(names, matrix))
    for name, dtype in dtypes.items():
        if name not in columns:
            columns[name] = _other_column(name, frame[name], reading.columns.get(name))
        elif is_single(dtype):
            columns[name] = replace(columns[name], single=True)
        if reading.decimal != "." or "missing" in reading.options or name in reading.columns:
            columns[name] = _as_read(columns[name], frame[name], reading)
    return told_apart({name: columns[name] for name in dtypes})


def _as_read(column: Column, cells: pd.Series, reading: Reading) -> Column:
    """The reader has applied its choices to the frame. New data needs them again."""
    own = reading.columns.get(column.name, ColumnReading())
    decimal: Any = own.decimal or (column.decimal if column.decimal != "." else reading.decimal)
    given = reading.options.get("missing")
    codes = [cell_text(code) for code in (*(given if isinstance(given, list) else ()), *own.missing)]
    # A code that the frame holds again has been put there since, and is a value.
    if column.numeric:
        numbers = [n if math.isfinite(n := to_number(code)) else cell_number(code, decimal) for code in codes]
        held = np.isin(numbers, column_numbers(cells, decimal) if codes else ()).tolist()
        codes = [
            c if math.isnan(n) else format_number(n)
            for c, n, h in zip(codes, numbers, held, strict=True)
            if not h
        ]
    else:
        codes = [
            code for code in codes if category_key(code) not in map(category_key, column.categories or ())
        ]
    return replace(
        column,
        missing=tuple(dict.fromkeys(filter(None, codes))),
        decimal=decimal,
        label=own.label,
        unit=own.unit,
        aliases=own.aliases,
        percent=own.percent,
        dressed=own.dressed or column.dressed,
    )


def _number_columns(names: list[str], matrix: np.ndarray) -> Iterator[Column]:
    rows, gaps = matrix.shape[1], np.isnan(matrix).sum(axis=1).tolist()
    lowest = np.fmin.reduce(matrix, axis=1, initial=np.inf).tolist()
    highest = np.fmax.reduce(matrix, axis=1, initial=-np.inf).tolist()
    for name, values, low, high, blank in zip(names, matrix, lowest, highest, gaps, strict=True):
        if blank == rows or low == high:
            yield _without_variety(Column(name), rows - blank, blank)
        elif low == 0 and high == 1 and not np.any((values > 0) & (values < 1)):
            yield Column(name, CATEGORY)
        elif numbers_identify(name, values, low):
            yield Column(name, left_out="identifier")
        elif is_named_as_place(name) and not np.any(np.abs(np.modf(values)[0]) > 0):
            is_many = len(np.unique(values)) > min(MAX_CATEGORIES, max(20, rows / 2))
            yield Column(name, CATEGORY, left_out="too many categories" * is_many)
        else:
            yield Column(name)


def _without_variety(column: Column, present: int, blank: int) -> Column:
    if min(present, blank) >= _FEWEST_TICKS:
        return replace(column, kind=CATEGORY, box=True)
    return replace(column, left_out="constant" if present else "empty")


def _other_column(name: str, series: pd.Series, read: ColumnReading | None) -> Column:
    column = describe_storage(name, series)
    if column.kind == NUMBER:
        return next(_number_columns([name], column_numbers(series)[None]))
    if column.stored == DATE:
        return replace(column, left_out="date")
    codes, distinct = factorize(series)
    labels = {category_key(value): cell_text(value) for value in reversed(distinct)}
    blank = labels.pop("", None) is not None
    filled = np.array([bool(category_key(v)) for v in distinct] + [False])[codes] if blank else codes >= 0
    count, present = len(labels), int(np.count_nonzero(filled))
    if count < 2:
        return _without_variety(
            replace(column, categories=tuple(labels.values())), present, len(series) - present
        )
    examples = [cell_text(value) for value in distinct[:200]]
    if all(_DATE_TEXT.fullmatch(text) for text in examples if text):
        return replace(column, left_out="date")
    is_settled = isinstance(series.dtype, pd.CategoricalDtype) or (read and read.kind == CATEGORY)
    if column.stored == TEXT and not is_named_as_identifier(name) and not is_settled:
        # A few whole numbers that someone has made text are meant as codes.
        are_codes = count <= _MOST_CODES_AS_TEXT and all(key.lstrip("-").isdecimal() for key in labels)
        are_words = count < 200 and not any(map(str.isdigit, "".join(examples)))
        if not are_codes and not are_words and (judged := judge_text(series)).kind == NUMBER:
            return _numbers_in_text(column, series, distinct, judged)
    if is_named_as_identifier(name) and count > 20:
        return replace(column, left_out="identifier")
    if count > MAX_CATEGORIES or count > max(20, present / 2) or count == present >= 10:
        wordy = np.mean([text.count(" ") for text in examples]) >= 2
        reason = "free text" if wordy else "identifier" if count > present / 2 else "too many categories"
        return replace(column, left_out=reason)
    return replace(column, categories=tuple(sorted(labels.values())), order=column.order or _order(labels))


def _order(labels: dict[str, str], fewest: int = 3) -> tuple[str, ...]:
    """Of ranges, or of grades of a well-known scale, by their keys. A grade that no row has is kept too."""
    ranges = {label: _RANGE.fullmatch(label) for label in labels.values()}
    if len(labels) >= 3 and all(ranges.values()):
        starts = {label: _start_of(found) for label, found in ranges.items() if found}
        if len(set(starts.values())) == len(starts):
            return tuple(sorted(starts, key=starts.__getitem__))
    for scale, usual in _SCALES:
        keys = [grade.lower() for grade in scale]
        if len(labels) >= fewest and set(labels) <= set(keys):
            own = [keys.index(key) for key in labels]
            grades = slice(min(1, *own), max(usual, max(own) + 1))
            return tuple(map(labels.get, keys[grades], scale[grades]))
    return ()


def _start_of(found: re.Match[str]) -> float:
    return -math.inf if found["below"] else float(found["above"] or found["start"])


def _numbers_in_text(column: Column, series: pd.Series, distinct: list[Any], judged: ColumnReading) -> Column:
    """A cell that is more than a plain number is never left unsaid."""
    decimal: Any = judged.decimal or "."
    texts = [cell_text(value) for value in distinct]
    numbers = column_numbers(pd.Series(distinct, dtype=object), decimal)
    readings = (
        f"{text!r} as {'missing' if np.isnan(number) else format_number(number)}"
        for text, number in sorted(zip(texts, numbers, strict=True), key=lambda cell: not np.isnan(cell[1]))
        if text and to_number(text) != number
    )
    if strays := ", ".join(islice(readings, 5)):
        message = f"Column {column.name!r} is text and is read as numbers, with {strays}."
        warnings.warn(message, TableWarning, stacklevel=2)
    typed = next(_number_columns([column.name], column_numbers(series, decimal)[None]))
    # Numbers in categories, such as 0 and 1, are told from words by being stored as numbers.
    stored: Stored = NUMBER if typed.kind == CATEGORY else TEXT
    return replace(typed, stored=stored, decimal=decimal, dressed=judged.dressed)
