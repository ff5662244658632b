"""How well a score ranks the rows, and whether its risks come true."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..tables.sample import Sample
from .metrics import Estimate, Share

_MOST_BANDS = 10


@dataclass(frozen=True)
class Calibration:
    """`bands` pairs a predicted risk with the share of cases found. `ratio` is cases found to cases expected,
    and `slope` that of a logistic fit to the predicted log odds; both are 1 when the risks are right.
    """

    bands: list[tuple[float, Share]]
    ratio: float
    slope: float
    brier: float


def auroc(sample: Sample, scores: np.ndarray) -> Estimate:
    """The chance that a case outscores another row, with DeLong's interval."""
    if not sample.rarer_class:
        return Estimate.unknown()
    value, influence = _placements(sample, scores)
    low, high = Estimate.normal(value, _variance(sample, influence)).interval
    return Estimate(value, (max(low, 0.0), min(high, 1.0)))


def auroc_difference(sample: Sample, first: np.ndarray, second: np.ndarray) -> Estimate:
    if not sample.rarer_class:
        return Estimate.unknown()
    (a, of_a), (b, of_b) = (_placements(sample, scores) for scores in (first, second))
    return Estimate.normal(a - b, _variance(sample, of_a - of_b))


def risk_bands(sample: Sample, risk: np.ndarray, most: int = _MOST_BANDS) -> list[tuple[float, Share]]:
    """Rows of like risk, in bands: each one's mean risk, and the share of cases found.

    The bands hold like variances rather than like numbers of rows, or a rare outcome's cases would share one.
    """
    levels, places = np.unique(risk, return_inverse=True)
    mass = np.bincount(places, sample.weights)
    band = np.arange(len(levels))
    if len(levels) > most:
        variance = mass * (levels * (1 - levels) + 1e-9)
        band = ((variance.cumsum() - variance) / variance.sum() * most).astype(int)
    return [
        (
            float(np.average(levels[band == b], weights=mass[band == b])),
            Share.among(sample, band[places] == b),
        )
        for b in np.unique(band)
    ]


def calibration(sample: Sample, risk: np.ndarray) -> Calibration:
    from scipy.special import logit
    from sklearn.linear_model import LogisticRegression  # slow to import

    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    levels, places = np.unique(risk, return_inverse=True)
    mass, hits = np.bincount(places, weights), np.bincount(places, weights * sample.positive)
    slope = np.nan
    if len(levels) > 1 and sample.rarer_class:
        odds = np.tile(logit(np.clip(levels, 1e-9, 1 - 1e-9)), 2)[:, None]
        classes, counts = np.repeat([1, 0], len(levels)), np.maximum(np.append(hits, mass - hits), 0)
        slope = LogisticRegression(C=1e12, tol=1e-10).fit(odds, classes, counts / mass.mean()).coef_[0, 0]
    brier = np.average((risk - sample.positive) ** 2, weights=weights)
    return Calibration(
        risk_bands(sample, risk), float(hits.sum() / (levels @ mass)), float(slope), float(brier)
    )


def _placements(sample: Sample, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """The AUROC, and each row's part in its error."""
    positive, weights = sample.positive, np.ones(len(sample)) if sample.weights is None else sample.weights
    shares = weights / np.where(positive, weights[positive].sum(), weights[~positive].sum())
    places = np.unique(scores, return_inverse=True)[1]
    cases, others = (np.bincount(places, shares * rows) for rows in (positive, ~positive))
    beaten, beating = others.cumsum() - others / 2, 1 - cases.cumsum() + cases / 2
    value = float(cases @ beaten)
    return value, shares * (np.where(positive, beaten[places], beating[places]) - value)


def _variance(sample: Sample, influence: np.ndarray) -> float:
    if sample.groups is None:
        parts = [influence[sample.positive], influence[~sample.positive]]
    else:
        parts = [np.bincount(np.unique(sample.groups, return_inverse=True)[1], influence)]
    return float(sum(part @ part * len(part) / max(len(part) - 1, 1) for part in parts))
