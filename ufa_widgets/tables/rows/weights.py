"""How much weighted or grouped rows tell."""

from __future__ import annotations

import numpy as np

_MOST_REPEATS = 1e6


def as_repeats(weights: np.ndarray) -> np.ndarray:
    """Whole multiples of the smallest weight stand for that many rows. Otherwise an average row is one."""
    multiples = weights / weights[weights > 0].min()
    if multiples.max() <= _MOST_REPEATS and np.allclose(multiples, multiples.round(), rtol=1e-9):
        return multiples.round()
    return weights / weights.mean()


def common_unit(weights: np.ndarray, most_units: int) -> float | None:
    """The greatest common divisor of the weights, unless they add up to more than `most_units` of it."""
    smallest, total = float(weights.min()), float(weights.sum())
    if total / most_units > smallest * (1 + 1e-9):
        return None
    ratios = np.unique(weights) / smallest
    for parts in range(1, int(most_units * smallest / total + 1e-6) + 1):
        if np.abs(ratios * parts - np.rint(ratios * parts)).max() < 1e-9:
            return smallest / parts
    return None


def effective_size(weights: np.ndarray) -> float:
    """Kish's: the number of equal rows that tell as much. Scaling all weights does not change it."""
    shares = weights / weights.sum()
    return float(1 / (shares @ shares))


def worth_by_class(weights: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """For the others and for the cases, how many rows' worth of evidence a weight of 1 is."""
    masses, squares = (np.bincount(positive, weights**power, 2) for power in (1, 2))
    return np.divide(masses, squares, out=np.full(2, 1 / weights.mean()), where=squares > 0)


def variance_in_groups(scores: np.ndarray, groups: np.ndarray) -> float:
    """Of a sum of scores that add up to 0. With few groups it is widened, as Student's t would."""
    from scipy.special import ndtri, stdtrit  # slow to import, and only groups need it

    sums, count = np.bincount(groups, scores), np.count_nonzero(np.bincount(groups))
    if count < 2:
        return np.inf
    return float(count / (count - 1) * (sums @ sums) * (stdtrit(count - 1, 0.975) / ndtri(0.975)) ** 2)


def design_effect(hits: np.ndarray, weights: np.ndarray, groups: np.ndarray, squares: np.ndarray) -> float:
    """How many times groups raise the variance of a share, after Korn and Graubard.

    `squares` are the rows' parts in a variance. At worst, a group counts as one row.
    """
    errors, sizes = hits - weights @ hits / weights.sum(), np.bincount(groups, weights)
    worst = max(1.0, float(sizes @ sizes / squares.sum()))
    if hits.all() or not hits.any():
        return worst
    return float(np.clip(variance_in_groups(weights * errors, groups) / (squares @ errors**2), 1, worst))


def clustering(scores: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """For each line of the rows' scores, how many times their groups raise the variance of its sum."""
    if groups is None:
        return np.ones(len(scores))
    scores = scores - scores.mean(axis=1, keepdims=True)
    together = np.array([(np.bincount(groups, line) ** 2).sum() for line in scores])
    return np.maximum(together / np.maximum((scores**2).sum(axis=1), 1e-12), 1)


def thinned(weights: np.ndarray, positive: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of at most so many rows of each class, and weights with which they count for all."""
    weights = weights.copy()
    for is_case in (False, True):
        rows = np.random.default_rng(0).permutation(np.flatnonzero(positive == is_case))
        if len(rows) > most:
            weights[rows] *= weights[rows].sum() / weights[rows[:most]].sum()
            weights[rows[most:]] = 0
    return np.flatnonzero(weights), weights[weights > 0]
