"""The start screen: built-in data, a table of one's own, or a saved study."""

from __future__ import annotations

import io
from collections.abc import Callable, Collection
from typing import Any

import pandas as pd

from ufa_widgets.errors import UfaError
from ufa_widgets.study.new_data.changes import Changes
from ufa_widgets.study.session import Session
from ufa_widgets.study.source import fingerprint, storable
from ufa_widgets.study.study import Study, author_named
from ufa_widgets.tables.columns.identifiers import repeated_identifier
from ufa_widgets.tables.datasets import DATASETS
from ufa_widgets.tables.reading import Reading, read_with_notices
from ufa_widgets.tables.rows.counting import SAMPLING
from ufa_widgets.tables.rows.outcome import guess_target
from ufa_widgets.tables.rows.timelike import guess_event
from ufa_widgets.widgets.core.host import Host, Listed
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.outcome_form import OutcomeForm
from ufa_widgets.widgets.core.panel import Panel
from ufa_widgets.widgets.core.typed import chosen_renames
from ufa_widgets.widgets.core.upload import TABLE_FILES, ReadingForm, Upload

from .listing import Listing

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 4, 30


class StartPanel(Panel):
    """`begin` gets the new study."""

    def __init__(self, link: Link, host: Host, begin: Callable[[Study | None], None]) -> None:
        super().__init__(link, "ufa-scroll", "ufa-start")
        self._host, self._begin = host, begin
        self._listing = Listing(link, host, begin)
        self._same: list[Listed] = []  # studies of this very table
        self._earlier: tuple[Study, Changes] | None = None  # a study of another version of it
        self._upload = Upload()
        self._reading: ReadingForm | None = None
        self._people: str | None = None  # a column of ids that repeat
        self._frame: pd.DataFrame | None = None
        self._form: OutcomeForm | None = None
        self._notices: list[str] = []
        self._weight = ""
        self._refusal, self._split, self._received = "", "random", 1.0
        self._view = self.view("start/start.html")
        self.children = [self._listing, self._view]

    def look_at(self, **what: Any) -> None:
        self._listing.refresh()

    def draw(self) -> None:
        frame = self._frame
        self._view.show(
            notice=self._host.notice,
            same=self._same,
            earlier=self._earlier and (self._earlier[0].session.journal.title, self._earlier[1]),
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
            numeric=[] if frame is None else list(frame.select_dtypes("number").columns),
            form=self._form,
            split=self._split,
            weight=self._weight,
        )
        self._listing.draw()

    def on_dataset(self, name: str) -> None:
        self._begin(self._host.demo(name))

    def on_upload(self, name: str, size: int, start: int, content: bytes = b"") -> None:
        self._received = 1.0
        if (file := self._upload.receive(name, size, start, content)) is None:
            self._received = (start + len(content)) / size
        elif file.getbuffer()[:15] == b"SQLite format 3" or name.lower().endswith(".ufa"):
            self._begin(
                self._host.keep(
                    _uploaded_study(file, self.study.author if self.link.has_study else author_named(None))
                )
            )
        else:
            self._reading = ReadingForm(file)
            self._read(self._reading)
            self._read_as_before(self._reading)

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

    def on_pick_weight(self, value: str) -> None:
        self._weight = value

    def on_pick_timing(self, name: str, value: str) -> None:
        if self._form:
            self._form.pick_timing(name, value)

    def on_start(
        self,
        target: str,
        split: str,
        split_by: str = "",
        weight: str = "",
        weight_kind: str = SAMPLING,
        **fields: str,
    ) -> None:
        if self._frame is not None and self._reading is not None and self._form is not None:
            outcome = self._form.arguments(Reading.of(self._frame).decimal, **fields)
            title = self._reading.name[:200]
            author = self.study.author if self.link.has_study else None
            options: dict[str, Any] = {"split": split, "split_by": split_by or None, "weight": weight or None}
            options["weight_kind"] = weight_kind if weight else SAMPLING
            study = Study(self._frame, target, **outcome, **options, title=title, author=author)
            self._start(study)

    def on_open_same(self, study: str) -> None:
        self._listing.on_open(study)

    def on_continue(self, **fields: str) -> None:
        if self._earlier and self._frame is not None and self._reading is not None:
            earlier, changes = self._earlier
            earlier.author = self.study.author if self.link.has_study else earlier.author
            renamed, title = chosen_renames(changes, fields), self._reading.name[:200]
            self._start(earlier.with_new_data(self._frame, renamed=renamed, title=title))

    def _start(self, study: Study) -> None:
        study.session.keep_notices(self._notices)
        kept = self._host.keep(study)
        self._frame = None  # a second press finds nothing to start
        self._begin(kept)

    def _read_as_before(self, reading: ReadingForm) -> None:
        """A new version of a study's file is read with the options that the study was."""
        earlier = self._earlier[0] if self._earlier else self.study if self.link.has_study else None
        if earlier is None or not (options := earlier.session.journal.source.reading.options):
            return
        reading.fill(options)
        self._read(reading)
        if not (self._same or self._earlier):
            reading.typed.clear()
            self._read(reading)

    def _find_related(self, frame: pd.DataFrame) -> None:
        listed, cells = self._listing.studies, fingerprint(storable(frame))
        self._same = [item for item in listed if item.summary.fingerprint == cells]

        def is_alike(columns: Collection[str]) -> bool:
            return 2 * len(set(columns) & set(frame.columns)) >= max(len(columns), frame.shape[1])

        if self._same:
            return
        if self.link.has_study and is_alike(self.link.journal.source.columns):
            earlier = self.study if self.study.fingerprint != cells else None
        else:
            earlier = next((self._host.look_into(i.id) for i in listed if is_alike(i.summary.columns)), None)
        self._earlier = (earlier, earlier.changes_in(frame)) if earlier else None

    def _read(self, reading: ReadingForm) -> None:
        """A refusal stays beside the options that can settle it."""
        self._frame, self._form, self._notices, self._refusal = None, None, [], ""
        self._same, self._earlier, self._weight = [], None, ""
        try:
            frame, notices = read_with_notices(reading.file, **reading.options())
            if (options := reading.options(Reading.of(frame).decimal)) != reading.options():
                frame, notices = read_with_notices(reading.file, **options)  # a code was typed as 99,9
        except UfaError as refusal:
            self._refusal = explain(refusal)
            return
        self._frame, self._notices, self._people = frame, notices, repeated_identifier(frame)
        self._split = "group" if self._people else "random"
        self._find_related(frame)
        known = self._earlier[0].state.outcome.name if self._earlier else None
        target = known if known in frame.columns else guess_event(frame) or guess_target(frame)
        self._form = OutcomeForm(frame, target or frame.columns[-1])


def _uploaded_study(file: io.BytesIO, author: str) -> Study:
    return Study.of(Session.open(file.name, author, file.getvalue()))
