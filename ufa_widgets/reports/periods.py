"""A model's figures from one period to the next, beside those that it was handed over with."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from markupsafe import Markup

from ufa_widgets.models.baseline import Baseline
from ufa_widgets.templating import round_ticks

from .plots import COLOURS
from .rendering import render

_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 350, 8, 130
_MOST_LABELS = 4
_TITLES = {
    "flagged": "Alert rate",
    "ppv": "Cases among the alerts (PPV)",
    "sensitivity": "Cases caught",
    "specificity": "Others cleared",
    "npv": "Cleared rows that are no cases (NPV)",
}


def periods_plots(periods: pd.DataFrame, baseline: Baseline | None) -> Markup:
    known = [name for name in _TITLES if periods[name].notna().any()]
    return Markup().join(_plot(periods, name, baseline) for name in known[:4])


def _plot(periods: pd.DataFrame, name: str, baseline: Baseline | None) -> Markup:
    then = baseline.figures[name].value if baseline and name in baseline.figures else math.nan
    top = min(1.0, 1.15 * np.nanmax([0.01, then, *periods[f"{name}_high"]]))
    places = np.linspace(_LEFT, _RIGHT, 2 * len(periods) + 1)[1::2].round(1).tolist()

    def y(share: float) -> float:
        return round(float(np.interp(share, (0, top), (_BOTTOM, _TOP))), 1)

    points = [
        (x, *(y(row[name + end]) for end in ("", "_low", "_high")), row["alarms"] + row["shifts"] > 0)
        for x, row in zip(places, periods.to_dict("records"), strict=True)
        if not math.isnan(row[name])
    ]
    every = math.ceil(len(periods) / _MOST_LABELS)
    html = render(
        "periods.html",
        title=_TITLES[name],
        frame=(_LEFT, _RIGHT, _TOP, _BOTTOM),
        points=points,
        then=None if baseline is None or math.isnan(then) else (y(then), baseline.where),
        x_ticks=list(zip(places, periods["period"], strict=True))[::every],
        y_ticks=[(y(tick / 100), f"{tick:.4g}%") for tick in round_ticks(0, 100 * top)],
        alarming=COLOURS[0],
        quiet=COLOURS[1],
    )
    return Markup(html)
