"""The training rows as new rows are expected to be: each is partly a case, by its risk.

A search that sees bare outcomes gains by picking off single cases, and new rows do not repay that.
"""

from __future__ import annotations

from collections.abc import Collection
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.conditions.masses import Masses, as_counted, masses_of
from ufa_widgets.learning.goals import KINDS
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import effective_in_groups, effective_size

from .risks import held_out_risks

# A class with more rows is thinned to this many, which then count for all of them.
_MOST_ROWS = 10_000
# With this many rows in the rarer class, a row's own outcome has half of the say.
_ROWS_FOR_HALF = 1500
_GRAIN = 2.0**-14


class Expectation:
    """`masses` has each row twice, as a case and as none. `trust` is the say of a row's own outcome."""

    def __init__(self, training: Sample, forbidden: Collection[str]) -> None:
        real = masses_of(training)
        kept, weights = _thinned(real, len(training))
        self._weights = weights
        self._rows = rows = Sample(real.table.take(kept), real.positive[kept], weights=weights)
        together = training.originals if training.groups is None else training.groups
        self._units = None if together is None else together[real.places][kept]
        names = [name for name in survey(as_counted(training)).strengths if name not in forbidden]
        self._risks = held_out_risks(
            rows, names, np.arange(len(kept)) if self._units is None else self._units
        )
        self.is_uneven = training.weights is not None or self._units is not None
        self.evidence = {kind.figure: self._evidence(kind.figure) for kind in KINDS.values()}
        rarer = min(self.evidence.values())
        self.trust = rarer / (rarer + _ROWS_FOR_HALF)
        # Rounded, so that the processor's last digits cannot change the model.
        shares = np.round(((1 - self.trust) * self._risks + self.trust * rows.positive) / _GRAIN) * _GRAIN
        self.masses = real.split_by(kept, shares, weights)

    def _evidence(self, figure: str) -> float:
        """As many independent rows of equal weight would tell as much about this figure."""
        rows = self._rows
        among = {"sensitivity": rows.positive, "specificity": ~rows.positive}.get(figure, slice(None))
        risks = self._risks[among]
        weights = self._weights[among]
        if self._units is None:
            return round(effective_size(weights), 6)
        # The rows that a model gets wrong lie at one end of the risks. Groups count as they cluster there.
        is_hard = (
            risks <= np.quantile(risks, 0.25)
            if figure == "sensitivity"
            else risks >= np.quantile(risks, 0.75)
        )
        return round(effective_in_groups(is_hard, weights, self._units[among]), 6)


_known: WeakKeyDictionary[Sample, tuple[Collection[str], Expectation]] = WeakKeyDictionary()


def expectation(training: Sample, forbidden: Collection[str]) -> Expectation:
    """It is worked out once for a sample, so moving a slider or adding a rule does not wait for it."""
    if (known := _known.get(training)) is None or known[0] != forbidden:
        known = _known[training] = forbidden, Expectation(training, forbidden)
    return known[1]


def _thinned(masses: Masses, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Places among `masses`, and their weights. A row that is repeated for its weight was seen only once."""
    _, kept, repeats = np.unique(np.arange(size)[masses.places], return_index=True, return_counts=True)
    weights = np.zeros(len(masses.positive))
    weights[kept] = repeats if masses.weights is None else masses.weights
    for is_case in (False, True):
        rows = np.random.default_rng(0).permutation(kept[masses.positive[kept] == is_case])
        if len(rows) > _MOST_ROWS:
            weights[rows] *= weights[rows].sum() / weights[rows[:_MOST_ROWS]].sum()
            weights[rows[_MOST_ROWS:]] = 0
    return np.flatnonzero(weights), weights[weights > 0]
