"""The start screen: built-in data, a table of one's own, or a saved study."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import StorageError, UfaError
from ...study.source import About
from ...study.study import Study
from ...study.views.inspection import guess_target
from ...tables.datasets import DATASETS
from ...tables.reading import read_with_notices, sheet_names
from ..core.link import Link
from ..core.outcome_form import OutcomeForm
from ..core.panel import Panel
from ..core.upload import Upload
from ..core.view import typed_number

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 4, 30


class StartPanel(Panel):
    """`begin` gets the new study."""

    def __init__(self, link: Link, begin: Callable[[Study], None], notice: str) -> None:
        super().__init__(link, "ufa-scroll", "ufa-start")
        self._begin, self._notice = begin, notice
        self._upload = Upload()
        self._file: io.BytesIO | None = None
        self._sheets: list[str] = []
        self._options: dict[str, str] = {}
        self._frame: pd.DataFrame | None = None
        self._form: OutcomeForm | None = None
        self._notices: list[str] = []
        self._refusal, self._split, self._received = "", "random", 1.0
        self._view = self.view("start/start.html")
        self.children = [self._view]

    def draw(self) -> None:
        frame = self._frame
        self._view.show(
            notice=self._notice,
            datasets=DATASETS,
            limit=Upload.LIMIT,
            received=self._received,
            file_name=self._file.name if self._file else "",
            sheets={name: name for name in self._sheets},
            options=self._options,
            refusal=self._refusal,
            notices=self._notices,
            shape=None if frame is None else frame.shape,
            preview=None
            if frame is None
            else frame.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS].astype("string").fillna(""),
            form=self._form,
            split=self._split,
        )

    def on_dataset(self, name: str) -> None:
        self._begin(Study.from_dataset(name))

    def on_upload(self, name: str, size: int, start: int, content: bytes = b"") -> None:
        self._received = 1.0
        if (file := self._upload.receive(name, size, start, content)) is None:
            self._received = (start + len(content)) / size
        elif file.getbuffer()[:15] == b"SQLite format 3" or name.lower().endswith(".ufa"):
            self._begin(_uploaded_study(file))
        else:
            self._file, self._options, self._sheets = file, {}, []
            self._read()

    def on_option(self, name: str, value: str) -> None:
        self._options[name] = value
        self._read()

    def on_pick_target(self, value: str) -> None:
        if self._form:
            self._form.pick_target(value)

    def on_pick_positive(self, value: str) -> None:
        if self._form:
            self._form.positive = value

    def on_pick_split(self, value: str) -> None:
        self._split = value

    def on_start(
        self, target: str, split: str, positive: str = "", cut: str = "", split_by: str = ""
    ) -> None:
        if self._frame is not None and self._file is not None:
            outcome = OutcomeForm.arguments(positive, cut)
            about = About(notices=tuple(self._notices))
            title = self._file.name[:200]
            self._begin(
                Study(
                    self._frame,
                    target,
                    **outcome,
                    split=split,
                    split_by=split_by or None,
                    title=title,
                    _about=about,
                )
            )

    def _read(self) -> None:
        """A refusal stays beside the options that can settle it, and the file need not be uploaded again."""
        if (file := self._file) is None:
            return
        self._frame, self._form, self._notices, self._refusal = None, None, [], ""
        try:
            file.seek(0)
            self._sheets = sheet_names(file)
            file.seek(0)
            self._frame, self._notices = read_with_notices(file, **self._reader_options())
            self._form = OutcomeForm(self._frame, guess_target(self._frame))
        except UfaError as refusal:
            self._refusal = str(refusal)

    def _reader_options(self) -> dict[str, Any]:
        readers: dict[str, Callable[[str], Any]] = {
            "sheet": str,
            "decimal": str,
            "separator": str,
            "encoding": str.strip,
            "header_row": lambda text: int(typed_number("The header row", text)),
            "dayfirst": lambda text: text == "day",
            "missing": lambda text: [code.strip() for code in text.split(",")],
        }
        return {name: read(self._options[name]) for name, read in readers.items() if self._options.get(name)}


def _uploaded_study(file: io.BytesIO) -> Study:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload.ufa")
        path.write_bytes(file.getbuffer())
        try:
            return Study._read_into_memory(path)
        except StorageError as failure:
            raise StorageError(str(failure).replace(str(path), file.name)) from None
