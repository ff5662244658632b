"""A study's log, kept in step with its file, and the plan for any state in it."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from functools import lru_cache, partial

from ...checkpoints import Checkpoint, carry_on
from ...checks import checked_text
from ...evaluation.metrics import Figures
from ...models.model_file import to_document
from ..edits import Change
from ..result import Result, recalled, solve
from ..source import Source, now
from ..state import State
from ..workspace import Plan, Workspace
from .entries import Entry, Memory
from .storage import StudyFile
from .timeline import Timeline


class Journal:
    """The file, if there is one, decides the order of edits: they reach the timeline only by way of it."""

    def __init__(self, source: Source, file: StudyFile | None = None) -> None:
        self.source, self.file = source, file
        self.timeline = Timeline(State(source.outcome), source.author, source.created)
        self._lock = threading.RLock()
        self._workspace = lru_cache(maxsize=2)(partial(Workspace, source))
        self._plan: Plan | None = None

    def plan(self, state: State | None = None) -> Plan:
        """The plan for `state`, by default the current one."""
        state = state or self.timeline.state
        plan = self._plan
        if plan is None or plan.state != state:
            plan = Plan.of(state, self._workspace(state.outcome, state.columns))
            if state == self.timeline.state:
                self._plan = plan
        return plan

    def solve(
        self,
        state: State,
        checkpoint: Checkpoint = carry_on,
        on_better: Callable[[Result], None] | None = None,
    ) -> Result:
        """The model that the study remembers for `state`; without one, the best that the search finds."""
        plan, remembered = self.plan(state), self.timeline.remembered_for.get(state)
        if remembered is None:
            return solve(plan, checkpoint, on_better)
        return recalled(plan, remembered.model, remembered.figures)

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
            if self.file is not None:
                is_recorded = self.file.append(entry, seen)
                self.catch_up()
            elif is_recorded := seen in (None, len(self.timeline.entries)):
                self.timeline.append(entry)
        return is_recorded

    def catch_up(self) -> bool:
        """Read the entries that the file has gained. Returns whether there were any."""
        if self.file is None:
            return False
        with self._lock:
            entries = self.file.entries_after(len(self.timeline.entries))
            with self.file.damage_explained():
                for entry in entries:
                    self.timeline.append(entry)
                if entries:
                    self.plan()
            return bool(entries)
