"""How much rows count for. Every count in the solver is a mass, so that row weights reach all of it."""

from __future__ import annotations

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.tables.rows.counting import GUESSED, SAMPLING
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.weights import common_unit, worth_by_class

from .bitsets import int_to_rows, to_int

# The first edition takes weights for counts if they add up to at most this many of one unit.
_FEW_ROWS, _MOST_ROWS, _MOST_REPEATS = 20_000, 250_000, 10
# Masses are rounded to multiples of this, so that their sums are exact in any order, on any processor.
_GRAIN = 2.0**-28
_FEWEST_DRAWS, _DRAWS_A_ROW = 1024, 4


class Masses:
    """A sample as the solver sees it, with each case weighing as its amount if it has one.

    Weights are divided by their mean, so that one row is about 1. A mass of 1 stands for a weight of
    `unit`, and scaling all weights changes nothing else.
    """

    def __init__(self, sample: Sample) -> None:
        self.table, self.positive, self.groups = sample.table, sample.positive, sample.groups
        self.table_once = self.table  # see `twice`
        self.weights: np.ndarray | None = None
        self.unit: float = 1
        # For the others and for the cases, how many rows' worth of evidence a mass of 1 is.
        self.worth = np.ones(2)
        self._kind = sample.weight_kind if sample.weight_kind == GUESSED else SAMPLING
        if (weights := sample.by_amount.weights) is None:
            return
        most = max(_FEW_ROWS, len(weights), min(_MOST_ROWS, _MOST_REPEATS * len(weights)))
        if self._kind == GUESSED and (unit := common_unit(weights, most)):
            longer = sample.take(np.repeat(np.arange(len(weights)), np.rint(weights / unit).astype(int)))
            self.unit, self.table, self.positive, self.groups = (
                unit,
                longer.table,
                longer.positive,
                longer.groups,
            )
            return
        self.unit = float(weights.mean())
        if np.ptp(weights):
            self.weights = _in_grains(weights / self.unit)
            self.worth = (
                np.full(2, 1 / np.mean(self.weights**2))
                if self._kind == GUESSED
                else worth_by_class(self.weights, self.positive)
            )

    def twice(self, table: Table, as_cases: np.ndarray, as_others: np.ndarray) -> Masses:
        """Each row of `table` twice: with one mass as a case, and with another as none."""
        rows = np.tile(np.arange(len(table)), 2)
        split = Masses(Sample(table.take(rows), np.repeat([True, False], len(table))))
        split.weights = _in_grains(np.append(as_cases, as_others))
        split.table_once, split.unit, split.worth = table, self.unit, self.worth
        return split

    def of(self, rows: np.ndarray) -> float:
        if self.weights is None:
            return int(np.count_nonzero(rows))
        return float(np.einsum("i,i", self.weights, rows))

    @cached_property
    def sample(self) -> Sample:
        return Sample(
            self.table, self.positive, weights=self.weights, weight_kind=self._kind, groups=self.groups
        )

    @cached_property
    def total(self) -> float:
        return self.of(np.ones(len(self.positive), dtype=bool))

    @cached_property
    def told(self) -> np.ndarray | None:
        """The masses as evidence. None where every row tells as much."""
        if self.weights is None:
            return None
        told = self.weights * self.worth[self.positive.astype(int)]
        return None if np.allclose(told, 1, rtol=0, atol=1e-6) else told


def _in_grains(masses: np.ndarray) -> np.ndarray:
    return np.maximum(np.round(masses / _GRAIN), 1) * _GRAIN


_masses: WeakKeyDictionary[Sample, Masses] = WeakKeyDictionary()


def masses_of(sample: Sample) -> Masses:
    return _masses.get(sample) or _masses.setdefault(sample, Masses(sample))


def as_counted(sample: Sample) -> Sample:
    """The rows on which thresholds are searched. The first edition repeats a row for its weight."""
    return (
        masses_of(sample).sample if sample.weight_kind == GUESSED and sample.weights is not None else sample
    )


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
