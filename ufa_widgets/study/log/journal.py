"""A study's log, kept in step with its file, and the plan for any state in it."""

from __future__ import annotations

import io
import json
import os
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.checks import checked_text
from ufa_widgets.errors import StorageError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.files import Destination
from ufa_widgets.models.model_file import to_document
from ufa_widgets.study.edits.change import Change
from ufa_widgets.study.edits.evidence import SetCohort
from ufa_widgets.study.solving.result import Result, recalled, solve
from ufa_widgets.study.source import Source, now
from ufa_widgets.study.state import State
from ufa_widgets.study.workspace import Plan, Workspace

from .entries import Entry, Export, Memory, SawDifference
from .migration import first_state
from .storage import StudyFile, as_bytes
from .timeline import Timeline


class Journal:
    """The file, if there is one, decides the order of edits: they reach the timeline only by way of it.

    A journal with a `place` and no file makes its file there at the first edit, or takes up one that appears.
    """

    def __init__(self, source: Source, file: StudyFile | None = None) -> None:
        self.source, self.file = source, file
        self.place: Path | None = None
        self.timeline = self._new_timeline()
        self.attachments: dict[str, bytes] = {}  # the cohorts' tables, by key
        self._lock = threading.RLock()
        self._workspace = lru_cache(maxsize=2)(partial(Workspace, source))
        self._plan: Plan | None = None
        self._latest: dict[str, Result] = {}

    @property
    def title(self) -> str:
        return self.timeline.title or self.source.about.title

    def plan(self, state: State | None = None) -> Plan:
        """The plan for `state`, by default the current one."""
        state = state or self.timeline.state
        plan = self._plan
        if plan is None or plan.state != state:
            plan = Plan.of(
                state,
                self._workspace(
                    state.outcome,
                    state.columns,
                    state.all_rows,
                    state.site,
                    state.not_follow_up,
                    state.options.edition,
                ),
            )
            if state == self.timeline.state:
                self._plan = plan
        return plan

    def solve(
        self,
        state: State,
        checkpoint: Checkpoint = carry_on,
        on_better: Callable[[Result], None] | None = None,
        form: str | None = None,
    ) -> Result:
        """The model that the study remembers for `state`; without one, the best that the search finds.

        It is of the form that the state hands over, unless `form` names another.
        """
        form = form or state.form
        if (last := self._latest.get(form)) and last.plan.state == state:  # several panels ask for it
            return last
        plan, kept = self.plan(state), self.timeline.remembered_for(state, form)
        result = (
            recalled(plan, kept.model, kept.figures) if kept else solve(plan, checkpoint, on_better, form)
        )
        if last is not None:
            result.follow(last)
        if state == self.timeline.state:
            self._latest[form] = result
        return result

    def memory_of(self, result: Result, **more: Figures) -> Memory:
        figures = {"training": result.training, "validation": result.validation, **more}
        return Memory(self.timeline.last_step_in(result.plan.state), to_document(result.deployable), figures)

    def record(self, change: Change, author: str, reason: str, seen: int | None = None) -> bool:
        """An edit that would leave the study unusable raises before anything is written.

        With `seen`, it is recorded only if the log still has that many entries. Returns whether it was.
        """
        details = json.loads(json.dumps(change.details()))
        entry = Entry(
            change.kind, details, checked_text("author", author), now(), checked_text("reason", reason)
        )
        with self._lock:
            _ = self.plan(Change.read(entry.kind, details).apply(self.timeline.state)).training
            if (
                self.file is None
                and self.place is not None
                and not isinstance(change, Export | SawDifference)
            ):
                self._make_file(self.place)
            if self.file is not None:
                is_recorded = self.file.append(entry, seen, self._attached_to(change))
                self.catch_up()
            elif is_recorded := seen in (None, len(self.timeline.entries)):
                self.timeline.append(entry)
        return is_recorded

    def catch_up(self) -> bool:
        """Read the entries that the file has gained. Returns whether there were any."""
        with self._lock:
            if self.file is None and self.place is not None and self.place.exists():
                self.file, self.timeline = StudyFile(self.place), self._new_timeline()
            if self.file is None:
                return False
            entries = self.file.entries_after(len(self.timeline.entries))
            with self.file.damage_explained():
                for entry in entries:
                    if entry.kind == SetCohort.kind and (cohort := entry.details["cohort"]):
                        self.attachments[cohort["key"]] = self.file.attachment(cohort["key"])
                    self.timeline.append(entry)
                if entries:
                    self.plan()
            self.file.is_loaded = True
            return bool(entries)

    def as_it_is(self) -> Journal:
        """A copy in memory that later edits do not reach."""
        with self._lock:
            copy = Journal(self.source)
            copy.attachments = dict(self.attachments)
            for entry in self.timeline.entries:
                copy.timeline.append(entry)
        return copy

    def write_to(self, path: str | os.PathLike[str]) -> StudyFile:
        return StudyFile.create(path, self._as_bytes())

    def copy_to(self, path: Destination) -> None:
        if isinstance(path, io.BytesIO):
            path.write(self._as_bytes())
        else:
            self.write_to(path)

    def _as_bytes(self) -> bytes:
        with self._lock:
            return as_bytes(self.source, self.timeline.entries, self.attachments)

    def _make_file(self, place: Path) -> None:
        try:
            self.write_to(place)
        except StorageError:
            if not place.exists():  # otherwise someone else was first
                raise
        self.catch_up()

    def _attached_to(self, change: Change) -> dict[str, bytes]:
        keys = [change.cohort.key] if isinstance(change, SetCohort) and change.cohort else []
        return {key: self.attachments[key] for key in keys}

    def _new_timeline(self) -> Timeline:
        source = self.source
        return Timeline(
            replace(first_state(source.outcome, source.settings), site=source.roles.site),
            source.columns,
            source.author,
            source.created,
        )
