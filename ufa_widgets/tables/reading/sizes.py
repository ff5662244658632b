"""Refusals of oversized input, made before the memory is spent."""

from ufa_widgets import limits
from ufa_widgets.errors import TableError

_REMEDY = "which is the limit. Save a smaller part of it."


def check_bytes(size: int, limit: int, verb: str = "holds") -> None:
    if size > limit:
        raise TableError(f"The file {verb} more than {limit // 1024**2:,} MB, {_REMEDY}")


def check_unpacked(size: int) -> None:
    check_bytes(size, limits.MAX_UNPACKED_BYTES, "unpacks to")


def check_count(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TableError(f"The table has more than {limit:,} {unit}, {_REMEDY}")


def check_shape(rows: int, columns: int, values: int | None = None) -> None:
    """`values` counts the cells that the file holds: one far-away cell makes a tiny file a huge grid."""
    if values and rows * columns > max(limits.MAX_SPARSE_CELLS, values * limits.MAX_CELLS_PER_VALUE):
        raise TableError(
            f"The table spreads {values:,} values over {rows:,} rows and {columns:,} columns, past the limit "
            "on empty cells. Delete the stray cells far from the data."
        )
    check_count(rows, limits.MAX_ROWS, "rows")
    check_count(columns, limits.MAX_COLUMNS, "columns")
    check_count(rows * columns, limits.MAX_CELLS, "cells")
