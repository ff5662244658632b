"""A file's cells as text, before anything is known about headers or types."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufa_widgets.tables.columns.cells import PADDING

TEXT = pa.string()
_TRIM, _BLANK = pc.TrimOptions(PADDING), pa.scalar("", TEXT)


def flags(booleans: pa.Array) -> np.ndarray:
    return np.asarray(booleans.fill_null(False) if booleans.null_count else booleans)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def without(cells: pa.Array, gaps: pa.Array | np.ndarray) -> pa.Array:
    return pc.if_else(gaps, pa.scalar(None, cells.type), cells)


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    is_whole = (values == np.floor(values)).all() and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if is_whole else values


def trimmed(cells: pa.Array) -> pa.Array:
    """`cells` without padding; a blank cell is null."""
    cells = pc.utf8_trim(cells, options=_TRIM)
    return without(cells, pc.equal(cells, _BLANK))


@dataclass(frozen=True)
class Grid:
    """A choice of rows from a table of trimmed text."""

    table: pa.Table
    rows: np.ndarray  # positions in `table`
    row_numbers: np.ndarray  # as the user's editor shows them
    lengths: np.ndarray  # each row's number of cells in the file

    @classmethod
    def of(cls, table: pa.Table) -> Grid:
        rows = np.arange(table.num_rows)
        return cls(table, rows, rows + 1, np.full(len(rows), table.num_columns))

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return self.table.num_columns

    def with_rows(self, chosen: np.ndarray) -> Grid:
        return Grid(self.table, self.rows[chosen], self.row_numbers[chosen], self.lengths[chosen])

    def is_filled(self, first_column: int = 0) -> np.ndarray:
        """Which rows have a value, from this column on."""
        filled = np.zeros(self.rows.max(initial=-1) + 1, dtype=bool)
        for cells in self.table.columns[first_column:]:
            filled |= flags(cells.is_valid())[: len(filled)]
            if filled.all():
                break
        return filled[self.rows]

    def row(self, index: int, most: int | None = None) -> list[str]:
        """One row's cells, or the first `most` of them, with "" for a blank."""
        at = int(self.rows[index])
        return [self.table[column][at].as_py() or "" for column in range(self.width)[:most]]

    def column(self, index: int) -> pa.ChunkedArray:
        is_unbroken = self.height and (np.diff(self.rows) == 1).all()
        cells = self.table[index]
        return cells.slice(self.rows[0], self.height) if is_unbroken else cells.take(self.rows)
