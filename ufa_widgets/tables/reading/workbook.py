"""One sheet of a workbook, as a grid: read by openpyxl for .xlsx, and by calamine for .xls and .ods."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa

from ufa_widgets import limits
from ufa_widgets.errors import TableError
from ufa_widgets.templating import counted

from .columns import Column
from .grid import TEXT, Grid, flags, trimmed
from .options import SHEET, advised, sheet_named
from .source import check_count, check_shape, check_unpacked
from .wording import listed, quoted, rows_named

_FEWEST_TABLE_ROWS = 5
_PERCENT, _UNSAVED = "percent", "unsaved formula"
# A cell's kind is one of these, _PERCENT, _UNSAVED, or the text of its error.
_WORDS, _NUMBER, _DURATION = "", "number", "duration"
Cell = tuple[int, int, Any, str]  # its row and column from 0, its value, and _PERCENT, _UNSAVED or its error

_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Workbook:
    def __init__(self, data: bytes) -> None:
        self._sheets = _open_sheets(data)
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
        if unsaved := int(np.sum(sheets[name][1] == _UNSAVED)):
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
            if special == _PERCENT and kind == _NUMBER:  # in decimal arithmetic, since 0.07 * 100 is not 7
                text, kind = _text_and_kind(float(Decimal(text).scaleb(2)))[0], _PERCENT
            texts[row, column], kinds[row, column] = text, kind if special in ("", _PERCENT) else special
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
    is_kind = {kind: kinds == kind for kind in (_NUMBER, _PERCENT, _DURATION)}
    numbers = np.logical_or.reduce(list(is_kind.values()))
    column.stored = numbers | flags(column.cells.is_null()) if numbers.any() else np.False_
    if is_kind[_PERCENT].any():
        column.record(percent=True)
    if (timed := is_kind[_DURATION]).any():
        if (others := ~timed & flags(column.cells.is_valid())).sum() < timed.sum():
            column.record_durations("minutes")
        if others.any():
            column.tell(
                "mixes other cells with durations or times of day. Those were read as minutes, in "
                f"{rows_named(column.row_numbers[timed])}; check that the units agree."
            )
    if (errors := ~numbers & (kinds != _WORDS) & (kinds != _UNSAVED)).any():
        column.tell(
            f"has {counted(errors.sum(), 'error cell')}, read as missing: "
            f"{listed(pd.unique(kinds[errors]))} in {rows_named(column.row_numbers[errors])}."
        )


class _Xlsx:
    def __init__(self, data: bytes) -> None:
        import openpyxl

        with warnings.catch_warnings(action="ignore"):  # of features that would be lost on saving
            self._book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            self._formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
        self.is_visible = {sheet.title: sheet.sheet_state == "visible" for sheet in self._book.worksheets}

    def cells(self, name: str) -> Iterator[Cell]:
        blanks = set()
        for cell in _stored_cells(self._book[name]):
            place = cell.row - 1, cell.column - 1
            if cell.data_type == "e":
                yield *place, "", cell.value or "#VALUE!"
            elif cell.value is not None:
                # A quoted or escaped percent sign is only a label: it does not scale the number.
                shown = cell.number_format if cell.has_style else ""
                is_percent = "%" in shown and "%" in re.sub(r'"[^"]*"|[\\_*].', "", shown)
                # Excel writes a carriage return within text as _x000D_.
                value = cell.value.replace("_x000D_", "\r") if cell.data_type == "s" else cell.value
                yield *place, value, _PERCENT * is_percent
            elif cell.data_type != "str":
                blanks.add(place)
        for cell in _stored_cells(self._formulas[name]) if blanks else ():
            if cell.data_type == "f" and (place := (cell.row - 1, cell.column - 1)) in blanks:
                yield *place, "", _UNSAVED


def _stored_cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # many programs write them wrongly
    size = 0
    with warnings.catch_warnings(action="ignore"):
        for row in sheet.iter_rows():
            check_count(size := size + max(len(row), 1), limits.MAX_SHEET_CELLS, "cells in its sheets")
            yield from (cell for cell in row if hasattr(cell, "row"))


class _XlsOrOds:
    def __init__(self, data: bytes) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = (sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
        self.is_visible = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}

    def cells(self, name: str) -> Iterator[Cell]:
        for row, values in enumerate(self._book.get_sheet_by_name(name).to_python(skip_empty_area=False)):
            yield from ((row, column, value, "") for column, value in enumerate(values) if value != "")


def _open_sheets(data: bytes) -> _Xlsx | _XlsOrOds:
    if data.startswith(b"PK"):
        archive = ZipFile(io.BytesIO(data))
        check_unpacked(sum(entry.file_size for entry in archive.infolist()))
        if "[Content_Types].xml" in archive.namelist():
            return _Xlsx(data)
        if "content.xml" not in archive.namelist():
            raise TableError(
                "The file is an archive but no .xlsx or .ods workbook. Unpack it, or save it as .xlsx."
            )
        _check_repeats(archive)
    return _XlsOrOds(data)


def _check_repeats(archive: ZipFile) -> None:
    """Calamine writes out every repeated cell of an .ods file, and aborts the process if memory runs out."""
    row = height = width = values = characters = earlier_cells = 0
    for _, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_ODS_TABLE}table":
            earlier_cells += height * width
            check_shape(height, width, values)
            row = height = width = values = 0
        elif element.tag == f"{_ODS_TABLE}table-row":
            rows, column = max(int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1)), 1), 0
            row += rows
            for cell in element:
                column += (repeats := max(int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1)), 1))
                if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
                    height, width, values = row, max(width, column), values + 1
                    characters += rows * repeats * len("".join(cell.itertext()))
            check_count(earlier_cells + height * width, limits.MAX_SHEET_CELLS, "cells in its sheets")
            check_unpacked(characters)
            element.clear()
