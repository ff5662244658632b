"""A file's bytes, its format, and the limits on its size."""

from __future__ import annotations

import os
from typing import IO, Literal

from ... import limits
from ...errors import TableError

Source = str | os.PathLike[str] | IO[bytes]

_OTHER_FORMATS = {
    b"%PDF-": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a compressed archive",
    b"$FL2": "an SPSS file",
    b"<stata_dta>": "a Stata file",
    b"SQLite format": "a database",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
    b'[{"': "JSON",
    b'{"': "JSON",
}
SAVE_AS = "Save the table as CSV, Excel (.xlsx) or Parquet."


def load(source: Source) -> bytes:
    try:
        if isinstance(source, str | os.PathLike):
            with open(os.path.expanduser(source), "rb") as file:
                _check_bytes(os.fstat(file.fileno()).st_size)
                return _read(file)
        if not hasattr(source, "read"):
            raise TableError(f"Give a path or a binary file object, not {type(source).__name__}.")
        if getattr(source, "seekable", bool)():
            # An upload is read again each time its owner changes an option.
            source.seek(0)
        return _read(source)
    except TableError:
        raise
    except (OSError, ValueError) as error:
        name = str(source if isinstance(source, str | os.PathLike) else getattr(source, "name", "the file"))
        reason = getattr(error, "strerror", None) or reason_of(error)
        raise TableError(f"Cannot open {name!r}: {reason}. Check the path.") from error


def _read(file: IO[bytes]) -> bytes:
    pieces, size = [], 0
    while piece := file.read(1 << 24):
        if isinstance(piece, str):
            raise TableError("The file is open as text. Open it with mode 'rb', or give its path.")
        pieces.append(piece)
        _check_bytes(size := size + len(piece))
    return b"".join(pieces)


def format_of(data: bytes) -> Literal["workbook", "parquet", "text"]:
    """Judged by content, since exports often carry the wrong extension."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:1000]):
        return "parquet"
    for signature, name in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise TableError(f"The file is {name}. {SAVE_AS}")
    return "text"


def reason_of(error: BaseException) -> str:
    """A library's complaint, short and on one line."""
    return " ".join(str(error).split())[:150].rstrip(".") or type(error).__name__


def check_shape(rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for count, limit, noun in (
        (rows, limits.MAX_ROWS, "rows"),
        (columns, limits.MAX_COLUMNS, "columns"),
        (max(cells, rows * columns), limits.MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TableError(f"The table is over the limit of {limit:,} {noun}. Save a part of it.")


def check_unpacked(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        megabytes = limits.MAX_UNPACKED_BYTES // 1024**2
        raise TableError(f"Unpacked, the file is over the limit of {megabytes:,} MB. Save a part of it.")


def _check_bytes(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        megabytes = limits.MAX_FILE_BYTES // 1024**2
        raise TableError(f"The file is over the limit of {megabytes:,} MB. Save a part of it.")
