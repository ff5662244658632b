"""The flags of one table, with any thresholds that someone has set by hand."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import cast

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.columns.column import CATEGORY, NUMBER
from ufa_widgets.tables.columns.values import COMPARE
from ufa_widgets.tables.frames import in_batches
from ufa_widgets.tables.rows.counting import taken
from ufa_widgets.tables.rows.folds import folds, most_folds
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .categories import CategoryTails
from .corrections import Bar, largest_chance_z
from .flag import Flag, flag_counts, raised
from .options import Correction, SearchOptions
from .search import GivenTail, Tails, Thresholds, search_thresholds
from .tails import given_tail, in_groups

# On a small table, five folds give a boundary that depends on how the rows fell.
_FEWEST_FOLDS, _MOST_FOLDS, _SMALL_TABLE = 5, 10, 1000
# With more rows than this, one row has next to no say in the thresholds.
_MOST_ROWS_TO_CROSS_FIT = 20_000


class FlagFinder:
    """Keeps the searches, so that moving a threshold or changing the correction repeats none of them.

    `y` is Boolean or, for a continuous outcome, float. Thresholds set by hand need a Boolean one,
    and so do `repeats`, the weights of the rows. The variables in `without` have no flags.
    """

    def __init__(
        self,
        table: Table,
        y: np.ndarray,
        options: SearchOptions,
        without: Collection[str] = (),
        repeats: np.ndarray | None = None,
        groups: np.ndarray | None = None,
    ) -> None:
        self.table, self.y, self.options, self.repeats, self._groups = table, y, options, repeats, groups
        self.names, tested = (
            [n for n in table.usable(kind) if n not in without] for kind in (NUMBER, CATEGORY)
        )
        self._categories = CategoryTails(
            table, tested if options.categories else [], options.min_support, repeats
        )
        self._place = {name: index for index, name in enumerate(self.names)}
        self._searches: dict[int | None, Thresholds] = {}
        self._bars: dict[tuple[int | None, Correction], Bar] = {}

    def corrected(self, correction: Correction) -> FlagFinder:
        """The same searches under another correction."""
        other = copy(self)
        other.options = replace(self.options, correction=correction)
        return other

    def flags(self, by_hand: Sequence[Condition] = (), checkpoint: Checkpoint = carry_on) -> list[Flag]:
        """Strongest first. A threshold set by hand replaces the search's, and faces the same test."""
        return self._flags(None, slice(None), by_hand, checkpoint)

    def honest_counts(
        self, flags: Sequence[Flag], by_hand: Sequence[Condition] = (), checkpoint: Checkpoint = carry_on
    ) -> np.ndarray:
        """The counts of `flags` that each row would have as a new case.

        A row raises too many of the flags that it helped to choose. So each fold is flagged by a search
        of the other folds, and its share of those flags is scaled to the number of `flags`.
        """
        rarer = min(np.count_nonzero(self.y), np.count_nonzero(~self.y))
        if not flags or rarer < _FEWEST_FOLDS or len(self.y) > _MOST_ROWS_TO_CROSS_FIT:
            return flag_counts(raised(self.table, flags), flags)
        count = _MOST_FOLDS if len(self.y) <= _SMALL_TABLE else _FEWEST_FOLDS
        counts, rows = np.zeros((len(self.y), 2)), Sample(self.table, self.y, groups=self._groups)
        for number, (fitted, held) in enumerate(folds(rows, min(count, most_folds(rows)))):
            inner = self._flags(number, fitted, by_hand, checkpoint)
            # Where fewer rows find no flag of a kind, the real flags of that kind stand in.
            kinds = {flag.risk for flag in inner}
            inner += [flag for flag in flags if flag.risk not in kinds]
            shares = flag_counts(raised(self.table, inner, held), inner) / np.maximum(_totals(inner), 1)
            counts[held] = shares * _totals(flags)
        return counts

    def _flags(
        self, fold: int | None, rows: np.ndarray | slice, by_hand: Sequence[Condition], checkpoint: Checkpoint
    ) -> list[Flag]:
        checkpoint()
        if fold not in self._searches:
            numbers = search_thresholds(
                self.table, self.names, self.y, self.options, rows=rows, repeats=self.repeats
            )

            def within(index: int, side: Side) -> np.ndarray:
                category = index - len(self.names)
                tested = (
                    numbers.condition(index, side) if category < 0 else self._categories.conditions[category]
                )
                return condition_rows(self.table, cast(Condition, tested))[rows]

            both = numbers.joined(self._categories.tests(self.y, rows))
            self._searches[fold] = in_groups(both, within, *self._on(rows))
        bounds = {
            (self._place[bound.variable], bound.side): bound
            for bound in by_hand
            if bound.variable in self._place
        }
        found = self._searches[fold].moved(
            {place: self._tail(bound, rows) for place, bound in bounds.items()}
        )
        bounds |= {(i, Side.BELOW): c for i, c in enumerate(self._categories.conditions, len(self.names))}
        chosen = self._bar(fold, checkpoint).passed_by(found)
        figures = (found.threshold, found.support, found.rate, found.baseline_rate, found.z, found.freedom)
        flags = [
            Flag(
                bounds.get((index, side)) or Condition(self.names[index], Side(side).comparison(), threshold),
                *rest,
            )
            for (index, side), threshold, *rest in zip(
                np.argwhere(chosen).tolist(), *(array[chosen].tolist() for array in figures), strict=True
            )
        ]
        return sorted(flags, key=lambda flag: -abs(flag.z))

    def _tail(self, bound: Condition, rows: np.ndarray | slice) -> GivenTail:
        within = COMPARE[bound.op](self.table.numbers(bound.variable)[rows], bound.number)
        mass = np.count_nonzero(within) if self.repeats is None else self.repeats[rows] @ within
        return (
            GivenTail()
            if mass < self.options.min_support
            else given_tail(within, bound.number, *self._on(rows))
        )

    def _on(self, rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        return self.y[rows], taken(self.repeats, rows), taken(self._groups, rows)

    def _bar(self, fold: int | None, checkpoint: Checkpoint) -> Bar:
        options = self.options
        shuffles = options.correction == "permutation"
        # Shuffling is slow, so the folds share one bar, from all the rows.
        key = None if shuffles else fold, options.correction
        if key not in self._bars:
            chance_z = (
                largest_chance_z(self._tails(), self.y, options.test_level, checkpoint) if shuffles else 0.0
            )
            self._bars[key] = Bar.of(self._searches[fold], options, chance_z)
        return self._bars[key]

    def _tails(self) -> Iterator[Tails | CategoryTails]:
        if self._categories.conditions:
            yield self._categories
        for batch in in_batches(self.names, max(len(self.table), 4000)):
            yield Tails(self.table.matrix(batch), self.options, self.repeats)


def _totals(flags: Sequence[Flag]) -> np.ndarray:
    high = sum(flag.is_high_risk for flag in flags)
    return np.array([high, len(flags) - high])
