"""The training rows as new rows are expected to be: each is partly a case, by its risk.

A search that sees bare outcomes gains by picking off single cases, and new rows do not repay that.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.conditions.masses import Masses, as_counted, masses_of
from ufa_widgets.learning.goals import KINDS
from ufa_widgets.tables.rows.counting import SAMPLING
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import design_effect, effective_size, thinned

from .risks import held_out_risks

# A class with more rows is thinned to this many, which then count for all of them.
_MOST_ROWS = 10_000
# With this many rows in the rarer class, a row's own outcome has half of the say.
_ROWS_FOR_HALF = 1500
_GRAIN = 2.0**-14


class Expectation:
    """`masses` has each row twice, as a case and as none. `trust` is the say of a row's own outcome."""

    def __init__(self, training: Sample, forbidden: Collection[str]) -> None:
        told = training.each_repeats
        kept, weights = thinned(told, training.positive, _MOST_ROWS)
        self._rows = rows = replace(training.take(kept), weights=weights, weight_kind=SAMPLING)
        self._units = rows.originals if rows.groups is None else rows.groups
        names = [name for name in survey(as_counted(training)).strengths if name not in forbidden]
        self._risks = held_out_risks(
            rows, names, np.arange(len(kept)) if self._units is None else self._units
        )
        self.is_uneven = training.by_amount.repeats is not None or self._units is not None
        # From evidence back to mass, for the others and for the cases.
        self._real = masses_of(training)
        self._scale = np.bincount(training.positive, training.weights) / np.bincount(training.positive, told)
        self._scale /= self._real.unit
        self.evidence = {kind.figure: self._evidence(kind.figure) for kind in KINDS.values()}
        rarer = min(self.evidence.values())
        self.trust = rarer / (rarer + _ROWS_FOR_HALF)
        # Rounded, so that the processor's last digits cannot change the model.
        shares = np.round(((1 - self.trust) * self._risks + self.trust * rows.positive) / _GRAIN) * _GRAIN
        self._as_cases, self._as_others = (
            shares * weights * self._scale[1],
            (1 - shares) * weights * self._scale[0],
        )

    @cached_property
    def masses(self) -> Masses:
        return self._real.twice(self._rows.table, self._as_cases * self._amounts, self._as_others)

    @cached_property
    def with_reviews(self) -> Masses:
        """See `Aim`."""
        return self._real.twice(
            self._rows.table, self._as_cases * self._amounts, self._as_cases + self._as_others
        )

    @cached_property
    def _amounts(self) -> np.ndarray:
        """What each row would be worth as a case. One without an amount is worth the average."""
        rows = self._rows
        if rows.amounts is None:
            return np.ones(len(rows))
        relative = rows.amounts / (rows.amounts[rows.positive].mean() or 1)
        return np.where(rows.positive | (relative > 0), relative, 1)

    def _evidence(self, figure: str) -> float:
        """As many independent rows of equal weight would tell as much about this figure."""
        rows = self._rows
        among = {"sensitivity": rows.positive, "specificity": ~rows.positive}.get(figure, slice(None))
        risks, weights = self._risks[among], (rows.weights * self._scale[rows.positive.astype(int)])[among]
        if figure == "sensitivity":
            weights = weights * self._amounts[among] + 1e-12
        if self._units is None:
            return round(effective_size(weights), 6)
        # The rows that a model gets wrong lie at one end of the risks. Groups count as they cluster there.
        is_hard = (
            risks <= np.quantile(risks, 0.25)
            if figure == "sensitivity"
            else risks >= np.quantile(risks, 0.75)
        )
        return round(
            effective_size(weights) / design_effect(is_hard, weights, self._units[among], weights**2), 6
        )


_known: WeakKeyDictionary[Sample, tuple[Collection[str], Expectation]] = WeakKeyDictionary()


def expectation(training: Sample, forbidden: Collection[str]) -> Expectation:
    """It is worked out once for a sample, so moving a slider or adding a rule does not wait for it."""
    if (known := _known.get(training)) is None or known[0] != forbidden:
        known = _known[training] = forbidden, Expectation(training, forbidden)
    return known[1]
