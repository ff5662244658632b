"""What joins a study to the widgets that show it: one observer, one clock, and one place for errors."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ufa_widgets.errors import UfaError
from ufa_widgets.messages import PAGE
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.solving.live import Progress
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.solving.worker import log
from ufa_widgets.study.study import Study
from ufa_widgets.study.workspace import Plan
from ufa_widgets.vocabulary import Wording

from .background import Background

# A slider that has not moved for this long is at rest, and its position becomes an edit.
_REST_SECONDS = 0.2


class Link:
    """Views of one study share a link, so that a drag in one cell shows in the others.

    Handlers and redraws run under one lock, since JupyterLab may deliver messages on a thread of its own.
    Without a study, as on the start screen, it still guards handlers and redraws.
    """

    _open: dict[Study, Link] = {}

    def __init__(self, study: Study | None) -> None:
        self._study = study
        self.error = ""
        self.notice = ""  # what the last action did, where that does not show by itself
        self.request: tuple[str, dict[str, Any]] | None = None  # a tab to open, and what to show in it
        self.dragged: Condition | None = None
        self.drafting: tuple[str, str] | None = None  # a rule to edit: its key, if it has one, and its text
        self.tour: int | None = None  # the stop that is being shown
        self.progress = Progress()
        self.background = Background(self._is_at_rest, self.redraw_soon)
        self._drawers: list[Callable[[], None]] = []
        self._lock = threading.RLock()
        self._is_scheduled = False
        self._drag_count, self._is_held = 0, False
        self._moved: tuple[Plan, Condition, Plan] | None = None
        self._stop_watching: Callable[[], None] = lambda: None
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):  # a plain script has no loop, and redraws at once
            self._loop = asyncio.get_running_loop()

    @classmethod
    def to(cls, study: Study | None) -> Link:
        if study is None:
            return cls(None)
        if study not in cls._open:
            cls._open[study] = cls(study)
        return cls._open[study]

    @property
    def has_study(self) -> bool:
        return self._study is not None

    @property
    def study(self) -> Study:
        assert self._study is not None
        return self._study

    @property
    def journal(self) -> Journal:
        return self.study.session.journal

    @property
    def plan(self) -> Plan:
        """The study's current plan, with the slider that is being dragged where it is now."""
        plan = self.journal.plan()
        if self.dragged is None:
            return plan
        if self._moved is None or self._moved[0] is not plan or self._moved[1] != self.dragged:
            self._moved = plan, self.dragged, plan.moved(self.dragged)
        return self._moved[2]

    @property
    def decimal(self) -> str:
        """The decimal mark of the study's file, which its users may type too."""
        return self.journal.source.reading.decimal

    @property
    def words(self) -> Wording:
        return self.journal.timeline.state.wording if self.has_study else Wording()

    @property
    def handed_over(self) -> Result | None:
        """The finished model of the form that is being handed over, if the current state has one."""
        result = self.result_of(self.journal.timeline.state.form)
        return (
            result
            if result and result.is_final and result.plan.state == self.journal.timeline.state
            else None
        )

    def result_of(self, form: str) -> Result | None:
        """The newest model of one form. While the solver works, that may be unfinished or out of date."""
        if form == self.journal.timeline.state.form:
            return None if self.progress.error else self.progress.result
        with suppress(UfaError):
            return self.study.session.solve(self.journal.timeline.state, form)
        return None

    def attach(self, draw: Callable[[], None]) -> None:
        with self._lock:
            self._drawers.append(draw)
            if self._study is not None and len(self._drawers) == 1:
                self._stop_watching = self._study.watch(lambda _: self.redraw_soon())
            self._redraw()

    def detach(self, draw: Callable[[], None]) -> None:
        with self._lock:
            self._drawers.remove(draw)
            if not self._drawers and self._study is not None:
                self.guard(self._commit_drag)
                self._stop_watching()
                self.background.stop()
                self._open.pop(self._study, None)

    def guard(self, handler: Callable[[], None]) -> None:
        """Run a handler. Its error appears on the page, where it would otherwise show nowhere."""
        with self._lock:
            self.error = self.notice = ""
            try:
                handler()
            except Exception as failure:
                self.report(failure)
        self.redraw_soon()

    def report(self, failure: Exception) -> None:
        """Any thread may call this."""
        self.error = explain(failure)
        if not isinstance(failure, UfaError):
            log.error("A handler failed", exc_info=failure)

    def drag(self, bound: Condition) -> None:
        """Show a slider's position at once, and log it when it rests."""
        if self.dragged and (self.dragged.variable, self.dragged.kind) != (bound.variable, bound.kind):
            self._commit_drag()
        self.dragged = bound
        self._drag_count += 1
        count = self._drag_count

        def rest() -> None:
            if count == self._drag_count and not self._is_held:
                self.guard(self._commit_drag)

        if self._loop is None:
            threading.Timer(_REST_SECONDS, rest).start()
        else:
            self._loop.call_soon_threadsafe(self._loop.call_later, _REST_SECONDS, rest)

    def hold(self, is_held: bool) -> None:
        """While a slider's handle is under the pointer, a pause in the drag is no edit."""
        self._is_held = is_held
        if not is_held and self.dragged is not None:
            self.drag(self.dragged)

    def require(self, text: str) -> None:
        self.study.keep_rule(text)
        self.notice = (
            f"“{text}” is now a required rule of yours: every model must have it, whatever the goal. "
            "Untick “required” in your list to let the data overrule it."
        )

    def move_slider(self, bound: Condition) -> None:
        position: dict[str, Any] = {bound.side.preposition: bound.value}
        self.study.set_threshold(bound.variable, **position, inclusive=bound.is_inclusive)

    def redraw_soon(self) -> None:
        """Any thread may call this. Many calls make one redraw, so that the page is never flooded."""
        if self._loop is None:
            self._redraw()
        elif not self._is_scheduled and not self._loop.is_closed():
            self._is_scheduled = True
            self._loop.call_soon_threadsafe(self._redraw)

    def _is_at_rest(self) -> bool:
        # Taking the lock makes background work wait while the page is drawn.
        with self._lock:
            progress = self.study.session.live.progress
            is_solved = progress.is_current and not progress.is_solving
            return self.dragged is None and is_solved and bool(progress.result and progress.result.is_checked)

    def _commit_drag(self) -> None:
        bound, self.dragged = self.dragged, None
        if bound and bound != self.journal.plan().slider(bound.variable, bound.side):
            self.move_slider(bound)

    def _redraw(self) -> None:
        with self._lock:
            self._is_scheduled = False
            if self._study is not None:
                self.progress = self._study.session.live.progress.of_form(self.journal.timeline.state.form)
            for draw in list(self._drawers):
                draw()


def explain(failure: Exception) -> str:
    if isinstance(failure, UfaError):
        return PAGE.reads(failure)
    cause = f"{type(failure).__name__}: {failure}"
    return f"Something went wrong ({cause}). Your study is unharmed; try again, or undo."
