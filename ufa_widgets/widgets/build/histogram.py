"""A card's chart: rows by outcome, the outcome rate, the two tails and the thresholds' intervals."""

from __future__ import annotations

from collections.abc import Sequence

import bqplot
import numpy as np

from ...study.views.variables import NumberProfile, Tail
from ..core.charts import NEGATIVE, NEUTRAL, POSITIVE, RISK_COLOURS, figure

_INTERVAL_HEIGHT = 1.02


class Histogram:
    def __init__(self) -> None:
        self._x = bqplot.LinearScale(allow_padding=False)
        share = bqplot.LinearScale(min=0, max=1.05, allow_padding=False)
        # Bars are scaled to the tallest, so one axis serves them and the rate.
        scales = {"x": self._x, "y": share}
        self._tails = bqplot.Lines(scales=scales, fill="inside", fill_opacities=[0.16] * 2, stroke_width=0)
        self._bars = bqplot.Bars(
            scales=scales,
            colors=[POSITIVE, NEGATIVE],
            padding=0.12,
            stroke="transparent",
            opacities=[0.75] * 2,
        )
        self._rate = bqplot.Lines(scales=scales, colors=["black"], stroke_width=1.5)
        self._intervals = bqplot.Lines(scales=scales, colors=[NEUTRAL], stroke_width=4)
        self._axis = bqplot.Axis(scale=self._x, grid_lines="none", tick_format="~g")
        rate_axis = bqplot.Axis(
            scale=share, side="left", tick_values=[0, 0.5, 1], tick_format=".0%", grid_lines="none"
        )
        marks = [self._tails, self._bars, self._rate, self._intervals]
        self.figure = figure(
            marks, [self._axis, rate_axis], classes="ufa-histogram", left=38, bottom=19, top=3
        )

    def show_profile(self, profile: NumberProfile) -> None:
        counts = np.array([profile.positives, profile.rows - profile.positives]) / max(profile.rows.max(), 1)
        _set(self._bars, x=profile.centres, y=counts)
        x, rate = profile.rate_curve
        _set(self._rate, x=x, y=rate)

    def show_tails(self, low: float, high: float, tails: Sequence[Tail | None]) -> None:
        if (self._x.min, self._x.max) != (low, high):
            _set(self._x, min=low, max=high)
            self._axis.tick_values = _ticks(low, high)
        edges = [
            (end, tail.bound.number if tail else end) for end, tail in zip((low, high), tails, strict=True)
        ]
        colours = [RISK_COLOURS[tail.risk if tail else "none"] for tail in tails]
        x = np.array([[outer, outer, inner, inner] for outer, inner in edges], dtype=float)
        _set(self._tails, x=x, y=np.tile([0, 1.05, 1.05, 0], (2, 1)), fill_colors=colours, colors=colours)

    def show_intervals(self, intervals: np.ndarray | None) -> None:
        known = np.empty((0, 2)) if intervals is None else intervals[~np.isnan(intervals).any(axis=1)]
        x = np.clip(known, self._x.min, self._x.max) if len(known) else np.zeros(0)
        _set(self._intervals, x=x, y=np.full(x.shape, _INTERVAL_HEIGHT))


def _set(widget: bqplot.Mark | bqplot.Scale, **values: object) -> None:
    """One message, holding only what has changed."""
    with widget.hold_sync():
        for name, value in values.items():
            if not np.array_equal(getattr(widget, name), value):  # type: ignore[arg-type]
                setattr(widget, name, value)


def _ticks(low: float, high: float) -> np.ndarray:
    rough = (high - low) / 5
    step = min(s for s in 10.0 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if s >= rough)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
