"""The risk over time, with bands and the numbers at risk."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from ufa_widgets.evaluation.measures.incidence import Curves
from ufa_widgets.reports.plots import COLOURS, DASHES
from ufa_widgets.reports.rendering import render
from ufa_widgets.templating import round_ticks
from ufa_widgets.vocabulary import Wording

_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 342, 10, 170


def curves_plot(curves: Curves, words: Wording) -> Markup:
    horizon = curves.follow_up.horizon
    highest = np.nanmax(
        [0.01, *(risk.interval[1] for curve in curves.by_answer.values() for risk in curve.risks)]
    )

    def x(time: float) -> float:
        return round(float(np.interp(time, (0, horizon), (_LEFT, _RIGHT))), 1)

    def y(risk: float) -> float:
        return round(float(np.interp(risk, (0, highest), (_BOTTOM, _TOP))), 1)

    def steps(times: np.ndarray, risks: Iterable[float]) -> list[str]:
        known = [(x(time), y(risk)) for time, risk in zip(times, risks, strict=True) if not np.isnan(risk)]
        corners = (((a, b), (c, b)) for (a, b), (c, _) in pairwise([*known, *known[-1:]]))
        return [f"{a},{b}" for pair in corners for a, b in pair]

    series = []
    for place, (name, curve) in enumerate(curves.by_answer.items()):
        low, high = np.transpose([risk.interval for risk in curve.risks])
        series.append(
            {
                "name": name,
                "colour": COLOURS[place % len(COLOURS)],
                "dashes": DASHES[place % len(DASHES)],
                "line": " ".join(steps(curve.times, curve.risks)),
                "band": " ".join(steps(curve.times, low) + steps(curve.times, high)[::-1]),
                "at_risk": curve.at_risk[curve.times.searchsorted(curves.marks)].tolist(),
                "last": curve.risks[-1],
            }
        )
    return Markup(
        render(
            "curves.html",
            curves=curves,
            words=words,
            series=series,
            frame=(_LEFT, _RIGHT, _TOP, _BOTTOM),
            x_ticks=[(x(mark), f"{mark / curves.per_unit:.4g}") for mark in curves.marks],
            y_ticks=[(y(tick / 100), f"{tick:.4g}") for tick in round_ticks(0, 100 * highest, most=6)],
        )
    )
