"""The flags of one table, with any thresholds that someone has set by hand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.tables.columns.column import CATEGORY, NUMBER
from ufa_widgets.tables.columns.values import COMPARE
from ufa_widgets.tables.frames import in_batches
from ufa_widgets.tables.rows.folds import folds
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.weights import effective_size, weighted_quantiles

from .categories import CategoryTails
from .corrections import largest_chance_z, significant
from .flag import Flag, flag_counts, raised
from .options import Correction, SearchOptions
from .search import Tails, Thresholds, finite_range, proportion_z, search_thresholds

# On a small table, five folds give a boundary that depends on how the rows fell.
_FEWEST_FOLDS, _MOST_FOLDS, _SMALL_TABLE = 5, 10, 1000
# With more rows than this, one row has next to no say in the thresholds.
_MOST_ROWS_TO_CROSS_FIT = 20_000


class FlagFinder:
    """Keeps the searches, so that moving a threshold or changing the correction repeats none of them.

    `y` is Boolean or, for a continuous outcome, float. Thresholds set by hand need a Boolean one,
    and so do `repeats`, the weights of the rows, which the tests of categories do not follow.
    """

    def __init__(
        self,
        table: Table,
        y: np.ndarray,
        options: SearchOptions,
        names: Sequence[str] | None = None,
        repeats: np.ndarray | None = None,
    ) -> None:
        self.table, self.y, self.options, self.repeats = table, y, options, repeats
        self.names = table.usable(NUMBER) if names is None else list(names)
        tested = table.usable(CATEGORY) if options.categories else []
        self._categories = CategoryTails(table, tested, options.min_support)
        self._place = {name: index for index, name in enumerate(self.names)}
        self._searches: dict[int | None, Thresholds] = {}
        self._chance_z: dict[float, float] = {}

    def corrected(self, correction: Correction) -> FlagFinder:
        """The same searches under another correction."""
        options = replace(self.options, correction=correction)
        other = FlagFinder(self.table, self.y, options, self.names, self.repeats)
        other._searches, other._chance_z = self._searches, self._chance_z
        return other

    def flags(self, by_hand: Sequence[Condition] = (), checkpoint: Checkpoint = lambda: None) -> list[Flag]:
        """Strongest first. A threshold set by hand replaces the search's, and faces the same test."""
        return self._flags(None, slice(None), by_hand, checkpoint)

    def honest_counts(
        self, flags: Sequence[Flag], by_hand: Sequence[Condition] = (), checkpoint: Checkpoint = lambda: None
    ) -> np.ndarray:
        """The counts of `flags` that each row would have as a new case.

        A row raises too many of the flags that it helped to choose. So each fold is flagged by a search
        of the other folds, and its share of those flags is scaled to the number of `flags`.
        """
        rarer = min(np.count_nonzero(self.y), np.count_nonzero(~self.y))
        if not flags or rarer < _FEWEST_FOLDS or len(self.y) > _MOST_ROWS_TO_CROSS_FIT:
            return flag_counts(raised(self.table, flags), flags)
        count = _MOST_FOLDS if len(self.y) <= _SMALL_TABLE else _FEWEST_FOLDS
        counts = np.zeros((len(self.y), 2))
        for number, (fitted, held) in enumerate(folds(Sample(self.table, self.y), count)):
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
        options = self.options
        if fold not in self._searches:
            self._searches[fold] = search_thresholds(
                self.table,
                self.names,
                self.y,
                candidates=options.candidates,
                min_support=options.min_support,
                rows=rows,
                repeats=self.repeats,
            ).joined(self._categories.tests(self.y, rows))
        bounds = {
            (self._place[bound.variable], bound.side): bound
            for bound in by_hand
            if bound.variable in self._place
        }
        found = self._retested(self._searches[fold], bounds, rows) if bounds else self._searches[fold]
        bounds |= {(i, Side.BELOW): c for i, c in enumerate(self._categories.conditions, len(self.names))}
        chosen = significant(found, options, self._chance(checkpoint), self.y.dtype == bool)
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

    def _retested(
        self, found: Thresholds, bounds: dict[tuple[int, Side], Condition], rows: np.ndarray | slice
    ) -> Thresholds:
        changed = {
            name: getattr(found, name).copy()
            for name in ("threshold", "support", "rate", "baseline_rate", "z", "tested_support")
        }
        weights = np.ones(len(self.y)) if self.repeats is None else self.repeats
        for place, bound in bounds.items():
            values = self.table.numbers(bound.variable)[rows]
            figures = _test(values, self.y[rows], weights[rows], bound, self.options)
            for array, figure in zip(changed.values(), figures, strict=True):
                array[place] = figure
        return replace(found, **changed)

    def _chance(self, checkpoint: Checkpoint) -> float:
        """Shuffling is slow, so the folds borrow the value of all the rows."""
        alpha = self.options.alpha
        if self.options.correction != "permutation":
            return 0.0
        if alpha not in self._chance_z:
            self._chance_z[alpha] = largest_chance_z(self._tails(), self.y, alpha, checkpoint)
        return self._chance_z[alpha]

    def _tails(self) -> Iterator[Tails | CategoryTails]:
        if self._categories.conditions:
            yield self._categories
        for batch in in_batches(self.names, max(len(self.table), 4000)):
            yield Tails(
                self.table.matrix(batch), self.options.candidates, self.options.min_support, self.repeats
            )


def _totals(flags: Sequence[Flag]) -> np.ndarray:
    high = sum(flag.is_high_risk for flag in flags)
    return np.array([high, len(flags) - high])


def _test(
    values: np.ndarray, positive: np.ndarray, weights: np.ndarray, bound: Condition, options: SearchOptions
) -> tuple[float, int, float, float, float, float]:
    """Threshold, support, rate, baseline rate, z and effective support of one given tail."""
    present = ~np.isnan(values)
    values, positive, weights = values[present], positive[present], weights[present]
    tail = COMPARE[bound.op](values, bound.number)
    if weights[tail].sum() >= options.min_support:
        values = finite_range(values)
        first, third = weighted_quantiles(values, weights, [0.25, 0.75])
        if (middle := (values >= first) & (values <= third)).any():
            rate, baseline = (np.average(positive[rows], weights=weights[rows]) for rows in (tail, middle))
            n1, n0 = (np.array(effective_size(weights[rows])) for rows in (tail, middle))
            z = proportion_z(rate * n1, n1, baseline * n0, n0)
            return bound.number, int(tail.sum()), rate, baseline, float(z), float(n1)
    return np.nan, 0, 0.0, 0.0, 0.0, 0.0
