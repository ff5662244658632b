"""Conditions that read as no finding, and whether they still raise the risk beside the strong variables.

Alone, "never smoked" goes with death after a heart attack, but only because smokers have theirs younger.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from itertools import groupby
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.logistic import fit_many, sigmoid
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.evaluator import many_condition_rows
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.columns.identifiers import is_named_as_place
from ufa_widgets.tables.rows.counting import taken
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.weights import clustering

from .masses import as_counted, masses_of
from .plain_style import USUAL_SHARE, marginals

_ABSENT = {"no", "n", "false", "0", "never", "none", "absent", "negative"}
# Chance gives this z to one condition in 2,000. With many rows a trifle has it, so the odds must rise too.
_CLEAR_Z, _LEAST_LOG_ODDS = 3.3, math.log(1.5)
# Bands are fitted beside each other, so a confounded one gains little in any case.
_Z_FOR_BANDS = 1.5
_ALLOWED_FOR, _LOOKED_AT, _MOST_CATEGORIES, _MOST_ROWS_A_CLASS = 8, 24, 4, 1000
# Variables that correlate this much measure one thing, and are not allowed for against each other.
_COLLINEAR = 0.7


class _Adjusted:
    """Tests of one more term in a logistic regression on the strongest variables, which is fitted once."""

    def __init__(self, training: Sample, forbidden: Collection[str]) -> None:
        masses, self.forbidden = masses_of(training), forbidden
        order = np.random.default_rng(0).permutation(len(masses.positive))
        rows = np.concatenate([order[masses.positive[order] == c][:_MOST_ROWS_A_CLASS] for c in (0, 1)])
        self._table, self._rows, y = masses.table, rows, masses.positive[rows]
        self._groups = taken(masses.groups, rows)
        names = [name for name in survey(as_counted(training)).strengths if name not in forbidden]
        self.leading_number = next((n for n in names if masses.table.column(n).kind == NUMBER), None)
        # A line for each term, and the number of the variable that it belongs to.
        self._design, self._owners = np.ones((1, len(rows))), np.zeros(1, dtype=int)
        for name in names[:_LOOKED_AT]:
            if self._owners[-1] < _ALLOWED_FOR and not self._like(terms := self._terms(name)).any():
                self._design = np.vstack([self._design, terms])
                self._owners = np.append(self._owners, np.full(len(terms), self._owners[-1] + 1))
        design, weights = self._design, np.ones(len(rows)) if masses.told is None else masses.told[rows]
        precision, start = np.diag(np.maximum(self._owners > 0, 1e-6)), np.zeros(len(design))
        self._fitted = fit_many(design.T, weights, design @ (weights * y), precision, start).coefficients
        risks = sigmoid(self._fitted @ design)
        self._errors, self._variances = weights * (y - risks), weights * risks * (1 - risks)
        self._curved = design * self._variances
        self._curvature = self._curved @ design.T + precision
        self._z: dict[Condition, float] = {}

    def unclear(self, conditions: Sequence[Condition], least_z: float) -> set[Condition]:
        for name, run in groupby((c for c in conditions if c not in self._z), lambda c: c.variable):
            own = list(run)
            self._z.update(zip(own, self._test(name, own).tolist(), strict=True))
        return {condition for condition in conditions if self._z[condition] <= least_z}

    def _test(self, name: str, conditions: list[Condition]) -> np.ndarray:
        """One Newton step takes the variable and its like out of the fit, and puts each condition in.

        It gives each one's z, or 0 if it raises the odds too little.
        """
        kept = ~(gone := self._like(self._terms(name)))
        errors = self._errors + (self._fitted * gone) @ self._curved
        met = np.vstack(list(many_condition_rows(self._table, conditions, self._rows))).astype(float)
        told = np.linalg.solve(self._curvature[kept][:, kept], self._curved[kept] @ met.T)
        met -= told.T @ self._design[kept]
        scores, information = met @ errors, met**2 @ self._variances
        noise = np.sqrt(information * clustering(met * errors, self._groups))
        return (scores * (scores > _LEAST_LOG_ODDS * information) / np.maximum(noise, 1e-12)).round(6)

    def _like(self, terms: np.ndarray) -> np.ndarray:
        """For each term of the regression, whether its variable is collinear with these."""
        correlations = np.abs(terms @ self._design.T).max(axis=0, initial=0) / len(self._rows)
        return np.bincount(self._owners, correlations.round(6) > _COLLINEAR)[self._owners] > 0

    def _terms(self, name: str) -> np.ndarray:
        """Standardised lines: a number, clipped, and its gaps; or the commonest categories."""
        table, rows = self._table, self._rows
        if table.column(name).kind == NUMBER or table.column(name).order:
            values = table.numbers(name)[rows]
            known = np.sort(values[np.isfinite(values)])
            low, middle, high = known[len(known) * np.array([1, 50, 99]) // 100] if len(known) else (0, 0, 0)
            gaps = np.isnan(values)
            lines = np.array([np.where(gaps, middle, values).clip(low, high) / (max(-low, high) or 1), gaps])
        else:
            places = table.categories(name).codes[rows] + 1
            lines = 1.0 * (places == np.argsort(-np.bincount(places), kind="stable")[:_MOST_CATEGORIES, None])
        lines -= lines.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.einsum("ij,ij->i", lines, lines) / len(rows))
        return lines[spread > 1e-12] / spread[spread > 1e-12, None]


_known: WeakKeyDictionary[Sample, _Adjusted] = WeakKeyDictionary()


def confounded(
    training: Sample,
    conditions: Sequence[Condition],
    forbidden: Collection[str],
    as_filters: bool,
    for_bands: bool = False,
) -> set[Condition]:
    """Those absent findings, `!=`, sites and broad conditions that do not clearly raise the risk.

    A broad cut is doubtful only `as_filters` in rules. In a score it is the lowest band.
    """
    if (adjusted := _known.get(training)) is None or adjusted.forbidden != forbidden:
        adjusted = _known[training] = _Adjusted(training, forbidden)
    masses, doubtful = masses_of(training), []
    covered = dict(zip(conditions, marginals(training).covered(conditions).sum(axis=0).tolist(), strict=True))
    for name, run in groupby(conditions, lambda condition: condition.variable):
        # A high goal needs some broad condition, so the strongest number may always be cut anywhere.
        if name != adjusted.leading_number and (as_filters or masses.table.column(name).kind != NUMBER):
            usual = USUAL_SHARE * masses.of(masses.table.present(name))
            doubtful += [c for c in run if covered[c] > usual or _is_no_finding(masses.table, c)]
    anywhere_else = {c for c in doubtful if c.op == "not in" and is_named_as_place(c.variable)}
    return adjusted.unclear(doubtful, _Z_FOR_BANDS if for_bands else _CLEAR_Z) | anywhere_else


def _is_no_finding(table: Table, condition: Condition) -> bool:
    if condition.is_bound:
        return False
    name = condition.variable
    return (
        condition.op != "in" or is_named_as_place(name) or table.key(name, condition.categories[0]) in _ABSENT
    )
