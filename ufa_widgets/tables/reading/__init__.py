"""Reading files: bytes to a grid of text, the grid to a header and columns, the columns to typed values."""

from .numbers import judge_text
from .reader import read_cells, read_table, read_with_notices, sheet_names
from .record import Cells, ColumnReading, Reading
from .source import FILE_SUFFIXES, Source

__all__ = [
    "FILE_SUFFIXES",
    "Cells",
    "ColumnReading",
    "Reading",
    "Source",
    "judge_text",
    "read_cells",
    "read_table",
    "read_with_notices",
    "sheet_names",
]
