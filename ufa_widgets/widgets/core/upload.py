"""An uploaded file: putting it together from the pieces that view.js sends, and how it is to be read."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ufa_widgets.errors import TableError
from ufa_widgets.limits import MAX_UPLOAD_BYTES
from ufa_widgets.tables.reading import FILE_SUFFIXES, sheet_names

from .typed import typed_codes, typed_number

TABLE_FILES = ",".join(FILE_SUFFIXES)


class Upload:
    LIMIT = MAX_UPLOAD_BYTES

    def __init__(self) -> None:
        self._file = io.BytesIO()

    def receive(self, name: str, size: int, start: int, content: bytes) -> io.BytesIO | None:
        """The whole file, once its last piece is in. The browser sends none of a file over the limit."""
        if size > self.LIMIT:
            raise TableError(
                f"{name} is too large to upload: {size / 1024**2:,.0f} MB, and the limit is "
                f"{self.LIMIT // 1024**2} MB. Save it as Parquet, or open it with: ufa-widgets serve FILE"
            )
        if start == 0:
            self._file = io.BytesIO()
        if start != self._file.tell() or start + len(content) > size:
            raise TableError(f"Part of {name} was lost on the way. Upload it again.")
        self._file.write(content)
        if self._file.tell() < size:
            return None
        file, self._file = self._file, io.BytesIO()
        file.name = name
        file.seek(0)
        return file


class ReadingForm:
    """It keeps the file, so that another option needs no second upload. `reading_fields` draws it."""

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
