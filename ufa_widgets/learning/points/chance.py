"""Whether a score should have any item at all."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from ufa_widgets.learning.points.bins import blocks
from ufa_widgets.learning.points.selection import Offer
from ufa_widgets.learning.points.terms import MOST_ROWS_A_CLASS, MOST_VARIABLES, terms_of
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import clustering, thinned

# A variable's many cuts are so alike that they count as fewer tests.
_MOST_TESTS_A_VARIABLE = 12
# The levels for one variable, for all together and for trends. Noise passes one in about 3% of tables.
_LEVELS, _FIRST_LEVELS, _LEVEL_OF_TRENDS = (0.015, 0.003), (0.05, 0.05), 0.02


def beats_chance(rows: Sample, offers: Sequence[Offer], tried: Mapping[str, int] | None) -> bool:
    """By likelihood-ratio tests: whether one variable does, or all together by Fisher's method.

    `tried` counts each variable's splits, offered or not. The first edition goes without.
    """
    if not offers:
        return False
    tests = tried or Counter(offer.condition.variable for offer in offers)
    alone, together = _LEVELS if tried else _FIRST_LEVELS
    # The strongest variable comes first, and is mostly enough.
    first = [offer for offer in offers if offer.condition.variable == offers[0].condition.variable]
    for some in (first, offers):
        if (chances := _chances(rows, some, tests, bool(tried))).min() * len(tests) < alone:
            return True
    return bool(chdtrc(2 * len(tests), -2 * np.log(chances).sum()) < together)


def trends_beat_chance(rows: Sample, names: Sequence[str]) -> bool:
    """By one score test of all their slopes, which sees weak trends that no single cut shows.

    A ridge makes directions in which the variables hardly vary count for little.
    """
    if not 0 < len(names) <= MOST_VARIABLES:
        return False
    kept, weights = thinned(rows.each_weight, rows.positive, MOST_ROWS_A_CLASS)
    rows = replace(rows.take(kept), weights=weights)
    lines = np.vstack([terms_of(rows.table, name, False)[0] for name in names])
    lines -= np.average(lines, axis=1, weights=weights)[:, None]
    variances, axes = np.linalg.eigh((lines * weights) @ lines.T / weights.sum())
    if not (varies := variances > 1e-9).any():
        return False
    variances, lines, rate = variances[varies], axes.T[varies] @ lines, rows.base_rate
    noise = weights.sum() * rate * (1 - rate) * variances * _design_effects(rows, lines)
    z_squared = (lines @ (weights * (rows.positive - rate))) ** 2 / noise
    # Pearson's approximation: the chi-squared that has this weighted sum's first three moments.
    shares = variances / (variances + 1)
    squares, cubes = (shares**2).sum(), (shares**3).sum()
    freedom = squares**3 / cubes**2
    return bool(
        chdtrc(freedom, max(0, freedom + shares @ (z_squared - 1) * squares / cubes)) < _LEVEL_OF_TRENDS
    )


def _design_effects(rows: Sample, lines: np.ndarray) -> np.ndarray:
    """How many times groups and a few heavy rows raise the variance of each centred line's score."""
    scores, weights = lines * (rows.positive - rows.base_rate), rows.each_weight
    unevenness = (scores**2 @ weights**2) / np.maximum(scores**2 @ weights, 1e-300)
    return clustering(scores * weights, rows.groups) * np.maximum(unevenness, 1)


def _chances(rows: Sample, offers: Sequence[Offer], tests: Mapping[str, int], by_design: bool) -> np.ndarray:
    """That each variable's best offer does so well by luck. `by_design` allows for groups and weights."""
    grids = blocks(rows.table, [offer.condition for offer in offers], 2)
    by_outcome = np.vstack([grid.masses(rows.positive.astype(np.intp), 2, rows.weights) for grid in grids])
    classes = np.array([rows.mass(~rows.positive), rows.mass(rows.positive)])
    found = np.stack([by_outcome, np.maximum(classes - by_outcome, 0)], axis=1)
    expected = found.sum(axis=2, keepdims=True) * classes / classes.sum()
    gains = (found * np.log(np.maximum(found, 1e-300) / np.maximum(expected, 1e-300))).sum(axis=(1, 2))
    places: dict[str, list[int]] = {}
    for place, offer in enumerate(offers):
        places.setdefault(offer.condition.variable, []).append(place)
    best = [max(own, key=gains.round(9).__getitem__) for own in places.values()]
    gains = gains[best].clip(0)
    if by_design and (rows.groups is not None or rows.weights is not None):
        met = np.array([condition_rows(rows.table, offers[place].condition) for place in best])
        gains /= _design_effects(rows, met - met.mean(axis=1, keepdims=True))
    return np.array(
        [
            1 - (1 - math.erfc(math.sqrt(gain))) ** min(tests[name], _MOST_TESTS_A_VARIABLE)
            for name, gain in zip(places, gains.tolist(), strict=True)
        ]
    )
