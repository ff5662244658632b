"""An experiment's results: medians and quartiles over folds, one line for each model."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle

import bqplot
import ipywidgets
import numpy as np
import pandas as pd

from ufa_widgets.widgets.core.charts import ACCENT, NEGATIVE, NEUTRAL, POSITIVE, axis, figure
from ufa_widgets.widgets.core.panel import box

from .exhibit import Exhibit

# The rest of Okabe and Ito's palette follows the workbench's colours.
_COLOURS = [POSITIVE, NEGATIVE, ACCENT, "#cc79a7", "#e69f00", NEUTRAL]


class Chart(Exhibit):
    """One chart for each column in `y`, against `x`, with a line for each value of `by`.

    Rows that share `x` and `by` are repeats. The values of `x` are evenly spaced, in the order given.
    """

    def __init__(self, results: pd.DataFrame, *, x: str, y: Sequence[str], by: str) -> None:
        super().__init__()
        self._colours = dict(zip(results[by].unique(), cycle(_COLOURS)))
        self._repeats = int(results.groupby([x, by], sort=False).size().max())
        self._by, self._legend = by, self.view("lessons/legend.html")
        charts = [self._chart(results, x, measure) for measure in y]
        self.start(self._legend, box(*charts, classes="ufa-charts"))

    def draw(self) -> None:
        self._legend.show(by=self._by, colours=self._colours, repeats=self._repeats)

    def _chart(self, results: pd.DataFrame, x: str, y: str) -> ipywidgets.Widget:
        places = {value: place for place, value in enumerate(results[x].unique())}
        scales = {"x": bqplot.LinearScale(min=-0.3, max=len(places) - 0.7), "y": bqplot.LinearScale()}
        marks = []
        for number, (name, colour) in enumerate(self._colours.items()):
            line = results[(results[self._by] == name) & results[y].notna()].groupby(x, sort=False)[y]
            if not line.ngroups:
                continue
            low, median, high = (line.quantile(share) for share in (0.25, 0.5, 0.75))
            # Side by side, so that equal results do not hide each other.
            nudge = 0.045 * (number - (len(self._colours) - 1) / 2) * (self._repeats > 1)
            across = np.array([places[value] + nudge for value in median.index])
            style = {"scales": scales, "colors": [colour]}
            marks += [
                bqplot.Lines(x=np.c_[across, across], y=np.c_[low, high], stroke_width=1, **style),
                bqplot.Lines(x=across, y=median.to_numpy(), marker="circle", marker_size=30, **style),
            ]
        labels = {place: str(value) for value, place in places.items()}
        axes = [
            axis(scales["x"], x, 32, grid_lines="none", tick_values=list(labels), tick_labels=labels),
            axis(scales["y"], y, 42, side="left", tick_format=",~g"),
        ]
        chart = figure(marks, axes, classes="ufa-results", left=56, bottom=40, top=10)
        chart.padding_y = 0.04
        return chart
