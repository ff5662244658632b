"""Keeping a model up to date in the background while anyone is watching."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import StorageError, UfaError
from ufa_widgets.study.state import State
from ufa_widgets.study.workspace import Plan

from .result import Result
from .worker import Worker, log

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Progress:
    """Where the background solve stands.

    `result` is the newest model of the form in view, which may be for an earlier state or not yet final.
    `previous` is the final model before it. `error` says why the current state has no model.
    """

    state: State | None = None
    result: Result | None = None
    previous: Result | None = None
    error: Exception | None = None
    storage_error: StorageError | None = None

    @property
    def is_current(self) -> bool:
        return self.result is not None and self.result.plan.state == self.state

    def of_form(self, form: str) -> Progress:
        """Just after the form has changed, the newest model is still of the other."""
        return (
            self
            if self.result is None or self.result.form == form
            else replace(self, result=None, previous=None)
        )

    @property
    def is_solving(self) -> bool:
        return self.error is None and not (self.result and self.is_current and self.result.is_final)


class Live:
    """Listeners are called from any thread, with no lock held, and read `progress` for themselves."""

    def __init__(
        self, plan: Callable[[], Plan], solve: Callable[..., Result], poll: Callable[[], object] | None
    ) -> None:
        self._plan, self._result_for, self._poll = plan, solve, poll
        self.progress = Progress()
        self._listeners: list[Callable[[], None]] = []
        self._lock = threading.RLock()
        self.worker = Worker("solver", self._fail)
        self._stop_polling = threading.Event()

    def watch(self, listener: Callable[[], None]) -> None:
        with self._lock:
            self._listeners.append(listener)
            if self._poll is not None and len(self._listeners) == 1:
                self._stop_polling = threading.Event()
                threading.Thread(
                    target=self._follow_file, args=(self._stop_polling,), name="ufa-file", daemon=True
                ).start()
        self.changed()

    def unwatch(self, listener: Callable[[], None]) -> None:
        with self._lock:
            if listener in self._listeners:
                self._listeners.remove(listener)
            if not self._listeners:
                self._stop_polling.set()
                self.worker.cancel()
                self.progress = replace(self.progress, state=None)

    def changed(self) -> None:
        """Call after the log has grown."""
        with self._lock:
            if self._listeners and (plan := self._plan()).state != self.progress.state:
                self.progress = replace(self.progress, state=plan.state, error=None)
                self.worker.submit(lambda checkpoint: self._solve(plan, checkpoint))
        self._notify()

    def final(self, state: State) -> Result | None:
        """The finished model for `state`, if it is at hand."""
        known = (self.progress.result, self.progress.previous)
        return next((r for r in known if r is not None and r.is_final and r.plan.state == state), None)

    def publish(self, result: Result) -> None:
        """Show a model, unless an edit has overtaken it."""
        with self._lock:
            last = self.progress.result
            if result.plan.state != self._plan().state or (
                last is self.final(result.plan.state) and last is not None
            ):
                return
            previous = last if last is not None and last.is_final else self.progress.previous
            previous = previous if previous is not None and previous.form == result.form else None
            self.progress = replace(self.progress, result=result, previous=previous)
        self._notify()

    def _solve(self, plan: Plan, checkpoint: Checkpoint) -> None:
        try:
            result = self.final(plan.state) or self._result_for(plan.state, None, checkpoint, self.publish)
        except UfaError as failure:
            with self._lock:
                checkpoint()
                self.progress = replace(self.progress, error=failure)
            self._notify()
            return
        self.publish(result)
        result = self.final(plan.state) or result
        result.held_out(checkpoint, self._notify)
        self._notify()
        for index in result.dropped:
            result.explain(index, checkpoint)
            self._notify()

    def _fail(self, failure: Exception) -> None:
        with self._lock:
            self.progress = replace(self.progress, error=failure)
        self._notify()

    def _follow_file(self, stop: threading.Event) -> None:
        assert self._poll is not None
        while not stop.wait(_POLL_SECONDS):
            trouble = None
            try:
                self._poll()
            except StorageError as failure:
                trouble = failure
            if str(trouble) != str(self.progress.storage_error):
                with self._lock:
                    self.progress = replace(self.progress, storage_error=trouble)
                self._notify()

    def _notify(self) -> None:
        for listener in list(self._listeners):
            try:
                listener()
            except Exception:  # one broken view must not stop an edit or the other views
                log.exception("A listener of the study failed")
