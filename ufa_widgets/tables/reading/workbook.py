"""One sheet of an Excel or OpenDocument workbook, as a grid."""

import datetime
import io
import re
from decimal import Decimal
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ufa_widgets.errors import TableError, suggestion

from .columns import Column
from .grid import TEXT, Grid, flags, trimmed
from .options import SHEET_HINT, loose_key
from .sizes import check_shape, check_unpacked
from .wording import counted, listed, quoted, rows_named
from .workbook_xml import PERCENT, UNSAVED, survey_ods, survey_xlsx

_FEWEST_TABLE_ROWS = 5
# A cell's kind is one of these, PERCENT, UNSAVED, or the text of its error.
_WORDS, _NUMBER, _DURATION = "", "number", "duration"


class Workbook:
    def __init__(self, data: bytes) -> None:
        self._xlsx, self._ods_kinds = None, {}
        if data.startswith(b"PK"):
            archive = ZipFile(io.BytesIO(data))
            check_unpacked(sum(entry.file_size for entry in archive.infolist()))
            parts = {name.replace("\\", "/").lower() for name in archive.namelist()}
            if "content.xml" in parts:
                self._ods_kinds = survey_ods(archive)
            elif "xl/workbook.xml" in parts:
                self._xlsx = archive
            else:
                raise TableError(
                    "The file is an archive but no .xlsx or .ods workbook. Unpack it, or save it as .xlsx."
                )
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self._visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def read(self, sheet: str | int | None, notices: list[str]) -> tuple[Grid, np.ndarray]:
        """The named sheet, or else the first that looks like a table; and its cells' kinds."""
        candidates = (self._visible or self.names) if sheet is None else [self._named(sheet)]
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
            notices.append(f"Sheet {quoted(name)} was read, not {others}. Choose another with {SHEET_HINT}.")
        if unsaved := int(np.sum(sheets[name][1] == UNSAVED)):
            notices.insert(
                0,
                f"The sheet has {counted(unsaved, 'formula')} with no saved result, read as missing. "
                "Open the workbook in a spreadsheet program and save it again.",
            )
        return sheets[name]

    def _named(self, sheet: str | int) -> str:
        wanted = str(sheet)
        alike = [name for name in self.names if loose_key(name) == loose_key(wanted)]
        if not alike and wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        if not alike:
            raise TableError(f"The workbook has no sheet {quoted(wanted)}. {suggestion(wanted, self.names)}")
        return wanted if wanted in alike else alike[0]

    def _sheet(self, name: str) -> tuple[Grid, np.ndarray]:
        special = survey_xlsx(self._xlsx, name) if self._xlsx else self._ods_kinds.get(name, {})
        rows = self._book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        # Calamine leaves out the last rows and columns if they hold only errors or unsaved formulas.
        places = [(len(rows) - 1, len(rows[0]) - 1 if rows else -1), *special]
        height, width = np.max(places, axis=0) + 1
        check_shape(height, width)
        texts, kinds = np.full((2, height, width), "", dtype=object)
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                texts[row, column], kinds[row, column] = _text_and_kind(value)
        for place, kind in special.items():
            if kind != PERCENT:
                kinds[place] = kind
            elif kinds[place] == _NUMBER:  # in decimal arithmetic, since 0.07 * 100 is not 7
                texts[place], kinds[place] = _text_and_kind(float(Decimal(texts[place]).scaleb(2)))[0], kind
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
