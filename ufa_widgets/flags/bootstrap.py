"""How far a threshold would move in another sample of the same size."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ufa_widgets.checkpoints import Checkpoint, carry_on

from .options import SearchOptions
from .search import Tails, finite_range

_ENDS = (0.05, 0.95)
# Beyond this many distinct values, neighbours share a bin, so the work stops growing with the rows.
_MOST_BINS = 600
_COUNTS_AT_ONCE = 100_000


def threshold_intervals(
    values: np.ndarray,
    y: np.ndarray,
    options: SearchOptions | None = None,
    *,
    resamples: int = 200,
    checkpoint: Checkpoint = carry_on,
) -> np.ndarray:
    """The 90% bootstrap interval of one variable's thresholds, with the shape (2 sides, 2 ends).

    A side is NaN unless at least half of the resamples have a valid tail there. The seed is fixed.
    """
    present = ~np.isnan(values)
    if not present.any():
        return np.full((2, 2), np.nan)
    values, y = finite_range(values[present]), y[present]
    pairs = pd.DataFrame({"value": _binned(values) if y.dtype == bool else values, "y": y})
    kinds = pairs.groupby(["value", "y"], as_index=False).size()
    generator, at_once = np.random.default_rng(0), max(_COUNTS_AT_ONCE // len(kinds), 1)
    found = []
    for done in range(0, resamples, at_once):
        checkpoint()
        # Drawing rows with replacement is drawing how often each pair of a value and an outcome occurs.
        drawn = generator.multinomial(len(y), kinds["size"] / len(y), min(at_once, resamples - done))
        matrix = np.broadcast_to(kinds["value"].to_numpy(), drawn.shape)
        tails = Tails(matrix, options, drawn)
        found.append(tails.best(kinds["y"].to_numpy())[0])
    return np.array([_interval(side) for side in np.concatenate(found).T])


def _interval(drawn: np.ndarray) -> np.ndarray:
    valid = drawn[~np.isnan(drawn)]
    # Ends that were drawn, not interpolated, stay short decimals.
    return np.quantile(valid, _ENDS, method="nearest") if 2 * len(valid) >= len(drawn) else np.full(2, np.nan)


def _binned(values: np.ndarray) -> np.ndarray:
    """Each value as the lowest of its bin. Bins are finest at the two ends, where the search starts."""
    distinct = np.unique(values)
    if len(distinct) <= _MOST_BINS:
        return values
    outer = np.geomspace(1, len(distinct) / 2, _MOST_BINS // 4).astype(int)
    even = np.linspace(0, len(distinct) - 1, _MOST_BINS // 2).astype(int)
    starts = np.unique(distinct[np.concatenate([outer, even, -outer])])
    return starts[starts.searchsorted(values, "right") - 1]
