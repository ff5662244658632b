"""How much rows count for. Every count in the solver is a mass, so that row weights reach all of it."""

from __future__ import annotations

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import common_unit

from .bitsets import int_to_rows, to_int

# Weights are counts of rows if they are whole multiples of one unit, and add up to few enough of them.
_FEW_ROWS, _MOST_ROWS, _MOST_REPEATS = 20_000, 250_000, 10
# Amounts are rounded to multiples of this, so that their sums are exact in any order, on any processor.
_GRAIN = 2.0**-28
_FEWEST_DRAWS, _DRAWS_A_ROW = 1024, 4


class Masses:
    """A sample as the solver sees it: without rows of weight 0, and with a row repeated for each count.

    Other weights are amounts. They are divided by their mean, so that one row is of the order of 1. Either
    way a mass of 1 stands for a weight of `unit`, and scaling all weights changes nothing else.
    """

    def __init__(self, sample: Sample) -> None:
        self.table, self.positive = sample.table, sample.positive
        self.weights: np.ndarray | None = None
        self.unit: float = 1
        self.places: np.ndarray | slice = slice(None)  # of its rows in the sample
        if (weights := sample.weights) is None:
            return
        rows = np.flatnonzero(weights)
        most = max(_FEW_ROWS, len(rows), min(_MOST_ROWS, _MOST_REPEATS * len(rows)))
        if unit := common_unit(weights[rows], most):
            self.unit, rows = unit, np.repeat(rows, np.rint(weights[rows] / unit).astype(int))
        else:
            self.unit = float(weights[rows].mean())
            self.weights = np.maximum(np.round(weights[rows] / self.unit / _GRAIN), 1) * _GRAIN
        if not np.array_equal(rows, np.arange(len(weights))):
            self.table, self.positive, self.places = sample.table.take(rows), sample.positive[rows], rows

    def split_by(self, rows: np.ndarray, shares: np.ndarray, weights: np.ndarray) -> Masses:
        """Each of these rows twice: as a case for its share of its mass, and as none for the rest."""
        masses = np.append(shares, 1 - shares) * np.tile(weights, 2)
        split = Masses(Sample(self.table.take(np.tile(rows, 2)), np.repeat([True, False], len(rows))))
        split.weights = np.maximum(np.round(masses / _GRAIN), 1) * _GRAIN
        split.unit, split.design_effect = self.unit, self.design_effect
        return split

    def of(self, rows: np.ndarray) -> float:
        if self.weights is None:
            return int(np.count_nonzero(rows))
        return float(np.einsum("i,i", self.weights, rows))

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.table, self.positive, weights=self.weights)

    @cached_property
    def total(self) -> float:
        return self.of(np.ones(len(self.positive), dtype=bool))

    @cached_property
    def design_effect(self) -> float:
        """How many times unequal amounts raise the variance of a count (Kish's factor)."""
        return 1.0 if self.weights is None else float(np.mean(self.weights**2))


_masses: WeakKeyDictionary[Sample, Masses] = WeakKeyDictionary()


def masses_of(sample: Sample) -> Masses:
    return _masses.get(sample) or _masses.setdefault(sample, Masses(sample))


def as_counted(sample: Sample) -> Sample:
    """The rows on which thresholds are searched, so that a row of weight 3 acts as three rows there too."""
    return sample if sample.weights is None else masses_of(sample).sample


class ClassRows:
    """Some rows of one class, each a bit of an integer. `mass(bits)` is what the rows with a 1 count for."""

    def __init__(self, places: np.ndarray, weights: np.ndarray | None) -> None:
        self.places, self.weights = places, weights
        self.everyone = (1 << len(places)) - 1
        self.mass = int.bit_count if weights is None else self._weigh
        self.total: float = self.mass(self.everyone)

    def __len__(self) -> int:
        return len(self.places)

    def bits(self, rows: np.ndarray) -> int:
        """From a Boolean for each row of the table."""
        return to_int(rows[self.places])

    def sample(self, most: int) -> np.ndarray:
        """Places of rows that count equally and stand for all. Heavy rows are drawn more often."""
        if self.weights is None or not len(self):
            return self.places[:most]
        count = min(most, max(_FEWEST_DRAWS, _DRAWS_A_ROW * len(self)))
        drawn = np.searchsorted(np.cumsum(self.weights), (np.arange(count) + 0.5) * self.total / count)
        return self.places[np.random.default_rng(0).permutation(drawn)]

    def _weigh(self, bits: int) -> float:
        assert self.weights is not None
        return float(np.einsum("i,i", int_to_rows(bits, len(self.places)), self.weights))
