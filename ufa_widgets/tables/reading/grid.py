"""A file's cells as text, before anything is known about headers or types."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cells import PADDING
from .sizes import check_shape, check_spread

TEXT = pa.large_string()


def flags(booleans: pa.Array) -> np.ndarray:
    return booleans.fill_null(False).to_numpy(zero_copy_only=False)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def only(cells: pa.Array, kept: np.ndarray) -> pa.Array:
    """`cells`, null where not `kept`."""
    return cells if kept.all() else pc.if_else(pa.array(kept), cells, pa.scalar(None, cells.type))


def trimmed(cells: pa.Array) -> pa.Array:
    """`cells` without padding; a blank cell is null."""
    cells = pc.utf8_trim(cells, PADDING)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return only(cells, flags(pc.not_equal(cells, "")))


@dataclass(frozen=True)
class Grid:
    """Cells in one array, row after row, so that wide and long tables both take few library calls."""

    cells: pa.Array
    starts: np.ndarray  # each row's first index into `cells`
    lengths: np.ndarray  # each row's number of cells
    row_numbers: np.ndarray  # as the user's editor shows them
    empty_rows: np.ndarray  # the numbers of the rows that were left out for having no value
    separator_rows: np.ndarray  # those of them that hold separators
    stored_numbers: np.ndarray | None = None  # cells that a workbook holds as numbers, not as text

    @classmethod
    def of(
        cls,
        cells: pa.Array,
        lengths: np.ndarray,
        row_numbers: np.ndarray,
        stored_numbers: np.ndarray | None = None,
    ) -> Grid:
        """The grid of all rows that are not empty."""
        cells = trimmed(cells)
        starts = np.cumsum(lengths) - lengths
        kept = lengths > 0
        if kept.any():
            kept[kept] = np.logical_or.reduceat(flags(cells.is_valid()), starts[kept])
        height, width = int(kept.sum()), int(lengths[kept].max(initial=0))
        check_shape(height, width)
        check_spread(height, width, len(cells))
        return cls(
            cells,
            starts[kept],
            lengths[kept],
            row_numbers[kept],
            row_numbers[~kept],
            row_numbers[~kept & (lengths > 1) & (stored_numbers is None)],
            stored_numbers,
        )

    @property
    def height(self) -> int:
        return len(self.starts)

    @cached_property
    def width(self) -> int:
        return int(self.lengths.max(initial=0))

    def row(self, index: int, most: int | None = None) -> list[str]:
        """One row's cells, or the first `most` of them, with "" for a blank."""
        width = min(self.width, most or self.width)
        texts = self.cells.slice(self.starts[index], min(self.lengths[index], width)).to_pylist()
        return [text or "" for text in texts] + [""] * (width - len(texts))

    def with_rows(self, rows: np.ndarray) -> Grid:
        return Grid(
            self.cells,
            self.starts[rows],
            self.lengths[rows],
            self.row_numbers[rows],
            self.empty_rows,
            self.separator_rows,
            self.stored_numbers,
        )

    def columns(self, indices: np.ndarray) -> pa.Array:
        """The cells of these columns, one column after another."""
        places, absent = self._places(indices)
        return self.cells.take(pa.array(places, mask=absent))

    def stored_in(self, indices: np.ndarray) -> np.ndarray:
        if self.stored_numbers is None:
            return np.zeros(len(indices) * self.height, dtype=bool)
        return self.stored_numbers[self._places(indices)[0]]

    def _places(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (indices[:, None] + self.starts).ravel(), (indices[:, None] >= self.lengths).ravel()
