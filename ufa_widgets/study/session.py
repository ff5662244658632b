"""One author's hold on a study. `Study` is its public face; the page and the commands use it directly."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import OptionError, StorageError, suggestion
from ufa_widgets.messages import PAGE
from ufa_widgets.study.log.entries import Glimpse, SawDifference
from ufa_widgets.study.views.digest import revealed_figures
from ufa_widgets.tables.rows.people import same_people
from ufa_widgets.tables.rows.splits import TEST
from ufa_widgets.tables.rows.versions import rows_among

from .edits.change import Change
from .log.entries import Export, Redo, Undo
from .log.journal import Journal
from .log.storage import StudyFile
from .log.timeline import Step
from .solving.live import Live
from .solving.result import Result
from .state import State

C = TypeVar("C", bound=Change)


class Session:
    def __init__(self, journal: Journal, author: str) -> None:
        self.journal, self.author = journal, author
        follows_a_file = journal.file or journal.place
        self.live = Live(journal.plan, self.solve, self.catch_up if follows_a_file else None)

    @classmethod
    def open(cls, path: str | os.PathLike[str], author: str, content: bytes | None = None) -> Session:
        """With `content`, as of an upload, the study lives in memory and `path` only names it."""
        file = StudyFile(path, content)
        journal = Journal(file.source(), file)
        journal.catch_up()
        journal.file = file if content is None else None
        return cls(journal, author)

    def saved_when_edited(self, place: Path) -> Session:
        """For a study in memory: the same one, which makes its file at the next edit."""
        self.journal.place = place
        return Session(self.journal, self.author)

    def keep_notices(self, notices: Sequence[str]) -> None:
        """For a new study in memory: what the reader said about its file, for the page and the report."""
        source = self.journal.source
        self.journal.source = replace(
            source, about=replace(source.about, notices=tuple(map(PAGE.reads, notices)))
        )

    @property
    def steps(self) -> list[Step]:
        self.catch_up()
        return list(self.journal.timeline.steps)

    @property
    def state(self) -> State:
        self.catch_up()
        return self.journal.timeline.state

    def result(self, point: int | str | None = None, form: str | None = None) -> Result:
        """For the current state or a point of the history; by default, in the form that it hands over."""
        state = self.state if point is None else self.step(point).state
        if form not in (None, state.form):
            return self.solve(state, form)
        result = self.live.final(state) or self.solve(state, form)
        self.live.publish(result)
        return result

    def solve(
        self,
        state: State,
        form: str | None = None,
        checkpoint: Checkpoint = carry_on,
        on_better: Callable[[Result], None] | None = None,
    ) -> Result:
        result = self.journal.solve(state, checkpoint, on_better, form)
        result.on_export = partial(self._remember_export, result)
        result.on_look = partial(self.note_look, result, "Checked the model on a table")
        return result

    def note_look(self, result: Result, how: str, frame: pd.DataFrame) -> None:
        """The model's answers for `frame` were compared with outcomes, so any test rows in it are seen."""
        workspace, timeline = result.plan.workspace, self.journal.timeline
        if not workspace.sealed or revealed_figures(timeline, result):
            return
        source, is_test = workspace.source, workspace.parts == TEST
        returning = same_people(source.frame, frame, source.roles.groups) & is_test
        if seen := max(
            np.count_nonzero(rows) for rows in (rows_among(source.frame, is_test, frame), returning)
        ):
            glimpse = Glimpse(f"{how} that holds {seen:,} of the test rows")
            if not any((s.summary, s.state) == (glimpse.how, timeline.state) for s in timeline.glimpses):
                self.record(glimpse)

    def note_differences(self, by: str, on: str, findings: list[str]) -> None:
        seen = SawDifference(by, on, list(findings))
        if findings and seen not in self.journal.timeline.differences_seen:
            with suppress(StorageError):  # a study that is read-only can still be looked at
                self.record(seen)

    def edit(self, request: Callable[..., C], reason: str, *arguments: Any) -> C:
        # Against the state last seen first: an edit made at the same moment as another still enters the log.
        while True:
            seen = len(self.journal.timeline.entries)
            try:
                change = request(self.journal.plan(), *arguments)
            except ValueError:
                if not self.catch_up():
                    raise
            else:
                if self.record(change, reason, seen if change.is_exclusive else None):
                    return change

    def record(self, change: Change, reason: str = "", seen: int | None = None) -> bool:
        is_recorded = self.journal.record(change, self.author, reason, seen)
        self.live.changed()
        return is_recorded

    def catch_up(self) -> bool:
        if has_grown := self.journal.catch_up():
            self.live.changed()
        return has_grown

    def step_along(self, change: Undo | Redo) -> bool:
        self.catch_up()
        timeline = self.journal.timeline
        if possible := bool(timeline.undoable if isinstance(change, Undo) else timeline.redoable):
            self.record(change)
        return possible

    def step(self, point: int | str) -> Step:
        steps, snapshots = self.steps, self.journal.timeline.snapshots
        if isinstance(point, str):
            if point not in snapshots:
                hint = suggestion(point, snapshots) if snapshots else "Save one with snapshot()."
                raise OptionError(f"There is no snapshot {point!r}. {hint}")
            return steps[snapshots[point]]
        if point not in range(len(steps)):
            raise OptionError(f"There is no step {point!r}. The history runs from 0 to {len(steps) - 1}.")
        return steps[int(point)]

    def _remember_export(self, result: Result, form: str) -> None:
        exported = (
            (e.details["form"], kept.state, kept.model.form) for e, kept in self.journal.timeline.exports
        )
        if (form, result.plan.state, result.form) not in exported:
            with suppress(StorageError):  # an export is the way out of a file that is lost or read-only
                self.record(Export(form, self.journal.memory_of(result)))
