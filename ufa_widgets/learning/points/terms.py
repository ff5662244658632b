"""A variable as lines of numbers for a regression, centred and on a common scale."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import ndtri

from ufa_widgets.flags.search import finite_range
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.table import Table

# What one regression takes in.
MOST_VARIABLES, MOST_ROWS_A_CLASS = 48, 6000
_MOST_CATEGORIES = 30
_KNOTS = (-0.8, 0.0, 0.8)  # in normal scores


def terms_of(table: Table, name: str, with_gaps: bool) -> tuple[np.ndarray, np.ndarray]:
    """Lines for its plain effect, and for the bends in that."""
    column, none = table.column(name), np.zeros((0, len(table)))
    gaps = ~table.present(name)
    if column.kind != NUMBER and len(column.order) < 3:
        places = table.categories(name).codes + 1
        sizes = np.bincount(places)
        sizes[0] *= with_gaps or column.box
        common = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_CATEGORIES)]
        lines = 1.0 * (places == common[:, None])
        known = lines.any(axis=0)
        lines = known * (lines - lines[:, known].mean(axis=1, keepdims=True)) if known.any() else none
        return (2 * lines[1:] if len(lines) == 2 else math.sqrt(2) * lines), none
    distinct, places, counts = np.unique(
        finite_range(table.numbers(name)[~gaps]), return_inverse=True, return_counts=True
    )
    if len(distinct) < 2:
        return none, none
    shares = counts / counts.sum()
    scores = ndtri(np.clip(shares.cumsum() - shares / 2, 0.005, 0.995))
    low, high = distinct[shares.cumsum().searchsorted([0.01, 0.99]).clip(0, len(distinct) - 1)]
    clipped = (distinct.clip(low, high) / 2 - low / 2) / (high / 2 - low / 2) if low < high else scores

    def standard(values: np.ndarray) -> np.ndarray:
        centred = values - shares @ values
        return centred / (math.sqrt(shares @ centred**2) or 1)

    slope = standard(standard(clipped) + standard(scores))
    bends = np.array([np.abs(slope - knot) for knot in _KNOTS] if len(distinct) > 2 else np.zeros((0, 2)))
    bends -= (bends @ shares)[:, None] + (bends @ (shares * slope))[:, None] * slope
    lines = np.zeros((1 + len(bends), len(table)))
    lines[:, ~gaps] = np.vstack([slope, 2 * bends])[:, places]
    gap = [2 * (gaps - gaps.mean())] * bool(with_gaps and gaps.any())
    return np.vstack([lines[0], *gap]), lines[1:]
