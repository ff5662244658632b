"""Many small logistic fits at once, on rows that are pooled by the items that they meet."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ufa_widgets.rules.evaluator import patterns

_MOST_STEPS, _LONGEST_STEP, _CLOSE = 50, 2.0, 1e-3


class Fits(NamedTuple):
    """For each fit, its coefficients and its loss: the negative log likelihood, with the prior's part."""

    coefficients: np.ndarray
    loss: np.ndarray


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def fit_many(
    design: np.ndarray, mass: np.ndarray, hits: np.ndarray, precision: np.ndarray, start: np.ndarray
) -> Fits:
    """Newton's method. A library's call costs more than all of these fits together.

    `design` is (fits, pools, terms) and `mass` (fits, pools). `hits` is (fits, terms): each term summed over
    the cases, which is all that the likelihood needs of the outcome. `precision` is the normal prior's.
    """
    coefficients, transposed = start[..., None], design.swapaxes(-1, -2)
    mass, hits = mass[..., None], hits[..., None]
    for _ in range(_MOST_STEPS):
        risk = sigmoid(design @ coefficients)
        gradient = hits - transposed @ (mass * risk) - precision @ coefficients
        step = np.linalg.solve(transposed @ (design * (mass * risk * (1 - risk))) + precision, gradient)
        length = np.abs(step).max(axis=-2, keepdims=True)
        coefficients = coefficients + step / np.maximum(length / _LONGEST_STEP, 1)
        if length.max() < _CLOSE:
            break
    prior = (coefficients * (precision @ coefficients / 2 - hits)).sum(axis=(-1, -2))
    loss = (mass * np.logaddexp(0, design @ coefficients)).sum(axis=(-1, -2)) + prior
    return Fits(coefficients[..., 0], loss)


def pooled(met: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From a Boolean for each item and row: each row's pool, and a 0 or 1 for each pool and item."""
    codes = patterns(met)
    if 2 ** len(met) > len(codes):
        _, examples, pools = np.unique(codes, return_index=True, return_inverse=True)
        return pools, met[:, examples].T.astype(float)
    occurs = np.bincount(codes) > 0
    distinct = np.flatnonzero(occurs)
    return (occurs.cumsum() - 1)[codes], (distinct[:, None] >> np.arange(len(met)) & 1).astype(float)
