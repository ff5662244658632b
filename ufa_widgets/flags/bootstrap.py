"""How far a threshold would move in another sample of the same size."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ufa_widgets.rules.decimals import shortest_decimal

from .options import SearchOptions
from .search import OUTERMOST, Tails, evenly, finite_range, proportion_z

_ENDS = (0.05, 0.95)
# Beyond this many distinct values, neighbours share a bin, so the work stops growing with the rows.
_MOST_BINS = 600
_SINGLE_AT_EACH_END = 30
_RESAMPLES_AT_ONCE = 100


def threshold_intervals(
    values: np.ndarray,
    positive: np.ndarray,
    *,
    resamples: int = 200,
    checkpoint: Callable[[], None] = lambda: None,
) -> np.ndarray:
    """The 90% bootstrap interval of one variable's thresholds, with the shape (2 sides, 2 ends).

    A side is NaN unless at least half of the resamples have a valid tail there. The seed is fixed.
    """
    values = np.asarray(values, dtype=np.float64)
    present = ~np.isnan(values)
    if not present.any():
        return np.full((2, 2), np.nan)
    lowest, highest, counts = _bins(finite_range(values[present]), np.asarray(positive, dtype=bool)[present])
    generator, rows = np.random.default_rng(0), int(counts.sum())
    found = []
    for done in range(0, resamples, _RESAMPLES_AT_ONCE):
        checkpoint()
        # Drawing rows with replacement is drawing how many fall in each bin and class.
        size = min(_RESAMPLES_AT_ONCE, resamples - done)
        drawn = generator.multinomial(rows, counts.ravel() / rows, size).reshape(size, *counts.shape)
        found.append(_best_thresholds(lowest, highest, drawn))
    return _interval(np.concatenate(found))


def intervals_by_rows(
    matrix: np.ndarray, y: np.ndarray, options: SearchOptions, resamples: int
) -> np.ndarray:
    """The same for many variables, any outcome and any options, by repeating the whole search."""
    generator = np.random.default_rng(0)
    found = np.empty((len(matrix), resamples, 2))
    for index in range(resamples):
        rows = generator.integers(len(y), size=len(y))
        found[:, index] = Tails(matrix[:, rows], options.candidates, options.min_support).best(y[rows])[0]
    return np.array([_interval(thresholds) for thresholds in found])


def _interval(thresholds: np.ndarray) -> np.ndarray:
    interval = np.full((2, 2), np.nan)
    for side, drawn in enumerate(thresholds.T):
        valid = drawn[~np.isnan(drawn)]
        if 2 * len(valid) >= len(drawn):
            # Ends that were drawn, not interpolated, stay short decimals.
            interval[side] = np.quantile(valid, _ENDS, method="nearest")
    return interval


def _bins(values: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each bin's lowest and highest value, and the negatives and positives in each."""
    ordered = np.sort(values)
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    if len(starts) > _MOST_BINS:
        # Fine in rank for the quartiles, fine in value for the candidates, and exact where the search starts.
        steps = _MOST_BINS // 2 - _SINGLE_AT_EACH_END
        median = ordered[len(ordered) // 2]
        marks = [
            ordered[starts[:_SINGLE_AT_EACH_END]],
            ordered[starts[-_SINGLE_AT_EACH_END:]],
            ordered[np.linspace(0, len(ordered) - 1, steps).astype(int)],
            np.linspace(ordered[OUTERMOST - 1], median, steps // 2),
            np.linspace(median, ordered[-OUTERMOST], steps // 2),
        ]
        # A value that many rows share must end its bin as well as start it.
        tied = ordered[starts[np.diff(starts, append=len(ordered)) > len(ordered) / steps]]
        edges = np.append(
            ordered.searchsorted(np.concatenate([*marks, tied])), ordered.searchsorted(tied, "right")
        )
        starts = np.unique(edges[edges < len(ordered)])
    stops = np.append(starts[1:], len(ordered))
    hits = np.diff(np.sort(values[positive]).searchsorted(ordered[stops - 1], "right"), prepend=0)
    return ordered[starts], ordered[stops - 1], np.array([stops - starts - hits, hits])


def _best_thresholds(lowest: np.ndarray, highest: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """The default search on counts of the shape (resamples, 2 classes, bins)."""
    options = SearchOptions()
    before = np.pad(drawn.cumsum(axis=2), [(0, 0), (0, 0), (1, 0)])
    rows_before, hits_before = before.sum(axis=1), before[:, 1]
    rows, each = int(rows_before[0, -1]), np.arange(len(drawn))[:, None]
    centres = lowest / 2 + highest / 2

    def bin_at(ranks: np.ndarray) -> np.ndarray:
        return (rows_before[:, None, 1:] <= np.clip(ranks, 0, rows - 1)[..., None]).sum(axis=2)

    def value_at(rank: float) -> np.ndarray:
        low, high = np.hsplit(centres[bin_at(np.array([int(rank), int(rank) + 1]))], 2)
        return low + (high - low) * (rank % 1)

    first, median, third = (value_at(share * (rows - 1)) for share in (0.25, 0.5, 0.75))
    segments = int(options.candidates)
    ends = centres.searchsorted(evenly(np.minimum(value_at(OUTERMOST - 1), median), median, segments))
    starts = centres.searchsorted(
        evenly(median, np.maximum(value_at(rows - OUTERMOST), median), segments), "right"
    )
    middle = centres.searchsorted(first), centres.searchsorted(third, "right")

    def sums(running: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tails = np.stack([running[each, ends], running[:, -1:] - running[each, starts]], axis=1)
        return tails, (running[each, middle[1]] - running[each, middle[0]])[:, :, None]

    (sizes, baseline_size), (hits, baseline_hits) = sums(rows_before), sums(hits_before)
    valid = (sizes >= options.min_support) & (baseline_size > 0)
    strength = np.where(valid, np.abs(proportion_z(hits, sizes, baseline_hits, baseline_size)), -1)
    size = np.take_along_axis(sizes, strength.argmax(axis=2)[:, :, None], axis=2)[:, :, 0]
    is_below = np.broadcast_to([True, False], size.shape)
    edge, found = np.where(is_below, size, rows - size), valid.any(axis=2)
    thresholds = np.full(size.shape, np.nan)
    thresholds[found] = shortest_decimal(
        highest[bin_at(edge - 1)][found], lowest[bin_at(edge)][found], is_below[found]
    )
    return thresholds
