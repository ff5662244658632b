"""One sheet of an Excel or OpenDocument workbook, as a grid."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ...errors import TableError, suggestion
from .grid import TEXT, Grid
from .options import SHEET_HINT, loose_key
from .sizes import check_unpacked
from .wording import cause, counted, listed, quoted
from .workbook_xml import XlsxSurvey, check_ods

_FEWEST_TABLE_ROWS = 5


@contextmanager
def _own_errors() -> Iterator[None]:
    try:
        yield
    except (TableError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise TableError(
            f"The workbook cannot be opened ({cause(error)}). Save it again as .xlsx or CSV, "
            "with no password."
        ) from error


class Workbook:
    def __init__(self, data: bytes) -> None:
        self._archive: ZipFile | None = None
        with _own_errors():
            if data.startswith(b"PK"):
                self._check_archive(ZipFile(io.BytesIO(data)))
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self._visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def _check_archive(self, archive: ZipFile) -> None:
        check_unpacked(sum(entry.file_size for entry in archive.infolist()))
        parts = {name.replace("\\", "/").lower() for name in archive.namelist()}
        if "content.xml" in parts:
            check_ods(archive)
        elif "xl/workbook.xml" in parts:
            self._archive = archive
        else:
            raise TableError(
                "The file is an archive but no .xlsx or .ods workbook. Unpack it, or save it as .xlsx."
            )

    def read(self, sheet: str | int | None, notices: list[str]) -> Grid:
        """The named sheet, or else the first that looks like a table and not like notes."""
        candidates = (self._visible or self.names) if sheet is None else [self._named(sheet)]
        if not candidates:
            raise TableError("The workbook has no sheet with cells.")
        grids = {}
        with _own_errors():
            survey = XlsxSurvey(self._archive) if self._archive else None
            for name in candidates:
                grid = grids[name] = self._grid(name, survey.check_sheet(name) if survey else [])
                if grid.height >= _FEWEST_TABLE_ROWS and sum(map(bool, grid.row(grid.height // 2))) > 1:
                    break
            else:
                name = max(grids, key=lambda name: len(grids[name].cells) - grids[name].cells.null_count)
        if survey and (unsaved := survey.unsaved_formulas[name]):
            notices.append(
                f"The sheet has {counted(unsaved, 'formula')} with no saved result, read as missing. "
                "Open the workbook in a spreadsheet program and save it again."
            )
        if len(candidates) > 1:
            others = listed([other for other in candidates if other != name], most=8)
            notices.append(f"Sheet {quoted(name)} was read, not {others}. Choose another with {SHEET_HINT}.")
        return grids[name]

    def _named(self, sheet: str | int) -> str:
        wanted = str(sheet)
        alike = [name for name in self.names if loose_key(name) == loose_key(wanted)]
        if not alike and wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        if not alike:
            raise TableError(f"The workbook has no sheet {quoted(wanted)}. {suggestion(wanted, self.names)}")
        return wanted if wanted in alike else alike[0]

    def _grid(self, name: str, percents: list[tuple[int, int]]) -> Grid:
        rows = self._book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        for row, column in percents:
            if row < len(rows) and column < len(rows[row]) and _is_number(value := rows[row][column]):
                # In decimal arithmetic, since 0.07 * 100 is not 7.
                rows[row][column] = float(Decimal(repr(value)).scaleb(2))
        values = [value for row in rows for value in row]
        return Grid.of(
            pa.array(map(_text, values), TEXT, size=len(values)),
            np.array([len(row) for row in rows], dtype=np.int64),
            np.arange(1, len(rows) + 1),
            np.fromiter(map(_is_number, values), dtype=bool, count=len(values)),
        )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).upper() if isinstance(value, bool) else str(value)
