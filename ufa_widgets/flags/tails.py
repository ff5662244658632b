"""Single tails on the rows: one that someone has set, and how much groups weaken the test of any."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ufa_widgets.rules.conditions import Side
from ufa_widgets.tables.rows.weights import clustering, effective_size

from .search import GivenTail, Thresholds


def given_tail(
    within: np.ndarray, threshold: float, y: np.ndarray, repeats: np.ndarray | None, groups: np.ndarray | None
) -> GivenTail:
    """`within` has a Boolean for each row."""
    weights = np.ones(np.count_nonzero(within)) if repeats is None else repeats[within]
    if not weights.any():
        return GivenTail()
    size = effective_size(weights) / (1 if groups is None else _clustering(within, y, repeats, groups))
    return GivenTail(threshold, len(weights), weights @ y[within] / weights.sum(), size)


def in_groups(
    found: Thresholds,
    within: Callable[[int, Side], np.ndarray],
    y: np.ndarray,
    repeats: np.ndarray | None,
    groups: np.ndarray | None,
) -> Thresholds:
    """With each test on the rows that would tell as much. `within` gives the rows of a variable's tail."""
    if groups is None:
        return found
    effect = np.ones(found.z.shape)
    for index, side in np.argwhere(~np.isnan(found.threshold)).tolist():
        effect[index, side] = _clustering(within(index, Side(side)), y, repeats, groups)
    return replace(
        found,
        z=found.z / np.sqrt(effect),
        tested_support=found.tested_support / effect,
        baseline_support=found.baseline_support / effect,
    )


def _clustering(within: np.ndarray, y: np.ndarray, repeats: np.ndarray | None, groups: np.ndarray) -> float:
    errors = (y - np.average(y, weights=repeats)) * (1 if repeats is None else repeats)
    return float(clustering(((within - within.mean()) * errors)[None], groups)[0])
