"""Excel workbooks: one sheet to rows of text."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ...errors import TableError, suggestion
from .grid import Grid
from .numbers import EXACT
from .options import SHEET, Options, listed, quoted
from .sheet_sizes import Package, SheetSize
from .source import SAVE_AS, reason_of


@contextmanager
def _opened(data: bytes) -> Iterator[tuple[CalamineWorkbook, Package | None]]:
    try:
        package = Package(zipfile.ZipFile(io.BytesIO(data))) if data.startswith(b"PK") else None
        yield CalamineWorkbook.from_filelike(io.BytesIO(data)), package
    except (TableError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust reader is no Exception.
        raise TableError(
            f"The workbook is damaged or has a password ({reason_of(error)}). {SAVE_AS}"
        ) from error


def _worksheets(book: CalamineWorkbook) -> list[Any]:
    return [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def workbook_sheets(data: bytes) -> list[str]:
    with _opened(data) as (book, _):
        return [sheet.name for sheet in _worksheets(book)]


def read_workbook(data: bytes, options: Options, notices: list[str]) -> Grid:
    with _opened(data) as (book, package):
        sheets = _worksheets(book)
        if options.sheet is None:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        else:
            names = [_named(options.sheet, [sheet.name for sheet in sheets])]
        sizes = {name: package.measure(name) if package else _loaded_size(book, name) for name in names}
        name = _choose(sizes, notices)
        sizes[name].check(name)
        if count := sizes[name].unsaved_formulas:
            notices.append(
                f"Formulas with no saved result ({count:,}) were read as missing. "
                "Open the workbook in a spreadsheet program and save it."
            )
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        return Grid((line, [_spell(cell) for cell in row]) for line, row in enumerate(rows, 1))


def _loaded_size(book: CalamineWorkbook, name: str) -> SheetSize:
    """The old .xls format is small enough to load first."""
    sheet = book.get_sheet_by_name(name)
    return SheetSize(sheet.height, sheet.width, sheet.height * sheet.width)


def _named(sheet: str | int, names: list[str]) -> str:
    wanted = str(sheet)
    if wanted in names:
        return wanted
    for name in names:
        if name.strip().lower() == wanted.strip().lower():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise TableError(f"There is no sheet {quoted(wanted)} for {SHEET}. {suggestion(wanted, names)}")


def _choose(sizes: dict[str, SheetSize], notices: list[str]) -> str:
    """The first sheet that is not tiny beside the largest, as a cover or a page of notes is."""
    used = {name: size.cells for name, size in sizes.items() if size.cells}
    if not used:
        raise TableError(f"The sheet is empty. Check the file, or give another {SHEET}.")
    largest = max(used.values())
    chosen = next(name for name, cells in used.items() if 5 * cells >= largest)
    if others := [name for name in used if name != chosen]:
        notices.append(f"Sheet {quoted(chosen)} was read. For {listed(others)}, give {SHEET}.")
    return chosen


def _spell(cell: Any) -> str:
    if type(cell) is float:
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e15 else repr(cell) + EXACT
    if type(cell) is bool:
        return "TRUE" if cell else "FALSE"
    return str(cell)
