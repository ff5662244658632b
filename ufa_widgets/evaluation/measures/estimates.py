"""A share, or any other figure, with its 95% interval."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import design_effect
from ufa_widgets.templating import percent

Z_95 = 1.959964
# How large a side's rows are is judged as if it had this many more, of the usual size.
_USUAL_ROWS = 2


class _Fraction(NamedTuple):
    count: int  # type: ignore[assignment]
    total: int


class Share(_Fraction):
    """`count` rows out of `total`. Where rows have weights, `value` is the weighted share."""

    weighted: float | None = None
    # Its interval is that of `effective` independent rows, of which each hit weighs `tilt` times another.
    effective: float | None = None
    tilt: float = 1.0

    @property
    def value(self) -> float:
        if self.weighted is not None:
            return self.weighted
        return self.count / self.total if self.total else math.nan

    def __str__(self) -> str:
        low, high = map(percent, self.interval)
        return f"{percent(self.value)} ({low} to {high})" if self.total else "–"

    @property
    def size(self) -> float:
        """As many independent rows of equal weight would give this share the same variance."""
        if self.effective is None:
            return self.total
        return self.effective * self.tilt / (self.value + self.tilt * (1 - self.value)) ** 2

    @property
    def complement(self) -> Share:
        rest = Share(self.total - self.count, self.total)
        rest.weighted = None if self.weighted is None else 1 - self.weighted
        rest.effective, rest.tilt = self.effective, 1 / self.tilt
        return rest

    @property
    def interval(self) -> tuple[float, float]:
        if not self.total:
            return math.nan, math.nan
        low, high = wilson(_tilted(self.value, 1 / self.tilt), self.effective or self.total)
        return _tilted(low, self.tilt), _tilted(high, self.tilt)

    @classmethod
    def among(cls, sample: Sample, rows: np.ndarray, hits: np.ndarray | None = None) -> Share:
        """The `hits`, by default the positives, among the chosen rows of the sample."""
        sides = (sample.positive, ~sample.positive) if hits is None else (rows, rows)
        hits = sample.positive if hits is None else hits
        cells = hits & rows, ~hits & rows
        share = cls(sample.count(cells[0]), sample.count(rows))
        is_weighted = sample.weights is not None and not sample.has_counts
        if not share.total or not (is_weighted or sample.groups is not None):
            return share
        share.effective = share.total
        if is_weighted:
            masses = np.array(list(map(sample.mass, cells)))
            sizes = np.array([_row_size(sample, cell, side) for cell, side in zip(cells, sides, strict=True)])
            share.weighted, share.tilt = float(masses[0] / masses.sum()), float(sizes[0] / sizes[1])
            share.effective = float((masses / sizes).sum())
        if sample.groups is not None:
            weights = np.ones(share.total) if sample.weights is None else sample.weights[rows]
            share.effective /= design_effect(hits[rows], weights, sample.groups[rows], sample.squares[rows])
        return share


class Estimate(float):
    """A number that also has a `value` and its 95% `interval`."""

    interval: tuple[float, float]

    def __new__(cls, value: float, interval: tuple[float, float]) -> Self:
        made = super().__new__(cls, value)
        made.interval = float(interval[0]), float(interval[1])
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Estimate, (self.value, self.interval)

    @property
    def value(self) -> float:
        return float(self)

    def __str__(self) -> str:
        if math.isnan(self):
            return "–"
        shown = (
            f"{end:z.2f}" if abs(end) < 1e6 else "-" * (end < 0) + "∞" for end in (self.value, *self.interval)
        )
        return "{} ({} to {})".format(*shown)

    __repr__ = __str__

    @classmethod
    def unknown(cls) -> Estimate:
        return cls(math.nan, (math.nan, math.nan))

    @classmethod
    def normal(cls, value: float, variance: float) -> Estimate:
        reach = Z_95 * math.sqrt(max(variance, 0))
        return cls(value, (value - reach, value + reach))

    @classmethod
    def ratio(cls, top: Share, bottom: Share) -> Estimate:
        """By the standard error of its logarithm."""
        if not (top.total and bottom.total and top.value + bottom.value):
            return cls.unknown()
        value = top.value / bottom.value if bottom.value else math.inf
        # An empty cell has no logarithm, so each cell gains half a row.
        half = 0.0 if top.value and bottom.value else 0.5
        (a, m), (b, n) = ((s.value * s.size + half, s.size + 2 * half) for s in (top, bottom))
        spread = Z_95 * math.sqrt(max(0, 1 / a - 1 / m + 1 / b - 1 / n))
        centre, reach = (a / m) / (b / n), math.exp(spread) if spread < 100 else math.inf
        return cls(value, (min(value, centre / reach), max(value, centre * reach)))


def wilson(share: float, rows: float) -> tuple[float, float]:
    """Wilson's 95% interval, which stays sensible near 0 and 1."""
    spread = Z_95**2 / rows
    centre, half = share + spread / 2, math.sqrt(max(share * (1 - share), 0) * spread + spread**2 / 4)
    low, high = (centre - half) / (1 + spread), (centre + half) / (1 + spread)
    return max(0.0, low) if share > 0 else 0.0, min(1.0, high) if share < 1 else 1.0


def with_intervals(figures: Mapping[str, Share | Estimate | None]) -> dict[str, float]:
    """As the cells of a table's row."""
    return {
        name + end: number
        for name, found in figures.items()
        if found is not None
        for end, number in zip(("", "_low", "_high"), (found.value, *found.interval), strict=True)
    }


def _tilted(share: float, odds: float) -> float:
    return share if odds == 1 else share * odds / (share * odds + 1 - share)


def _row_size(sample: Sample, cell: np.ndarray, side: np.ndarray) -> float:
    """The weight of a typical row of a cell. One with few rows may have missed the heavy ones of its side."""
    side = side if side.any() else ~side
    usual = _USUAL_ROWS / np.count_nonzero(side)
    squares = sample.squares @ cell + usual * (sample.squares @ side)
    return squares / (sample.mass(cell) + usual * sample.mass(side))
