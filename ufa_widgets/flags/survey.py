"""What each variable says alone about a sample's outcome. It is worked out once for each sample."""

from __future__ import annotations

from functools import cached_property
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.columns.column import CATEGORY, NUMBER
from ufa_widgets.tables.rows.leaks import leaking_columns
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import clustering, effective_size

from .corrections import Bar
from .options import Correction, SearchOptions
from .search import Thresholds, proportion_z, search_thresholds
from .tails import given_tail, in_groups

_STRONGEST = 4


class Survey:
    def __init__(self, sample: Sample) -> None:
        # The sample itself is not kept, so that it can be freed together with its survey.
        self._table, self._positive, self._repeats = sample.table, sample.positive, sample.repeats
        self._groups = sample.groups
        self._bars: dict[Correction, Bar] = {}

    @cached_property
    def thresholds(self) -> Thresholds:
        return search_thresholds(
            self._table, self._table.usable(NUMBER), self._positive, repeats=self._repeats
        )

    @cached_property
    def _tested(self) -> Thresholds:
        def within(index: int, side: Side) -> np.ndarray:
            return condition_rows(self._table, cast(Condition, self.thresholds.condition(index, side)))

        return in_groups(self.thresholds, within, self._positive, self._repeats, self._groups)

    @cached_property
    def clustering(self) -> float:
        """How many times groups raise the variance of what the strongest variables tell."""
        if self._groups is None or not self.strengths:
            return 1.0
        tails = np.array([self._upper_half(name) for name in list(self.strengths)[:_STRONGEST]])
        errors = self._positive - np.average(self._positive, weights=self._repeats)
        scores = (tails - tails.mean(axis=1, keepdims=True)) * errors
        return round(float(clustering(scores, self._groups).mean()), 6)

    @cached_property
    def place(self) -> dict[str, int]:
        """Each numeric variable's index in `thresholds`."""
        return {name: index for index, name in enumerate(self.thresholds.names)}

    @cached_property
    def strengths(self) -> dict[str, float]:
        """Each usable variable's largest |z|, strongest first."""
        strength = dict(
            zip(self.thresholds.names, np.abs(self.thresholds.z).max(axis=1).tolist(), strict=True)
        )
        weights = np.ones(len(self._positive))
        if self._repeats is not None:
            weights = self._repeats * effective_size(self._repeats) / self._repeats.sum()
        for name in self._table.usable(CATEGORY):  # each category is tested against the other rows
            found = self._table.categories(name)
            rows, hits = found.counts(weights), found.counts(weights * self._positive)
            all_rows, all_hits = rows.sum(), hits.sum()
            if self._table.column(name).box:  # its blanks are its other category
                all_rows, all_hits = (
                    weights.sum(),
                    weights.sum() * np.average(self._positive, weights=weights),
                )
            z = proportion_z(hits, rows, all_hits - hits, all_rows - rows)
            strength[name] = float(np.abs(z).max(initial=0))
        return dict(sorted(strength.items(), key=lambda item: (-item[1], item[0])))

    @cached_property
    def leaks(self) -> list[str]:
        return leaking_columns(self._table, self._positive)

    def found(self, name: str, side: Side) -> Condition | None:
        return self.thresholds.condition(self.place[name], side) if name in self.place else None

    def is_flag(self, bound: Condition, correction: Correction) -> bool:
        """Quick enough for a drag, so Bonferroni's formula stands in for shuffling."""
        options = SearchOptions(correction="bonferroni" if correction == "permutation" else correction)
        within = condition_rows(self._table, bound)
        if bound.variable not in self.place or np.count_nonzero(within) < options.min_support:
            return False
        if correction not in self._bars:
            self._bars[correction] = Bar.of(self._tested, options)
        tail = given_tail(within, bound.number, self._positive, self._repeats, self._groups)
        found = self._tested.of_variable(self.place[bound.variable]).moved({(0, bound.side): tail})
        return bool(self._bars[correction].passed_by(found)[0, bound.side])

    def _upper_half(self, name: str) -> np.ndarray:
        """Or, of categories, the commonest."""
        if name in self.place:
            values = self._table.numbers(name)
            middle = np.nanmedian(values)
            return values > middle if (values > middle).any() else values >= middle
        found = self._table.categories(name)
        return found.codes == found.counts().argmax()


_surveys: WeakKeyDictionary[Sample, Survey] = WeakKeyDictionary()


def survey(sample: Sample) -> Survey:
    return _surveys.get(sample) or _surveys.setdefault(sample, Survey(sample))
