"""Where the table is among a file's rows: its header, and the rows around it that are no data."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from ufa_widgets.errors import TableError
from ufa_widgets.messages import Message
from ufa_widgets.tables.columns.gaps import GAPS_AMONG_NUMBERS, LIKELY_GAPS

from .grid import Grid, flags
from .options import HEADER_ROW, SEPARATOR, advised, loose_key
from .wording import quoted, rows_named

_TOP_ROWS = 50
_FOOTER_ROWS = 10
_COLUMNS_JUDGED = 200
# Looser than a number, since 31.01.2024 is no name of a column either.
_FIGURES = re.compile(r"[-+−(<>$€£ ]{0,4}[.,]?\d[\d.,'\s]{0,40}([eE][-+]?\d+)?[-%)$€£\s]{0,4}")
_NO_WORDS = GAPS_AMONG_NUMBERS | LIKELY_GAPS | {""}
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|mean|average|median)( \(.*\))?:?")
_UNIT = re.compile(
    r"(?i)[(\[].+[)\]]|:?[-=]{3,}:?|%|°[CF]|\S+/\S*[lgnh2²]|years?|days?|[mk]?g|[cm]m|mmHg|bpm"
)
_NOTE = re.compile(r"(?i)[#*©]|(source|notes?|generated|exported|printed|end of)\b|\(?\d+ (rows|records)\b")


def split_header(
    grid: Grid, header_row: int | None, notices: list[str], scored: Collection[str] | None = None
) -> tuple[int, list[str], Grid]:
    """The header's row number and cells, and the grid of the data rows.

    `scored` are the columns that a model is to read. Each row then needs its answer, so a row stays unless
    it is plainly no data.
    """
    if not grid.height:
        raise TableError("The file is empty.")
    if header_row == 0:
        return 0, [""] * grid.width, grid
    if header_row is None:
        top, wanted = _Top(grid, 0), set(map(loose_key, scored or ()))
        guess = top.find_header()
        named = [len(wanted.intersection(map(loose_key, row))) for row in top.rows]
        header = guess if named[guess] == max(named) else int(np.argmax(named))
    elif header_row in grid.row_numbers:
        header = int(np.searchsorted(grid.row_numbers, header_row))
    else:
        raise TableError(advised(f"Row {header_row} is empty or past the end.", "Correct {}.", HEADER_ROW))
    names, top = grid.row(header), _Top(grid, header)
    if header_row is None:
        _report_header(grid, header, names, notices)

    is_data = np.arange(grid.height) > header

    def leave_out(rows: list[int], reason: str) -> None:
        if rows:
            is_data[rows] = False
            start = quoted(next(filter(None, grid.row(rows[0]))))
            notices.append(f"Left out {rows_named(grid.row_numbers[rows])} as {reason} ({start}).")

    has_units = top.has_units() and (scored is None or any(map(_UNIT.fullmatch, top.rows[1])))
    leave_out([header + 1] if has_units else [], "units or a second header")
    leave_out(_repeated_headers(grid, header, names), "a repeat of the header")
    leave_out(_footer(grid, header, top, scored), "totals or notes below the table")
    body = grid.with_rows(is_data)
    _check_lengths(body, names, int(grid.lengths[header]), notices)
    return int(grid.row_numbers[header]), names, body


def _is_number(cell: str) -> bool:
    return bool(_FIGURES.fullmatch(cell))


def _is_word(cell: str) -> bool:
    return not _is_number(cell) and cell.lower() not in _NO_WORDS


class _Top:
    """The first rows of a grid, from `first` on."""

    def __init__(self, grid: Grid, first: int) -> None:
        indices = range(first, min(first + _TOP_ROWS, grid.height))
        self.rows = [grid.row(index, _COLUMNS_JUDGED) for index in indices]
        self.filled = np.array([[bool(cell) for cell in row] for row in self.rows])
        self.numbers = np.array([[_is_number(cell) for cell in row] for row in self.rows])
        self.words = np.array([[_is_word(cell) for cell in row] for row in self.rows])
        self.after_gap = np.diff(grid.row_numbers[indices], prepend=grid.row_numbers[first]) > 1

    def number_columns(self, below: int) -> np.ndarray:
        return self.numbers[below + 1 :].sum(axis=0) > 2 * self.words[below + 1 :].sum(axis=0)

    def _heads_numbers(self, row: int) -> bool:
        columns = self.number_columns(row)
        return bool(columns.any() and self.words[row, columns].all() and not self.numbers[row].any())

    def find_header(self) -> int:
        """The first row that spans most of the table, unless a better row of names follows it."""
        counts = self.filled.sum(axis=1)
        first = int(np.argmax(2 * counts > counts.max()))
        if first and not self.after_gap[first] and not self.numbers[first - 1].any():
            # A row of data under a header that names only a few of the columns.
            numbers = self.numbers[first].sum()
            if numbers == counts[first] or (numbers and counts[first - 1] > 1):
                return first - 1
        distinct = [len(set(row) - {""}) for row in self.rows]
        for row in range(first + 1, len(self.rows) - 1):
            if self.rows[row] == self.rows[first]:
                break
            wider, after_gap = distinct[row] > max(distinct[:row]), self.after_gap[row]
            if self._heads_numbers(row) and (wider or (after_gap and distinct[row] >= distinct[first])):
                return row
            if counts[row] > 2 and counts[row] >= np.median(counts) and self.numbers[row].any():
                break  # the data has begun
            if counts[row] >= np.median(counts):
                sparse_above = counts[row] > counts[:row].max()
                if after_gap and sparse_above and not self.numbers[row].any():
                    return row
                if counts[row] > counts[first] or (self.numbers[row].any() and row > first + 5):
                    break
        return first

    def has_units(self) -> bool:
        if len(self.rows) < 3 or self.numbers[1].any():
            return False
        if all(re.fullmatch(r":?[-=]*:?", cell) for cell in self.rows[1]):
            return True  # a ruled line, or a dash for each unit
        columns = self.number_columns(1)
        units = [self.rows[1][column] for column in np.flatnonzero(columns & self.words[1])]
        if not units or 2 * len(units) < columns.sum():
            return False
        # A row of data with words for numbers still holds categories that other rows share.
        shares_value = any(
            self.rows[1][column] == row[column]
            for column in np.flatnonzero(~columns & self.words[1])
            for row in self.rows[2:]
        )
        bracketed = all(unit[0] in "([" for unit in units)
        others_blank = not self.words[1, ~columns].any() and self.filled.shape[1] > 1
        return not shares_value and (bracketed or len(units) > 1 or others_blank)


def _report_header(grid: Grid, header: int, names: list[str], notices: list[str]) -> None:
    number = grid.row_numbers[header]
    if header:
        above = rows_named(grid.row_numbers[:header])
        finding = f"Row {number} was read as the header, leaving out {above} above it."
        notices.append(advised(finding, "To choose another, set {}.", HEADER_ROW))
    judged = [name for name in names[:_COLUMNS_JUDGED] if name]
    if judged and 3 * sum(map(_is_number, judged)) >= len(judged):
        finding = f"Row {number} holds numbers but was read as the header."
        notices.append(advised(finding, "If the file has none, set {} to 0.", HEADER_ROW))
    if grid.width == 1 and re.search(r"[\s:]", names[0]):
        notices.append(advised("The file was read as one column.", "If it has more, set {}.", SEPARATOR))


def _holds(grid: Grid, column: int, text: str) -> np.ndarray:
    return flags(pc.equal(grid.column(column), text))


def _repeated_headers(grid: Grid, header: int, names: list[str]) -> list[int]:
    named = [column for column, name in enumerate(names) if name]
    if len(named) < 2 or not all(_is_word(names[column]) for column in named[:2]):
        return []
    repeats = np.arange(grid.height) > header
    for column in named:
        if repeats.any():
            repeats &= _holds(grid, column, names[column])
    return np.flatnonzero(repeats).tolist()


def _footer(grid: Grid, header: int, top: _Top, scored: Collection[str] | None) -> list[int]:
    number_columns = set(np.flatnonzero(top.number_columns(0)))
    wanted, names = set(map(loose_key, scored or ())), grid.row(header)
    footer: list[int] = []
    lone_cells: list[int] = []  # a footer only if an empty row, a total or a note comes before them
    for index in range(grid.height - 1, max(header + 1, grid.height - 1 - _FOOTER_ROWS), -1):
        cells = [(column, cell) for column, cell in enumerate(grid.row(index)) if cell]
        column, label = cells[0]
        if _TOTAL.fullmatch(label):
            # Where "total" is a category, other rows have it too, or this one has more words.
            has_words = any(_is_word(cell) for _, cell in cells[1:])
            is_scored = loose_key(names[column]) in wanted and not top.numbers[:, column].any()
            if has_words or is_scored or len(cells) == 1 or _holds(grid, column, label).sum() > 1:
                break
        elif (
            len(cells) > 1
            or not _is_word(label)
            or top.filled[0].sum() < 2
            or scored is not None
            and " " not in label
        ):
            break
        elif not (
            _NOTE.match(label)
            or (column in number_columns and scored is None)
            or grid.row_numbers[index] > grid.row_numbers[index - 1] + 1
        ):
            lone_cells.append(index)
            continue
        footer += [*lone_cells, index]
        lone_cells = []
    return sorted(footer)


def _check_lengths(body: Grid, names: list[str], header_length: int, notices: list[str]) -> None:
    long = body.with_rows(body.lengths > header_length)
    if len(overflowing := long.row_numbers[long.is_filled(header_length)]):
        finding = f"There are more cells in {rows_named(overflowing)} than the {header_length} of the header."
        remedy = "{finding} Quote values that hold the separator, or set {separator} or {header}."
        raise TableError(Message("long_row", remedy, finding=finding, separator=SEPARATOR, header=HEADER_ROW))
    if 0 < long.height < body.height:
        notices.append(
            f"There are more cells in {rows_named(long.row_numbers)} than in the header. "
            "The extra ones are empty and were ignored; check that no value has shifted."
        )
    last_named = max((column for column, name in enumerate(names) if name), default=0)
    short = body.row_numbers[body.lengths <= last_named]
    if len(short):
        notices.append(
            f"There are fewer cells in {rows_named(short)} than in the header. The last columns were read as "
            "missing there; check that no value has shifted."
        )
