"""What each variable says alone about a sample's outcome. It is worked out once for each sample."""

from __future__ import annotations

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.tables.columns.column import CATEGORY, NUMBER
from ufa_widgets.tables.rows.leaks import leaking_columns
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import effective_size

from .corrections import Bar
from .options import Correction, SearchOptions
from .search import GivenTail, Thresholds, proportion_z, search_thresholds


class Survey:
    def __init__(self, sample: Sample) -> None:
        # The sample itself is not kept, so that it can be freed together with its survey.
        self._table, self._positive, self._repeats = sample.table, sample.positive, sample.repeats
        self._bars: dict[Correction, Bar] = {}

    @cached_property
    def thresholds(self) -> Thresholds:
        return search_thresholds(
            self._table, self._table.usable(NUMBER), self._positive, repeats=self._repeats
        )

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

    def is_flag(self, bound: Condition, tail: GivenTail, correction: Correction) -> bool:
        """Quick enough for a drag, so Bonferroni's formula stands in for shuffling."""
        options = SearchOptions(correction="bonferroni" if correction == "permutation" else correction)
        if bound.variable not in self.place or tail.support < options.min_support:
            return False
        if correction not in self._bars:
            self._bars[correction] = Bar.of(self.thresholds, options)
        found = self.thresholds.of_variable(self.place[bound.variable]).moved({(0, bound.side): tail})
        return bool(self._bars[correction].passed_by(found)[0, bound.side])


_surveys: WeakKeyDictionary[Sample, Survey] = WeakKeyDictionary()


def survey(sample: Sample) -> Survey:
    return _surveys.get(sample) or _surveys.setdefault(sample, Survey(sample))
