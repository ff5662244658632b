"""One sheet of an Excel or OpenDocument workbook, as a grid."""

import datetime
import re
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ufa_widgets import limits
from ufa_widgets.errors import TableError
from ufa_widgets.templating import counted

from .columns import Column
from .grid import TEXT, Grid, flags, trimmed
from .options import SHEET, advised, sheet_named
from .sheets import PERCENT, UNSAVED, open_sheets
from .sizes import check_count, check_shape, check_unpacked
from .wording import listed, quoted, rows_named

_FEWEST_TABLE_ROWS = 5
# A cell's kind is one of these, PERCENT, UNSAVED, or the text of its error.
_WORDS, _NUMBER, _DURATION = "", "number", "duration"


class Workbook:
    def __init__(self, data: bytes) -> None:
        self._sheets = open_sheets(data)
        self.names = list(self._sheets.is_visible)

    def read(self, sheet: str | int | None, notices: list[str]) -> tuple[Grid, np.ndarray]:
        """The named sheet, or else the first that looks like a table; and its cells' kinds."""
        visible = [name for name in self.names if self._sheets.is_visible[name]]
        candidates = (visible or self.names) if sheet is None else [sheet_named(sheet, self.names)]
        if not candidates:
            raise TableError("The workbook has no sheet with cells.")
        sheets, sizes = {}, {}
        for name in candidates:
            grid, _ = sheets[name] = self._sheet(name)
            grid = grid.with_rows(grid.is_filled())
            if grid.height >= _FEWEST_TABLE_ROWS and sum(map(bool, grid.row(grid.height // 2))) > 1:
                break
            sizes[name] = sum(len(cells) - cells.null_count for cells in grid.table.columns)
        else:
            name = max(sizes, key=sizes.__getitem__)
        if len(candidates) > 1:
            others = listed([other for other in candidates if other != name], most=8)
            finding = f"Sheet {quoted(name)} was read, not {others}."
            notices.append(advised(finding, "To choose another, set {}.", SHEET))
        if unsaved := int(np.sum(sheets[name][1] == UNSAVED)):
            notices.insert(
                0,
                f"The sheet has {counted(unsaved, 'formula')} with no saved result, read as missing. "
                "Open the workbook in a spreadsheet program and save it again.",
            )
        return sheets[name]

    def _sheet(self, name: str) -> tuple[Grid, np.ndarray]:
        cells = list(self._sheets.cells(name))
        height, width = np.max([(-1, -1), *(cell[:2] for cell in cells)], axis=0) + 1
        check_shape(height, width, len(cells))
        check_count(height * width, limits.MAX_SHEET_CELLS, "cells in its sheets")
        check_unpacked(sum(len(value) for _, _, value, _ in cells if isinstance(value, str)))
        texts, kinds = np.full((2, height, width), "", dtype=object)
        for row, column, value, special in cells:
            text, kind = _text_and_kind(value)
            if special == PERCENT and kind == _NUMBER:  # in decimal arithmetic, since 0.07 * 100 is not 7
                text, kind = _text_and_kind(float(Decimal(text).scaleb(2)))[0], PERCENT
            texts[row, column], kinds[row, column] = text, kind if special in ("", PERCENT) else special
        columns = {str(at): trimmed(pa.array(column, TEXT)) for at, column in enumerate(texts.T)}
        return Grid.of(pa.table(columns)), kinds


def _text_and_kind(value: Any) -> tuple[str, str]:
    if type(value) in (int, float):
        return repr(value).removesuffix(".0"), _NUMBER
    # A duration typed as 1:30 comes as a time of day, and a long one in OpenDocument as ISO text.
    is_iso = isinstance(value, str) and re.fullmatch(r"-?PT\d+H\d+M[\d.]+S", value)
    if is_iso or isinstance(value, datetime.time | datetime.timedelta):
        minutes = pd.Timedelta(str(value)).total_seconds() / 60
        return repr(minutes).removesuffix(".0"), _DURATION
    if isinstance(value, datetime.date):
        return str(value).removesuffix(" 00:00:00"), _WORDS
    return str(value).upper() if isinstance(value, bool) else str(value), _WORDS


def describe_cells(column: Column, kinds: np.ndarray) -> None:
    """Record and report what the texts of a sheet's cells do not show."""
    is_kind = {kind: kinds == kind for kind in (_NUMBER, PERCENT, _DURATION)}
    numbers = np.logical_or.reduce(list(is_kind.values()))
    column.stored = numbers | flags(column.cells.is_null()) if numbers.any() else np.False_
    if is_kind[PERCENT].any():
        column.record(percent=True)
    if (timed := is_kind[_DURATION]).any():
        if (others := ~timed & flags(column.cells.is_valid())).sum() < timed.sum():
            column.record_durations("minutes")
        if others.any():
            column.tell(
                "mixes other cells with durations or times of day. Those were read as minutes, in "
                f"{rows_named(column.row_numbers[timed])}; check that the units agree."
            )
    if (errors := ~numbers & (kinds != _WORDS) & (kinds != UNSAVED)).any():
        column.tell(
            f"has {counted(errors.sum(), 'error cell')}, read as missing: "
            f"{listed(pd.unique(kinds[errors]))} in {rows_named(column.row_numbers[errors])}."
        )
