"""A path or an open file as bytes, and the format that those bytes show."""

from __future__ import annotations

import os
from pathlib import Path
from typing import IO, Any

from ... import limits
from ...errors import TableError
from .wording import cause

Source = str | os.PathLike[str] | IO[Any]

_BLOCK_BYTES = 16 * 1024**2
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {
    (b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd"): "a compressed archive",
    (b"%PDF-",): "a PDF document",
    (b"\x89PNG", b"\xff\xd8\xff"): "an image",
    (b"$FL2", b"$FL3"): "an SPSS file",
    (b"<stata_dta>",): "a Stata file",
    (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html", b"<table"): "a web page or XML",
    (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"): "JSON",
}


def load(source: Source) -> bytes:
    try:
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            _check_size(path.stat().st_size)
            with path.open("rb") as file:
                return _read_all(file)
        if not hasattr(source, "read"):
            raise TableError(f"Give a path or an open file to read, not {type(source).__name__}.")
        # An upload is read once for its sheet names and again for its table.
        if getattr(source, "seekable", bool)():
            source.seek(0)
        return _read_all(source)
    except TableError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else getattr(source, "name", "file")
        reason = getattr(error, "strerror", None) or cause(error)
        raise TableError(f"Cannot read {name!r}: {reason}.") from error


def _read_all(file: IO[Any]) -> bytes:
    blocks, size = [], 0
    while block := file.read(_BLOCK_BYTES):
        blocks.append(block.encode() if isinstance(block, str) else block)
        size += len(block)
        _check_size(size)
    return b"".join(blocks)


def _check_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise TableError(
            f"The file is larger than {limits.MAX_FILE_BYTES // 1024**2:,} MB, which is the limit. "
            "Save a smaller part of it."
        )


def is_workbook(data: bytes) -> bool:
    return data.startswith(_WORKBOOK_STARTS)


def is_parquet(data: bytes) -> bool:
    # A text file may begin with a column named PAR1; Parquet goes on with a binary header.
    return data.startswith(b"PAR1") and (data.endswith(b"\0PAR1") or data[4:5] in (b"\x15", b"\0"))


def refuse_other_formats(data: bytes) -> None:
    for starts, kind in _OTHER_FORMATS.items():
        if data.startswith(starts):
            raise TableError(f"The file is {kind}. Save the table as CSV, Excel or Parquet.")
