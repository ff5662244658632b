"""The Univariate Flagging Algorithm's search, on many variables at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..rules.conditions import Condition, Side
from ..rules.decimals import shortest_decimal
from ..tables.frames import in_batches
from ..tables.table import Table

# The search starts this many values in from each end, as in the paper.
OUTERMOST = 5


@dataclass(frozen=True)
class Thresholds:
    """The best tail on each side of each variable. Arrays have the shape (variables, 2).

    A side with no valid tail has a NaN threshold and a z of 0.
    """

    names: list[str]
    threshold: np.ndarray
    support: np.ndarray
    rate: np.ndarray
    baseline_rate: np.ndarray
    z: np.ndarray
    tails_tried: np.ndarray
    baseline_support: np.ndarray

    def condition(self, index: int, side: Side) -> Condition | None:
        value = float(self.threshold[index, side])
        return None if np.isnan(value) else Condition(self.names[index], side.comparison(), value)


def search_thresholds(
    table: Table,
    names: Sequence[str],
    y: np.ndarray,
    *,
    candidates: int | str = 50,
    min_support: int = 5,
    rows: np.ndarray | slice = slice(None),
) -> Thresholds:
    """Search the named columns. `y` is Boolean for a binary outcome and float for a continuous one."""
    y = y[rows]
    batches = [
        Tails(table.matrix(batch)[:, rows], candidates, min_support).best(y)
        for batch in in_batches(list(names), max(len(table), 200))
    ] or [Tails(np.empty((0, len(y))), candidates, min_support).best(y)]
    arrays = (np.concatenate([batch[i] for batch in batches]) for i in range(len(fields(Thresholds)) - 1))
    return Thresholds(list(names), *arrays)


class Tails:
    """The candidate tails of some variables. They do not depend on the outcome, so shuffles reuse them.

    Each tail, and each baseline, is a range of positions in the variable's sorted values.
    """

    def __init__(self, matrix: np.ndarray, candidates: int | str = 50, min_support: int = 5) -> None:
        gaps = np.isnan(matrix)
        self.present = matrix.shape[1] - gaps.sum(axis=1, keepdims=True)
        sortable = np.where(gaps, np.inf, finite_range(matrix))
        self.order = np.argsort(sortable, axis=1)
        self.sorted = np.take_along_axis(sortable, self.order, axis=1)
        self.sorted[self.present[:, 0] == 0] = 0
        first_quartile, median, third_quartile = (self._quantile(share) for share in (0.25, 0.5, 0.75))
        lowest = np.minimum(self._at(np.full_like(self.present, OUTERMOST - 1)), median)
        highest = np.maximum(self._at(self.present - OUTERMOST), median)
        if isinstance(candidates, str):
            lower, upper = np.clip(self.sorted, lowest, median), np.clip(self.sorted, median, highest)
        else:
            lower, upper = evenly(lowest, median, candidates), evenly(median, highest, candidates)
        ends = self._rank(np.hstack([first_quartile, lower]), "left")
        starts = self._rank(np.hstack([third_quartile, upper]), "right")
        self.baseline = ends[:, :1], starts[:, :1]
        self.edges = np.stack([ends[:, 1:], starts[:, 1:]], axis=1)
        self.sizes = np.stack([ends[:, 1:], self.present - starts[:, 1:]], axis=1)
        self.baseline_size = (starts[:, :1] - ends[:, :1])[:, :, None]
        self.valid = (self.sizes >= min_support) & (self.baseline_size > 0)

    def statistics(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each tail's z and mean outcome, and each baseline's mean outcome."""
        n1, n0 = self.sizes, self.baseline_size
        if y.dtype == bool:
            tail, baseline = self._sums(y)
            z = proportion_z(tail, n1, baseline, n0)
            centre = 0.0
        else:
            centre = float(y.mean())
            (tail, baseline), (tail_squares, baseline_squares) = (
                self._sums(y - centre),
                self._sums((y - centre) ** 2),
            )
            error = _variance_of_mean(tail, tail_squares, n1) + _variance_of_mean(
                baseline, baseline_squares, n0
            )
            # The floor keeps z finite where both groups are constant.
            error = np.sqrt(np.maximum(error, 1e-12 * y.var() + 1e-300))
            z = (tail / np.maximum(n1, 1) - baseline / np.maximum(n0, 1)) / error
        return (
            np.where(self.valid, z, 0),
            centre + tail / np.maximum(n1, 1),
            centre + baseline / np.maximum(n0, 1),
        )

    def best(self, y: np.ndarray) -> tuple[np.ndarray, ...]:
        """The arrays of `Thresholds`, in its order."""
        z, rate, baseline_rate = self.statistics(y)
        winner = np.where(self.valid, np.abs(z), -1).argmax(axis=2)[:, :, None]
        edge, support, rate, z = (
            np.take_along_axis(a, winner, axis=2)[:, :, 0] for a in (self.edges, self.sizes, rate, z)
        )
        found = self.valid.any(axis=2)
        is_below = np.broadcast_to([True, False], edge.shape)
        threshold = np.full(edge.shape, np.nan)
        threshold[found] = shortest_decimal(self._at(edge - 1)[found], self._at(edge)[found], is_below[found])
        distinct = self.valid & (np.diff(self.edges, axis=2, prepend=-1) != 0)
        baseline_rate = np.broadcast_to(baseline_rate[:, :, 0], edge.shape)
        support, middle = (
            np.where(found, support, 0),
            np.broadcast_to(self.baseline_size[:, :, 0], edge.shape),
        )
        return threshold, support, rate, baseline_rate, z, distinct.sum(axis=2), middle

    def _sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        running = np.zeros((len(self.order), self.order.shape[1] + 1))
        np.cumsum(values[self.order], axis=1, out=running[:, 1:])

        def upto(positions: np.ndarray) -> np.ndarray:
            return np.take_along_axis(running, positions, axis=1)

        tails = [upto(self.edges[:, Side.BELOW]), upto(self.present) - upto(self.edges[:, Side.ABOVE])]
        return np.stack(tails, axis=1), (upto(self.baseline[1]) - upto(self.baseline[0]))[:, :, None]

    def _at(self, positions: np.ndarray) -> np.ndarray:
        return np.take_along_axis(self.sorted, np.clip(positions, 0, np.maximum(self.present - 1, 0)), axis=1)

    def _quantile(self, share: float) -> np.ndarray:
        position = share * (self.present - 1)
        below = np.floor(position).astype(int)
        low, high, weight = self._at(below), self._at(below + 1), position - below
        return np.where(weight < 0.5, low + (high - low) * weight, high - (high - low) * (1 - weight))

    def _rank(self, points: np.ndarray, side: str) -> np.ndarray:
        ranks = np.empty(points.shape, dtype=np.int64)
        for index, values in enumerate(self.sorted):
            ranks[index] = values.searchsorted(points[index], side)
        return np.minimum(ranks, self.present)


def proportion_z(
    hits: np.ndarray, size: np.ndarray, baseline_hits: np.ndarray, baseline_size: np.ndarray
) -> np.ndarray:
    """The pooled two-proportion statistic; 0 where it is undefined."""
    with np.errstate(all="ignore"):
        pooled = (hits + baseline_hits) / (size + baseline_size)
        error = np.sqrt(pooled * (1 - pooled) * (1 / size + 1 / baseline_size))
        z = (hits / size - baseline_hits / baseline_size) / error
    return np.where(np.isfinite(z), z, 0.0)


def finite_range(matrix: np.ndarray) -> np.ndarray:
    """Infinities moved to their variable's largest or smallest finite value, so that every cut is finite."""
    infinite = np.isinf(matrix)
    if not infinite.any():
        return matrix
    finite = np.where(infinite, np.nan, matrix)
    ends = [np.nan_to_num(extreme.reduce(finite, axis=-1, keepdims=True)) for extreme in (np.fmin, np.fmax)]
    return np.clip(matrix, *ends)


def evenly(start: np.ndarray, stop: np.ndarray, segments: int) -> np.ndarray:
    points = np.arange(segments + 1) * ((stop - start) / segments) + start
    points[:, -1:] = stop
    return points


def _variance_of_mean(total: np.ndarray, squares: np.ndarray, size: np.ndarray) -> np.ndarray:
    size = np.maximum(size, 1)
    return np.maximum(squares - total**2 / size, 0) / np.maximum(size - 1, 1) / size
