"""Which tails count as flags, given how many were tried."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

import numpy as np

from .categories import CategoryTails
from .options import SearchOptions
from .search import Tails, Thresholds

_FEWEST_SHUFFLES = 199


def p_values(z: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Two-sided and nominal: they ignore that each z is the largest of many."""
    from scipy.special import ndtr, stdtr  # slow to import

    return 2 * np.where(np.isinf(freedom), ndtr(-np.abs(z)), stdtr(freedom, -np.abs(z)))


def significant(found: Thresholds, options: SearchOptions, chance_z: float, is_binary: bool) -> np.ndarray:
    """A Boolean for each variable and side. A flag's |z| must also beat `chance_z`."""
    exists, p = ~np.isnan(found.threshold), p_values(found.z, found.freedom)
    # The margin keeps rounding from breaking a tie with a shuffle.
    passes = exists & (p <= options.alpha) & (np.abs(found.z) >= chance_z + 1e-9)
    if options.correction not in ("bonferroni", "fdr") or not passes.any():
        return passes
    cautious = _exact_p_values if is_binary else _cautious_p_values
    p[passes] = np.maximum(p[passes], cautious(found, passes))
    # Multiply each p-value by the number of tails tried on its side, then allow for the many sides.
    p = np.minimum(p * np.maximum(found.tails_tried, 1), 1)
    if options.correction == "fdr":
        from scipy.stats import false_discovery_control  # slow to import

        p[exists] = false_discovery_control(p[exists])
    else:
        p *= np.count_nonzero(exists)
    return passes & (p <= options.alpha)


def _cautious_p_values(found: Thresholds, chosen: np.ndarray) -> np.ndarray:
    """With the smaller group's degrees of freedom. Welch's own are too many when a small tail is by chance
    alike, and among thousands of tails one always is.
    """
    rows = np.minimum(found.tested_support, found.baseline_support)[chosen]
    return p_values(found.z[chosen], np.maximum(rows - 1, 1))


def _exact_p_values(found: Thresholds, chosen: np.ndarray) -> np.ndarray:
    """Fisher's test. For a small tail and a rare outcome, the normal curve is far too generous."""
    from scipy.stats import hypergeom  # slow to import

    tail, middle = np.rint([found.tested_support[chosen], found.baseline_support[chosen]])
    hits = np.rint(found.rate[chosen] * tail)
    all_hits = hits + np.rint(found.baseline_rate[chosen] * middle)
    is_high = found.z[chosen] > 0
    # Too few positives are too many negatives, so one tail of the distribution serves both kinds.
    drawn, among = np.where(is_high, [hits, all_hits], [tail - hits, tail + middle - all_hits])
    return 2 * hypergeom.sf(drawn - 1, tail + middle, among, tail)


def largest_chance_z(
    batches: Iterable[Tails | CategoryTails],
    y: np.ndarray,
    alpha: float,
    checkpoint: Callable[[], None] = lambda: None,
) -> float:
    """The |z| that the best tail of any variable beats in only `alpha` of all shuffles of the outcome."""
    shuffles = max(_FEWEST_SHUFFLES, math.ceil(2 / alpha) - 1)
    largest = np.zeros(shuffles)
    for tails in batches:
        generator = np.random.default_rng(0)  # every batch must see the same shuffles
        for index in range(shuffles):
            checkpoint()
            z = tails.tested_z(generator.permutation(y))
            largest[index] = np.abs(z).max(initial=largest[index])
    # The real outcome counts as one more shuffle, which makes the test exact.
    return float(np.sort(largest)[-min(shuffles, math.floor(alpha * (shuffles + 1) + 1e-9))])
