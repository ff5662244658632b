"""Whether a score's risks come true."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ufa_widgets.learning.logistic import fit_many, sigmoid
from ufa_widgets.tables.rows.sample import Sample

from .estimates import Z_95, Estimate, Share
from .ranking import by_level

_MOST_BANDS = 10


@dataclass(frozen=True)
class Calibration:
    """`bands` pairs a predicted risk with the share of cases found. `ratio` is cases found to cases expected,
    and `slope` that of a logistic fit to the predicted log odds. Both are 1 when the risks are right, and
    each is a number with a 95% `interval`.
    """

    bands: list[tuple[float, Share]]
    ratio: Estimate
    slope: Estimate
    brier: float


def calibration(sample: Sample, risk: np.ndarray) -> Calibration:
    levels, places, masses = by_level(sample, risk)
    brier = (masses[1] @ (1 - levels) ** 2 + masses[0] @ levels**2) / masses.sum()
    return Calibration(
        risk_bands(sample, risk),
        found_to_expected(sample, risk),
        _slope(sample, levels, places, masses),
        float(brier),
    )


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
        (float(np.average(levels[band == b], weights=mass[band == b])), Share.among(sample, of_rows == b))
        for b in np.unique(band)
    ]


def found_to_expected(sample: Sample, risk: np.ndarray) -> Estimate:
    """With the score interval of as many Poisson events as would give its variance."""
    if not (expected := sample.mass(risk) if sample.weights is not None else float(risk.sum())):
        return Estimate.unknown()
    ratio = sample.mass(sample.positive) / expected
    if not ratio:
        rows = sample.effective_rows(~sample.positive, sample.positive)
        return Estimate(0, (0, Z_95**2 * sample.mass() / (expected * rows)))
    spread = Z_95**2 * sample.variance((sample.positive - ratio * risk) / expected) / ratio**2
    reach = 1 + spread / 2 + math.sqrt(spread + spread**2 / 4)
    return Estimate(ratio, (ratio / reach, ratio * reach))


def _slope(sample: Sample, levels: np.ndarray, places: np.ndarray, masses: np.ndarray) -> Estimate:
    """With the sandwich variance, which holds with weights, with groups and for a wrong model."""
    from scipy.special import logit  # slow to import

    if len(levels) < 2 or not sample.rarer_class:
        return Estimate.unknown()
    others, cases = (np.flatnonzero(mass) for mass in masses)
    if others[-1] <= cases[0] or cases[-1] <= others[0]:  # no finite slope fits classes that do not overlap
        return Estimate(math.inf if others[-1] <= cases[0] else -math.inf, (-math.inf, math.inf))
    design = np.column_stack([np.ones(len(levels)), logit(np.clip(levels, 1e-9, 1 - 1e-9))])
    mass, ridge = masses.sum(axis=0), 1e-12 * masses.sum() * np.eye(2)
    start = np.array([logit(np.clip(sample.base_rate, 1e-9, 1 - 1e-9)), 0])
    fitted = fit_many(design, mass, masses[1] @ design, ridge, start).coefficients
    fits = sigmoid(design @ fitted)
    leverage = design @ np.linalg.pinv(design.T * (mass * fits * (1 - fits)) @ design)[1]
    rarer = min(map(sample.count, (sample.positive, ~sample.positive)))
    variance = sample.variance(leverage[places] * (sample.positive - fits[places]))
    return Estimate.normal(float(fitted[1]), variance * (rarer + 2) / rarer)
