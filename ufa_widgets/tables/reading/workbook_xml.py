"""What calamine does not tell about a zipped workbook: its size before loading, and its percent cells.

Calamine allocates a sheet's whole rectangle at once and aborts the process if that fails.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from ... import limits
from .sizes import check_count, check_spread, check_unpacked

_BUILT_IN_PERCENT_FORMATS = ("9", "10")
_DIGITS = "0123456789"


@cache
def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attribute(element: Element, name: str, default: str = "") -> str:
    return next((value for key, value in element.items() if _local(key) == name), default)


def _elements(archive: ZipFile, part: str, *tags: str) -> Iterator[Element]:
    for entry in archive.namelist():
        if entry.replace("\\", "/").lower() == part.lower():
            with archive.open(entry) as file:
                for _, element in iterparse(file):
                    if _local(element.tag) in tags:
                        yield element
                        element.clear()


def _check_rectangle(rows: int, columns: int, values: int) -> None:
    check_spread(rows, columns, values)
    check_count(columns, limits.MAX_COLUMNS, "columns")
    check_count(rows * columns, limits.MAX_SHEET_CELLS, "cells in a sheet")


def check_ods(archive: ZipFile) -> None:
    """Calamine loads every sheet of an OpenDocument file on opening it, with repeated cells written out."""
    row = height = width = values = characters = earlier_cells = 0
    for element in _elements(archive, "content.xml", "table-row", "table"):
        if _local(element.tag) == "table":
            _check_rectangle(height, width, values)
            earlier_cells += height * width
            check_count(earlier_cells, limits.MAX_SHEET_CELLS, "cells in a workbook")
            row = height = width = values = 0
            continue
        row_repeats = max(int(_attribute(element, "number-rows-repeated", "1")), 1)
        row, column = row + row_repeats, 0
        for cell in element:
            repeats = max(int(_attribute(cell, "number-columns-repeated", "1")), 1)
            column += repeats
            if len(cell) or _attribute(cell, "value-type"):
                height, width, values = row, max(width, column), values + 1
                characters += repeats * row_repeats * sum(map(len, cell.itertext()))
    _check_rectangle(height, width, values)
    check_unpacked(characters)


class XlsxSurvey:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        targets = {
            link.get("Id"): link.get("Target", "")
            for link in _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
        }
        self._parts = {
            sheet.get("name"): "xl/" + targets[_attribute(sheet, "id")].lstrip("/").removeprefix("xl/")
            for sheet in _elements(archive, "xl/workbook.xml", "sheet")
        }
        self._text_lengths = [
            sum(map(len, text.itertext())) for text in _elements(archive, "xl/sharedStrings.xml", "si")
        ]
        self._percent_styles = _percent_styles(archive)
        self.unsaved_formulas: Counter[str] = Counter()

    def check_sheet(self, name: str) -> list[tuple[int, int]]:
        """Refuse a sheet that is too large. Return the row and column, from 0, of each percent cell."""
        percents = []
        row = height = width = values = characters = 0
        for element in _elements(self._archive, self._parts[name], "row"):
            row, column = int(element.get("r", row + 1)), 0
            for cell in element:
                place = cell.get("r", "")
                letters = place.rstrip(_DIGITS)
                column = _column_number(letters) if letters else column + 1
                if not len(cell):
                    continue
                cell_row = int(place[len(letters) :] or row)
                height, width, values = max(height, cell_row), max(width, column), values + 1
                if _local(cell[0].tag) == "f" and cell.get("t") != "str" and not cell.findtext("{*}v"):
                    self.unsaved_formulas[name] += 1
                elif cell.get("t") == "s" and (index := cell.findtext("{*}v")):
                    characters += self._text_lengths[int(index)]
                elif cell.get("s", "0") in self._percent_styles:
                    percents.append((cell_row - 1, column - 1))
        _check_rectangle(height, width, values)
        check_unpacked(characters)
        return percents


@cache
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper()[:8]:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _percent_styles(archive: ZipFile) -> set[str]:
    formats: set[str | None] = set(_BUILT_IN_PERCENT_FORMATS)
    for element in _elements(archive, "xl/styles.xml", "numFmt", "cellXfs"):
        if _local(element.tag) == "cellXfs":
            return {str(index) for index, style in enumerate(element) if style.get("numFmtId") in formats}
        # A quoted or escaped percent sign is only a label: it does not scale the number.
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", element.get("formatCode", "")):
            formats.add(element.get("numFmtId"))
    return set()
