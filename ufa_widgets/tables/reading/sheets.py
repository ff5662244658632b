"""The cells of a workbook's sheets: by openpyxl for .xlsx, and by calamine for .xls and .ods."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

from ufa_widgets import limits
from ufa_widgets.errors import TableError

from .sizes import check_count, check_shape, check_unpacked

PERCENT, UNSAVED = "percent", "unsaved formula"
Cell = tuple[int, int, Any, str]  # its row and column from 0, its value, and PERCENT, UNSAVED or its error

_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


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
                yield *place, value, PERCENT * is_percent
            elif cell.data_type != "str":
                blanks.add(place)
        for cell in _stored_cells(self._formulas[name]) if blanks else ():
            if cell.data_type == "f" and (place := (cell.row - 1, cell.column - 1)) in blanks:
                yield *place, "", UNSAVED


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


def open_sheets(data: bytes) -> _Xlsx | _XlsOrOds:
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
