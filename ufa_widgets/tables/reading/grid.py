"""A file's cells as trimmed text, before anything is known about header or types."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .numbers import EXACT
from .source import check_shape
from .text import PADDING

BATCH = 200_000


class Grid:
    """Rows of any length, end to end in one Arrow array. Empty rows are left out.

    `lines` numbers the rows as an editor or a spreadsheet does.
    """

    def __init__(self, rows: Iterable[tuple[int, list[str]]]) -> None:
        chunks, lines, lengths = [], [], []
        pending: list[str] = []
        total = 0
        for line, row in rows:
            if not any(row):
                continue
            pending += row
            lines.append(line)
            lengths.append(len(row))
            if len(pending) >= BATCH:
                total += len(pending)
                check_shape(rows=len(lines) - 1, cells=total)
                chunks.append(_trimmed(pending))
                pending = []
        # The last cell stands in for every cell that a short row lacks.
        self._cells = pa.concat_arrays([*chunks, _trimmed([*pending, ""])])
        chunks.clear()
        self._filled = pc.not_equal(self._cells, "").to_numpy(zero_copy_only=False)
        sizes = np.array(lengths, dtype=np.int64)
        starts = np.cumsum(sizes) - sizes
        kept = np.logical_or.reduceat(self._filled, starts) if lines else np.zeros(0, dtype=bool)
        self._starts = starts[kept]
        self.lengths = sizes[kept]
        self.lines = np.array(lines, dtype=np.int64)[kept]

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        cells = self._cells.slice(self._starts[index], self.lengths[index])
        return pc.utf8_rtrim(cells, EXACT).to_pylist()

    def block(self, rows: np.ndarray, columns: np.ndarray) -> pa.Array:
        """The cells, one column after another."""
        return self._cells.take(self._places(rows, columns).ravel())

    def filled(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Which cells hold something, with one row for each of `columns`."""
        return self._filled[self._places(rows, columns)]

    def _places(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        across = columns[:, None]
        return np.where(across < self.lengths[rows], self._starts[rows] + across, len(self._cells) - 1)


def _trimmed(cells: list[str]) -> pa.Array:
    return pc.utf8_trim(pa.array(cells, pa.large_string()), PADDING)
