"""Rows with their outcome: what a model is fitted on, or scored on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.tables.columns.column import Column

from .counting import AMOUNT, COUNTS, GUESSED, SAMPLING, Counting
from .outcome import UNKNOWN, Cut, Outcome, define_outcome, warn_of_guess, warn_of_unknown
from .splits import SplitPlan
from .table import Table
from .weights import as_repeats, design_effect, variance_in_groups, worth_by_class

GROUPS_THE_ROWS = "groups the rows"
_FOR_EACH_ROW = ("positive", "weights", "amounts", "groups", "originals")


@dataclass(frozen=True, eq=False)
class Sample:
    """Each array has an entry for each row. `split` says whether the rows are in order of time.

    `weights` say how many rows each stands for, so every share of rows follows them. `amounts` say what
    catching a case is worth, and bear only on the share caught.
    """

    table: Table
    positive: np.ndarray
    outcome: Outcome = Outcome("y", True, False)
    weights: np.ndarray | None = None  # None when every row counts once
    split: SplitPlan = field(default_factory=SplitPlan)
    weight_kind: str = SAMPLING
    amounts: np.ndarray | None = None
    groups: np.ndarray | None = None
    originals: np.ndarray | None = None  # in a resample, the row that each is a copy of
    weight_name: str = ""
    groups_name: str = ""

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        columns: Mapping[str, Column] | None,
        outcome: Outcome,
        labels: np.ndarray,
        counting: Counting | None = None,
        split: SplitPlan | None = None,
    ) -> Sample:
        """The rows that have an outcome and count at all. Every route builds its samples here.

        `labels` are as `Outcome.encode` gives them. Without `columns`, these rows settle the recipes.
        """
        counting = counting or Counting()
        if not (is_kept := (labels != UNKNOWN) & counting.counted(labels)).all():
            kept = np.flatnonzero(is_kept)
            frame, labels, counting = frame.iloc[kept], labels[kept], counting.take(kept)
        amounts = counting.weights if counting.kind == AMOUNT else None
        return cls(
            Table.infer(frame) if columns is None else Table(frame, columns),
            labels == 1,
            outcome,
            counting.weights if amounts is None else None,
            split or SplitPlan(),
            counting.kind,
            None if amounts is None else np.nan_to_num(amounts),
            counting.groups,
            weight_name=counting.weight_name,
            groups_name=counting.groups_name,
        )

    @classmethod
    def to_learn_from(
        cls,
        frame: pd.DataFrame,
        y: pd.Series,
        counting: Counting,
        positive: Any = None,
        cut: Cut | None = None,
    ) -> Sample:
        """From a table as a user gives it. Warnings say which class was guessed and which rows are lost."""
        places, counting = counting.longer_table(frame.shape[1])
        if places is not None:
            frame, y = frame.iloc[places], y.iloc[places]
        counts = counting.counted(np.zeros(len(y)))
        outcome = define_outcome("y" if y.name is None else str(y.name), y[counts], positive, cut)
        warn_of_guess(outcome, positive)
        labels = outcome.encode(y)
        warn_of_unknown(outcome, labels[counts])
        rows = cls.of(frame, None, outcome, labels, counting)
        if (name := counting.groups_name) not in rows.table.columns:
            return rows
        columns = {**rows.table.columns, name: replace(rows.table.columns[name], left_out=GROUPS_THE_ROWS)}
        return replace(rows, table=Table(rows.table.frame, columns))

    @classmethod
    def joined(cls, parts: Sequence[Sample]) -> Sample:
        """Parts of one sample, one after the other."""
        table = Table(pd.concat([part.table.frame for part in parts]), parts[0].table.columns)
        arrays: Any = {name: np.concatenate([getattr(p, name) for p in parts]) for name in parts[0]._arrays}
        return replace(parts[0], table=table, **arrays)

    def __len__(self) -> int:
        return len(self.positive)

    def take(self, rows: np.ndarray) -> Sample:
        arrays = {name: values[rows] for name, values in self._arrays.items()}
        return replace(self, table=self.table.take(rows), **arrays)

    def mass(self, rows: np.ndarray | None = None) -> float:
        """How much the rows with True count for; by default, all the rows."""
        if self.weights is None:
            return len(self) if rows is None else int(np.count_nonzero(rows))
        return float(self.weights.sum() if rows is None else self.weights @ rows)

    def count(self, rows: np.ndarray | None = None) -> int:
        """How many rows have True, in the longer table if the weights are counts."""
        if self.has_counts:
            return round(self.mass(rows))
        return len(self) if rows is None else int(np.count_nonzero(rows))

    @property
    def has_counts(self) -> bool:
        return self.weight_kind == COUNTS and self.weights is not None

    @cached_property
    def base_rate(self) -> float:
        """The share of positives, by weight."""
        return self.mass(self.positive) / self.mass()

    @property
    def rarer_class(self) -> int:
        """The number of rows in the smaller class."""
        return int(min(np.count_nonzero(self.positive), np.count_nonzero(~self.positive)))

    @property
    def by_amount(self) -> Sample:
        """With each case weighing as its amount, and an average case as one row."""
        if self.amounts is None or not self.amounts[self.positive].any():
            return self
        weights = np.where(self.positive, self.amounts / self.amounts[self.positive].mean(), 1.0)
        return replace(self, weights=weights, weight_kind=SAMPLING, amounts=None)

    @cached_property
    def squares(self) -> np.ndarray:
        """Each row's part in the variance of a sum: a count stands for rows that vary one by one."""
        if self.weights is None:
            return np.ones(len(self))
        return self.weights if self.has_counts else self.weights**2

    def effective_rows(self, among: np.ndarray, hits: np.ndarray) -> float:
        """So many independent rows of equal weight would tell as much of the share of `hits`."""
        if (self.weights is None and self.groups is None) or not among.any():
            return int(np.count_nonzero(among))
        weights = np.ones(np.count_nonzero(among)) if self.weights is None else self.weights[among]
        squares = self.squares[among]
        effect = (
            1 if self.groups is None else design_effect(hits[among], weights, self.groups[among], squares)
        )
        return float(weights.sum() ** 2 / squares.sum() / effect)

    def variance(self, scores: np.ndarray) -> float:
        """Of the weighted sum of the rows' scores, which is 0 here, from one sample to the next."""
        alone = float(self.squares @ scores**2)
        if self.groups is None:
            return alone
        weighted = scores if self.weights is None else scores * self.weights
        return max(alone, variance_in_groups(weighted, self.groups))

    @cached_property
    def repeats(self) -> np.ndarray | None:
        """The weights as evidence, for a search or a test: each class adds up to its effective rows.

        None where every row tells as much. Odds that are learned from these need `odds_ratio`.
        """
        if self.weights is None or self.weight_kind == GUESSED:
            return None if self.weights is None else as_repeats(self.weights)
        told = (self.weights * self._worth[self.positive.astype(int)]).round(9)
        return None if (told == 1).all() else told

    @property
    def odds_ratio(self) -> float:
        """How many times higher the odds of a case are by `weights` than by `repeats`."""
        return float(self._worth[0] / self._worth[1])

    @cached_property
    def _worth(self) -> np.ndarray:
        if self.weights is None or self.weight_kind != SAMPLING:
            return np.ones(2)
        return worth_by_class(self.weights, self.positive)

    @property
    def _arrays(self) -> dict[str, Any]:
        return {name: values for name in _FOR_EACH_ROW if (values := getattr(self, name)) is not None}
