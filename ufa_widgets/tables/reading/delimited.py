"""Text with separators, as a grid."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ufa_widgets import limits
from ufa_widgets.errors import TableError
from ufa_widgets.tables.columns.cells import PADDING

from .grid import TEXT, Grid, trimmed
from .sizes import check_count, check_shape
from .wording import rows_named

# On a tie the comma loses, since it also occurs inside numbers and names.
_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 3_000_000
_PIECE_CHARACTERS = 2_000_000
_BATCH_CELLS = 200_000


def read_delimited(text: str, separator: str | None, notices: list[str]) -> tuple[Grid, str]:
    """The grid, and the separator that gave it."""
    # Old exports pad with NUL and end with Ctrl-Z.
    text = (text.replace("\0", "") if "\0" in text else text).removesuffix("\x1a")
    # Lines that are no part of the table are emptied, not removed, to keep the row numbers.
    if fence := re.match(r"\s*```[\w-]*(?=\n)", text):
        text = "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    if declared := re.match(r'(?i)"?sep=([^\n"])"?[,;\t]*(?=\n)', text):
        separator, text = separator or declared[1], text[declared.end() :]
    sample = text[:_SAMPLE_CHARACTERS]
    separator = separator or max(
        (s for s in _SEPARATORS if s in sample), key=lambda s: _fit(sample, s), default=","
    )
    tail = text[-_SAMPLE_CHARACTERS:]
    height = text.count("\n") - (len(tail) - len(tail.rstrip("\n"))) + 1
    check_shape(height - 1, sample.count(separator) // (sample.count("\n") + 1) + 1)
    return _regular_grid(text, separator, height) or _ragged_grid(text, separator, notices), separator


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row's last line, and its cells."""
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    return ((reader.line_num, row) for row in reader)


def _fit(sample: str, separator: str) -> int:
    """How many rows the separator splits, plus how many it splits alike. Titles mislead csv.Sniffer."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(islice((len(row) for _, row in _rows(sample, separator) if row), _SAMPLE_ROWS))
    del widths[1]
    return widths.total() + max(widths.values(), default=0)


def _regular_grid(text: str, separator: str, height: int) -> Grid | None:
    """Arrow is fast, but needs one row on each line, all of one length, and no space before a quote."""
    if separator == " " or not separator.isascii() or ('"' in text and ' "' in text):
        return None
    tables, start = [], 0
    with suppress(pa.ArrowInvalid, csv.Error, StopIteration):
        names = list(map(str, range(len(next(_rows(text, separator))[1]) or 1)))
        check_shape(height - 1, len(names))
        while start < len(text):  # in pieces, to spare a second copy of the text
            end = text.find("\n", start + max(_PIECE_CHARACTERS, 10_000 * len(names))) + 1 or len(text)
            piece = text[start:end]
            table = pyarrow.csv.read_csv(
                pa.py_buffer(piece.encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**30),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, TEXT),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
            if len(table) and (table[-1][-1].as_py() or "").endswith("\n"):
                return None  # the piece ended inside a quote
            is_padded = any(pad in piece for pad in PADDING if pad != "\n")
            tables.append(pa.table(list(map(trimmed, table.columns)), names) if is_padded else table)
            start = end
    return Grid.of(pa.concat_tables(tables)) if sum(map(len, tables)) == height else None


def _ragged_grid(text: str, separator: str, notices: list[str], strict: bool = False) -> Grid:
    batches, cells, counts, first_lines, swallowing = list[pa.Array](), list[str](), [], [1], []
    try:
        for last_line, row in _rows(text, separator, strict):
            if last_line > first_lines[-1]:
                if not strict:  # text after a closing quote is harmless only while no quote spans lines
                    return _ragged_grid(text, separator, notices, strict=True)
                if any("\n" in cell and cell.count(separator) >= max(len(row) - 1, 1) for cell in row):
                    swallowing.append(first_lines[-1])
            cells += row
            counts.append(len(row))
            first_lines.append(last_line + 1)
            if len(cells) > _BATCH_CELLS:
                check_count(len(batches) * _BATCH_CELLS, limits.MAX_CELLS, "cells")
                batches.append(trimmed(pa.array(cells, TEXT)))
                cells = []
    except csv.Error as error:
        raise TableError(
            f"Row {first_lines[-1]} opens a quote that is not closed, or has a cell of more than "
            f"{csv.field_size_limit():,} characters. Correct that row."
        ) from error
    if swallowing:
        notices.append(
            f"A quoted cell in {rows_named(swallowing)} spans several lines that look like rows. "
            "It was read as one cell; check for a stray quote."
        )
    flat = pa.concat_arrays([*batches, trimmed(pa.array(cells, TEXT))])
    lengths = np.array(counts, dtype=np.int64)
    starts, width = np.cumsum(lengths) - lengths, max(counts, default=0)
    check_shape(len(lengths), width, len(flat))
    columns = {str(at): flat.take(pa.array(starts + at, mask=lengths <= at)) for at in range(width)}
    return Grid(pa.table(columns), np.arange(len(lengths)), np.array(first_lines[:-1]), lengths)
