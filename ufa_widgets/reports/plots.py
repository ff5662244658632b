"""Small SVG plots that need no script, for the report and the page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from ufa_widgets.errors import TableError
from ufa_widgets.evaluation.measures.calibration import Calibration
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.templating import round_ticks

from .rendering import render

# Okabe and Ito's colour-blind safe palette. Dashes tell the series apart in black and white.
COLOURS = ("#d55e00", "#3b8fc7", "#009e73", "#cc79a7", "#e69f00")
DASHES = ("", "6 3", "2 2", "8 2 2 2", "4 4")
_GREY = "#8a8f98"
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 350, 10, 200

Span = tuple[float, float]


@dataclass(frozen=True)
class Series:
    """A line or, with `bars`, points with a horizontal and a vertical interval each."""

    name: str
    points: Sequence[tuple[float, float]]
    bars: Sequence[tuple[Span, Span]] = ()
    is_reference: bool = False


def curve_of(contest: Any) -> Markup:
    """A contest's decision curve, with a word on the rows that it leaves out, or on why there is none."""
    try:
        curve = contest.decision_curve()
    except TableError as fault:
        return Markup('<p class="ufa-note">{}</p>').format(fault)
    note = "The curve leaves out the {gaps:,} of {all:,} that lack a benchmark."
    return decision_plot(curve) + Markup('<p class="muted ufa-muted">{}</p>').format(
        note.format(**curve.attrs, all=curve.attrs["rows"] + curve.attrs["gaps"])
        if curve.attrs["gaps"]
        else ""
    )


def decision_plot(curve: pd.DataFrame) -> Markup:
    """`curve` has a column for each strategy, of which the last two are to flag everyone and nobody."""
    per_hundred, top = 100 * curve, max(100 * float(curve.max(axis=None)), 1e-9)
    series = [
        Series(
            str(name),
            list(zip(100 * curve.index, values, strict=True)),
            is_reference=place >= curve.shape[1] - 2,
        )
        for place, (name, values) in enumerate(per_hundred.items())
    ]
    axes = "Risk at which you would act (%)", "Net cases caught per 100"
    return _plot("Decision curve", series, (0, 100 * curve.index.max()), (-0.15 * top, 1.05 * top), *axes)


def operating_plot(figures: Mapping[str, Figures]) -> Markup:
    series = []
    for name, of in figures.items():
        if of.sensitivity.total and of.specificity.total:
            x, y = of.specificity.complement, of.sensitivity
            series.append(
                Series(
                    name, [(100 * x.value, 100 * y.value)], [(_percents(x.interval), _percents(y.interval))]
                )
            )
    series.append(Series("chance", [(0, 0), (100, 100)], is_reference=True))
    axes = "Others with a false alarm (%)", "Cases caught (%)"
    return _plot("Cases caught against false alarms", series, (0, 100), (0, 100), *axes)


def calibration_plot(calibrations: Mapping[str, Calibration]) -> Markup:
    series = [
        Series(
            name,
            [(100 * risk, 100 * share.value) for risk, share in of.bands],
            [(_percents((risk, risk)), _percents(share.interval)) for risk, share in of.bands],
        )
        for name, of in calibrations.items()
    ]
    top = min(100, 1.25 * max([1, *(max(point) for one in series for point in one.points)]))
    series.append(Series("perfect", [(0, 0), (top, top)], is_reference=True))
    return _plot("Calibration", series, (0, top), (0, top), "Predicted risk (%)", "Share that were cases (%)")


def changes_plot(changes: pd.Series, rows: str) -> Markup:
    shares = np.linspace(0, 1, 21)
    series = [Series(rows, [(100 * share, 100 * float((changes > share).mean())) for share in shares])]
    axes = "In more than this share of refits (%)", f"Get another answer (% of {rows})"
    return _plot("How often an answer changes", series, (0, 100), (0, 100), *axes)


def _percents(span: Span) -> Span:
    return 100 * span[0], 100 * span[1]


def _plot(title: str, series: Sequence[Series], across: Span, up: Span, x_name: str, y_name: str) -> Markup:
    def x(value: float) -> float:
        return round(float(np.interp(value, across, (_LEFT, _RIGHT))), 1)

    def y(value: float) -> float:
        return round(float(np.interp(value, up, (_BOTTOM, _TOP))), 1)

    drawn = [
        {
            "name": one.name,
            "colour": _GREY if one.is_reference else COLOURS[place % len(COLOURS)],
            "dashes": DASHES[place % len(DASHES)] if not one.bars else "",
            "points": [(x(a), y(b)) for a, b in one.points if one.bars or b >= up[0]],
            "bars": [(x(h[0]), x(h[1]), y(v[0]), y(v[1])) for h, v in one.bars],
        }
        for place, one in enumerate(series)
    ]
    return Markup(
        render(
            "plot.html",
            title=title,
            series=drawn,
            frame=(_LEFT, _RIGHT, _TOP, _BOTTOM),
            x_ticks=[(x(tick), f"{tick:.4g}") for tick in round_ticks(*across, most=6)],
            y_ticks=[(y(tick), f"{tick:.4g}") for tick in round_ticks(*up, most=6)],
            x_name=x_name,
            y_name=y_name,
        )
    )
