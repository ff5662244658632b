"""A study's log, kept in step with its file, and the plan for any state in it."""

from __future__ import annotations

import json
import threading
from functools import lru_cache, partial

from ...checks import checked_text
from ..edits import Details, Edit, apply
from ..source import Source, now
from ..state import State
from ..workspace import Plan, Workspace
from .storage import StudyFile
from .timeline import Timeline

_ABOUT_THE_LOG = ("undo", "redo", "restore", "snapshot", "reveal", "reason")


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

    def record(self, kind: str, details: Details, author: str, reason: str) -> None:
        """An edit that would leave the study unusable raises before anything is written."""
        details = json.loads(json.dumps(details))
        edit = Edit(kind, details, checked_text("author", author), now(), checked_text("reason", reason))
        with self._lock:
            if kind not in _ABOUT_THE_LOG:
                _ = self.plan(apply(self.timeline.state, kind, details)).training
            if self.file is None:
                self.timeline.append(edit)
            else:
                self.file.append(edit)
                self.catch_up()

    def catch_up(self) -> bool:
        """Read the edits that the file has gained. Returns whether there were any."""
        if self.file is None:
            return False
        with self._lock:
            edits = self.file.edits_after(len(self.timeline.edits))
            with self.file.damage_explained():
                for edit in edits:
                    self.timeline.append(edit)
                if edits:
                    self.plan()
            return bool(edits)
