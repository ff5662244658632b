"""The cost of the joint model at each budget. A click on a point sets the budget."""

from __future__ import annotations

from collections.abc import Callable

import bqplot
import numpy as np

from ufa_widgets.study.views.evaluation import Evaluation
from ufa_widgets.widgets.core.charts import NEGATIVE, axis, figure, linear_scales, ring, update


class BudgetChart:
    def __init__(self, on_pick: Callable[[int], None]) -> None:
        self._scales = scales = linear_scales()
        self._line = bqplot.Lines(scales=scales, colors=[NEGATIVE])
        self._ring = ring(scales, 330)
        self._points = bqplot.Scatter(scales=scales, colors=[NEGATIVE], default_size=110)
        self._points.on_element_click(lambda _, event: on_pick(event["data"]["x"]))
        self._budgets = axis(scales["x"], "Budget (conditions)", 32, grid_lines="none", tick_format="d")
        self._costs = axis(scales["y"], "Cost", 40, side="left", tick_format=",.0f")
        marks = [self._line, self._ring, self._points]
        self.figure = figure(
            marks, [self._budgets, self._costs], classes="ufa-budget-chart", left=54, bottom=40, top=10
        )
        self._drawn: tuple[Evaluation | None, object] = None, None

    def show(self, evaluation: Evaluation, budget: int | str) -> None:
        if self._drawn[0] is evaluation and self._drawn[1] == budget:
            return
        self._drawn = evaluation, budget
        x = np.array(list(evaluation.curve), dtype=float)
        y = np.array([score.cost for score in evaluation.curve.values()], dtype=float)
        self._scales["x"].min, self._scales["x"].max = x.min() - 1, x.max() + 1
        # From zero, so that a few errors more or less do not look like a trend.
        top = 1.1 * max(y.max(), 1)
        step = next(s * 10**power for power in range(16) for s in (1, 2, 5) if 6 * s * 10**power >= top)
        self._scales["y"].min, self._scales["y"].max = -0.06 * top, top
        self._costs.tick_values = np.arange(0.0, top, step)
        self._budgets.tick_values = x
        is_current = np.array([known == budget for known in evaluation.curve])
        for mark, chosen in ((self._line, x > 0), (self._points, x > 0), (self._ring, is_current)):
            update(mark, x=x[chosen], y=y[chosen])
