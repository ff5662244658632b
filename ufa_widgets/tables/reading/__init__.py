"""The one reader behind `read_table`, the command line and the upload."""

from .numbers import parse_numbers
from .reader import read_table, read_with_notices, sheet_names

__all__ = ["parse_numbers", "read_table", "read_with_notices", "sheet_names"]
