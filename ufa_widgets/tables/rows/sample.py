"""Rows with their outcome: what a model is fitted on, or scored on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.tables.columns.column import Column

from .outcome import UNKNOWN, Cut, Outcome, define_outcome, warn_of_guess, warn_of_unknown
from .splits import SplitPlan, group_codes
from .table import Table
from .weights import as_repeats


@dataclass(frozen=True, eq=False)
class Sample:
    """`positive` has a Boolean for each row. `split` says which rows belong together or in order."""

    table: Table
    positive: np.ndarray
    outcome: Outcome = Outcome("y", True, False)
    weights: np.ndarray | None = None  # None when every row counts once
    split: SplitPlan = field(default_factory=SplitPlan)
    originals: np.ndarray | None = None  # in a resample, the row that each is a copy of

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        columns: Mapping[str, Column] | None,
        outcome: Outcome,
        labels: np.ndarray,
        weights: np.ndarray | None = None,
        split: SplitPlan | None = None,
    ) -> Sample:
        """The rows that have an outcome and a weight above zero. Every route builds its samples here.

        `labels` are as `Outcome.encode` gives them. Without `columns`, these rows settle the recipes.
        """
        kept = np.flatnonzero((labels != UNKNOWN) & (True if weights is None else weights > 0))
        frame = frame if len(kept) == len(frame) else frame.iloc[kept]
        table = Table.infer(frame) if columns is None else Table(frame, columns)
        plan = (split or SplitPlan()).within(frame)
        return cls(table, labels[kept] == 1, outcome, None if weights is None else weights[kept], plan)

    @classmethod
    def to_learn_from(
        cls,
        frame: pd.DataFrame,
        y: pd.Series,
        weights: np.ndarray | None,
        positive: Any = None,
        cut: Cut | None = None,
    ) -> Sample:
        """From a table as a user gives it. Warnings say which class was guessed and which rows are lost."""
        counted = y if weights is None else y[weights > 0]
        outcome = define_outcome("y" if y.name is None else str(y.name), counted, positive, cut)
        warn_of_guess(outcome, positive)
        labels = outcome.encode(y)
        warn_of_unknown(outcome, labels if weights is None else labels[weights > 0])
        return cls.of(frame, None, outcome, labels, weights)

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
        originals = None if self.originals is None else self.originals[rows]
        return replace(
            self,
            table=self.table.take(rows),
            positive=self.positive[rows],
            weights=weights,
            originals=originals,
        )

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
        """The weights as numbers of rows, whatever their scale."""
        return None if self.weights is None else as_repeats(self.weights)

    @cached_property
    def groups(self) -> np.ndarray | None:
        """Each row's group, in a split by group."""
        if self.split.method != "group" or self.split.by is None:
            return None
        return group_codes(self.table, self.split.by)
