"""Flags on categories: each is tested against its variable's other rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ufa_widgets.rules.conditions import Condition
from ufa_widgets.tables.rows.table import Table

from .search import Thresholds, proportion_z, variance_of_mean, welch_freedom


class CategoryTails:
    """One test for each category, or for the rarer of two. The same tests serve every fold and shuffle."""

    def __init__(
        self, table: Table, names: Sequence[str], min_support: int, repeats: np.ndarray | None
    ) -> None:
        self.conditions: list[Condition] = []
        self._min_support, self._repeats = min_support, repeats
        self._variables = []
        for name in names:
            found = table.categories(name)
            counts = found.counts()
            tested = [1 - counts.argmax()] if len(counts) == 2 else list(range(len(counts)))
            self.conditions += [Condition(name, "in", (found.labels[code],)) for code in tested]
            # A tick box's blanks are its other category.
            compared = slice(0 if table.column(name).box else 1, None)
            self._variables.append(
                (found.codes + 1, len(counts) + 1, np.array(tested, dtype=int) + 1, compared)
            )

    def tested_z(self, y: np.ndarray) -> np.ndarray:
        return self.tests(y, slice(None)).z

    def tests(self, y: np.ndarray, rows: np.ndarray | slice) -> Thresholds:
        """A category stands on the first side of a variable of its own, with a threshold of 0."""
        centre = 0.0 if y.dtype == bool else float(y.mean())
        values = y[rows] - centre
        weights = np.ones(len(values)) if self._repeats is None else self._repeats[rows]
        support, masses, squares = (self._sums(rows, weights**power) for power in (0, 1, 2))
        sum1, sum0 = sums = self._sums(rows, weights * values)
        rate, baseline = sums / np.where(masses > 0, masses, 1)
        n1, n0 = masses**2 / np.where(squares > 0, squares, 1)  # the effective numbers of rows
        if y.dtype == bool:
            z, freedom = proportion_z(rate * n1, n1, baseline * n0, n0), np.full(len(n1), np.inf)
        else:
            v1, v0 = map(variance_of_mean, (sum1, sum0), self._sums(rows, values**2), (n1, n0))
            z = (rate - baseline) / np.sqrt(np.maximum(v1 + v0, 1e-12 * y.var() + 1e-300))
            freedom = welch_freedom(v1, n1, v0, n0)
        valid = masses.min(axis=0) >= self._min_support
        figures = (
            support[0].astype(int),
            centre + rate,
            centre + baseline,
            z * valid,
            valid.astype(int),
            n1,
            n0,
            freedom,
        )
        threshold = np.column_stack([np.where(valid, 0, np.nan), np.full(len(n1), np.nan)])
        names = [condition.variable for condition in self.conditions]
        return Thresholds(names, threshold, *(np.column_stack([figure, figure]) for figure in figures))

    def _sums(self, rows: np.ndarray | slice, values: np.ndarray) -> np.ndarray:
        """Two lines: the sum within each category, and over the rows that it is compared with."""
        sums = [np.zeros((2, 0))]
        for codes, slots, tested, compared in self._variables:
            each = np.bincount(codes[rows], values, slots)
            sums.append(np.array([each[tested], each[compared].sum() - each[tested]]))
        return np.hstack(sums)
