"""What each column is, and whether the solver should use it."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ..errors import TableError, TableWarning
from ..limits import MAX_CATEGORIES
from .reading import parse_numbers
from .values import category_key, factorize, format_number, spelling, to_number

NUMBER, CATEGORY = "number", "category"
TEXT, BOOLEAN, DATE = "text", "boolean", "date"

_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|identifier|mrn|uuid)$|^id[\W_]|^(index|row|unnamed: 0)$"
    r"|^(row|case|record|patient|subject)[\W_]?(id|no|nr|number)$)|[a-z]I[dD]$"
)
_DATE_TEXT = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T].*)?")
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Column:
    """How one column is read. A model keeps these, so that new data is read as the training data was."""

    name: str
    kind: str = NUMBER  # NUMBER or CATEGORY: how rules use it
    stored: str = NUMBER  # NUMBER, TEXT, BOOLEAN or DATE: what its cells hold
    left_out: str = ""  # why the solver does not use it; empty when it does
    missing: tuple[str, ...] = ()  # codes that mean "not measured"
    label: str = ""
    unit: str = ""
    formula: tuple[tuple[str, str], ...] = ()  # ("*" or "/", column) steps of a derived variable

    @property
    def numeric(self) -> bool:
        """Whether cells compare as numbers. They do in a 0/1 column, although its kind is CATEGORY."""
        return NUMBER in (self.kind, self.stored)

    @property
    def title(self) -> str:
        return (self.label or self.name) + (f" ({self.unit})" if self.unit else "")

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Column:
        column = cls(**fields)
        steps = tuple((sign, name) for sign, name in column.formula)
        texts = [column.name, column.left_out, column.label, column.unit, *column.missing]
        if (
            not all(isinstance(text, str) for text in texts + [name for _, name in steps])
            or column.kind not in (NUMBER, CATEGORY)
            or column.stored not in (NUMBER, TEXT, BOOLEAN, DATE)
            or any(sign not in ("*", "/") for sign, _ in steps)
        ):
            raise ValueError(f"column {column.name!r} is not described correctly")
        return replace(column, missing=tuple(column.missing), formula=steps)


def stored_type(dtype: Any) -> str:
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
    return Column(name, NUMBER if is_number else CATEGORY, stored)


def infer_columns(frame: pd.DataFrame) -> dict[str, Column]:
    """Type every column, and mark those that cannot help a rule."""
    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    is_plain = {
        d: not isinstance(d, pd.CategoricalDtype) and stored_type(d) == NUMBER for d in set(dtypes.values())
    }
    columns: dict[str, Column] = {}
    for names in in_batches([name for name, dtype in dtypes.items() if is_plain[dtype]], len(frame)):
        matrix = selected(frame, names).to_numpy(dtype=np.float64, na_value=np.nan).T
        columns.update(_number_columns(names, matrix))
    for name in dtypes:
        if name not in columns:
            columns[name] = _other_column(name, frame[name])
    return {name: columns[name] for name in dtypes}


def selected(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """`frame[names]`, without looking up thousands of names when they are all of its columns."""
    return frame if len(names) == frame.shape[1] and names == frame.columns.tolist() else frame[names]


def in_batches(names: list[str], rows: int) -> Iterator[list[str]]:
    """Groups of columns that are small enough to copy, and large enough to vectorise."""
    step = max(1, _CELLS_AT_ONCE // max(rows, 1))
    return (names[start : start + step] for start in range(0, len(names), step))


def _number_columns(names: list[str], matrix: np.ndarray) -> Iterator[tuple[str, Column]]:
    gaps = np.isnan(matrix)
    lowest = np.fmin.reduce(matrix, axis=1, initial=np.inf).tolist()
    highest = np.fmax.reduce(matrix, axis=1, initial=-np.inf).tolist()
    empty = gaps.all(axis=1).tolist()
    for index, name in enumerate(names):
        low, high = lowest[index], highest[index]
        binary = low == 0 and high == 1 and not np.any((matrix[index] > 0) & (matrix[index] < 1))
        reason = "empty" if empty[index] else "constant" if low == high else ""
        if not reason and not binary and _IDENTIFIER_NAME.search(name):
            present = matrix[index, ~gaps[index]]
            if np.all(present == np.round(present)) and len(np.unique(present)) > min(20, len(present) - 1):
                reason = "identifier"
        yield name, Column(name, CATEGORY if binary else NUMBER, NUMBER, reason)


def _other_column(name: str, series: pd.Series) -> Column:
    column = describe_storage(name, series)
    if column.kind == NUMBER:
        return next(_number_columns([name], series.to_numpy(dtype=np.float64, na_value=np.nan)[None]))[1]
    if column.stored == DATE:
        return replace(column, left_out="date")
    codes, distinct = factorize(series)
    count = len({category_key(value) for value in distinct} - {""})
    if count < 2:
        return replace(column, left_out="constant" if count else "empty")
    examples = [spelling(value) for value in distinct[:200]]
    if all(_DATE_TEXT.fullmatch(text) for text in examples if text):
        return replace(column, left_out="date")
    is_declared = isinstance(series.dtype, pd.CategoricalDtype)
    if (
        count > 10
        and not is_declared
        and not _IDENTIFIER_NAME.search(name)
        and _holds_numbers(name, distinct)
    ):
        return replace(column, kind=NUMBER)
    present = int(np.sum(codes >= 0))
    if count > MAX_CATEGORIES or count > max(20, present / 2) or count == present >= 10:
        wordy = np.mean([text.count(" ") for text in examples]) >= 2
        reason = "free text" if wordy else "identifier" if count > present / 2 else "too many categories"
        return replace(column, left_out=reason)
    return column


def _holds_numbers(name: str, distinct: list[Any]) -> bool:
    """Whether a text column is numbers with a stray word or two, which is never left unsaid."""
    texts = pd.Series([spelling(value) for value in distinct])
    if texts.str.fullmatch(r"0\d+").any():
        return False
    numbers = parse_numbers(texts)
    if np.isnan(numbers).mean() > 0.2:
        return False
    readings = (
        f"{text!r} as {'missing' if np.isnan(number) else format_number(number)}"
        for text, number in sorted(zip(texts, numbers, strict=True), key=lambda cell: not np.isnan(cell[1]))
        if text and to_number(text) != number
    )
    if strays := ", ".join(islice(readings, 5)):
        message = f"Column {name!r} is text and is read as numbers, with {strays}."
        warnings.warn(message, TableWarning, stacklevel=2)
    return True
