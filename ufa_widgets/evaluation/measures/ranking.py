"""How well a score ranks the rows."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from ufa_widgets.tables.rows.sample import Sample

from .estimates import Estimate, wilson

# An AUROC's variance is judged as if this many more cases had shown the largest that it can have.
_DOUBTFUL_CASES = 1.5


def auroc(sample: Sample, scores: np.ndarray) -> Estimate:
    """The chance that a case outscores another row. The interval is Wilson's, at DeLong's variance.

    A few cases may all outscore the others by luck, and then show no variance at all.
    """
    if not sample.rarer_class:
        return Estimate.unknown()
    value, influence = _placements(sample, scores)
    sizes = [sample.effective_rows(rows, influence > 0) for rows in (sample.positive, ~sample.positive)]
    spread, largest = value * (1 - value), 1 / sizes[0] + 1 / sizes[1]
    # Near a perfect ranking, Newcombe's variance is a quarter of the largest.
    found = sample.variance(influence) / spread if spread > 1e-12 else largest / 4
    share = min(sizes) / (min(sizes) + _DOUBTFUL_CASES)
    return Estimate(value, wilson(value, 1 / (share * found + (1 - share) * largest)))


def auroc_difference(sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
    """By DeLong's variance, with Student's t for the rarer class."""
    from scipy.special import stdtrit  # slow to import

    if not sample.rarer_class:
        return Estimate.unknown()
    (a, of_a), (b, of_b) = (_placements(sample, scores) for scores in (first, second))
    rarer = min(map(sample.count, (sample.positive, ~sample.positive)))
    if rarer < 2:
        return Estimate(a - b, (-1, 1))
    reach = stdtrit(rarer - 1, 0.975) * math.sqrt(sample.variance(of_a - of_b) * rarer / (rarer - 1))
    return Estimate(a - b, (max(a - b - reach, -1), min(a - b + reach, 1)))


def by_level(sample: Sample, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores, each row's place among them, and the others' and the cases' mass at each."""
    places, levels = pd.factorize(scores, sort=True)
    masses = np.bincount(2 * places + sample.positive, sample.weights, 2 * len(levels))
    return levels, places, masses.reshape(-1, 2).T


def _placements(sample: Sample, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """The AUROC, and each row's part in its error, for a weight of 1."""
    _, places, masses = by_level(sample, scores)
    totals = masses.sum(axis=1)
    others, cases = masses / totals[:, None]
    beaten, beating = others.cumsum() - others / 2, 1 - cases.cumsum() + cases / 2
    value = min(float(cases @ beaten), 1.0)
    return value, ((np.column_stack([beating, beaten]) - value) / totals)[places, sample.positive.astype(int)]
