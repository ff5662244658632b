"""An uploaded table and the options that it is read with. The `reading_fields` macro draws them."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ufa_widgets.errors import TableError
from ufa_widgets.tables.reading import FILE_SUFFIXES, sheet_names

from .typed import typed_codes, typed_number

TABLE_FILES = ",".join(FILE_SUFFIXES)


class ReadingForm:
    """It keeps the file, so that another option needs no second upload."""

    def __init__(self, file: io.BytesIO) -> None:
        self.file, self.name = file, file.name
        self.typed: dict[str, str] = {}
        self.sheets: dict[str, str] = {}
        with suppress(TableError):  # reading it will say why
            self.sheets = {name: name for name in sheet_names(file)}

    def fill(self, options: Mapping[str, Any]) -> None:
        """With the options that another file was read with."""
        for name, value in options.items():
            if name == "dayfirst":
                self.typed[name] = "day" if value else "month"
            elif name == "sheet" and str(value) not in self.sheets:
                continue
            elif not isinstance(value, dict):
                self.typed[name] = "; ".join(value) if isinstance(value, list) else str(value)

    def options(self, decimal: str = ".") -> dict[str, Any]:
        """For the reader. `decimal` is the file's mark, as far as it is known."""
        readers: dict[str, Callable[[str], Any]] = {
            "sheet": str,
            "decimal": str,
            "separator": str,
            "encoding": str.strip,
            "header_row": lambda text: int(typed_number("The header row", text)),
            "dayfirst": lambda text: text == "day",
            "missing": lambda text: typed_codes(text, self.typed.get("decimal") or decimal),
        }
        return {name: read(self.typed[name]) for name, read in readers.items() if self.typed.get(name)}
