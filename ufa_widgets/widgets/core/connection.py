"""The kernel's end of connection.js: a beat each second, for as long as a browser listens."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import anywidget
import traitlets

_BEAT_SECONDS = 1.0
# A busy kernel cannot hear greetings. Beating for ever would keep an abandoned one from being ended.
_SECONDS_WITHOUT_GREETING = 600


class Connection(anywidget.AnyWidget):
    """The beats come from a thread, so that a kernel at work is not taken for a dead one."""

    _esm = files(__package__).joinpath("connection.js").read_text(encoding="utf-8")
    parts = traitlets.Int().tag(sync=True)  # how many views and sliders make the page whole

    def __init__(self, on_greeting: Callable[[], None], on_grip: Callable[[bool], None]) -> None:
        """`on_grip` hears when a slider is taken hold of, and when it is let go."""
        super().__init__(_dom_classes=["ufa-connection"])
        self._on_greeting, self._on_grip, self._greeted = on_greeting, on_grip, 0.0
        self._beating: threading.Thread | None = None
        self.on_msg(self._hear)

    def _hear(self, _: object, message: Any, _buffers: object) -> None:
        if isinstance(message, dict) and "held" in message:
            self._on_grip(bool(message["held"]))
        else:
            self._greet(message)

    def _greet(self, message: Any) -> None:
        self._greeted = time.monotonic()
        if self._beating is None or not self._beating.is_alive():
            self._beating = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
            self._beating.start()
        self._on_greeting()
        self.send({"answered": message.get("hello") if isinstance(message, dict) else None})

    def _beat(self) -> None:
        while self.comm is not None and time.monotonic() - self._greeted < _SECONDS_WITHOUT_GREETING:
            self.send({})
            time.sleep(_BEAT_SECONDS)
