"""Two ways from flags to a risk: a line through the two counts, or points for each flag."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from ufa_widgets.tables.rows.sample import Sample

from .flag import Flag

# Keeps the line finite when a count never varies within a class.
_RIDGE = 0.01
_MOST_POINTS = 20
# Small, because a flag and its bands share one effect.
_PRIOR_VARIANCE = 0.1


@dataclass(frozen=True)
class Discriminant:
    """Log odds = intercept + per_high × high-risk flags + per_low × low-risk flags."""

    intercept: float
    per_high: float
    per_low: float

    @classmethod
    def fit(cls, counts: np.ndarray, rows: Sample) -> Discriminant:
        """Fisher's linear discriminant, in which no flag may count against its own name."""
        positive, mass = rows.positive, np.ones(len(counts)) if rows.repeats is None else rows.repeats
        means = np.array([np.average(counts[rows], 0, mass[rows]) for rows in (~positive, positive)])
        within = counts - means[positive.astype(int)]
        covariance = (within.T * mass) @ within / max(mass.sum() - 2, 1) + _RIDGE * np.eye(2)
        gap = means[1] - means[0]
        alone = gap / covariance.diagonal()
        options = [np.linalg.solve(covariance, gap), alone * [1, 0], alone * [0, 1], np.zeros(2)]
        weights = max((w for w in options if w[0] >= 0 >= w[1]), key=lambda w: w @ gap)
        return cls(float(logit(rows.base_rate) - weights @ means.mean(axis=0)), *weights.tolist())

    def log_odds(self, counts: np.ndarray) -> np.ndarray:
        return self.intercept + counts @ np.array([self.per_high, self.per_low])

    def as_points(self, flags: Sequence[Flag]) -> Points:
        unit = self.per_high or -self.per_low or 1.0
        weights = np.array([self.per_high if flag.is_high_risk else self.per_low for flag in flags])
        return Points(self.intercept, unit, weights / unit)


@dataclass(frozen=True)
class Points:
    """Log odds = intercept + per_point × the points of the flags raised."""

    intercept: float
    per_point: float
    points: np.ndarray

    @classmethod
    def fit(cls, up: np.ndarray, rows: Sample) -> Points:
        """Whole points, so that the table that is printed is the model that runs."""
        weights = _logistic_weights(up, rows.positive, rows.repeats)
        per_point = float(np.abs(weights).max(initial=0)) / _MOST_POINTS or 1.0
        points = np.rint(weights / per_point).astype(np.int64)
        # Rounding shifts the scores, so the mean risk is brought back to the outcome's rate.
        scores = per_point * (up @ points)
        reach = np.abs(scores).max() + 50
        intercept = brentq(
            lambda b: np.average(expit(b + scores) - rows.positive, weights=rows.weights), -reach, reach
        )
        return cls(float(intercept), per_point, points)

    def log_odds(self, up: np.ndarray) -> np.ndarray:
        return self.intercept + self.per_point * (up @ self.points)


def _logistic_weights(up: np.ndarray, positive: np.ndarray, repeats: np.ndarray | None) -> np.ndarray:
    """Logistic regression with a normal prior on each weight."""
    if not up.shape[1]:
        return np.zeros(0)
    from sklearn.linear_model import LogisticRegression  # slow to import

    # Rows with the same flags and outcome are one term of the likelihood.
    packed = np.ascontiguousarray(np.packbits(np.column_stack([up, positive]), axis=1))
    _, first, alike = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    rows = np.bincount(alike, repeats)
    regression = LogisticRegression(C=_PRIOR_VARIANCE, tol=1e-8, max_iter=2000)
    return regression.fit(up[first] - up.mean(axis=0), positive[first], sample_weight=rows).coef_[0]
