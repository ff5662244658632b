"""Which tails count as flags, given how many were tried."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on

from .categories import CategoryTails
from .options import SearchOptions
from .search import Tails, Thresholds

_FEWEST_SHUFFLES = 199


def p_values(z: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Two-sided and nominal: they ignore that each z is the largest of many."""
    from scipy.special import ndtr, stdtr  # slow to import

    return 2 * np.where(np.isinf(freedom), ndtr(-np.abs(z)), stdtr(freedom, -np.abs(z)))


@dataclass(frozen=True)
class Bar:
    """What a tail must pass to be a flag. The search sets it, so moving one threshold affects no other.

    Beyond the nominal test, its |z| must beat `chance_z`, and its guarded p-value be at most `level`.
    """

    options: SearchOptions
    chance_z: float = 0.0
    level: float | None = None

    @classmethod
    def of(cls, found: Thresholds, options: SearchOptions, chance_z: float = 0.0) -> Bar:
        nominal, sides = cls(options, chance_z), int(np.count_nonzero(~np.isnan(found.threshold))) or 1
        if options.correction == "bonferroni":
            return cls(options, level=options.test_level / sides)
        if options.correction != "fdr":
            return nominal
        # Benjamini and Hochberg: the largest k for which k sides pass at k times the level of one.
        ranked = np.sort(nominal._guarded_p_values(found, nominal.passed_by(found)))
        ranks, level = np.arange(1, len(ranked) + 1), options.discovery_rate / sides
        return cls(options, level=level * ranks[ranked <= ranks * level].max(initial=1))

    def passed_by(self, found: Thresholds) -> np.ndarray:
        """A Boolean for each variable and side."""
        passes = ~np.isnan(found.threshold) & (p_values(found.z, found.freedom) <= self.options.test_level)
        # The margin keeps rounding from breaking a tie with a shuffle.
        passes &= np.abs(found.z) >= self.chance_z + 1e-9
        if self.level is not None and passes.any():
            passes[passes] = self._guarded_p_values(found, passes) <= self.level
        return passes

    def _guarded_p_values(self, found: Thresholds, chosen: np.ndarray) -> np.ndarray:
        """The more cautious of two p-values, times the number of chances that its side had."""
        z, tails = np.abs(found.z[chosen]), np.maximum(found.tails_tried[chosen], 1)
        cautious = _exact_p_values if np.isinf(found.freedom).all() else _cautious_p_values
        p = np.maximum(p_values(z, found.freedom[chosen]), cautious(found, chosen))
        # Neighbouring tails share most of their rows, so z seldom crosses the bar between two of them.
        # This is the expected number of crossings, with the tails evenly spread over their log variances.
        spread = np.log1p(found.baseline_support[chosen] / self.options.min_support)
        return p * np.minimum(tails, 1 + z * np.sqrt((tails - 1) * spread / (2 * np.pi)))


def _cautious_p_values(found: Thresholds, chosen: np.ndarray) -> np.ndarray:
    """With the smaller group's degrees of freedom. Welch's own are too many when a small tail is by chance
    alike, and among thousands of tails one always is.
    """
    rows = np.minimum(found.tested_support, found.baseline_support)[chosen]
    return p_values(found.z[chosen], np.maximum(rows - 1, 1))


def _exact_p_values(found: Thresholds, chosen: np.ndarray) -> np.ndarray:
    """Fisher's mid-p. For a small tail and a rare outcome, the normal curve is far too generous."""
    from scipy.stats import hypergeom  # slow to import

    tail, middle = np.rint([found.tested_support[chosen], found.baseline_support[chosen]])
    hits = np.rint(found.rate[chosen] * tail)
    all_hits = hits + np.rint(found.baseline_rate[chosen] * middle)
    is_high = found.z[chosen] > 0
    # Too few positives are too many negatives, so one tail of the distribution serves both kinds.
    drawn, among = np.where(is_high, [hits, all_hits], [tail - hits, tail + middle - all_hits])
    return hypergeom.sf([drawn - 1, drawn], tail + middle, among, tail).sum(axis=0)


def largest_chance_z(
    batches: Iterable[Tails | CategoryTails],
    y: np.ndarray,
    alpha: float,
    checkpoint: Checkpoint = carry_on,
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
