"""CSV and its relatives: bytes to rows of text."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from ... import limits
from ...errors import TableError
from .grid import Grid
from .numbers import read_number
from .options import ENCODING, SEPARATOR, Options
from .source import SAVE_AS, check_shape

# On a tie the earlier wins: commas also turn up inside names and numbers.
_SEPARATORS = "\t;|,"
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_SAMPLE = 1 << 18


class _LooseQuote(TableError):
    """A quotation mark is not where the CSV standard wants it."""


def read_delimited(data: bytes, options: Options, notices: list[str]) -> tuple[Grid, str]:
    """The cells, and the separator that divided them."""
    data = _as_utf8(data, options.encoding, notices)
    head = data[:_SAMPLE].decode(errors="ignore")
    if len(_CONTROL.findall(head)) > 2 + len(head) // 10:
        raise TableError(f"The file is not text in a known encoding. Give {ENCODING}. {SAVE_AS}")
    declared = _DECLARED.match(head)
    if declared:
        data = data[len(declared[0].encode()) - 1 :]
    separator = options.separator or (declared[1] if declared else _separator(head, options.header_row))
    check_shape(rows=max(data.count(b"\n"), data.count(b"\r")) - 1, cells=data.count(separator.encode()))
    try:
        return Grid(_rows(data, separator, notices, strict=True)), separator
    except _LooseQuote:
        return Grid(_rows(data, separator, notices, strict=False)), separator


def _as_utf8(data: bytes, encoding: str | None, notices: list[str]) -> bytes:
    try:
        text = data.decode(encoding) if encoding else _decode(data, notices)
        return text.lstrip("\ufeff").rstrip("\x1a").encode()
    except LookupError:
        raise TableError(f"{encoding!r} is unknown. Give {ENCODING} a name such as 'cp1252'.") from None
    except TableError:
        raise
    except ValueError:
        raise TableError(f"The file is not {encoding} text. Give another {ENCODING}.") from None


def _decode(data: bytes, notices: list[str]) -> str:
    wide = b"\0" in data[:8] or data.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not wide:
        with suppress(UnicodeDecodeError):
            return data.decode()
    from charset_normalizer import from_bytes

    # Tables hold too little prose to tell one code page from another, so only the commonest is tried.
    choices = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"] if wide else ["cp1252"]
    match = from_bytes(data, cp_isolation=choices, threshold=10, preemptive_behaviour=False).best()
    if match is None:
        notice = "The file is not UTF-8, UTF-16 or Windows-1252 text."
        raise TableError(f"{notice} Give {ENCODING}, or save it as 'CSV UTF-8'.")
    if not wide:
        notices.append(f"The file was read as Windows-1252. If letters look wrong, give {ENCODING}.")
    return str(match)


def _separator(head: str, header_row: int | None) -> str:
    """The candidate that cuts the most rows into the same number of cells."""
    start = max((header_row or 1) - 1, 0)
    lines = [line for line in io.StringIO(head, newline="").readlines()[start:] if line.strip()][:100]
    if len(lines) > 1 and "," not in lines[0] and all(read_number(line.strip()) for line in lines[1:]):
        return "\t" if "\t" not in lines[0] else ";"
    scores = {}
    for candidate in _SEPARATORS:
        widths = _widths(lines, candidate)
        split = Counter(width for width in widths if width > 1)
        if split and (widths[0] > 1 or 2 * split.total() >= len(widths)):
            scores[candidate] = max(split.values()) / len(widths)
    if scores:
        return max(scores, key=scores.__getitem__)
    spaced = set(_widths([line.strip() for line in lines], " "))
    if len(spaced) == 1 and spaced != {1} and any(map(read_number, lines[-1].split())):
        return " "
    return "\t"


def _widths(lines: Iterable[str], separator: str) -> list[int]:
    widths = []
    with suppress(csv.Error):
        for row in islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), 100):
            widths.append(len(row))
    return widths


def _lines(data: bytes, separator: str) -> Iterator[str]:
    for line in io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline=""):
        if len(line) > limits.MAX_COLUMNS:
            check_shape(columns=line.count(separator) + 1)
        yield line


def _rows(
    data: bytes, separator: str, notices: list[str], *, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    """Without `strict`, loose quotation marks pass as long as no row runs over several lines."""
    reader = csv.reader(_lines(data, separator), delimiter=separator, skipinitialspace=True, strict=strict)
    line, swallowed = 1, 0
    try:
        for row in reader:
            if reader.line_num > line:
                if not strict:
                    raise csv.Error
                if not swallowed and any(
                    "\n" in cell and cell.count(separator) >= len(row) - 1 > 0 for cell in row
                ):
                    swallowed = line
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        kind = _LooseQuote if strict else TableError
        raise kind(
            f"Row {line} has a quotation mark that is not closed, or a cell over the limit of "
            f"{csv.field_size_limit():,} characters. Correct that row, or give {SEPARATOR}."
        ) from None
    if swallowed:
        notices.append(
            f"A quoted cell in row {swallowed} runs over several lines and was read as one cell. "
            "If those lines are rows, remove the quotation mark."
        )
