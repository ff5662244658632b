"""Rows with their outcome: what a model is fitted on, or scored on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.tables.columns.numbers import column_numbers
from ufa_widgets.tables.frames import to_pandas

from .outcome import Outcome
from .splits import SplitPlan, group_codes
from .table import Table

_MOST_REPEATS = 1e6


@dataclass(frozen=True, eq=False)
class Sample:
    """`positive` has a Boolean for each row. `split` says which rows belong together or in order."""

    table: Table
    positive: np.ndarray
    outcome: Outcome = Outcome("y", True, False)
    weights: np.ndarray | None = None  # None when every row counts once
    split: SplitPlan = field(default_factory=SplitPlan)

    @classmethod
    def joined(cls, parts: Sequence[Sample]) -> Sample:
        """Parts of one sample, one after the other."""
        table = Table(pd.concat([part.table.frame for part in parts]), parts[0].table.columns)
        weights = [part.weights for part in parts if part.weights is not None]
        positive = np.concatenate([part.positive for part in parts])
        return replace(
            parts[0], table=table, positive=positive, weights=np.concatenate(weights) if weights else None
        )

    def __len__(self) -> int:
        return len(self.positive)

    def take(self, rows: np.ndarray) -> Sample:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, table=self.table.take(rows), positive=self.positive[rows], weights=weights)

    def mass(self, rows: np.ndarray | None = None) -> float:
        """How much the rows with True count for; by default, all the rows."""
        if self.weights is None:
            return len(self) if rows is None else int(np.count_nonzero(rows))
        return float(self.weights.sum() if rows is None else self.weights @ rows)

    @cached_property
    def base_rate(self) -> float:
        """The share of positives, by weight."""
        return self.mass(self.positive) / self.mass()

    @property
    def rarer_class(self) -> int:
        """The number of rows in the smaller class."""
        return int(min(np.count_nonzero(self.positive), np.count_nonzero(~self.positive)))

    @cached_property
    def repeats(self) -> np.ndarray | None:
        """The weights as numbers of rows, whatever their scale.

        Whole multiples of the smallest weight stand for that many rows. Otherwise an average row is one.
        """
        if self.weights is None:
            return None
        multiples = self.weights / self.weights.min()
        if multiples.max() <= _MOST_REPEATS and np.allclose(multiples, multiples.round(), rtol=1e-9):
            return multiples.round()
        return self.weights / self.weights.mean()

    @cached_property
    def groups(self) -> np.ndarray | None:
        """Each row's group, in a split by group."""
        if self.split.method != "group" or self.split.by is None:
            return None
        return group_codes(self.table, self.split.by)


def effective_size(weights: np.ndarray) -> float:
    """Kish's: the number of equal rows that tell as much. Scaling all weights does not change it."""
    shares = weights / weights.sum()
    return float(1 / (shares @ shares))


def weighted_quantiles(values: np.ndarray, repeats: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """What `np.quantile` gives when each value stands there that many times."""
    order = np.argsort(values)
    mass = np.cumsum(repeats[order])
    places = np.multiply(shares, mass[-1] - 1)
    ranks = mass.searchsorted(np.floor([places, places + 1]) + 1e-6, "right")
    low, high = values[order[np.minimum(ranks, len(values) - 1)]]
    return low + (high - low) * (places % 1)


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
