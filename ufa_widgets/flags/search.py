"""The Univariate Flagging Algorithm's search, on many variables at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.rules.decimals import shortest_decimal
from ufa_widgets.tables.frames import in_batches
from ufa_widgets.tables.rows.table import Table

from .options import SearchOptions

# The search starts this many values in from each end, as in the paper.
_OUTERMOST = 5
_DUST = 1e-6  # of a row, left by adding up weights


class GivenTail(NamedTuple):
    """A tail that the search did not choose, by the fields of `Thresholds`."""

    threshold: float = np.nan
    support: int = 0
    rate: float = 0.0
    tested_support: float = 0.0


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
    # The numbers of rows that a test counts on: with weights, the effective sizes.
    tested_support: np.ndarray
    baseline_support: np.ndarray
    freedom: np.ndarray  # Welch's degrees of freedom; infinite for two classes

    def joined(self, other: Thresholds) -> Thresholds:
        arrays = (
            np.vstack([getattr(self, part.name), getattr(other, part.name)]) for part in fields(self)[1:]
        )
        return Thresholds(self.names + other.names, *arrays)

    def of_variable(self, index: int) -> Thresholds:
        arrays = (getattr(self, part.name)[[index]] for part in fields(self)[1:])
        return Thresholds([self.names[index]], *arrays)

    def moved(self, tails: dict[tuple[int, Side], GivenTail]) -> Thresholds:
        """With other tails in these places, each against the same mid-range and for two classes."""
        moved = replace(self, **{name: getattr(self, name).copy() for name in (*GivenTail._fields, "z")})
        for place, tail in tails.items():
            for name, figure in tail._asdict().items():
                getattr(moved, name)[place] = figure
            n1, n0 = moved.tested_support[place], self.baseline_support[place]
            moved.z[place] = proportion_z(tail.rate * n1, n1, self.baseline_rate[place] * n0, n0)
        return moved

    def condition(self, index: int, side: Side) -> Condition | None:
        value = float(self.threshold[index, side])
        return None if np.isnan(value) else Condition(self.names[index], side.comparison(), value)


def search_thresholds(
    table: Table,
    names: Sequence[str],
    y: np.ndarray,
    options: SearchOptions | None = None,
    *,
    rows: np.ndarray | slice = slice(None),
    repeats: np.ndarray | None = None,
) -> Thresholds:
    """Search the named columns. `y` is Boolean for a binary outcome and float for a continuous one."""
    y, repeats = y[rows], None if repeats is None else repeats[rows]
    batches = [
        Tails(table.matrix(batch)[:, rows], options, repeats).best(y)
        for batch in in_batches(list(names), max(len(table), 200))
    ] or [Tails(np.empty((0, len(y))), options).best(y)]
    arrays = (np.concatenate([batch[i] for batch in batches]) for i in range(len(fields(Thresholds)) - 1))
    return Thresholds(list(names), *arrays)


class Tails:
    """The candidate tails of some variables. They do not depend on the outcome, so shuffles reuse them.

    Each tail, and each baseline, is a range of positions in the variable's sorted values.
    With `repeats`, the search runs as if each row stood there that many times. They are the same
    for every variable, or have the shape of `matrix`.
    """

    def __init__(
        self, matrix: np.ndarray, options: SearchOptions | None = None, repeats: np.ndarray | None = None
    ) -> None:
        options = options or SearchOptions()
        gaps = np.isnan(matrix)
        self.present = matrix.shape[1] - gaps.sum(axis=1, keepdims=True)
        sortable = np.where(gaps, np.inf, finite_range(matrix))
        self.order = np.argsort(sortable, axis=1)
        self.sorted = np.take_along_axis(sortable, self.order, axis=1)
        self.sorted[self.present[:, 0] == 0] = 0
        self._repeats = repeats
        self._mass_before = None if repeats is None else self._running(repeats)
        self._mass = self._mass_below(self.present)
        first_quartile, median, third_quartile = (self._quantile(share) for share in (0.25, 0.5, 0.75))
        lowest = np.minimum(self._value_at(np.full_like(self.present, _OUTERMOST - 1)), median)
        highest = np.maximum(self._value_at(self._mass - _OUTERMOST), median)
        if isinstance(candidates := options.candidates, str):
            lower, upper = np.clip(self.sorted, lowest, median), np.clip(self.sorted, median, highest)
        else:
            lower, upper = _evenly(lowest, median, candidates), _evenly(median, highest, candidates)
        ends = self._rank(np.hstack([first_quartile, lower]), "left")
        starts = self._rank(np.hstack([third_quartile, upper]), "right")
        self.baseline = ends[:, :1], starts[:, :1]
        self.edges = np.stack([ends[:, 1:], starts[:, 1:]], axis=1)
        self.rows = np.stack([ends[:, 1:], self.present - starts[:, 1:]], axis=1)
        ends, starts = self._mass_below(ends), self._mass_below(starts)
        self.sizes = np.stack([ends[:, 1:], self._mass - starts[:, 1:]], axis=1)
        self.baseline_size = (starts[:, :1] - ends[:, :1])[:, :, None]
        self.valid = (self.sizes >= options.min_support - _DUST) & (self.baseline_size > 0)

    def statistics(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each tail's z and mean outcome, and each baseline's mean outcome."""
        n1, n0 = self.sizes, self.baseline_size
        centre = 0.0 if y.dtype == bool else float(y.mean())
        tail, baseline = self._sums(y - centre if centre else y)
        means = [total / np.where(size > 0, size, 1) for total, size in ((tail, n1), (baseline, n0))]
        if y.dtype == bool:
            z = proportion_z(tail, n1, baseline, n0)
        else:
            # The floor keeps z finite where both groups are constant.
            variance = np.maximum(np.add(*self._variances_of_means(y)), 1e-12 * y.var() + 1e-300)
            z = (means[0] - means[1]) / np.sqrt(variance)
        return np.where(self.valid, z, 0), centre + means[0], centre + means[1]

    def tested_z(self, y: np.ndarray) -> np.ndarray:
        """Each tail's z on the effective numbers of rows."""
        z, rate, baseline_rate = self.statistics(y)
        if self._repeats is None:
            return z
        n1, n0 = self._effective_sizes()
        return np.where(self.valid, proportion_z(rate * n1, n1, baseline_rate * n0, n0), 0)

    def best(self, y: np.ndarray) -> tuple[np.ndarray, ...]:
        """The arrays of `Thresholds`, in its order."""
        z, rate, baseline_rate = self.statistics(y)
        strength = np.abs(z) if self._repeats is None else np.abs(z).round(9)  # rounding must not break a tie
        winner = np.where(self.valid, strength, -1).argmax(axis=2)[:, :, None]

        def winning(values: np.ndarray) -> np.ndarray:
            return np.take_along_axis(np.broadcast_to(values, self.valid.shape), winner, axis=2)[:, :, 0]

        edge, found = winning(self.edges), self.valid.any(axis=2)
        is_below = np.broadcast_to([True, False], edge.shape)
        threshold = np.full(edge.shape, np.nan)
        threshold[found] = shortest_decimal(self._at(edge - 1)[found], self._at(edge)[found], is_below[found])
        tried = (self.valid & (np.diff(self.edges, axis=2, prepend=-1) != 0)).sum(axis=2)
        z = winning(z if self._repeats is None else self.tested_z(y))
        rate, baseline_rate = winning(rate), winning(baseline_rate)
        n1, n0 = map(winning, self._effective_sizes())
        freedom = np.full(edge.shape, np.inf)
        if y.dtype != bool:
            v1, v0 = map(winning, self._variances_of_means(y))
            freedom = welch_freedom(v1, n1, v0, n0)
        return threshold, winning(self.rows) * found, rate, baseline_rate, z, tried, n1, n0, freedom

    def _effective_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        if self._repeats is None:
            return self.sizes.astype(float), self.baseline_size.astype(float)
        tail, baseline = (np.maximum(squares, 1e-300) for squares in self._sums(self._repeats))
        return self.sizes**2 / tail, self.baseline_size**2 / baseline

    def _variances_of_means(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (tail, baseline), (tail_squares, baseline_squares) = (self._sums((y - y.mean()) ** p) for p in (1, 2))
        return (
            variance_of_mean(tail, tail_squares, self.sizes),
            variance_of_mean(baseline, baseline_squares, self.baseline_size),
        )

    def _sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        running = self._running(values if self._repeats is None else values * self._repeats)

        def upto(positions: np.ndarray) -> np.ndarray:
            return np.take_along_axis(running, positions, axis=1)

        tails = [upto(self.edges[:, Side.BELOW]), upto(self.present) - upto(self.edges[:, Side.ABOVE])]
        return np.stack(tails, axis=1), (upto(self.baseline[1]) - upto(self.baseline[0]))[:, :, None]

    def _running(self, values: np.ndarray) -> np.ndarray:
        running = np.zeros((len(self.order), self.order.shape[1] + 1))
        ordered = values[self.order] if values.ndim == 1 else np.take_along_axis(values, self.order, axis=1)
        np.cumsum(ordered, axis=1, out=running[:, 1:])
        return running

    def _mass_below(self, positions: np.ndarray) -> np.ndarray:
        if self._mass_before is None:
            return positions
        return np.take_along_axis(self._mass_before, positions, axis=1)

    def _value_at(self, places: np.ndarray) -> np.ndarray:
        """`places` count the repeated rows, from 0."""
        if self._mass_before is not None:
            pairs = zip(self._mass_before, places + _DUST, strict=True)
            found = [mass.searchsorted(place, "right") - 1 for mass, place in pairs]
            places = np.array(found, dtype=int).reshape(places.shape)
        return self._at(places)

    def _at(self, positions: np.ndarray) -> np.ndarray:
        return np.take_along_axis(self.sorted, np.clip(positions, 0, np.maximum(self.present - 1, 0)), axis=1)

    def _quantile(self, share: float) -> np.ndarray:
        position = share * (self._mass - 1)
        below = np.floor(position).astype(int)
        low, high, weight = self._value_at(below), self._value_at(below + 1), position - below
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


def welch_freedom(v1: np.ndarray, n1: np.ndarray, v0: np.ndarray, n0: np.ndarray) -> np.ndarray:
    """From the variances of two means and their numbers of rows."""
    with np.errstate(all="ignore"):
        share = v1 / (v1 + v0)
        freedom = 1 / (share**2 / np.maximum(n1 - 1, 1) + (1 - share) ** 2 / np.maximum(n0 - 1, 1))
    return np.where(np.isfinite(freedom), freedom, np.maximum(np.minimum(n1, n0) - 1, 1))


def finite_range(matrix: np.ndarray) -> np.ndarray:
    """Infinities moved to their variable's largest or smallest finite value, so that every cut is finite."""
    infinite = np.isinf(matrix)
    if not infinite.any():
        return matrix
    finite = np.where(infinite, np.nan, matrix)
    ends = [np.nan_to_num(extreme.reduce(finite, axis=-1, keepdims=True)) for extreme in (np.fmin, np.fmax)]
    return np.clip(matrix, *ends)


def _evenly(start: np.ndarray, stop: np.ndarray, segments: int) -> np.ndarray:
    points = np.arange(segments + 1) * ((stop - start) / segments) + start
    points[:, -1:] = stop
    return points


def variance_of_mean(total: np.ndarray, squares: np.ndarray, size: np.ndarray) -> np.ndarray:
    size = np.maximum(size, 1)
    return np.maximum(squares - total**2 / size, 0) / np.maximum(size - 1, 1) / size
