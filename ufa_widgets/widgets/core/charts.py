"""What the bqplot charts share. Colours are the style sheet's, so they follow the theme."""

from __future__ import annotations

from typing import Any

import bqplot
import ipywidgets

# Okabe and Ito's colour-blind safe palette. bqplot accepts only literal colours; base.css repeats them.
POSITIVE, NEGATIVE, NEUTRAL, ACCENT = "#d55e00", "#3b8fc7", "#8a8f98", "#009e73"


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


def linear_scales() -> dict[str, bqplot.LinearScale]:
    return {axis: bqplot.LinearScale(allow_padding=False) for axis in "xy"}


def ring(scales: dict[str, bqplot.LinearScale], size: int) -> bqplot.Scatter:
    """The mark around the point that is picked."""
    return bqplot.Scatter(scales=scales, colors=["black"], fill=False, default_size=size, stroke_width=2)


def axis(scale: bqplot.LinearScale, label: str, offset: int, **style: Any) -> bqplot.Axis:
    return bqplot.Axis(scale=scale, label=label, label_offset=f"{offset}px", **style)


def update(widget: ipywidgets.Widget, **traits: Any) -> None:
    """In one message, so that the browser never draws a new x against an old y."""
    with widget.hold_sync():
        for name, value in traits.items():
            setattr(widget, name, value)
