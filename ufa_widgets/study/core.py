"""What every part of a study stands on: its log, its current state, and solving."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ufa_widgets.errors import OptionError, StorageError, suggestion
from ufa_widgets.rules.conditions import Condition, Side

from .edits import requests
from .edits.change import Change
from .log.entries import Export, Redo, Undo
from .log.journal import Journal
from .log.timeline import Step
from .solving.live import Live
from .solving.points_result import PointsResult
from .solving.result import AnyResult, Result
from .state import ExpertRule, State

C = TypeVar("C", bound=Change)


class StudyCore:
    def _attach(self, journal: Journal, author: str) -> None:
        self.author = author
        self._journal = journal
        self._live = Live(
            journal.plan, self._solved, self._catch_up if journal.file or journal.place else None
        )

    @property
    def path(self) -> Path | None:
        """The study's file, if it has one."""
        return self._journal.file.path if self._journal.file else None

    @property
    def fingerprint(self) -> str:
        """A SHA-256 of the table's names and cells, whatever file they came from."""
        return self._journal.source.fingerprint

    @property
    def state(self) -> State:
        """All that has been decided, as one immutable value. Equal states give equal models."""
        self._catch_up()
        return self._journal.timeline.state

    @property
    def rules(self) -> tuple[ExpertRule, ...]:
        """The expert's rules, with `key`, `text`, `weight`, `required`, `enabled`, `note`,
        `role`, `author` and the `editor` who last changed its text.
        """
        return self.state.rules

    @property
    def history(self) -> list[Step]:
        """Each step, with `number`, `summary`, `author`, `time`, `reasons` and the `state` after it."""
        self._catch_up()
        return list(self._journal.timeline.steps)

    def thresholds(self, variable: str) -> tuple[Condition | None, Condition | None]:
        """The variable's low and high sliders. A side with no valid tail is None until someone sets it."""
        plan = self._journal.plan(self.state)
        requests.numeric_column(plan, variable)
        return plan.slider(variable, Side.BELOW), plan.slider(variable, Side.ABOVE)

    def solve(self, point: int | str | None = None) -> Result:
        """The model for the current state, or for a step's number or a snapshot's name.

        A state that was revealed, named or exported gives the model that was stored then.
        """
        state = self.state if point is None else self._step(point).state
        result = self._live.final(state) or self._solved(state)
        self._live.publish(result)
        return result

    def _handed_over(self, point: int | str | None = None) -> AnyResult:
        """The result whose model the pair is handing over."""
        state = self.state if point is None else self._step(point).state
        return self._scored(state) if state.form == "points" else self.solve(point)

    def _scored(self, state: State) -> PointsResult:
        result = self._journal.score(state)
        result.on_export = partial(self._remember_export, result)
        return result

    def _solved(self, state: State, *live: Any) -> Result:
        result = self._journal.solve(state, *live)
        result.on_export = partial(self._remember_export, result)
        return result

    def _remember_export(self, result: AnyResult, form: str) -> None:
        exported = (
            (e.details["form"], kept.state, type(kept.model)) for e, kept in self._journal.timeline.exports
        )
        if (form, result.plan.state, type(result.deployable)) not in exported:
            with suppress(StorageError):  # an export is the way out of a file that is lost or read-only
                self._record(Export(form, self._journal.memory_of(result)))

    def _edit(self, request: Callable[..., C], reason: str, *arguments: Any) -> C:
        # Against the state last seen first: an edit made at the same moment as another still enters the log.
        while True:
            seen = len(self._journal.timeline.entries)
            try:
                change = request(self._journal.plan(), *arguments)
            except ValueError:
                if not self._catch_up():
                    raise
            else:
                if self._record(change, reason, seen if change.is_exclusive else None):
                    return change

    def _record(self, change: Change, reason: str = "", seen: int | None = None) -> bool:
        is_recorded = self._journal.record(change, self.author, reason, seen)
        self._live.changed()
        return is_recorded

    def _catch_up(self) -> bool:
        if has_grown := self._journal.catch_up():
            self._live.changed()
        return has_grown

    def _step_along(self, change: Undo | Redo) -> bool:
        self._catch_up()
        timeline = self._journal.timeline
        if possible := bool(timeline.undoable if isinstance(change, Undo) else timeline.redoable):
            self._record(change)
        return possible

    def _step(self, point: int | str) -> Step:
        steps, snapshots = self.history, self._journal.timeline.snapshots
        if isinstance(point, str):
            if point not in snapshots:
                hint = suggestion(point, snapshots) if snapshots else "Save one with snapshot()."
                raise OptionError(f"There is no snapshot {point!r}. {hint}")
            return steps[snapshots[point]]
        if point not in range(len(steps)):
            raise OptionError(f"There is no step {point!r}. The history runs from 0 to {len(steps) - 1}.")
        return steps[int(point)]
