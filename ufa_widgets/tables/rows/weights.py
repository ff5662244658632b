"""What row weights mean: counts of identical rows where they can be, and otherwise amounts."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.tables.columns.numbers import column_numbers
from ufa_widgets.tables.frames import to_pandas

_MOST_REPEATS = 1e6


def checked_weights(name: str, weights: Any, rows: int) -> np.ndarray:
    """One number for each row, from 0 up. A single number stands for every row."""
    weights = to_pandas(weights)
    given = weights if isinstance(weights, pd.Series) else np.asarray(weights)
    if given.ndim and given.shape != (rows,):
        raise TableError(
            f"{name} has the shape {given.shape}, and there are {rows:,} rows. Give one weight a row."
        )
    values = column_numbers(pd.Series(given if given.ndim else np.full(rows, given)))
    for faulty, problem in ((~np.isfinite(values), "missing or no finite number"), (values < 0, "negative")):
        if faulty.any():
            raise TableError(
                f"{name} is {problem} in {np.count_nonzero(faulty):,} of {rows:,} rows, first in row "
                f"{faulty.argmax() + 1:,}. Give each row a weight from 0 up; 0 leaves it out."
            )
    if not values.any():
        raise TableError(f"{name} is zero in every row. Give some rows a weight above zero.")
    return values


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


def effective_in_groups(hits: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> float:
    """From how much the groups differ, after Korn and Graubard. At worst, a group counts as one row."""
    from scipy.special import ndtri, stdtrit  # slow to import, and only a split by group needs it

    share = min(1.0, float(weights @ hits / weights.sum()))
    sizes = np.bincount(groups, weights)
    count, least, most = np.count_nonzero(sizes), effective_size(sizes), effective_size(weights)
    if count < 2 or not 0 < share < 1:
        return least
    residuals = np.bincount(groups, weights * (hits - share)) / sizes.sum()
    variance = count / (count - 1) * (residuals @ residuals) * (stdtrit(count - 1, 0.975) / ndtri(0.975)) ** 2
    return float(np.clip(share * (1 - share) / max(variance, 1e-300), least, most))
