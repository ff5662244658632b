"""From the items' log odds to small whole points, and from a total to a risk."""

from __future__ import annotations

import numpy as np

from ufa_widgets.learning.logistic import Fits, fit_many, pooled, sigmoid
from ufa_widgets.tables.rows.sample import Sample

# Scales tried between one point and the most, for the item with the largest log odds.
_SCALES = 25
# In log likelihood, what an item and each point must gain. Of two that fit alike, the smaller score wins.
_COST_OF_ITEM, _COST_OF_POINT = 1.0, 0.02
# A weak prior on the log odds for one standard deviation of the total keeps risks off 0 and 1.
_RIDGE = 0.1
_ITEM_RIDGE = 0.5
_MOST_NUDGES = 30


class Totals:
    """The training rows, pooled by the items that they meet. `met` has a Boolean for each item and row."""

    def __init__(self, rows: Sample, met: np.ndarray) -> None:
        pools, self._met = pooled(met)
        self._mass = np.bincount(pools, rows.weights)
        self._cases = np.bincount(
            pools, rows.positive if rows.weights is None else rows.positive * rows.weights
        )

    def whole_points(self, least: np.ndarray, most: np.ndarray) -> np.ndarray:
        """The best rounding over many scales, nudged a point at a time. An item with 0 points is dropped."""
        if np.array_equal(least, most):
            return least
        log_odds, kept = self._pruned(least, most)
        least, most = least * kept, most * kept
        largest = np.linspace(1, np.abs([least, most]).max() + 0.49, _SCALES)[:, None]
        scaled = np.rint(largest * log_odds / (np.abs(log_odds).max() or 1))
        best = self._best(np.unique(np.clip(scaled, least, most), axis=0))
        one = np.eye(len(best))
        for _ in range(_MOST_NUDGES):
            tried = np.vstack([best, best + one, best - one, best * (1 - one), np.rint(best / 2)])
            before, best = best, self._best(np.clip(tried, least, most))
            if np.array_equal(before, best):
                break
        return best.astype(int)

    def risk_line(self, points: np.ndarray, optimism: float) -> tuple[float, float]:
        """The log odds of a total of 0, and what each point adds. More points never mean less risk.

        The slope shrinks by about chi² / (chi² + `optimism`), where chi² is the evidence for it.
        """
        intercept, slope = self._fits(points[None]).coefficients[0].tolist()
        if slope < 0:
            return self.risk_line(0 * points, 0)
        if optimism and slope:
            variance = np.cov(self._met @ points, aweights=self._mass, ddof=0)
            ridge = _RIDGE + optimism / max(slope**2 * variance, 1e-9)
            intercept, slope = self._fits(points[None], ridge).coefficients[0].tolist()
        return intercept, slope

    def _pruned(self, least: np.ndarray, most: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each item's log odds, and whether it is kept.

        The search's strong prior may spread one effect over two like items. Under a weak one, one is idle.
        """
        design = np.column_stack([np.ones(len(self._met)), self._met])
        terms, fitted = np.ones(design.shape[1]), np.zeros(design.shape[1])
        precision, hits = np.diag([1e-6, *[_ITEM_RIDGE] * len(least)]), self._cases @ design
        may_go = np.append(False, least * most == 0)
        while True:
            kept = design * terms
            fitted = fit_many(kept, self._mass, hits * terms, precision, fitted * terms).coefficients
            risk = sigmoid(kept @ fitted)
            variances = np.linalg.inv(kept.T * (self._mass * risk * (1 - risk)) @ kept + precision).diagonal()
            # Wald's estimate of what each item adds to the log likelihood, negative if against its sign.
            gains = np.append(1, np.sign(least + most)) * fitted * np.abs(fitted) / (2 * variances)
            gains[~may_go | (terms == 0)] = np.inf
            if gains.min() >= _COST_OF_ITEM or terms.sum() == 2:
                return fitted[1:], terms[1:]
            terms[gains.round(7).argmin()] = 0

    def _best(self, tried: np.ndarray) -> np.ndarray:
        coefficients, loss = self._fits(tried)
        size = _COST_OF_ITEM * np.count_nonzero(tried, axis=1) + _COST_OF_POINT * np.abs(tried).sum(axis=1)
        return tried[np.where(coefficients[:, 1] > 0, loss + size, np.inf).round(7).argmin()]

    def _fits(self, tried: np.ndarray, ridge: float = _RIDGE) -> Fits:
        totals, shares = tried @ self._met.T, self._mass / self._mass.sum()
        mean = totals @ shares
        deviations = totals - mean[:, None]
        spread = np.sqrt(deviations**2 @ shares)
        spread[spread < 1e-9] = np.inf
        design = np.stack([np.ones_like(totals), deviations / spread[:, None]], axis=2)
        start = np.zeros((len(tried), 2))
        fitted, loss = fit_many(design, self._mass, self._cases @ design, np.diag([1e-6, ridge]), start)
        slope = fitted[:, 1] / spread
        return Fits(np.column_stack([fitted[:, 0] - slope * mean, slope]), loss)
