"""Reading files: bytes to a grid of text, the grid to a header and columns, the columns to typed values."""

from .numbers import parse_numbers
from .reader import read_table, read_with_notices, sheet_names

__all__ = ["parse_numbers", "read_table", "read_with_notices", "sheet_names"]
