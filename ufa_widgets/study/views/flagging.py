"""The flags that a study's sliders give, the risk that they add up to, and how both hold on other rows."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from ...checkpoints import Checkpoint
from ...errors import TableError
from ...evaluation.metrics import Figures, Share
from ...evaluation.slider_flags import flag_finder, log_odds_cut, moved_sliders
from ...flags.finder import FlagFinder
from ...flags.flag import Flag, flag_counts, raised
from ...flags.options import Correction
from ...flags.scores import Discriminant, Points
from ...tables.sample import Sample
from ...tables.table import Table
from ...tables.values import format_number, to_number
from ..workspace import Plan

_MOST_BANDS = 8


@dataclass(frozen=True)
class CheckedFlag:
    """`training` and `validation` are the positives among the rows that raise it."""

    flag: Flag
    title: str
    points: int
    by_hand: bool
    training: Share
    validation: Share


@dataclass(frozen=True)
class Band:
    """The rows whose score is from `first` to `last`, and the positives among them."""

    first: int
    last: int
    training: Share
    validation: Share


@dataclass(frozen=True)
class Case:
    """One row, or a new case, with the flags that it raises and their values."""

    flags: list[tuple[CheckedFlag, float]]
    high: int
    low: int
    risk: float
    predicted: bool
    points: int
    points_risk: float
    values: Mapping[str, float]

    @property
    def not_measured(self) -> int:
        return sum(map(math.isnan, self.values.values()))

    def as_typed(self) -> dict[str, str]:
        return {name: format_number(value) for name, value in self.values.items() if not math.isnan(value)}


@dataclass(frozen=True)
class FlaggedRows:
    rows: Sample
    up: np.ndarray  # a Boolean for each row and flag
    counts: np.ndarray  # each row's high-risk and low-risk flags

    def number_and_outcome(self, index: int) -> tuple[int, bool]:
        """A row's number in the file, counted from 1, and whether it is positive."""
        return int(self.rows.table.frame.index[index]) + 1, bool(self.rows.positive[index])


class Flagger:
    """Makes a `Flagging` for each plan, and searches again only when the rows or variables have changed."""

    def __init__(self) -> None:
        self._last: tuple[object, FlagFinder] | None = None

    def __call__(
        self, plan: Plan, correction: Correction = None, checkpoint: Checkpoint = lambda: None
    ) -> Flagging:
        key = (plan.workspace, plan.spec.options.forbidden)
        if self._last is None or self._last[0] != key:
            self._last = key, flag_finder(plan.training, plan.spec)
        return Flagging(plan, self._last[1].corrected(correction), checkpoint)


class Flagging:
    """Everything is learned from the training rows. The test rows are never read."""

    def __init__(self, plan: Plan, finder: FlagFinder, checkpoint: Checkpoint = lambda: None) -> None:
        self.plan, self.correction, self.searched = plan, finder.options.correction, len(finder.names)
        moved, positive = moved_sliders(plan.training, plan.spec), plan.training.positive
        self._flags = flags = finder.flags(moved, checkpoint)
        self.training, self.validation = map(self._flagged, (plan.training, plan.workspace.validation))
        self.discriminant = Discriminant.fit(
            finder.honest_counts(flags, moved, checkpoint), positive, finder.repeats
        )
        checkpoint()
        self.points = Points.fit(self.training.up, positive, finder.repeats)
        self.miss_cost = plan.spec.options.cost_of_miss(positive, plan.training.weights)
        self.cut = log_odds_cut(self.miss_cost)
        by_hand = {bound for bound in plan.spec.sliders.values() if bound.variable in finder.names}
        self.not_significant = sorted(by_hand - {flag.condition for flag in flags})
        self.flags = [self._checked(index, flag.condition in by_hand) for index, flag in enumerate(flags)]

    @cached_property
    def variables(self) -> dict[str, str]:
        """The title of each variable that has a flag, strongest first."""
        return {checked.flag.condition.variable: checked.title for checked in self.flags}

    @cached_property
    def scoring_flags(self) -> list[CheckedFlag]:
        """The flags that have points, most first."""
        return sorted((checked for checked in self.flags if checked.points), key=lambda c: -c.points)

    @property
    def high_risk_flags(self) -> int:
        return sum(flag.is_high_risk for flag in self._flags)

    @property
    def points_needed(self) -> int:
        """The smallest total that is called positive."""
        return math.floor((self.cut - self.points.intercept) / self.points.per_point) + 1

    def base_rate(self, part: FlaggedRows) -> Share:
        return Share.among(part.rows, np.ones(len(part.rows), dtype=bool))

    def figures(self, part: FlaggedRows, *, weighted: bool = False) -> Figures:
        predicted = self.points.log_odds(part.up) > self.cut if weighted else self.predicts(part.counts)
        return Figures.of(part.rows, predicted)

    def predicts(self, counts: np.ndarray) -> np.ndarray:
        return self.discriminant.log_odds(counts) > self.cut

    @cached_property
    def by_count(self) -> list[Band]:
        """The outcome by number of high-risk flags, which finds a rare event where a boundary does not."""
        return self._bands(self.training.counts[:, 0], self.validation.counts[:, 0])

    @cached_property
    def by_points(self) -> list[Band]:
        return self._bands(self.training.up @ self.points.points, self.validation.up @ self.points.points)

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

    def row(self, part: FlaggedRows, index: int) -> Case:
        names = list(self.variables)
        values = part.rows.table.take(np.array([index])).matrix(names)[:, 0]
        return self._case(dict(zip(names, values.tolist(), strict=True)), part.up[index])

    def new_case(self, typed: Mapping[str, str]) -> Case:
        """From values as they were typed. An empty or absent one was not measured."""
        values = {name: self._typed_number(name, typed.get(name, "").strip()) for name in self.variables}
        table = Table.wrap(pd.DataFrame([list(values.values())], columns=list(values), dtype=float))
        return self._case(values, raised(table, self._flags)[0])

    def _typed_number(self, name: str, text: str) -> float:
        value = to_number(text.replace(self.plan.workspace.source.reading.decimal, "."))
        if text and math.isnan(value):
            raise TableError(f"{self.variables[name]}: {text!r} is not a number. Write it like 1250 or 4.5.")
        return math.nan if value in map(to_number, self.plan.workspace.columns[name].missing) else value

    def _case(self, values: Mapping[str, float], up: np.ndarray) -> Case:
        counts = flag_counts(up[None], self._flags)[0]
        odds = float(self.discriminant.log_odds(counts))
        return Case(
            flags=[(self.flags[i], values[self._flags[i].condition.variable]) for i in np.flatnonzero(up)],
            high=int(counts[0]),
            low=int(counts[1]),
            risk=float(expit(odds)),
            predicted=odds > self.cut,
            points=int(up @ self.points.points),
            points_risk=float(expit(self.points.log_odds(up))),
            values=values,
        )

    def _flagged(self, rows: Sample) -> FlaggedRows:
        up = raised(rows.table, self._flags)
        return FlaggedRows(rows, up, flag_counts(up, self._flags))

    def _checked(self, index: int, by_hand: bool) -> CheckedFlag:
        flag = self._flags[index]
        title = self.plan.workspace.columns[flag.condition.variable].title
        shares = (Share.among(p.rows, p.up[:, index]) for p in (self.training, self.validation))
        return CheckedFlag(flag, title, int(self.points.points[index]), by_hand, *shares)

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
