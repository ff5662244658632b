"""The flags that a study's sliders give, what counting them predicts, and how both hold on other rows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.rivals.slider_flags import flag_finder, log_odds_cut, moved_sliders
from ufa_widgets.flags.finder import FlagFinder
from ufa_widgets.flags.flag import Flag, flag_counts, raised
from ufa_widgets.flags.scores import Discriminant
from ufa_widgets.models.model import columns_behind
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

_MOST_BANDS = 8


@dataclass(frozen=True)
class CheckedFlag:
    """`training` and `validation` are the positives among the rows that raise it."""

    flag: Flag
    title: str
    by_hand: bool
    baseline: float  # their share at middling values
    training: Share
    validation: Share


@dataclass(frozen=True)
class Band:
    """The rows whose count of high-risk flags is from `first` to `last`, and the positives among them."""

    first: int
    last: int
    training: Share
    validation: Share


@dataclass(frozen=True)
class Raised:
    """The flags that one case raises, and how many of them are high-risk and low-risk."""

    flags: list[CheckedFlag]
    high: int
    low: int


@dataclass(frozen=True)
class FlaggedRows:
    rows: Sample
    up: np.ndarray  # a Boolean for each row and flag
    counts: np.ndarray  # each row's high-risk and low-risk flags

    def number_and_outcome(self, index: int) -> tuple[int, bool]:
        """A row's number in the file, counted from 1, and whether it is positive."""
        return int(self.rows.table.frame.index[index]) + 1, bool(self.rows.positive[index])

    def are_the_same(self, other: FlaggedRows) -> bool:
        """Whether both are the same rows of the file, whatever their variables and flags."""
        return bool(self.rows.table.frame.index.equals(other.rows.table.frame.index))


class Flagger:
    """Makes a `Flagging` for each plan, and searches again only when the rows or variables have changed."""

    def __init__(self) -> None:
        self._last: tuple[object, FlagFinder] | None = None

    def __call__(self, plan: Plan, checkpoint: Checkpoint = carry_on) -> Flagging:
        key = (plan.workspace, plan.spec.options.forbidden)
        if self._last is None or self._last[0] != key:
            self._last = key, flag_finder(plan.training, plan.spec, plan.state.correction)
        return Flagging(plan, self._last[1].corrected(plan.state.correction), checkpoint)


class Flagging:
    """Everything is learned from the training rows. The test rows are never read."""

    def __init__(self, plan: Plan, finder: FlagFinder, checkpoint: Checkpoint = carry_on) -> None:
        self.plan, self.correction, self.searched = plan, finder.options.correction, len(finder.names)
        moved = moved_sliders(plan.training, plan.spec)
        self._flags = flags = finder.flags(moved, checkpoint)
        self.training, self.validation = map(self._flagged, (plan.training, plan.workspace.validation))
        self.discriminant = Discriminant.fit(finder.honest_counts(flags, moved, checkpoint), plan.training)
        self.miss_cost = plan.spec.options.cost_of_miss(plan.training)
        self.cut = log_odds_cut(self.miss_cost)
        by_hand = {bound for bound in plan.spec.sliders.values() if bound.variable in finder.names}
        self.not_significant = sorted(by_hand - {flag.condition for flag in flags})
        self.flags = [self._checked(index, flag.condition in by_hand) for index, flag in enumerate(flags)]

    @cached_property
    def inputs(self) -> list[Column]:
        """The columns that the flags are worked out from, strongest first."""
        columns = columns_behind(self.plan.training.table, (flag.condition.variable for flag in self._flags))
        return [column for column in columns.values() if not column.formula]

    @property
    def high_risk_flags(self) -> int:
        return sum(flag.is_high_risk for flag in self._flags)

    def base_rate(self, part: FlaggedRows) -> Share:
        return Share.among(part.rows, np.ones(len(part.rows), dtype=bool))

    def figures(self, part: FlaggedRows) -> Figures:
        return Figures.of(part.rows, self.predicts(part.counts))

    def predicts(self, counts: np.ndarray) -> np.ndarray:
        return self.discriminant.log_odds(counts) > self.cut

    @cached_property
    def by_count(self) -> list[Band]:
        """The outcome by number of high-risk flags, which finds a rare event where a boundary does not."""
        return self._bands(self.training.counts[:, 0], self.validation.counts[:, 0])

    def positive_region(self, least: np.ndarray, most: np.ndarray) -> list[tuple[float, float, bool]]:
        """The part of a plot of (low, high) counts in which rows are called positive.

        Each of its corners comes with whether it lies on the boundary.
        """
        box = np.array([least, (most[0], least[1]), most, (least[0], most[1])], dtype=float)
        margins = self.discriminant.log_odds(box[:, ::-1]) - self.cut
        corners = []
        for index in range(4):
            before, after = margins[index - 1], margins[index]
            if (before > 0) != (after > 0):
                low, high = box[index - 1] + before / (before - after) * (box[index] - box[index - 1])
                corners.append((low, high, True))
            if after > 0:
                corners.append((box[index, 0], box[index, 1], False))
        return corners

    def raised_by(self, case: pd.DataFrame) -> Raised:
        up = raised(Table(case, self.plan.workspace.columns), self._flags)
        return Raised(
            [self.flags[i] for i in np.flatnonzero(up[0])], *flag_counts(up, self._flags)[0].tolist()
        )

    def _flagged(self, rows: Sample) -> FlaggedRows:
        up = raised(rows.table, self._flags)
        return FlaggedRows(rows, up, flag_counts(up, self._flags))

    def _checked(self, index: int, by_hand: bool) -> CheckedFlag:
        flag = self._flags[index]
        title = self.plan.workspace.columns[flag.condition.variable].title
        shares = (Share.among(p.rows, p.up[:, index]) for p in (self.training, self.validation))
        cases = flag.baseline_rate * self.plan.training.odds_ratio
        return CheckedFlag(flag, title, by_hand, cases / (cases + 1 - flag.baseline_rate), *shares)

    def _bands(self, training: np.ndarray, validation: np.ndarray) -> list[Band]:
        """Bands of equal width. The two at the ends take in the few rows beyond them."""
        every = np.concatenate([training, validation])
        start, stop = np.quantile(training, [0.01, 0.99], method="nearest").tolist()
        width = math.ceil((stop - start + 1) / _MOST_BANDS)
        firsts = [int(every.min()), *range(start + width, stop + 1, width)]
        lasts = [*(first - 1 for first in firsts[1:]), int(every.max())]
        parts = ((self.training.rows, training), (self.validation.rows, validation))
        bands = (
            Band(
                first, last, *(Share.among(rows, (score >= first) & (score <= last)) for rows, score in parts)
            )
            for first, last in zip(firsts, lasts, strict=True)
        )
        return [band for band in bands if band.training.total or band.validation.total]
