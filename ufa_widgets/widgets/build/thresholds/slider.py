"""A slider that reports only what the user does."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import ipywidgets

_ECHO_SECONDS = 5
_SMALLEST_STEP = 1e-5


class ThresholdSlider(ipywidgets.FloatSlider):
    """The browser rounds a position that it is sent and sends it back, which must not pass for a drag."""

    value: float

    def __init__(self, word: str, on_drag: Callable[[float], None]) -> None:
        classes = ["ufa-slider", f"ufa-slider-{word}"]
        super().__init__(description=word, readout=False, behavior="snap", _dom_classes=classes)
        self._on_drag, self._unit = on_drag, 1.0
        self.ends = 0.0, 0.0
        self._is_placing = False
        self._placed: deque[tuple[float, float]] = deque(maxlen=50)  # positions, and when each was sent
        self.observe(self._changed, "value")

    def place(self, position: float | None, low: float, high: float, step: float) -> None:
        """`position` must lie on a step. With None, the handle stays under the pointer."""
        self.ends = low, high
        # The browser's slider keeps seven decimals, so it counts in steps where those are tiny.
        self._unit = step if step < _SMALLEST_STEP else 1.0
        if self._unit != 1:
            low, high, step = round(low / step), round(high / step), 1
            position = None if position is None else round(position / self._unit)
        self._is_placing = True
        try:
            with self.hold_sync(), self.hold_trait_notifications():
                self.min, self.max, self.step = low, high, step
                if position is not None and not self._is_near(position, self.value):
                    self.value = position
                    self._placed.append((position, time.monotonic()))
        finally:
            self._is_placing = False

    def _changed(self, change: Any) -> None:
        recent = [position for position, when in self._placed if time.monotonic() - when < _ECHO_SECONDS]
        is_echo = any(change.new != position and self._is_near(change.new, position) for position in recent)
        if not (self._is_placing or is_echo or self._is_near(change.new, change.old)):
            self._placed.clear()
            self._on_drag(change.new * self._unit)

    def _is_near(self, a: float, b: float) -> bool:
        return math.isclose(a, b, rel_tol=1e-12, abs_tol=self.step / 1000)
