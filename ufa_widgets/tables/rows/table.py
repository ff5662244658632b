"""A frame seen through its columns' recipes: clean numbers and clean categories."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError, require_columns
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import CATEGORY, DATE, YES_NO_NUMBERS, Column
from ufa_widgets.tables.columns.formulas import work_out
from ufa_widgets.tables.columns.inference import describe_bare, describe_storage, infer_columns
from ufa_widgets.tables.columns.numbers import column_numbers, is_single
from ufa_widgets.tables.columns.values import category_key, factorize, format_number, to_number
from ufa_widgets.tables.frames import as_frame, selected


@dataclass(frozen=True)
class Categories:
    """One column's categories, in the order of their keys."""

    codes: np.ndarray  # each row's index into `keys`, or -1 for a gap
    keys: tuple[str, ...]
    labels: tuple[str, ...]  # the most common spelling of each

    def counts(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The rows in each category, or their weights."""
        return np.bincount(self.codes + 1, weights, len(self.keys) + 1)[1:]


class Table:
    """Read-only rows. Each column is read once, by its recipe."""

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
        return self.columns[name] if name in self.columns else describe_bare(name, self._series(name))

    def numbers(self, name: str) -> np.ndarray:
        """The column as float64, with NaN for a gap. An ordered category gives its rank."""
        if name not in self._numbers and (column := self.column(name)).is_ranked:
            found = self.categories(name)
            self._numbers[name] = np.array([*map(column.rank, found.keys), None], dtype=float)[found.codes]
        elif name not in self._numbers:
            values = self._derive(column) if column.formula else _read_numbers(column, self._series(name))
            if column.gap_numbers:
                values = np.where(np.isin(values, column.gap_numbers), np.nan, values)
            self._numbers[name] = values
        return self._numbers[name]

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """`numbers` of many columns, one a row. Wide tables are converted in one step."""
        if len(names) < 100:
            return np.array([self.numbers(name) for name in names]).reshape(len(names), len(self))
        columns = [self.column(name) for name in names]
        is_plain = np.array(
            [
                c.name in self._float_like and not (c.missing or c.formula or c.single or c.order)
                for c in columns
            ]
        )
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

    def in_order(self, name: str, codes: Iterable[int]) -> list[int]:
        """Codes of categories as they are listed: from the lowest, if the column has an order."""
        column, labels = self.column(name), self.categories(name).labels
        return sorted(codes, key=lambda code: (column.rank(labels[code]) or 0, code))

    def present(self, name: str) -> np.ndarray:
        if self.column(name).numeric:
            return ~np.isnan(self.numbers(name))
        return self.categories(name).codes >= 0

    def key(self, name: str, value: Any) -> str:
        """The key of the category that `value` names in this column."""
        return self.column(name).key(value)

    def cells(self, name: str) -> list[str]:
        """The column as it is shown, with an empty text for a gap."""
        if self.column(name).kind == CATEGORY:
            found = self.categories(name)
            return [found.labels[code] if code >= 0 else "" for code in found.codes]
        return ["" if np.isnan(value) else format_number(value) for value in self.numbers(name)]

    @cached_property
    def _float_like(self) -> set[str]:
        dtypes = zip(self.frame.columns.tolist(), self.frame.dtypes.tolist(), strict=True)
        return {
            name
            for name, dtype in dtypes
            if isinstance(dtype, np.dtype) and dtype.kind in "iuf" and not is_single(dtype)
        }

    def _series(self, name: str) -> pd.Series:
        require_columns([name], self.frame.columns, "table")
        return self.frame[name]

    def _derive(self, column: Column) -> np.ndarray:
        with np.errstate(all="ignore"):
            return work_out(column.formula, self.numbers, partial(np.full, len(self)), _arithmetic)

    def _clean_categories(self, column: Column) -> Categories:
        series = pd.Series(self.numbers(column.name)) if column.numeric else self._series(column.name)
        codes, distinct = factorize(series)
        counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
        keys = [column.key(value) for value in distinct]
        labels: dict[str, str] = {}
        for index in sorted(range(len(keys)), key=lambda i: (-counts[i], cell_text(distinct[i]))):
            if keys[index] not in column.gap_keys:
                labels.setdefault(keys[index], cell_text(distinct[index]))
        ordered = sorted(labels, key=to_number) if column.numeric else sorted(labels)
        place = {key: index for index, key in enumerate(ordered)}
        recode = np.array([place.get(key, -1) for key in keys] + [-1], dtype=np.int32)
        return Categories(recode[codes], tuple(ordered), tuple(labels[key] for key in ordered))


def _arithmetic(left: np.ndarray, sign: str, right: np.ndarray) -> np.ndarray:
    if sign == "/":
        return left / np.where(right == 0, np.nan, right)
    return {"*": np.multiply, "+": np.add, "-": np.subtract}[sign](left, right)


def _read_numbers(column: Column, cells: pd.Series) -> np.ndarray:
    if describe_storage(column.name, cells).stored == DATE:
        raise TableError(
            f"Column {column.name!r} holds dates. Turn it into a number, such as days since a start."
        )
    values = column_numbers(cells, column.decimal, column.single)
    if column.takes_true_and_false and cells.dtype.kind not in "iufb":
        codes, distinct = factorize(cells)
        words = np.array([YES_NO_NUMBERS.get(category_key(cell), np.nan) for cell in distinct] + [np.nan])
        values = np.where(np.isnan(values), words[codes], values)
    return values
