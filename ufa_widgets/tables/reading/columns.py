"""A grid's columns. Those of plain numbers are converted here, many at a time, since most columns are."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .grid import Grid, flags, matches, only
from .names import column_names
from .options import Options
from .wording import cells_named, quoted

_BLOCK_CELLS = 1_000_000
# No leading zero, and few enough digits that a whole number is exact as a float.
_PLAIN_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?"


@dataclass
class Column:
    """Either finished `numbers`, or `cells` of text whose type is still open."""

    name: str
    row_numbers: np.ndarray
    numbers: np.ndarray | None = None
    shows_point: bool = False
    cells: pa.Array = field(default=None)
    stored: np.ndarray | None = None

    def __str__(self) -> str:
        return f"Column {quoted(self.name)}"

    def naming(self, chosen: np.ndarray) -> str:
        return cells_named(self.cells, self.row_numbers, chosen)


def grid_columns(header: list[str], body: Grid, options: Options, notices: list[str]) -> list[Column]:
    step = max(_BLOCK_CELLS // body.height, 1)
    found = {}
    for first in range(0, len(header), step):
        indices = np.arange(first, min(first + step, len(header)))
        for index, column in _block(body, indices, options):
            # Unnamed and empty, a column is only margin or a trailing separator.
            if header[index] or column.numbers is not None or column.cells.null_count < body.height:
                found[index] = column
    names = column_names([header[index] for index in found], found, options.types, notices)
    for name, (index, column) in zip(names, found.items(), strict=True):
        column.name = name
        if options.types.get(name) == "category" and column.numbers is not None:
            column.numbers, column.cells = None, body.columns(np.array([index]))
    return list(found.values())


def _block(body: Grid, indices: np.ndarray, options: Options) -> Iterator[tuple[int, Column]]:
    shape = (len(indices), body.height)
    cells = body.columns(indices)
    is_plain = matches(cells, _PLAIN_NUMBER)
    values = only(cells, is_plain).cast(pa.float64()).to_numpy(zero_copy_only=False).reshape(shape)
    filled, stored = flags(cells.is_valid()).reshape(shape), body.stored_in(indices).reshape(shape)
    point = pc.find_substring(cells, ".").fill_null(-1).to_numpy().reshape(shape)
    length = pc.binary_length(cells).fill_null(0).to_numpy().reshape(shape)

    size = np.abs(values)
    typed_point = (point >= 0) & ~stored
    could_be_thousands = typed_point & (length - point == 4) & (size >= 1) & (size < 1000)
    shows_point = (typed_point & ~could_be_thousands).any(axis=1)
    in_doubt = typed_point.any(axis=1) & (~shows_point | (options.decimal == ","))
    finished = (is_plain.reshape(shape) == filled).all(axis=1) & filled.any(axis=1) & ~in_doubt
    whole = ((point < 0) & (size < 2**53) & (values == np.floor(values))).all(axis=1)

    for place, index in enumerate(indices.tolist()):
        column = Column("", body.row_numbers)
        if finished[place]:
            column.numbers = values[place].astype(np.int64) if whole[place] else values[place]
            column.shows_point = bool(shows_point[place])
        else:
            column.cells, column.stored = cells.slice(place * body.height, body.height), stored[place]
        yield index, column
