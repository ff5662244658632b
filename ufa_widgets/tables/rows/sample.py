"""Rows with their outcome: what a model is fitted on, or scored on."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.rows.asking import outcome_asked
from ufa_widgets.tables.rows.censoring import longest_horizon, still_followed
from ufa_widgets.tables.rows.counting import WEIGHTS_THE_ROWS, taken
from ufa_widgets.tables.rows.follow_up import FollowUp
from ufa_widgets.tables.rows.timelike import kept_from_rules, timelike_columns

from .counting import AMOUNT, COUNTS, GUESSED, SAMPLING, Counting
from .outcome import UNKNOWN, Outcome, warn_of_guess, warn_of_unknown
from .splits import SplitPlan
from .table import Table
from .weights import as_repeats, design_effect, variance_in_groups, worth_by_class

GROUPS_THE_ROWS = "groups the rows"
_FOR_EACH_ROW = ("positive", "weights", "amounts", "groups", "originals", "times", "endings")


@dataclass(frozen=True, eq=False)
class Sample:
    """Each array has an entry for each row. `split` says whether the rows are in order of time.

    `weights` say how many rows each stands for, so every share of rows follows them. `amounts` say what
    catching a case is worth, and bear only on the share caught.

    Under follow-up, the rows are those whose outcome at the horizon is known, weighted to make up for the
    censored. `everyone` has those too, and `known` leads back.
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
    times: np.ndarray | None = None
    endings: np.ndarray | None = None  # how each follow-up ended, as `Outcome.encode` has it
    whole: Sample | None = None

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
        if counting.times is not None and counting.kind == COUNTS and counting.weights is not None:
            places, counting = counting.longer_table(frame.shape[1])
            frame, labels = frame.iloc[places], labels[places]
        if not (is_kept := (labels != UNKNOWN) & counting.counted(labels)).all():
            kept = np.flatnonzero(is_kept)
            frame, labels, counting = frame.iloc[kept], labels[kept], counting.take(kept)
        amounts = counting.weights if counting.kind == AMOUNT else None
        return cls(
            Table.infer(frame) if columns is None else Table(frame, columns),
            (labels == 1)
            & (counting.times is None or counting.times <= cast(FollowUp, outcome.follow_up).horizon),
            outcome,
            counting.weights if amounts is None else None,
            split or SplitPlan(),
            counting.kind,
            None if amounts is None else np.nan_to_num(amounts),
            counting.groups,
            weight_name=counting.weight_name,
            groups_name=counting.groups_name,
            times=counting.times,
            endings=None if counting.times is None else labels,
        ).known()

    @classmethod
    def to_learn_from(
        cls,
        frame: pd.DataFrame,
        y: pd.Series,
        counting: Counting,
        positive: Any = None,
        time: Any = None,
        hides_weight: bool = False,
        **asked: Any,
    ) -> Sample:
        """From a table as a user gives it. Warnings say which class was guessed and which rows are lost."""
        counts = counting.counted(np.zeros(len(y)))
        outcome = outcome_asked(frame, y[counts], positive, time=time, **asked)
        warn_of_guess(outcome, positive)
        labels = outcome.encode(y)
        warn_of_unknown(outcome, labels[counts])
        places, counting = counting.timed(frame, outcome, labels, time).longer_table(frame.shape[1])
        if places is not None:
            frame, labels = frame.iloc[places], labels[places]
        rows = cls.of(frame, None, outcome, labels, counting).everyone
        require_followed({"rows": rows})
        timers = outcome.follow_up.columns if outcome.follow_up else []
        columns = {name: column for name, column in rows.table.columns.items() if name not in timers}
        if (name := counting.groups_name) in columns:
            columns[name] = replace(columns[name], left_out=GROUPS_THE_ROWS)
        if (
            hides_weight
            and (name := counting.weight_name) in columns
            and not counting.is_known_beforehand(labels)
        ):
            columns[name] = replace(columns[name], left_out=WEIGHTS_THE_ROWS)
        if time is not False:
            found = timelike_columns(Table(rows.table.frame, columns), outcome, rows.labels, rows.times)
            columns = kept_from_rules(columns, [one.time for one in found])
        rows = replace(rows, table=Table(rows.table.frame, columns)).known()
        require_both_classes(rows)
        return rows

    @classmethod
    def joined(cls, parts: Sequence[Sample]) -> Sample:
        """Parts of one sample, one after the other. Censoring is estimated afresh."""
        parts = [part.everyone for part in parts]
        table = Table(pd.concat([part.table.frame for part in parts]), parts[0].table.columns)
        arrays: Any = {name: np.concatenate([getattr(p, name) for p in parts]) for name in parts[0]._arrays}
        return replace(parts[0], table=table, **arrays).known()

    def __len__(self) -> int:
        return len(self.positive)

    def take(self, rows: np.ndarray) -> Sample:
        """With the weights that they have here."""
        arrays = {name: values[rows] for name, values in self._arrays.items()}
        return replace(self, table=self.table.take(rows), whole=None, **arrays)

    @property
    def everyone(self) -> Sample:
        """With the censored rows, and without the weights that make up for them."""
        return self if self.whole is None else self.whole

    @property
    def bare(self) -> Sample:
        """Without its columns, so that taking rows from it costs little."""
        return replace(self, table=Table(self.table.frame.iloc[:, :0], {}))

    @cached_property
    def censored(self) -> np.ndarray:
        """Whether a row's follow-up ended before the horizon with no event."""
        if self.times is None or self.outcome.follow_up is None:
            return np.zeros(len(self), dtype=bool)
        return (self.endings == 0) & (self.times < self.outcome.follow_up.horizon)

    @property
    def labels(self) -> np.ndarray:
        """As `Outcome.encode` gave them."""
        return self.positive.astype(np.int8) if self.endings is None else self.endings

    @property
    def reaches_horizon(self) -> bool:
        """Whether the risk at the horizon can be estimated: the longest follow-up is not a censored one."""
        return (
            self.times is None
            or not self.censored.any()
            or not self.censored[self.times == self.times.max()].any()
        )

    def known(self) -> Sample:
        """Without the censored rows. Each other weighs by the inverse of its chance to stay uncensored."""
        if not self.censored.any():
            return self
        assert self.times is not None and self.outcome.follow_up is not None
        chance = still_followed(self.times, ~self.censored, self.weights, self.outcome.follow_up.horizon)
        rows = self.take(kept := np.flatnonzero(~self.censored))
        weights = (1.0 if rows.weights is None else rows.weights) / chance[kept]
        return replace(rows, weights=weights, whole=self)

    def of_known(self, values: np.ndarray) -> np.ndarray:
        """From a value for each of `everyone`, those of its own rows."""
        return values if self.whole is None else values[~self.whole.censored]

    @property
    def each_weight(self) -> np.ndarray:
        """`weights`, or a one for each row."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def each_repeats(self) -> np.ndarray:
        """`repeats`, or a one for each row."""
        return np.ones(len(self)) if self.repeats is None else self.repeats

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
    def counted_by(self) -> dict[str, Any]:
        """What a model keeps, so that new rows can count as these do."""
        is_weighted = self.weight_name or self.everyone.weights is not None or self.amounts is not None
        names: dict[str, Any] = {"weighted_by": self.weight_name} if is_weighted else {}
        names |= {"grouped_by": self.groups_name} if self.groups_name else {}
        if (times := self.everyone.times) is not None:
            names["usual_follow_up"] = float(np.median(times))
        return names | {"weight_kind": self.weight_kind.replace(GUESSED, SAMPLING)}

    @property
    def has_counts(self) -> bool:
        return self.weight_kind == COUNTS and self.weights is not None and self.times is None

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
        mean = np.average(self.amounts[self.positive], weights=taken(self.weights, self.positive))
        weights = np.where(self.positive, self.amounts / mean, 1.0) * (
            1.0 if self.weights is None else self.weights
        )
        return replace(self, weights=weights, weight_kind=SAMPLING, amounts=None, whole=None)

    @cached_property
    def squares(self) -> np.ndarray:
        """Each row's part in the variance of a sum: a count stands for rows that vary one by one."""
        if self.weights is None:
            return np.ones(len(self))
        return self.weights if self.has_counts else self.weights**2

    def effective_rows(self, among: np.ndarray, hits: np.ndarray) -> float:
        """So many independent rows of equal weight would tell as much of the share of `hits`."""
        if (self.weights is None and self.groups is None) or not among.any():
            return float(np.count_nonzero(among))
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
        if self.weights is None or self.weight_kind == GUESSED or self.has_counts:
            return np.ones(2)
        return worth_by_class(self.weights, self.positive)

    @property
    def _arrays(self) -> dict[str, Any]:
        return {name: values for name in _FOR_EACH_ROW if (values := getattr(self, name)) is not None}


def require_followed(parts: Mapping[str, Sample]) -> None:
    """Raises unless each set of rows, by its name, is followed long enough for the horizon."""
    timed = {name: rows.everyone for name, rows in parts.items() if rows.everyone.censored.any()}
    longest = {name: longest_horizon(cast(np.ndarray, rows.times)) for name, rows in timed.items()}
    if not longest:
        return
    name = min(longest, key=longest.__getitem__)
    times, follow_up = cast(np.ndarray, timed[name].times), cast(FollowUp, timed[name].outcome.follow_up)
    if longest[name] < follow_up.horizon:
        at_risk, horizon = np.count_nonzero(times >= follow_up.horizon), follow_up.span(follow_up.horizon)
        cause = (
            f"Only {at_risk} of the {len(times):,} {name} {'is' if at_risk == 1 else 'are'} still "
            f"followed at {horizon}, too few to judge by"
            if at_risk
            else f"The horizon of {horizon} lies beyond the follow-up of all {len(times):,} {name}"
        )
        most = f"{math.floor(longest[name] * 1000) / 1000:,.10g} {follow_up.unit}".strip()
        other = ", or leave out the rows that began too lately" * timed[name].split.is_dated
        raise TableError(f"{cause}. They support a horizon of up to {most}: choose one within that{other}.")


def require_both_classes(rows: Sample) -> None:
    if rows.outcome.follow_up is not None and not rows.rarer_class:
        which, other = ("Every", "shorter") if rows.positive.any() else ("No", "longer")
        raise TableError(f"{which} row to learn from has {rows.outcome}. Choose a {other} horizon.")
