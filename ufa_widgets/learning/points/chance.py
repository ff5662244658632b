"""Whether a score should have any item at all."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ufa_widgets.learning.points.bins import blocks
from ufa_widgets.learning.points.selection import Offer
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import clustering

# A variable's many cuts are so alike that they count as fewer tests.
_MOST_TESTS_A_VARIABLE = 12
# The levels for one variable and for all together, at which noise passes in well under 5% of tables.
_LEVELS, _FIRST_LEVELS = (0.015, 0.003), (0.05, 0.05)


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
    from scipy.special import chdtrc  # slow to import, and seldom needed

    return bool(chdtrc(2 * len(tests), -2 * np.log(chances).sum()) < together)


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
        weights = rows.each_weight
        met = np.array([condition_rows(rows.table, offers[place].condition) for place in best])
        scores = (met - met.mean(axis=1, keepdims=True)) * (rows.positive - rows.base_rate)
        # A few heavy rows beyond a cut tell less than their weight.
        unevenness = (scores**2 @ weights**2) / np.maximum(scores**2 @ weights, 1e-300)
        gains /= clustering(scores * weights, rows.groups) * np.maximum(unevenness, 1)
    return np.array(
        [
            1 - (1 - math.erfc(math.sqrt(gain))) ** min(tests[name], _MOST_TESTS_A_VARIABLE)
            for name, gain in zip(places, gains.tolist(), strict=True)
        ]
    )
