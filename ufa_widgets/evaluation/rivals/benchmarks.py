"""A published rule or a score beside the model, on the same rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ufa_widgets.errors import RuleError, TableError
from ufa_widgets.evaluation.measures.figures import Estimate, Figures, Share
from ufa_widgets.evaluation.measures.ranking import auroc, auroc_difference
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.models.model import Model
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.rules.parser import Group, parse_counted
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table


@dataclass(frozen=True)
class Versus:
    """`differences` are the model's figure less the benchmark's. AUROC needs a score."""

    name: str
    text: str
    figures: Figures
    differences: dict[str, Estimate]
    cutoff: float | None = None
    auroc: Estimate | None = None
    is_low_worse: bool = False  # then the score flags from its cutoff down


def marks_of(table: Table, text: str, is_score: bool) -> np.ndarray:
    """Each row's score, with NaN where it has none; or whether the rule holds."""
    if is_score:
        if not (table.column(text).numeric or table.column(text).order):
            raise TableError(f"{text!r} holds categories, not scores. Write a rule on it instead.")
        return table.numbers(text)

    def holds(factor: Condition | Group) -> np.ndarray:
        if isinstance(factor, Condition):
            return condition_rows(table, factor)
        return np.sum([RuleSet(member).covers(table) for member in factor.members], axis=0) >= factor.needed

    if not (alternatives := parse_counted(text, table)):
        raise RuleError("The benchmark is empty. Write a rule, or name a column of scores.")
    return np.any([np.all(list(map(holds, factors)), axis=0) for factors in alternatives], axis=0)


def matching_cutoff(training: Sample, scores: np.ndarray, flagged: np.ndarray) -> float:
    """Where the score flags about as many training rows as the model does."""
    known = ~np.isnan(scores)
    values, places = np.unique(scores[known], return_inverse=True)
    if not len(values):
        return math.inf
    weights = None if training.weights is None else training.weights[known]
    reaching = np.bincount(places, weights)[::-1].cumsum()[::-1]
    return float(values[np.abs(reaching - training.mass(flagged)).argmin()])


def score_versus(
    name: str,
    column: str,
    cutoff: float | None,
    model: Model,
    training: Sample,
    judged: HeldOut,
) -> Versus:
    """The training rows settle which end of the score is worse: in a credit score it is the low end."""
    own = marks_of(training.table, column, True)
    scored = training.take(np.flatnonzero(~np.isnan(own)))
    sign = -1 if scored.rarer_class and auroc(scored, own[~np.isnan(own)]).value < 0.5 else 1
    if cutoff is None:
        cutoff = sign * matching_cutoff(training, sign * own, model.flagged(training.table))
    marks = sign * marks_of(judged.rows.table, column, True)
    found = versus(name, column, judged.rows, judged.prediction.positive, judged.risks, marks, sign * cutoff)
    return replace(found, cutoff=cutoff + 0.0, is_low_worse=sign < 0)


def versus(
    name: str,
    text: str,
    rows: Sample,
    flagged: np.ndarray,
    ranks: np.ndarray,
    marks: np.ndarray,
    cutoff: float | None,
) -> Versus:
    """`flagged` and `ranks` are the model's. `marks` are scores where there is a `cutoff`."""
    theirs = marks if cutoff is None else marks >= cutoff
    everyone = np.ones(len(rows), dtype=bool)
    among = {"sensitivity": rows.positive, "specificity": ~rows.positive, "accuracy": everyone}
    differences = {
        measure: paired_difference(rows, part, flagged == rows.positive, theirs == rows.positive)
        for measure, part in among.items()
    }
    if cutoff is None:
        return Versus(name, text, Figures.of(rows, theirs), differences)
    scores = np.where(np.isnan(marks), -np.inf, marks)  # a missing score flags nobody
    differences["auroc"] = auroc_difference(rows, ranks, scores)
    return Versus(name, text, Figures.of(rows, theirs), differences, cutoff, auroc(rows, scores))


def paired_difference(sample: Sample, rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> Estimate:
    """Of two shares on the same rows. The interval joins their Wilson intervals, after Newcombe."""
    a, b, both = (Share.among(sample, rows, hits) for hits in (first, second, first & second))
    if not a.total:
        return Estimate.unknown()
    spread = math.sqrt(a.value * (1 - a.value) * b.value * (1 - b.value))
    covariance = both.value - a.value * b.value
    covariance = max(covariance - 0.5 / a.size, 0.0) if covariance > 0 else covariance
    correlation = covariance / spread if spread else 0.0

    def joined(x: float, y: float) -> float:
        return math.sqrt(max(0.0, x**2 - 2 * correlation * x * y + y**2))

    difference = a.value - b.value
    below = joined(a.value - a.interval[0], b.interval[1] - b.value)
    above = joined(a.interval[1] - a.value, b.value - b.interval[0])
    return Estimate(difference, (difference - below, difference + above))


def net_benefit(figures: Figures, thresholds: np.ndarray) -> np.ndarray:
    """Cases caught for each row, less the false alarms at the odds of each risk threshold."""
    totals = figures.weighted or figures
    rows = totals.caught + totals.missed + totals.false_alarms + totals.cleared
    return (totals.caught - totals.false_alarms * thresholds / (1 - thresholds)) / rows
