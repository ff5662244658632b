"""Refusals of oversized input, made before the memory is spent."""

from __future__ import annotations

from ... import limits
from ...errors import TableError


def check_count(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TableError(
            f"The table has more than {limit:,} {unit}, which is the limit. Save a smaller part of it."
        )


def check_shape(rows: int, columns: int) -> None:
    check_count(rows, limits.MAX_ROWS, "rows")
    check_count(columns, limits.MAX_COLUMNS, "columns")
    check_count(rows * columns, limits.MAX_CELLS, "cells")


def check_spread(rows: int, columns: int, values: int) -> None:
    """One far-away cell makes a tiny file into a huge grid."""
    if rows * columns > max(limits.MAX_SPARSE_CELLS, values * limits.MAX_CELLS_PER_VALUE):
        raise TableError(
            f"The table spreads {values:,} values over {rows:,} rows and {columns:,} columns, past the limit "
            "on empty cells. Delete the stray cells far from the data."
        )


def check_unpacked(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise TableError(
            f"The file unpacks to more than {limits.MAX_UNPACKED_BYTES // 1024**2:,} MB, which is the limit. "
            "Save a smaller part of it."
        )
