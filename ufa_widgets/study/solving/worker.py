"""Background work of which only the newest request matters."""

from __future__ import annotations

import atexit
import logging
import threading
import weakref
from collections.abc import Callable

from ufa_widgets.checkpoints import Checkpoint

Job = Callable[[Checkpoint], None]

log = logging.getLogger("ufa_widgets")


_workers: weakref.WeakSet[Worker] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    """A thread that is still inside HiGHS when Python shuts down can crash the process."""
    for worker in list(_workers):
        worker.cancel()
        worker.wait(5)


class Cancelled(Exception):
    """A newer request has replaced this one."""


class Worker:
    """Runs one job at a time. A job calls its checkpoint often, which raises once the job is cancelled.

    There is no queue, and the thread ends when there is nothing to do.
    """

    def __init__(self, name: str, on_error: Callable[[Exception], None] = lambda _: None) -> None:
        self._name, self._on_error = name, on_error
        self._lock = threading.Lock()
        self._waiting: Job | None = None
        self._ticket = 0
        self._thread: threading.Thread | None = None
        _workers.add(self)

    def submit(self, job: Job | None) -> None:
        """Replace whatever is running or waiting."""
        with self._lock:
            self._ticket += 1
            self._waiting = job
            if job is not None and self._thread is None:
                self._thread = threading.Thread(target=self._run, name=f"ufa-{self._name}", daemon=True)
                self._thread.start()

    def cancel(self) -> None:
        self.submit(None)

    def wait(self, seconds: float | None = None) -> None:
        if (thread := self._thread) is not None and thread is not threading.current_thread():
            thread.join(seconds)

    def _run(self) -> None:
        while True:
            with self._lock:
                job, ticket, self._waiting = self._waiting, self._ticket, None
                if job is None:
                    self._thread = None
                    return

            def checkpoint(ticket: int = ticket) -> None:
                if ticket != self._ticket:
                    raise Cancelled

            try:
                job(checkpoint)
            except Cancelled:
                pass
            except Exception as failure:
                log.exception("Background work failed")
                if ticket == self._ticket:
                    self._on_error(failure)
