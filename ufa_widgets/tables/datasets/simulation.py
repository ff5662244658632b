"""What the simulated tables share: a random stream, measurement, gaps and a noisy outcome."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


def stream(seed: int) -> np.random.RandomState:
    """NumPy keeps this generator's numbers the same in every release, and the lessons quote their results."""
    return np.random.RandomState(seed)


def measured(values: ArrayLike, low: float, high: float, decimals: int = 0) -> NDArray:
    """Within the instrument's range and at its precision. Adding zero turns -0.0 into 0.0."""
    rounded = np.clip(np.asarray(values, dtype=float), low, high).round(decimals) + 0.0
    return rounded if decimals > 0 else rounded.astype(np.int64)


def yes_or_no(holds: ArrayLike) -> list[str]:
    return np.where(holds, "yes", "no").tolist()


def outcome(
    random: np.random.RandomState, under_a_rule: ArrayLike, *, rate: float, otherwise: float
) -> list[str]:
    """Chance depends on the true rules alone, so no model can do better than they do."""
    chance = np.where(under_a_rule, rate, otherwise)
    return yes_or_no(random.uniform(size=len(chance)) < chance)


def with_gaps(
    random: np.random.RandomState, frame: pd.DataFrame, shares: Mapping[str, float]
) -> pd.DataFrame:
    """Blank cells at random. The outcome is drawn first, so a gap can hide its cause."""
    return frame.assign(
        **{name: frame[name].mask(random.uniform(size=len(frame)) < share) for name, share in shares.items()}
    )
