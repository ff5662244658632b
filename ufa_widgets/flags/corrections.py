"""Which tails count as flags, given how many were tried."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from statistics import NormalDist

import numpy as np

from .options import SearchOptions
from .search import Tails, Thresholds

_FEWEST_SHUFFLES = 199


def p_values(z: np.ndarray) -> np.ndarray:
    """Two-sided and nominal: they ignore that each z is the largest of many."""
    return np.array([math.erfc(abs(value) / math.sqrt(2)) for value in z.ravel().tolist()]).reshape(z.shape)


def significant(found: Thresholds, options: SearchOptions, chance_z: float, is_binary: bool) -> np.ndarray:
    """A Boolean for each variable and side. A flag's |z| must also beat `chance_z`."""
    exists = ~np.isnan(found.threshold)
    # The margin keeps rounding from breaking a tie with a shuffle.
    critical = max(-NormalDist().inv_cdf(max(options.alpha / 2, 1e-300)), chance_z + 1e-9)
    passes = exists & (np.abs(found.z) >= critical)
    if options.correction not in ("bonferroni", "fdr") or not passes.any():
        return passes
    p = p_values(found.z)
    if is_binary:
        p[passes] = np.maximum(p[passes], _exact_p_values(found, passes))
    # Both first pay for the tails tried on one side, then differ in how they treat the many sides.
    p *= np.maximum(found.tails_tried, 1)
    level = options.alpha / np.count_nonzero(exists)
    if options.correction == "fdr":  # Benjamini and Hochberg's step-up
        ranks = np.arange(1, np.count_nonzero(exists) + 1)
        level *= ranks[np.sort(p[exists]) <= level * ranks].max(initial=1)
    return passes & (p <= level)


def _exact_p_values(found: Thresholds, chosen: np.ndarray) -> np.ndarray:
    """Fisher's test. For a small tail and a rare outcome, the normal curve is far too generous."""
    from scipy.stats import hypergeom  # slow to import

    tail, middle = found.support[chosen], found.baseline_support[chosen]
    hits = np.rint(found.rate[chosen] * tail)
    all_hits = hits + np.rint(found.baseline_rate[chosen] * middle)
    is_high = found.z[chosen] > 0
    # Too few positives are too many negatives, so one tail of the distribution serves both kinds.
    drawn, among = np.where(is_high, [hits, all_hits], [tail - hits, tail + middle - all_hits])
    return 2 * hypergeom.sf(drawn - 1, tail + middle, among, tail)


def largest_chance_z(
    batches: Iterable[Tails], y: np.ndarray, alpha: float, checkpoint: Callable[[], None] = lambda: None
) -> float:
    """The |z| that the best tail of any variable beats in only `alpha` of all shuffles of the outcome."""
    shuffles = max(_FEWEST_SHUFFLES, math.ceil(2 / alpha) - 1)
    largest = np.zeros(shuffles)
    for tails in batches:
        generator = np.random.default_rng(0)  # every batch must see the same shuffles
        for index in range(shuffles):
            checkpoint()
            z = tails.statistics(generator.permutation(y))[0]
            largest[index] = np.abs(z).max(initial=largest[index])
    # The real outcome counts as one more shuffle, which makes the test exact.
    return float(np.sort(largest)[-min(shuffles, math.floor(alpha * (shuffles + 1) + 1e-9))])
