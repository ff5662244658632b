"""What calamine does not tell about a zipped workbook: its size before loading, and its special cells.

Calamine allocates a sheet's whole rectangle at once and aborts the process if that fails.
"""

import re
from collections.abc import Iterator
from functools import cache, reduce
from itertools import product
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from ufa_widgets import limits

from .sizes import check_count, check_shape, check_unpacked

PERCENT, UNSAVED = "percent", "unsaved formula"
Kinds = dict[tuple[int, int], str]  # by row and column from 0: PERCENT, UNSAVED, or the text of an error

_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_BUILT_IN_PERCENT_FORMATS = ("9", "10")


def _elements(archive: ZipFile, part: str, *tags: str) -> Iterator[Element]:
    endings = tuple(f"}}{tag}" for tag in tags)
    for entry in archive.namelist():
        if entry.replace("\\", "/").lower() == part.lower():
            with archive.open(entry) as file:
                for _, element in iterparse(file):
                    if element.tag.endswith(endings) or element.tag in tags:
                        yield element
                        element.clear()


def _check_sheet(rows: int, columns: int, values: int, characters: int, earlier_cells: int = 0) -> None:
    check_shape(rows, columns, values)
    check_count(earlier_cells + rows * columns, limits.MAX_SHEET_CELLS, "cells in its sheets")
    check_unpacked(characters)


def survey_ods(archive: ZipFile) -> dict[str, Kinds]:
    """Calamine loads every sheet of an OpenDocument file on opening it, with repeated cells written out."""
    sheets, errors = {}, list[tuple[range, range, str]]()
    row = height = width = values = characters = earlier_cells = 0
    for element in _elements(archive, "content.xml", "table-row", "table"):
        if element.tag.endswith("table"):
            _check_sheet(height, width, values, characters, earlier_cells)
            kinds = {place: text for rows, columns, text in errors for place in product(rows, columns)}
            sheets[element.get(f"{_ODS_TABLE}name", "")], errors = kinds, []
            earlier_cells += height * width
            row = height = width = values = 0
            continue
        rows = range(row, row := row + max(int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1)), 1))
        column = 0
        for cell in element:
            repeats = max(int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1)), 1)
            column += repeats
            if len(cell) or cell.get(_ODS_TYPE):
                text = "".join(cell.itertext())
                height, width, values = row, max(width, column), values + 1
                characters += repeats * len(rows) * len(text)
                if cell.get(_CALC_TYPE) == "error":
                    errors.append((rows, range(column - repeats, column), text))
    return sheets


def survey_xlsx(archive: ZipFile, name: str) -> Kinds:
    """Refuse a sheet that is too large, or else find its special cells."""
    sheets = _elements(archive, "xl/workbook.xml", "sheet")
    (link,) = (id for s in sheets if s.get("name") == name for key, id in s.items() if key.endswith("}id"))
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    (part,) = (element.get("Target", "") for element in links if element.get("Id") == link)
    text_lengths = [
        sum(map(len, text.itertext())) for text in _elements(archive, "xl/sharedStrings.xml", "si")
    ]
    percent_styles, kinds = _percent_styles(archive), Kinds()
    row = height = width = values = characters = 0
    for element in _elements(archive, "xl/" + part.lstrip("/").removeprefix("xl/"), "row"):
        row, column = int(element.get("r", row + 1)), 0
        for cell in element:
            place, stored_as = cell.get("r", ""), cell.get("t")
            letters = place.rstrip("0123456789")
            column = _column_number(letters) if letters else column + 1
            if not len(cell):
                continue
            cell_row = int(place[len(letters) :] or row)
            height, width, values = max(height, cell_row), max(width, column), values + 1
            if cell[0].tag.endswith("}f") and stored_as != "str" and not cell.findtext("{*}v"):
                kinds[cell_row - 1, column - 1] = UNSAVED
            elif stored_as == "e":
                kinds[cell_row - 1, column - 1] = cell.findtext("{*}v", "")
            elif stored_as == "s" and (index := cell.findtext("{*}v")):
                characters += text_lengths[int(index)]
            elif cell.get("s", "0") in percent_styles:
                kinds[cell_row - 1, column - 1] = PERCENT
    _check_sheet(height, width, values, characters)
    return kinds


@cache
def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters.upper()[:8], 0)


def _percent_styles(archive: ZipFile) -> set[str]:
    formats: set[str | None] = set(_BUILT_IN_PERCENT_FORMATS)
    for element in _elements(archive, "xl/styles.xml", "numFmt", "cellXfs"):
        if element.tag.endswith("cellXfs"):
            return {str(index) for index, style in enumerate(element) if style.get("numFmtId") in formats}
        # A quoted or escaped percent sign is only a label: it does not scale the number.
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", element.get("formatCode", "")):
            formats.add(element.get("numFmtId"))
    return set()
