"""A published rule or a score beside the model, on the rows that have all that it needs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ufa_widgets.errors import RuleError, TableError
from ufa_widgets.evaluation.measures.estimates import Estimate, Share
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.measures.ranking import auroc, auroc_difference
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.flags.search import finite_range
from ufa_widgets.learning.logistic import fit_many, sigmoid
from ufa_widgets.models.model import Model
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.rules.parser import Group, parse_counted
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.templating import counted


class Marks(NamedTuple):
    """Each row's score, or whether the rule holds. It means nothing where `known` is False."""

    values: np.ndarray
    known: np.ndarray
    variables: list[str]


@dataclass(frozen=True)
class Versus:
    """Every figure is on the rows that have the benchmark; `gaps` counts the others.

    `differences` are the model's figure less the benchmark's. AUROC needs a score.
    """

    name: str
    text: str
    figures: Figures
    own: Figures  # the model's
    differences: dict[str, Estimate]
    gaps: int
    risks: np.ndarray  # for everyone, with NaN in the gaps; 0 or 1 where it only says yes or no
    cutoff: float | None = None
    auroc: Estimate | None = None
    own_auroc: Estimate | None = None
    is_low_worse: bool = False  # then the score flags from its cutoff down
    is_in_model: bool = False  # whether the model itself uses this score


def marks_of(table: Table, text: str | Mapping[str, int], is_score: bool) -> Marks:
    """`text` is a rule, the name of a column of scores, or a published score's items with their points."""
    if not isinstance(text, str):
        items = [marks_of(table, item, False) for item in text]
        totals = np.array(list(text.values()), dtype=float) @ [item.values for item in items]
        known = np.all([item.known for item in items], axis=0)
        return Marks(
            np.where(known, totals, np.nan), known, [name for item in items for name in item.variables]
        )
    if is_score:
        if not (table.column(text).numeric or table.column(text).order):
            raise TableError(f"{text!r} holds categories, not scores. Write a rule on it instead.")
        return Marks(table.numbers(text), ~np.isnan(table.numbers(text)), [text])
    conditions: list[Condition] = []

    def holds(factor: Condition | Group) -> np.ndarray:
        if isinstance(factor, Condition):
            conditions.append(factor)
            return condition_rows(table, factor)
        conditions.extend(c for member in factor.members for rule in member for c in rule.conditions)
        return np.sum([RuleSet(member).covers(table) for member in factor.members], axis=0) >= factor.needed

    if not (alternatives := parse_counted(text, table)):
        raise RuleError("The benchmark is empty. Write a rule, or name a column of scores.")
    values = np.any([np.all(list(map(holds, factors)), axis=0) for factors in alternatives], axis=0)
    names = list(dict.fromkeys(name for condition in conditions for name in condition.variables))
    # A tick box's blank is an answer, and so is a gap that the rule asks about.
    answered = {c.variable for c in conditions if c.op == "missing" or table.column(c.variable).box}
    present = [table.present(name) for name in names if name not in answered]
    return Marks(values, np.all([np.ones(len(table), dtype=bool), *present], axis=0), names)


def rule_versus(name: str, text: str, judged: HeldOut) -> Versus:
    marks = marks_of(judged.rows.everyone.table, text, False)
    return _versus(name, text, judged, marks.known, marks.values)


def score_versus(
    name: str,
    column: str | Mapping[str, int],
    cutoff: float | None,
    model: Model,
    training: Sample,
    judged: HeldOut,
) -> Versus:
    """The training rows settle which end of the score is worse: in a credit score it is the low end."""
    own, has_own, _ = marks_of(training.table, column, True)
    scored, own = training.take(np.flatnonzero(has_own)), own[has_own]
    sign = -1 if scored.rarer_class and auroc(scored, own) < 0.5 else 1
    marks, known, _ = marks_of(judged.rows.everyone.table, column, True)
    used = (
        _matching_cutoff(scored, sign * own, model.flagged(scored.table)) if cutoff is None else sign * cutoff
    )
    text = column if isinstance(column, str) else f"a total of {counted(len(column), 'item')}"
    found = _versus(name, text, judged, known, sign * marks >= used)
    known = judged.rows.of_known(known)
    rows, ours = judged.rows.take(np.flatnonzero(known)), judged.risks[known]
    theirs = sign * judged.rows.of_known(marks)[known]
    return replace(
        found,
        differences=found.differences | {"auroc": auroc_difference(rows, ours, theirs)},
        risks=found.risks if cutoff is not None else _as_risks(marks, own, scored, sign),
        cutoff=sign * used + 0.0,
        auroc=auroc(rows, theirs),
        own_auroc=auroc(rows, ours),
        is_low_worse=sign < 0,
        is_in_model=text in model.columns,
    )


def paired_difference(sample: Sample, rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> Estimate:
    """Of two shares on the same rows. The interval joins their Wilson intervals, after Newcombe."""
    a, b, both = (Share.among(sample, rows, hits) for hits in (first, second, first & second))
    if not a.total:
        return Estimate.unknown()
    spread = math.sqrt(a.value * (1 - a.value) * b.value * (1 - b.value))
    covariance = both.value - a.value * b.value
    if spread and a.effective is not None:  # with weights or groups, the two shares vary together otherwise
        of_a, of_b = rows * (first - a.value), rows * (second - b.value)
        alone = sample.variance(of_a), sample.variance(of_b)
        if math.isfinite(sum(alone)):
            covariance = (
                spread * (sum(alone) - sample.variance(of_a - of_b)) / (2 * math.sqrt(math.prod(alone)))
            )
    covariance = max(covariance - 0.5 / a.size, 0.0) if covariance > 0 else covariance
    correlation = covariance / spread if spread else 0.0

    def joined(x: float, y: float) -> float:
        return math.sqrt(max(0.0, x**2 - 2 * correlation * x * y + y**2))

    difference = a.value - b.value
    below = joined(a.value - a.interval[0], b.interval[1] - b.value)
    above = joined(a.interval[1] - a.value, b.value - b.interval[0])
    return Estimate(difference, (difference - below, difference + above))


def _versus(name: str, text: str, judged: HeldOut, known: np.ndarray, theirs: np.ndarray) -> Versus:
    """`known` and `theirs` are for everyone, the censored too."""
    rows, ours, risks = judged.rows, judged.prediction.positive, np.where(known, theirs, np.nan)
    gaps, known, theirs = rows.everyone.count(~known), rows.of_known(known), rows.of_known(theirs)
    if not known.any():
        raise TableError(f"None of them has all that {text!r} needs.")
    among = {
        "sensitivity": (rows.by_amount, rows.positive & known),
        "specificity": (rows, ~rows.positive & known),
        "accuracy": (rows, known),
    }
    differences = {
        measure: paired_difference(*part, ours == rows.positive, theirs == rows.positive)
        for measure, part in among.items()
    }
    figures = Figures.of(rows, theirs, known), Figures.of(rows, ours, known)
    return Versus(name, text, *figures, differences, gaps, risks)


def _matching_cutoff(training: Sample, scores: np.ndarray, flagged: np.ndarray) -> float:
    """Where the score flags about as many of these rows as the model does."""
    values, places = np.unique(scores, return_inverse=True)
    if not len(values):
        return math.inf
    reaching = np.bincount(places, training.weights)[::-1].cumsum()[::-1]
    return float(values[np.abs(reaching - training.mass(flagged)).argmin()])


def _as_risks(marks: np.ndarray, own: np.ndarray, training: Sample, sign: int) -> np.ndarray:
    """Probabilities stay as they are. Any other score gets a logistic fit on the training rows."""
    if not training.rarer_class or (sign > 0 and 0 <= own.min() <= own.max() <= 1):
        return marks
    low, high = np.quantile(finite_range(own), [0.005, 0.995])
    before, now = ((np.clip(values, low, high) - low) / (high - low or 1) for values in (own, marks))
    design, weights = np.column_stack([np.ones(len(own)), before]), training.repeats
    weights = np.ones(len(own)) if weights is None else weights
    intercept, slope = fit_many(
        design, weights, (weights * training.positive) @ design, np.diag([1e-6, 1e-3]), np.zeros(2)
    ).coefficients
    return sigmoid(intercept + math.log(training.odds_ratio) + slope * now)
