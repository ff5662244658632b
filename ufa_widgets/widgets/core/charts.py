"""What the bqplot charts share. Colours are the style sheet's, so they follow the theme."""

from __future__ import annotations

from typing import Any

import bqplot

# Okabe and Ito's colour-blind safe palette. bqplot accepts only literal colours; base.css repeats them.
POSITIVE, NEGATIVE, NEUTRAL, ACCENT = "#d55e00", "#3b8fc7", "#8a8f98", "#009e73"
RISK_COLOURS = {"high": POSITIVE, "low": NEGATIVE, "none": NEUTRAL}


def figure(marks: list[Any], axes: list[Any], *, classes: str, **margins: int) -> bqplot.Figure:
    """A figure that fills the box that `classes` give it in the style sheet."""
    return bqplot.Figure(
        marks=marks,
        axes=axes,
        fig_margin={"top": 4, "right": 8, "bottom": 20, "left": 8} | margins,
        padding_y=0,
        display_toolbar=False,
        _dom_classes=("ufa-chart", *classes.split()),
    )
