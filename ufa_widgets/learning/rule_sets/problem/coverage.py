"""Which rows conditions cover, as bit sets."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from ufa_widgets.learning.conditions.masses import ClassRows
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.evaluator import condition_rows

from .formulation import Formulation


class Coverage:
    """Exempt rows are set aside, as no rule changes their prediction. `id_of` numbers the conditions."""

    def __init__(self, formulation: Formulation, id_of: Mapping[Condition, int]) -> None:
        masses, self.table, self.id_of = formulation.masses, formulation.masses.table, id_of
        described = masses.positive == formulation.describes_positive
        exempt = formulation.exemptions.covers(self.table)
        # In random order, so that the first rows of either class are a sample of it.
        order = np.random.default_rng(0).permutation(len(described))

        def rows(chosen: np.ndarray) -> ClassRows:
            places = order[chosen[order]]
            return ClassRows(places, None if masses.weights is None else masses.weights[places])

        self.described, self.others = rows(described & ~exempt), rows(~described & ~exempt)
        missed = masses.of(exempt & masses.positive)
        self.exempt_uncovered: float = missed if formulation.describes_positive else 0
        self.exempt_hits: float = missed - self.exempt_uncovered
        self._bits: dict[Condition, tuple[int, int]] = {}
        self._words: tuple[np.ndarray, np.ndarray] | None = None
        self._overlaps: dict[tuple[Condition, Condition], float] = {}

    def covered(self, conditions: Collection[Condition]) -> tuple[int, int]:
        caught, hit = self.described.everyone, self.others.everyone
        for condition in conditions:
            bits = self._bits.get(condition) or self._condition_bits(condition)
            caught &= bits[0]
            hit &= bits[1]
        return caught, hit

    def count(self, conditions: Collection[Condition]) -> tuple[float, float]:
        caught, hit = self.covered(conditions)
        described = self.described.mass(caught)
        return described + self.others.mass(hit), described

    def overlap(self, a: Condition, b: Condition) -> float:
        """The Jaccard index of two conditions' rows."""
        if (a, b) not in self._overlaps:
            both, first, second = (self.count(conditions)[0] for conditions in ((a, b), (a,), (b,)))
            self._overlaps[a, b] = both / (first + second - both) if first + second else 1.0
        return self._overlaps[a, b]

    def know_bits(self, described: np.ndarray, others: np.ndarray) -> None:
        """Take each condition's rows, as words, from a caller that has them already."""
        self._words = described, others

    def _condition_bits(self, condition: Condition) -> tuple[int, int]:
        if self._words is not None and (index := self.id_of.get(condition)) is not None:
            described, others = (int.from_bytes(words[index].tobytes(), "little") for words in self._words)
        else:
            rows = condition_rows(self.table, condition)
            described, others = self.described.bits(rows), self.others.bits(rows)
        self._bits[condition] = described, others
        return described, others

    def forget(self) -> None:
        self._bits.clear()
        self._words = None
