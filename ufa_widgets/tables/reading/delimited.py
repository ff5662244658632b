"""Text with separators, as a grid."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ... import limits
from ...errors import TableError
from .grid import TEXT, Grid
from .sizes import check_count
from .wording import rows_named

# On a tie the comma loses, since it also occurs inside numbers and names.
_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 300_000
_BATCH_CELLS = 200_000


def read_delimited(text: str, separator: str | None, notices: list[str]) -> tuple[Grid, str]:
    """The grid, and the separator that gave it."""
    # Old exports pad with NUL and end with Ctrl-Z.
    text = text.replace("\0", "").removesuffix("\x1a")
    # Lines that are no part of the table are emptied, not removed, to keep the row numbers.
    if fence := re.match(r"\s*```[\w-]*(?=\n)", text):
        text = "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    if declared := re.match(r'(?i)"?sep=([^\n"])"?[,;\t]*(?=\n)', text):
        separator, text = separator or declared[1], text[declared.end() :]
    line_count = text.count("\n")
    check_count(line_count - 1, limits.MAX_ROWS, "rows")
    separator = separator or _likeliest_separator(text)
    separator_count = text.count(separator)
    check_count(separator_count + line_count, limits.MAX_CELLS, "cells")
    check_count(separator_count // (line_count + 1), limits.MAX_COLUMNS, "columns")
    if '"' not in text and separator != " ":
        return _split_unquoted(text, separator), separator
    try:
        return _split_quoted(text, separator, notices, strict=True), separator
    except TableError:
        # Text after a closing quote is harmless, as long as no quote runs on into the next line.
        with suppress(_QuoteRunsOn):
            return _split_quoted(text, separator, notices, strict=False), separator
        raise


class _QuoteRunsOn(Exception):
    pass


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _likeliest_separator(text: str) -> str:
    """The separator that splits the most rows, and the most of them into equally many cells."""
    end = text.find("\n", _SAMPLE_CHARACTERS, 10 * _SAMPLE_CHARACTERS)
    sample = text[: end if end > 0 else 10 * _SAMPLE_CHARACTERS]

    def score(separator: str) -> int:
        widths: Counter[int] = Counter()
        rows = csv.reader(_lines(sample), delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            for row in islice(filter(None, rows), _SAMPLE_ROWS):
                widths[len(row)] += 1
        del widths[1]
        return widths.total() + max(widths.values(), default=0)

    return max((separator for separator in _SEPARATORS if separator in sample), key=score, default=",")


def _split_unquoted(text: str, separator: str) -> Grid:
    lines = pc.split_pattern(pa.array([text], TEXT), "\n").flatten()
    rows = pc.split_pattern(lines, separator)
    lengths = pc.list_value_length(rows).to_numpy().astype(np.int64)
    return Grid.of(rows.flatten(), lengths, np.arange(1, len(lengths) + 1))


def _split_quoted(text: str, separator: str, notices: list[str], *, strict: bool) -> Grid:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=strict)
    batches, lengths, row_numbers, swallowing = [], [], [], []
    cells: list[str] = []
    line = 1
    try:
        for row in reader:
            if reader.line_num > line:
                if not strict:
                    raise _QuoteRunsOn
                if any("\n" in cell and cell.count(separator) >= max(len(row) - 1, 1) for cell in row):
                    swallowing.append(line)
            cells += row
            lengths.append(len(row))
            row_numbers.append(line)
            line = reader.line_num + 1
            if len(cells) > _BATCH_CELLS:
                batches.append(pa.array(cells, TEXT))
                cells = []
    except csv.Error as error:
        raise TableError(
            f"Row {line} opens a quote that is not closed, or has a cell of more than "
            f"{csv.field_size_limit():,} characters. Correct that row."
        ) from error
    if swallowing:
        notices.append(
            f"A quoted cell in {rows_named(swallowing)} spans several lines that look like rows. "
            "It was read as one cell; check for a stray quote."
        )
    flat = pa.concat_arrays([*batches, pa.array(cells, TEXT)])
    return Grid.of(flat, np.array(lengths, dtype=np.int64), np.array(row_numbers, dtype=np.int64))
