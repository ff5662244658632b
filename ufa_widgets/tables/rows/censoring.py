"""Weights that make up for the rows whose follow-up ended before the horizon."""

from __future__ import annotations

import numpy as np

# A horizon needs this many rows that are still followed at it, or a tenth of a small set.
_FEWEST_AT_RISK = 10


def still_followed(
    times: np.ndarray, has_ended: np.ndarray, weights: np.ndarray | None, horizon: float
) -> np.ndarray:
    """For each row, the chance of being uncensored just before its event or the horizon, by Kaplan and Meier.

    `has_ended` marks an event of any kind. At one time, events come before censoring, so that weighting by
    the inverse gives exactly Kaplan and Meier's risk, or Aalen and Johansen's.
    """
    distinct, places = np.unique(np.minimum(times, horizon), return_inverse=True)
    mass = np.ones(len(times)) if weights is None else weights
    leaving, lost = np.bincount(places, mass), np.bincount(places, mass * ~has_ended)
    later = np.append(leaving[::-1].cumsum()[::-1][1:], 0)
    staying = np.divide(later, later + lost, out=np.ones(len(distinct)), where=later + lost > 0)
    return np.append(1.0, staying[:-1].cumprod())[places]


def longest_horizon(times: np.ndarray) -> float:
    needed = min(_FEWEST_AT_RISK, max(1, len(times) // 10))
    return float(np.partition(times, -needed)[-needed]) if len(times) else 0.0
