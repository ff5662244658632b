"""The threshold search laid open: z for every candidate tail of one variable."""

from __future__ import annotations

from statistics import NormalDist
from typing import Any

import bqplot
import ipywidgets
import numpy as np
import pandas as pd

from ufa_widgets.checks import one_of
from ufa_widgets.errors import OptionError
from ufa_widgets.flags.options import PAPERS_ALPHA
from ufa_widgets.flags.search import Tails
from ufa_widgets.rules.decimals import shortest_decimal
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.widgets.core.charts import (
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    axis,
    figure,
    linear_scales,
    ring,
    update,
)

from .exhibit import Exhibit

# The paper's test, which makes no allowance for the number of cuts tried.
CRITICAL_Z = NormalDist().inv_cdf(1 - PAPERS_ALPHA / 2)


def candidate_tails(values: np.ndarray, positive: np.ndarray) -> pd.DataFrame:
    """Each distinct tail that the search tries, from left to right."""
    tails = Tails(values[None, :])
    z, rate, baseline_rate = tails.statistics(positive)
    valid = tails.valid[0]
    below = np.broadcast_to([[True], [False]], valid.shape)[valid]
    edges, ordered = tails.edges[0][valid], tails.sorted[0]
    columns = {
        "op": np.where(below, "<", ">"),
        "threshold": shortest_decimal(ordered[edges - 1], ordered[edges], below),
        "rows": tails.sizes[0][valid],
        "rate": rate[0][valid],
        "baseline_rows": tails.baseline_size.item(),
        "baseline_rate": baseline_rate.item(),
        "z": z[0][valid],
    }
    return pd.DataFrame(columns).drop_duplicates(ignore_index=True)


class ZCurve(Exhibit):
    """`positive` holds a Boolean for each row of `X`. The slider starts at the largest |z|."""

    def __init__(self, X: pd.DataFrame, positive: Any, variable: str) -> None:
        super().__init__()
        self._table, self._outcome = Table.infer(X), np.asarray(positive)
        if self._outcome.dtype != bool or self._outcome.shape != (len(X),):
            raise OptionError("positive needs True or False for each row, such as y == 'yes'.")
        self._shuffles = 0
        self._head = self.view("lessons/z_head.html")
        self._foot = self.view("lessons/z_foot.html")
        self._scales = scales = linear_scales()
        self._band = bqplot.Lines(
            scales=scales, fill="inside", fill_colors=[NEUTRAL], fill_opacities=[0.18], stroke_width=0
        )
        self._sides = [bqplot.Lines(scales=scales, colors=[NEUTRAL], stroke_width=1.5) for _ in "<>"]
        self._points = bqplot.Scatter(scales=scales, default_size=30)
        self._ring = ring(scales, 220)
        axes = [
            bqplot.Axis(scale=scales["x"], grid_lines="none", tick_format="~g"),
            axis(scales["y"], "z", 28, side="left"),
        ]
        marks = [self._band, *self._sides, self._points, self._ring]
        self.slider = ipywidgets.FloatSlider(readout=False, description="cut", _dom_classes=["ufa-slider"])
        self.slider.observe(self.guarded(lambda _: None), "value")
        self.on_variable(variable)
        self.start(self._head, figure(marks, axes, classes="ufa-z-curve", left=38), self.slider, self._foot)

    def on_variable(self, value: str) -> None:
        self._search(one_of("variable", value, tuple(self._table.usable(NUMBER))), self._shuffles)

    def on_shuffle(self, again: bool) -> None:
        self._search(self._variable, self._shuffles + 1 if again else 0)

    def draw(self) -> None:
        distance = (self.tails.threshold - self.slider.value).abs()
        # Both sides may cut at the median.
        tail = self.tails.loc[self.tails.z[distance == distance.min()].abs().idxmax()]
        update(self._ring, x=[tail.threshold], y=[tail.z])
        self._head.show(names=self._table.usable(NUMBER), variable=self._variable, shuffled=self._shuffles)
        best = self.tails.z[self.tails.op == tail.op].abs().idxmax()
        self._foot.show(variable=self._variable, tail=tail, is_best=best == tail.name, critical=CRITICAL_Z)

    def _search(self, variable: str, shuffles: int) -> None:
        outcome = np.random.default_rng(shuffles).permutation(self._outcome) if shuffles else self._outcome
        tails = candidate_tails(self._table.numbers(variable), outcome)
        if tails.empty:
            raise OptionError(f"{variable!r} has too few rows in either tail. Choose another variable.")
        self._variable, self._shuffles, self.tails = variable, shuffles, tails
        x, z = tails.threshold.to_numpy(), tails.z.to_numpy()
        margin = (np.ptp(x) or 1) / 50
        low, high = x.min() - margin, x.max() + margin
        update(self._scales["x"], min=low, max=high)
        update(self._scales["y"], min=min(z.min(), -4) - 1, max=max(z.max(), 4) + 1)
        update(self._band, x=[low, high, high, low], y=CRITICAL_Z * np.array([-1, -1, 1, 1]))
        for line, op in zip(self._sides, "<>", strict=True):
            update(line, x=x[tails.op == op], y=z[tails.op == op])
        update(self._points, x=x, y=z)
        self._points.colors = np.select(
            [z > CRITICAL_Z, z < -CRITICAL_Z], [POSITIVE, NEGATIVE], NEUTRAL
        ).tolist()
        with self.slider.hold_sync(), self.slider.hold_trait_notifications():
            self.slider.min, self.slider.max, self.slider.step = low, high, (high - low) / 200
            self.slider.value = x[np.abs(z).argmax()]
