"""Measure the sheets of an .xlsx file, before any is loaded."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from xml.parsers import expat

from ... import limits
from ...errors import TableError
from .options import quoted
from .source import SAVE_AS, check_shape, check_unpacked

_REFERENCE = re.compile(r"([A-Za-z]+)([0-9]+)")
_Start = Callable[[str, dict[str, str]], None]


@dataclass
class SheetSize:
    rows: int = 0
    columns: int = 0
    cells: int = 0
    text_bytes: int = 0
    unsaved_formulas: int = 0

    def check(self, name: str) -> None:
        if self.rows * self.columns - self.cells > limits.MAX_EMPTY_SHEET_CELLS:
            raise TableError(
                f"Sheet {quoted(name)} reaches row {self.rows:,} and column {self.columns:,}, over the limit "
                f"of {limits.MAX_EMPTY_SHEET_CELLS:,} empty cells. Delete the cells far from the table."
            )
        check_shape(self.rows, self.columns)
        check_unpacked(self.text_bytes)


class Package:
    """The parts of an .xlsx archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        self._archive = archive
        self._parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        if "xl/workbook.xml" not in self._parts:
            raise TableError(f"The file is an archive or a document, not an .xlsx workbook. {SAVE_AS}")
        self._sheets = self._find_sheets()
        self._string_bytes = self._measure_strings()

    def _parse(self, part: str, parser: expat.XMLParserType, start: _Start) -> None:
        def refuse(*_: object) -> None:
            raise ValueError("it declares its own XML entities")

        parser.StartElementHandler, parser.StartDoctypeDeclHandler = start, refuse
        with self._archive.open(self._parts[part.lower()]) as file:
            while piece := file.read(1 << 20):
                parser.Parse(piece)

    def _find_sheets(self) -> dict[str, str]:
        targets, sheets = {}, {}

        def start(tag: str, attributes: dict[str, str]) -> None:
            local = {key.rpartition(":")[2]: value for key, value in attributes.items()}
            if tag.endswith("Relationship"):
                target = local["Target"].lstrip("/")
                targets[local["Id"]] = target if target.startswith("xl/") else f"xl/{target}"
            elif tag.rpartition(":")[2] == "sheet" and local.get("id") in targets:
                sheets[local["name"]] = targets[local["id"]]

        for part in ("xl/_rels/workbook.xml.rels", "xl/workbook.xml"):
            self._parse(part, expat.ParserCreate(), start)
        return sheets

    def _measure_strings(self) -> list[int]:
        """One shared string is copied into every cell that uses it."""
        parser = expat.ParserCreate()
        offsets: list[int] = []

        def start(tag: str, attributes: dict[str, str]) -> None:
            if tag.rpartition(":")[2] == "si":
                offsets.append(parser.CurrentByteIndex)
            elif "uniqueCount" in attributes:
                check_shape(cells=int(attributes["uniqueCount"]))

        if part := self._parts.get("xl/sharedstrings.xml"):
            self._parse("xl/sharedstrings.xml", parser, start)
            offsets.append(self._archive.getinfo(part).file_size)
        return [end - begin for begin, end in zip(offsets, offsets[1:], strict=False)]

    def measure(self, sheet: str) -> SheetSize:
        size = SheetSize()
        row = column = 0
        kind, formula, in_value = "", False, False

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal row, column, kind, formula, in_value
            tag = tag.rpartition(":")[2]
            in_value = tag == "v"
            if tag == "c":
                kind, formula = attributes.get("t", ""), False
                if reference := _REFERENCE.fullmatch(attributes.get("r", "")):
                    row, column = int(reference[2]), _column_number(reference[1])
                else:
                    column += 1
            elif tag in ("v", "is"):
                size.cells += 1
                size.rows, size.columns = max(size.rows, row), max(size.columns, column)
            elif tag == "row":
                row, column = int(attributes.get("r", row + 1)), 0
            elif tag == "f" and kind != "str":  # A formula that gives text may rightly be empty.
                formula = True
                size.unsaved_formulas += 1

        def text(value: str) -> None:
            nonlocal in_value
            if in_value:
                in_value = False
                size.unsaved_formulas -= formula
                if kind == "s" and value.isdigit() and int(value) < len(self._string_bytes):
                    size.text_bytes += self._string_bytes[int(value)]

        parser = expat.ParserCreate()
        parser.buffer_text, parser.CharacterDataHandler = True, text
        self._parse(self._sheets[sheet], parser, start)
        return size


@lru_cache(maxsize=20_000)
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))
