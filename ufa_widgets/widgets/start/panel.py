"""The start screen: built-in data, a table of one's own, or a saved study."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ...errors import StorageError, UfaError
from ...study.study import Study, read_into_memory, with_notices
from ...tables.datasets import DATASETS
from ...tables.identifiers import repeated_identifier
from ...tables.outcome import guess_target
from ...tables.reading import Reading, read_with_notices
from ..core.link import Link
from ..core.outcome_form import OutcomeForm
from ..core.panel import Panel
from ..core.reading_form import TABLE_FILES, ReadingForm
from ..core.upload import Upload

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 4, 30


class StartPanel(Panel):
    """`begin` gets the new study."""

    def __init__(self, link: Link, begin: Callable[[Study], None], notice: str) -> None:
        super().__init__(link, "ufa-scroll", "ufa-start")
        self._begin, self._notice = begin, notice
        self._upload = Upload()
        self._reading: ReadingForm | None = None
        self._people: str | None = None  # a column of ids that repeat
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
            accepted=TABLE_FILES,
            reading=self._reading,
            people=self._people,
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
            self._reading = ReadingForm(file)
            self._read(self._reading)

    def on_option(self, name: str, value: str) -> None:
        if self._reading:
            self._reading.typed[name] = value
            self._read(self._reading)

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
        if self._frame is not None and self._reading is not None:
            outcome = OutcomeForm.arguments(positive, cut, Reading.of(self._frame).decimal)
            title = self._reading.name[:200]
            study = Study(self._frame, target, **outcome, split=split, split_by=split_by or None, title=title)
            self._begin(with_notices(study, self._notices))

    def _read(self, reading: ReadingForm) -> None:
        """A refusal stays beside the options that can settle it."""
        self._frame, self._form, self._notices, self._refusal = None, None, [], ""
        try:
            frame, notices = read_with_notices(reading.file, **reading.options())
            if (options := reading.options(Reading.of(frame).decimal)) != reading.options():
                frame, notices = read_with_notices(reading.file, **options)  # a code was typed as 99,9
        except UfaError as refusal:
            self._refusal = str(refusal)
            return
        self._frame, self._notices, self._people = frame, notices, repeated_identifier(frame)
        self._form = OutcomeForm(frame, guess_target(frame) or frame.columns[-1])
        self._split = "group" if self._people else "random"


def _uploaded_study(file: io.BytesIO) -> Study:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload.ufa")
        path.write_bytes(file.getbuffer())
        try:
            return read_into_memory(path)
        except StorageError as failure:
            raise StorageError(str(failure).replace(str(path), file.name)) from None
