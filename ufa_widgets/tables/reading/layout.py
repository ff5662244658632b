"""Where the table is among a file's rows: header, titles, units, totals and ragged rows."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median_high

import numpy as np
import pyarrow.compute as pc

from ...errors import TableError
from .dates import date_parts
from .grid import Grid
from .names import name_key
from .numbers import read_number
from .options import HEADER_ROW, SEPARATOR, Options, listed, numbered, quoted
from .source import check_shape
from .text import GAPS, LIKELY_GAPS

_HEAD_ROWS = 60
_HEAD_COLUMNS = 200
_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|average|mean)( \(.*\))?:?", re.IGNORECASE
)


@dataclass
class Layout:
    headers: list[str]
    rows: np.ndarray
    columns: np.ndarray


def find_layout(grid: Grid, options: Options, notices: list[str], *, delimited: bool) -> Layout:
    if not len(grid):
        raise TableError("The file is empty. Check that the export finished.")
    if options.header_row == 0:
        headers, rows = [""] * int(grid.lengths.max()), np.arange(len(grid))
    else:
        top = _header_index(grid, options, notices)
        headers, rows = grid.row(top), np.arange(top + 1, len(grid))
        rows = _without_repeats(grid, rows, headers, notices)
        rows = _without_units(grid, rows, notices)
        rows = _without_footer(grid, rows, headers, notices, delimited=delimited)
    if not len(rows):
        raise TableError(f"The file has a header but no rows. If that row is data, give 0 for {HEADER_ROW}.")
    check_shape(len(rows), max(len(headers), int(grid.lengths[rows].max())))
    if delimited:
        _check_lengths(grid, rows, len(headers), notices)
    columns = [
        index for index, header in enumerate(headers) if header or grid.filled(rows, np.array([index])).any()
    ]
    return Layout([headers[index] for index in columns], rows, np.array(columns))


def _is_value(cell: str) -> bool:
    return bool(read_number(cell) or date_parts(cell))


def _is_label(cell: str) -> bool:
    key = cell.lower()
    return key not in GAPS and key not in LIKELY_GAPS and key[0] not in "<>" and not _is_value(cell)


def _sample(grid: Grid, rows: np.ndarray) -> list[list[str]]:
    """The top left corner, as rows of one length."""
    rows = rows[:_HEAD_ROWS]
    width = min(int(grid.lengths[rows].max()), _HEAD_COLUMNS)
    cells = grid.block(rows, np.arange(width)).to_pylist()
    return [cells[index :: len(rows)] for index in range(len(rows))]


def _labels_over_values(row: list[str], below: list[list[str]]) -> int:
    """In how many columns `row` has a word where the rows below have numbers or dates."""
    count = 0
    for index, cell in enumerate(row):
        if _is_label(cell):
            cells = [other[index] for other in below[:15] if other[index].lower() not in GAPS]
            count += 2 * sum(map(_is_value, cells)) > len(cells)
    return count


def _header_index(grid: Grid, options: Options, notices: list[str]) -> int:
    if options.header_row:
        found = np.flatnonzero(grid.lines == options.header_row)
        if not len(found):
            raise TableError(f"Row {options.header_row} is empty or past the end. Give another {HEADER_ROW}.")
        return int(found[0])
    head = _sample(grid, np.arange(len(grid)))
    top = _guess_header(grid, head, options)
    if top:
        notices.append(
            f"Row {grid.lines[top]} was taken as the header, and the text above it "
            f"({quoted(next(filter(None, grid.row(0))))}) left out. If that is wrong, give {HEADER_ROW}."
        )
    values = [cell for cell in head[top] if _is_value(cell)]
    if values and not _labels_over_values(head[top], head[top + 1 :]):
        notices.append(
            f"Row {grid.lines[top]} was taken as the header but holds values ({listed(values)}). "
            f"If the file has no header, give 0 for {HEADER_ROW}."
        )
    return top


def _guess_header(grid: Grid, head: list[list[str]], options: Options) -> int:
    if known := {name_key(name) for name in options.types}:
        matches = [len(known & set(map(name_key, row))) for row in head]
        if max(matches) >= 2:
            return matches.index(max(matches))
    filled = [sum(map(bool, row)) for row in head]
    typical = median_high(filled)
    first = next(index for index, count in enumerate(filled) if 2 * count > typical)
    # Export details and group names can be nearly as wide as the table, but name fewer columns than it has.
    distinct = [len(set(row) - {""}) for row in head]
    for index in range(first + 1, len(head) - 1):
        row = head[index]
        if distinct[index] <= max(distinct[:index]) or filled[index] < typical:
            continue
        if not all(_is_label(cell) for cell in row if cell):
            continue
        # Above a real header there is no run of data rows, and below it no label comes again.
        if any(
            cell and cell == other[place] for other in head[index + 1 :] for place, cell in enumerate(row)
        ):
            continue
        set_apart = grid.lines[index] > grid.lines[index - 1] + 1 and max(filled[:index]) < typical
        if set_apart or _labels_over_values(row, head[index + 1 :]):
            return index
    return first


def _without_repeats(grid: Grid, rows: np.ndarray, headers: list[str], notices: list[str]) -> np.ndarray:
    """Files joined end to end repeat their header."""
    if len(headers) < 2:
        return rows
    repeats = rows
    for index, header in enumerate(headers):
        same = pc.equal(grid.block(repeats, np.array([index])), header)
        repeats = repeats[same.to_numpy(zero_copy_only=False)]
        if not len(repeats):
            return rows
    notices.append(f"The header comes again in {numbered('row', grid.lines[repeats])}, left out.")
    return np.setdiff1d(rows, repeats)


def _without_units(grid: Grid, rows: np.ndarray, notices: list[str]) -> np.ndarray:
    if len(rows) < 3:
        return rows
    row, *below = _sample(grid, rows)
    cells = [cell for cell in row if cell and cell not in LIKELY_GAPS]
    if len(row) < 2 or not cells or any(map(_is_value, cells)):
        return rows
    hits = _labels_over_values(row, below)
    comes_again = any(
        _is_label(cell) and cell == other[place] for other in below for place, cell in enumerate(row)
    )
    if comes_again or hits < min(2, len(cells)):
        return rows
    notices.append(
        f"Row {grid.lines[rows[0]]} ({listed(cells)}) was taken for units and left out. "
        f"If it is the header, give {HEADER_ROW}."
    )
    return rows[1:]


def _without_footer(
    grid: Grid, rows: np.ndarray, headers: list[str], notices: list[str], *, delimited: bool
) -> np.ndarray:
    """Leave out totals and notes below the data."""
    if len(headers) < 2:
        return rows
    end = len(rows)
    for index in range(len(rows) - 1, max(len(rows) - 10, 0), -1):
        row = grid.row(rows[index])
        place, first = next((place, cell) for place, cell in enumerate(row) if cell)
        others = [cell for cell in row[place + 1 :] if cell]
        if not others and not _is_value(first):
            after_gap = grid.lines[rows[index]] > grid.lines[rows[index - 1]] + 1
            if (delimited and len(row) == 1) or (after_gap and len(headers) > 2):
                end = index
        elif _TOTAL.fullmatch(first) and all(map(_is_value, others)):
            above = pc.utf8_lower(grid.block(rows[:index], np.array([place])))
            if pc.any(pc.equal(above, first.lower())).as_py() or not _could_sum(grid, rows[:index], row):
                break
            end = index
        else:
            break
    if end < len(rows):
        starts = [next(filter(None, grid.row(index))) for index in rows[end:]]
        notices.append(
            f"Left out as totals or notes below the table: {numbered('row', grid.lines[rows[end:]])} "
            f"({listed(starts)})."
        )
    return rows[:end]


def _could_sum(grid: Grid, above: np.ndarray, row: list[str]) -> bool:
    """Whether a row labelled as a summary has gaps, as most do, or a number as large as any above it."""
    if not all(row):
        return True
    for cell, column in zip(row, zip(*_sample(grid, above), strict=True), strict=False):
        total = read_number(cell)
        values = [number.value(".") for number in map(read_number, column) if number]
        if total and values and total.value(".") > max(values):
            return True
    return False


def _check_lengths(grid: Grid, rows: np.ndarray, width: int, notices: list[str]) -> None:
    lengths = grid.lengths[rows]
    long = rows[lengths > width]
    if len(long):
        spilled = long[grid.filled(long, np.arange(width, lengths.max())).any(axis=0)]
        if len(spilled):
            raise TableError(
                f"Row {grid.lines[spilled[0]]} has {grid.lengths[spilled[0]]} cells, the header {width}. "
                f"Put quotes around cells that hold the separator, or give {SEPARATOR} or {HEADER_ROW}."
            )
    usual = Counter(lengths.tolist()).most_common(1)[0][0]
    if len(short := rows[lengths < width]):
        notices.append(
            f"Fewer cells than the header's {width} in {numbered('row', grid.lines[short])}: "
            "the last columns were read as missing. Check that no cell has shifted."
        )
    if len(extra := rows[lengths > max(width, usual)]):
        notices.append(
            f"Extra empty cells in {numbered('row', grid.lines[extra])} were left out. "
            "Check that no cell has shifted."
        )
