"""A path or an open file as bytes, the format that those bytes show, and the limits on what they hold.

Oversized input is refused before the memory is spent.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ufa_widgets import limits
from ufa_widgets.errors import TableError

from .options import ENCODING, advised
from .wording import cause

Source = str | os.PathLike[str] | IO[Any]

FILE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"),
    *(".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"),
)
FORMATS = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet file": rb"PAR1[\x15\0]",  # a text file may begin with a column named PAR1
    "SPSS file": rb"\$FL[23]",
    "Stata file": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SAS file": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport file": rb"HEADER RECORD\*{7}LIB",
}
_NO_TABLES = {
    "a compressed archive": rb"\x1f\x8b|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd",
    "a PDF document": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff",
    "a web page or XML": rb"<\?xml|<!DOCTYPE|<!doctype|<html|<table",
    "JSON": rb'\{"|\[\{|[{[][\r\n]',
}
_PAST_THE_LIMIT = "which is the limit. Save a smaller part of it."


def load(source: Source) -> tuple[bytes, str]:
    """The file's bytes, and their format."""
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).expanduser().open("rb") as file:
                check_bytes(size := os.fstat(file.fileno()).st_size, limits.MAX_FILE_BYTES)
                data = b"".join(_blocks(file, size))
        elif hasattr(source, "read"):
            data = b"".join(_blocks(source))
        else:
            raise TableError(f"Give a path or an open file to read, not {type(source).__name__}.")
    except TableError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else getattr(source, "name", "file")
        raise TableError(
            f"Cannot read {name!r}: {getattr(error, 'strerror', '') or cause(error)}."
        ) from error
    formats = FORMATS | _NO_TABLES
    return data, next((kind for kind, start in formats.items() if re.match(start, data)), "text")


def _blocks(file: IO[Any], expected: int = 0) -> Iterator[bytes]:
    if getattr(file, "seekable", bool)():
        file.seek(0)  # an upload is read once for its sheet names and again for its table
    size = 0
    while block := file.read(max(expected - size, 2**24)):
        check_bytes(size := size + len(block), limits.MAX_FILE_BYTES)
        yield block.encode() if isinstance(block, str) else block


@contextmanager
def damage_reported(kind: str) -> Iterator[None]:
    """Whatever a format's library raises becomes a `TableError`."""
    try:
        yield
    except (TableError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        finding = f"The {kind} cannot be read ({cause(error)})."
        if kind in ("workbook", "Parquet file"):
            raise TableError(f"{finding} Save it again, with no password, or as CSV.") from error
        remedy = (
            "If its text is not UTF-8, set {}, for example to latin1. Otherwise save it again, or as CSV."
        )
        raise TableError(advised(finding, remedy, ENCODING)) from error


def check_bytes(size: int, limit: int, verb: str = "holds") -> None:
    if size > limit:
        raise TableError(f"The file {verb} more than {limit // 1024**2:,} MB, {_PAST_THE_LIMIT}")


def check_unpacked(size: int) -> None:
    check_bytes(size, limits.MAX_UNPACKED_BYTES, "unpacks to")


def check_count(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TableError(f"The table has more than {limit:,} {unit}, {_PAST_THE_LIMIT}")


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
