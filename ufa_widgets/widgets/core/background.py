"""Slow extras, worked out one at a time while nothing else is going on."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import UfaError
from ufa_widgets.learning.parallel import Tick
from ufa_widgets.study.solving.worker import Cancelled, Worker, log

Work = Callable[[Checkpoint, Tick], Any]
# Lets the page show a new model first, and spares a quick run of edits any work at all.
_PAUSE_SECONDS = 0.4
# Work of this rank or more takes dozens of fits and answers no edit, so it waits for a real rest.
LEISURE, _LEISURE_SECONDS = 6, 3
# A busy server can make all work from this rank on wait longer.
_DEFERRABLE, _WAIT = 4, "UFA_WIDGETS_REST_SECONDS"
_REDRAW_SECONDS = 0.5


@dataclass
class Task:
    """`value` is None until the work is done, and stays so if it fails."""

    key: object
    work: Work
    rank: int
    is_done: bool = False
    value: Any = None
    failure: Exception | None = None
    share_done: float = 0.0


class Background:
    """An edit, a drag or another tab cancels the work. It starts again when a panel next asks for it."""

    def __init__(self, is_at_rest: Callable[[], bool], redraw: Callable[[], None]) -> None:
        self._is_at_rest, self._redraw = is_at_rest, redraw
        self._tasks: dict[str, Task] = {}
        self._waiting: dict[str, Task] = {}
        self._lock = threading.Lock()
        self._worker = Worker("extras")

    def task(self, name: str, key: object, work: Work, rank: int) -> Task:
        """The work called `name`, for `key`. A lower `rank` goes first."""
        task = self._tasks.get(name)
        if task is None or task.key != key:
            task = self._tasks[name] = Task(key, work, rank)
        if not task.is_done and self._waiting.get(name) is not task and self._is_at_rest():
            with self._lock:
                self._waiting[name], task.work = task, work
            self._worker.submit(self._run)
        return task

    def stop(self) -> None:
        self._worker.cancel()
        with self._lock:
            self._waiting.clear()

    def _run(self, replaced: Checkpoint) -> None:
        def checkpoint() -> None:
            replaced()
            if not self._is_at_rest():
                with self._lock:
                    self._waiting.clear()
                self._redraw()
                raise Cancelled

        started = time.monotonic()
        time.sleep(_PAUSE_SECONDS)
        while True:
            checkpoint()
            with self._lock:
                task = min(
                    (t for t in self._waiting.values() if not t.is_done), key=lambda t: t.rank, default=None
                )
            if task is None:
                return
            if time.monotonic() - started < _rest_before(task):
                time.sleep(_PAUSE_SECONDS)
                continue
            self._do(task, checkpoint)
            self._redraw()

    def _do(self, task: Task, checkpoint: Checkpoint) -> None:
        last_drawn = time.monotonic()

        def tick(done: int, total: int) -> None:
            nonlocal last_drawn
            task.share_done = done / max(total, 1)
            if time.monotonic() - last_drawn > _REDRAW_SECONDS:
                last_drawn = time.monotonic()
                self._redraw()

        try:
            task.value = task.work(checkpoint, tick)
        except Cancelled:
            raise
        except Exception as failure:
            task.failure = failure
            if not isinstance(failure, UfaError):
                log.exception("Background work failed")
        task.is_done = True


def _rest_before(task: Task) -> float:
    asked = os.environ.get(_WAIT, "") if task.rank >= _DEFERRABLE else ""
    return int(asked) if asked.isdecimal() else _LEISURE_SECONDS * (task.rank >= LEISURE)
