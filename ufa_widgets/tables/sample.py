"""Rows with their outcome: what a model is fitted on, or scored on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .outcome import Outcome
from .splits import SplitPlan, group_codes
from .table import Table


@dataclass(frozen=True, eq=False)
class Sample:
    """`positive` has a Boolean for each row. `split` says which rows belong together or in order."""

    table: Table
    positive: np.ndarray
    outcome: Outcome = Outcome("y", True, False)
    weights: np.ndarray | None = None  # None when every row counts once
    split: SplitPlan = field(default_factory=SplitPlan)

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

    @property
    def rarer_class(self) -> int:
        """The number of rows in the smaller class."""
        return int(min(np.count_nonzero(self.positive), np.count_nonzero(~self.positive)))

    @cached_property
    def groups(self) -> np.ndarray | None:
        """Each row's group, in a split by group."""
        if self.split.method != "group" or self.split.by is None:
            return None
        return group_codes(self.table, self.split.by)
