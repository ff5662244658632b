"""Rows by their numbers of high-risk and low-risk flags, with the boundary between the two predictions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bqplot
import numpy as np

from ufa_widgets.study.views.flagging import FlaggedRows, Flagging, Raised
from ufa_widgets.widgets.core.charts import NEGATIVE, POSITIVE, axis, figure, linear_scales, ring, update

_MOST_DOTS = 1000
# Counts are whole numbers, so dots are spread around theirs to keep them apart.
_SPREAD = 0.36


class FlagChart:
    def __init__(self, on_pick: Callable[[int], None]) -> None:
        self._scales = scales = linear_scales()
        self._region = bqplot.Lines(
            scales=scales, colors=[POSITIVE], fill="inside", fill_opacities=[0.1], stroke_width=0
        )
        self._boundary = bqplot.Lines(scales=scales, colors=["black"], stroke_width=1.5)
        self._dots = {
            is_positive: bqplot.Scatter(
                scales=scales, colors=[colour], marker=marker, opacities=[0.7], stroke_width=0
            )
            for is_positive, colour, marker in ((False, NEGATIVE, "circle"), (True, POSITIVE, "diamond"))
        }
        self._ring = ring(scales, 260)
        self._rows = {is_positive: np.zeros(0, dtype=int) for is_positive in self._dots}
        self._places = np.zeros((0, 2))
        self._ringed: object = None
        for is_positive, mark in self._dots.items():
            mark.on_element_click(
                lambda _, event, kind=is_positive: self._clicked(kind, event["data"]["index"], on_pick)
            )
        style = {"grid_lines": "none", "tick_format": "d"}
        self._axes = {
            "x": axis(scales["x"], "Number of low-risk flags", 32, **style),
            "y": axis(scales["y"], "Number of high-risk flags", 38, side="left", **style),
        }
        marks = [self._region, self._boundary, *self._dots.values(), self._ring]
        self.figure = figure(marks, list(self._axes.values()), classes="ufa-flag-chart", left=52, bottom=40)
        self._most = np.ones(2)

    @property
    def dots(self) -> int:
        return sum(map(len, self._rows.values()))

    def show_rows(self, flagging: Flagging, part: FlaggedRows) -> None:
        generator, count = np.random.default_rng(0), len(part.counts)
        self._flagging = flagging
        offsets = generator.uniform(-_SPREAD, _SPREAD, (count, 2))
        # No dot may be spread across the boundary.
        offsets[flagging.predicts(part.counts + offsets) != flagging.predicts(part.counts)] *= -1
        self._places = (part.counts + offsets)[:, ::-1]
        self._most = np.maximum(part.counts[:, ::-1].max(axis=0), 1)
        shown = np.sort(generator.permutation(count)[:_MOST_DOTS])
        for is_positive, mark in self._dots.items():
            self._rows[is_positive] = rows = shown[part.rows.positive[shown] == is_positive]
            _draw(mark, self._places[rows], default_size=22 if count > 300 else 56)
        self._ringed = ()

    def show_case(self, case: Raised | None, row: int | None) -> None:
        place = None if case is None else [case.low, case.high] if row is None else self._places[row].tolist()
        if place == self._ringed:
            return
        self._ringed = place
        _draw(self._ring, [place] if place else [])
        # A new case may raise more flags than any row.
        self._frame(self._most if case is None else np.maximum(self._most, [case.low, case.high]))

    def _frame(self, most: np.ndarray) -> None:
        margins = np.maximum(0.5, 0.04 * most)
        for name, top, margin in zip("xy", most.tolist(), margins.tolist(), strict=True):
            update(self._scales[name], min=-margin, max=top + margin)
            step = next(s * 10**power for power in range(9) for s in (1, 2, 5) if 8 * s * 10**power >= top)
            self._axes[name].tick_values = np.arange(0.0, top + 1, step)
        corners = self._flagging.positive_region(-margins, most + margins)
        _draw(self._region, [(x, y) for x, y, _ in corners])
        _draw(self._boundary, [(x, y) for x, y, is_on_boundary in corners if is_on_boundary])

    def _clicked(self, is_positive: bool, index: object, on_pick: Callable[[int], None]) -> None:
        rows = self._rows[is_positive]
        if isinstance(index, int) and 0 <= index < len(rows):  # the chart may have been redrawn since
            on_pick(int(rows[index]))


def _draw(mark: bqplot.Mark, points: Any, **traits: Any) -> None:
    x, y = np.array(points, dtype=float).reshape(-1, 2).T.copy()
    update(mark, x=x, y=y, **traits)
