"""A frame seen through its column descriptions: clean numbers and clean categories."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import TableError, suggestion
from .columns import BOOLEAN, CATEGORY, DATE, NUMBER, Column, describe_storage, infer_columns, selected
from .reading import parse_numbers
from .values import BOOLEAN_KEYS, category_key, factorize, format_number, spelling, to_number


@dataclass(frozen=True)
class Categories:
    """One column's categories, in the order of their keys."""

    codes: np.ndarray  # each row's index into `keys`, or -1 for a gap
    keys: tuple[str, ...]
    labels: tuple[str, ...]  # the most common spelling of each


def as_frame(data: Any) -> pd.DataFrame:
    """`data` as a frame with unique text names. An array's columns are x0, x1 and so on."""
    if not isinstance(data, pd.DataFrame):
        if not isinstance(data, Mapping) and np.ndim(data) != 2:
            raise TableError("Expected a table of rows and columns, such as a pandas DataFrame.")
        frame = pd.DataFrame(data).infer_objects()
        data = frame if isinstance(data, Mapping) else frame.add_prefix("x")
    given = data.columns.tolist()
    names = list(map(str, given))
    if len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise TableError(f"Two columns are named {repeated!r}. Rename or remove one of them.")
    return data if names == given else data.set_axis(names, axis="columns")


class Table:
    """Read-only rows. Missing codes, category clean-up and derived variables are applied here alone."""

    def __init__(self, frame: pd.DataFrame, columns: Mapping[str, Column]) -> None:
        self.frame = frame
        self.columns = columns
        self._numbers: dict[str, np.ndarray] = {}
        self._categories: dict[str, Categories] = {}

    @classmethod
    def infer(cls, data: Any) -> Table:
        frame = as_frame(data)
        return cls(frame, infer_columns(frame))

    @classmethod
    def wrap(cls, data: Any) -> Table:
        """`data` as it is. Columns are described when first used, so this costs nothing."""
        return data if isinstance(data, Table) else cls(as_frame(data), {})

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, rows: np.ndarray) -> Table:
        return Table(self.frame.iloc[rows], self.columns)

    def usable(self, kind: str | None = None) -> list[str]:
        """The columns that the solver may use."""
        return [c.name for c in self.columns.values() if not c.left_out and kind in (None, c.kind)]

    def column(self, name: str) -> Column:
        return self.columns[name] if name in self.columns else describe_storage(name, self._series(name))

    def numbers(self, name: str) -> np.ndarray:
        """The column as float64, with NaN for a gap."""
        if name not in self._numbers:
            column = self.column(name)
            values = self._derive(column) if column.formula else _to_floats(name, self._series(name))
            if column.missing:
                values = np.where(np.isin(values, [to_number(c) for c in column.missing]), np.nan, values)
            self._numbers[name] = values
        return self._numbers[name]

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """`numbers` of many columns, one a row. Wide tables are converted in one step."""
        if len(names) < 100:
            return np.array([self.numbers(name) for name in names]).reshape(len(names), len(self))
        columns = [self.column(name) for name in names]
        is_plain = np.array([c.name in self._float_like and not (c.missing or c.formula) for c in columns])
        matrix = np.empty((len(names), len(self)))
        plain_names = [name for name, plain in zip(names, is_plain, strict=True) if plain]
        matrix[is_plain] = selected(self.frame, plain_names).to_numpy(dtype=np.float64).T
        for index in np.flatnonzero(~is_plain).tolist():
            matrix[index] = self.numbers(names[index])
        return matrix

    def categories(self, name: str) -> Categories:
        if name not in self._categories:
            self._categories[name] = self._clean_categories(self.column(name))
        return self._categories[name]

    def present(self, name: str) -> np.ndarray:
        if self.column(name).numeric:
            return ~np.isnan(self.numbers(name))
        return self.categories(name).codes >= 0

    def key(self, name: str, value: Any) -> str:
        """The key of the category that `value` names in this column."""
        return value_key(self.column(name), value)

    def cells(self, name: str) -> list[str]:
        """The column as it is shown, with an empty text for a gap."""
        if self.column(name).kind == CATEGORY:
            found = self.categories(name)
            return [found.labels[code] if code >= 0 else "" for code in found.codes]
        return ["" if np.isnan(value) else format_number(value) for value in self.numbers(name)]

    @cached_property
    def _float_like(self) -> set[str]:
        dtypes = zip(self.frame.columns.tolist(), self.frame.dtypes.tolist(), strict=True)
        return {name for name, dtype in dtypes if isinstance(dtype, np.dtype) and dtype.kind in "iuf"}

    def _series(self, name: str) -> pd.Series:
        if name not in self.frame.columns:
            raise TableError(f"The table has no column {name!r}. {suggestion(name, self.frame.columns)}")
        return self.frame[name]

    def _derive(self, column: Column) -> np.ndarray:
        values = np.ones(len(self))
        with np.errstate(all="ignore"):
            for sign, source in column.formula:
                factor = self.numbers(source)
                values = values * factor if sign == "*" else values / np.where(factor == 0, np.nan, factor)
        return values

    def _clean_categories(self, column: Column) -> Categories:
        series = pd.Series(self.numbers(column.name)) if column.numeric else self._series(column.name)
        codes, distinct = factorize(series)
        counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
        gaps = {"", *(value_key(column, code) for code in column.missing)}
        keys = [value_key(column, value) for value in distinct]
        labels: dict[str, str] = {}
        for index in sorted(range(len(keys)), key=lambda i: (-counts[i], spelling(distinct[i]))):
            if keys[index] not in gaps:
                labels.setdefault(keys[index], spelling(distinct[index]))
        ordered = sorted(labels, key=to_number) if column.numeric else sorted(labels)
        place = {key: index for index, key in enumerate(ordered)}
        recode = np.array([place.get(key, -1) for key in keys] + [-1], dtype=np.int32)
        return Categories(recode[codes], tuple(ordered), tuple(labels[key] for key in ordered))


def value_key(column: Column, value: Any) -> str:
    key = category_key(value)
    if column.numeric:
        number = to_number(key)
        return key if np.isnan(number) else format_number(number)
    return BOOLEAN_KEYS.get(key, key) if column.stored == BOOLEAN else key


def _to_floats(name: str, series: pd.Series) -> np.ndarray:
    stored = describe_storage(name, series).stored
    if stored == DATE:
        raise TableError(f"Column {name!r} holds dates. Turn it into a number, such as days since a start.")
    if stored in (NUMBER, BOOLEAN):
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    return parse_numbers(series)
