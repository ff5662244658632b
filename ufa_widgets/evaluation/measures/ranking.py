"""How well a score ranks the rows, and whether its risks come true."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ufa_widgets.tables.rows.sample import Sample

from .figures import Estimate, Share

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
    places, levels = pd.factorize(risk, sort=True)
    mass = np.bincount(places, sample.weights)
    band = np.arange(len(levels))
    if len(levels) > most:
        variance = mass * (levels * (1 - levels) + 1e-9)
        band = ((variance.cumsum() - variance) / variance.sum() * most).astype(int)
    of_rows = band.astype(np.int16)[places]
    return [
        (
            float(np.average(levels[band == b], weights=mass[band == b])),
            Share.among(sample, of_rows == b),
        )
        for b in np.unique(band)
    ]


def calibration(sample: Sample, risk: np.ndarray) -> Calibration:
    from scipy.special import logit
    from sklearn.linear_model import LogisticRegression  # slow to import

    places, levels = pd.factorize(risk, sort=True)
    others, hits = _by_class(sample, 2 * places + sample.positive, len(levels))
    mass = others + hits
    slope = np.nan
    if len(levels) > 1 and sample.rarer_class:
        odds = np.tile(logit(np.clip(levels, 1e-9, 1 - 1e-9)), 2)[:, None]
        classes, counts = np.repeat([1, 0], len(levels)), np.append(hits, others)
        slope = LogisticRegression(C=1e12, tol=1e-10).fit(odds, classes, counts / mass.mean()).coef_[0, 0]
    brier = (hits @ (1 - levels) ** 2 + others @ levels**2) / mass.sum()
    return Calibration(
        risk_bands(sample, risk), float(hits.sum() / (levels @ mass)), float(slope), float(brier)
    )


def _by_class(sample: Sample, cells: np.ndarray, levels: int) -> np.ndarray:
    """The others' and the cases' mass at each level. A row's cell is twice its level, plus 1 for a case."""
    return np.bincount(cells, sample.weights, 2 * levels).reshape(levels, 2).T


def _placements(sample: Sample, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """The AUROC, and each row's part in its error."""
    places, levels = pd.factorize(scores, sort=True)
    cells = 2 * places + sample.positive
    masses = _by_class(sample, cells, len(levels))
    totals = masses.sum(axis=1)
    others, cases = masses / totals[:, None]
    beaten, beating = others.cumsum() - others / 2, 1 - cases.cumsum() + cases / 2
    value = float(cases @ beaten)
    influence = ((np.column_stack([beating, beaten]) - value) / totals).ravel()[cells]
    return value, influence if sample.weights is None else influence * sample.weights


def _variance(sample: Sample, influence: np.ndarray) -> float:
    if sample.groups is not None:
        sums = np.bincount(np.unique(sample.groups, return_inverse=True)[1], influence)
        return float(sums @ sums * len(sums) / max(len(sums) - 1, 1))
    cases = np.count_nonzero(sample.positive)
    sizes = np.array([len(sample) - cases, cases])
    return float(np.bincount(sample.positive, influence**2, 2) @ (sizes / np.maximum(sizes - 1, 1)))
