"""Choosing the decision for a score."""

from __future__ import annotations

import numpy as np

from ufa_widgets.tables.rows.sample import Sample

from .goals import Goals, Reached


def cutoff_for(
    goals: Goals, scores: np.ndarray, rows: Sample, exempt: np.ndarray | None = None, top: float = np.inf
) -> tuple[float, Reached]:
    """The cutoff that meets the goals best on these rows, or else comes nearest, and what it reaches.

    `top` is the cutoff that flags nobody.
    """
    levels, places = np.unique(scores, return_inverse=True)

    def reached_by(rows: Sample) -> Reached:
        weights = (1.0 if rows.weights is None else rows.weights) * (True if exempt is None else ~exempt)
        caught, false_alarms = (
            np.bincount(places, weights * part, len(levels) + 1)[::-1].cumsum()[::-1]
            for part in (rows.positive, ~rows.positive)
        )
        cases = rows.mass(rows.positive)
        return Reached.of(cases - caught, false_alarms, cases, rows.mass(~rows.positive))

    reached = reached_by(rows)
    if rows.amounts is not None:
        reached = reached._replace(sensitivity=reached_by(rows.by_amount).sensitivity)
    shortfall = goals.shortfall(reached)
    bounded, free = np.round([reached.sensitivity, reached.specificity][:: 1 if goals.floor else -1], 12)
    best = np.lexsort((bounded, free, -np.asarray(shortfall)))[-1]
    return float(np.append(levels, top)[best]), Reached(*(float(figure[best]) for figure in reached))
