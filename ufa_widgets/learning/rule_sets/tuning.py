"""Settling `budget="auto"` and `describe="auto"` by cross-validation on the training rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import ConflictError
from ufa_widgets.learning.resampling import Split, splits
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample

from .engine import Engine
from .problem.candidates import size
from .problem.conflicts import smallest_required
from .problem.phrasing import rule_of
from .problem.problem import Problem

BUDGETS = (1, 2, 4, 6, 9, 12, 16, 24)
# Large tables need fewer folds to tell budgets apart, and no more rows than this.
_MANY_ROWS, _MOST_ROWS = 5000, 50_000
# Cross-validation is noisy. Settings within this many standard errors of the best are as good as it is.
_NEAR_TIE = 1.0
# Of those, the nearest to the usual wins: this place in the budgets, and rules for the rarer class.
# Rules for the other class count as this many places away.
_USUAL_PLACE, _COMMON_CLASS = 3, 1.5
# Large budgets take longest. They are not tried once this many in a row, past the first few, gained nothing.
_PATIENCE, _ALWAYS_TRIED = 2, 5


def settle_options(training: Sample, spec: FitSpec, checkpoint: Checkpoint) -> FitSpec:
    options = spec.options
    if options.describe == "auto" and spec.lines:
        spec = spec.with_options(describe="positive")
    sides = ["positive", "negative"] if spec.options.describe == "auto" else [spec.options.describe]
    budgets = budgets_to_try(training, spec) if options.budget == "auto" else [options.budget]
    if len(budgets) * len(sides) == 1:
        return spec.with_options(budget=budgets[-1], describe=sides[0])

    miss = options.cost_of_miss(training)
    if len(training.table) > _MOST_ROWS:
        training = training.take(np.random.default_rng(0).permutation(len(training.table))[:_MOST_ROWS])
    parts = splits(training, 3 if len(training) > _MANY_ROWS else 5)
    if not parts:
        return spec.with_options(budget=budgets[-1], describe=sides[0])
    tried: dict[tuple[int, str], np.ndarray] = {}
    for side in sides:
        path = _held_out_costs(parts, spec.with_options(describe=side, miss_cost=miss), budgets, checkpoint)
        tried |= {(budget, side): costs for budget, costs in path}
    if not tried:  # no budget meets the goals
        return spec.with_options(budget=budgets[-1], describe=sides[0])
    settings, costs = list(tried), np.array(list(tried.values()))

    behind = costs - costs[costs.sum(axis=1).argmin()]
    near = behind.sum(axis=1) <= _NEAR_TIE * behind.std(axis=1) * np.sqrt(costs.shape[1]) + 1e-9
    rarer = "positive" if training.mass(training.positive) <= training.mass() / 2 else "negative"

    def unusualness(index: int) -> tuple[float, int]:
        budget, side = settings[index]
        return abs(budgets.index(budget) - _USUAL_PLACE) + _COMMON_CLASS * (side != rarer), budget

    usual = min(np.flatnonzero(near).tolist(), key=unusualness)
    totals = costs.sum(axis=1)
    as_good = [
        k for k, (_, side) in enumerate(settings) if side == settings[usual][1] and totals[k] <= totals[usual]
    ]
    chosen = min(as_good, key=settings.__getitem__)
    return spec.with_options(budget=settings[chosen][0], describe=settings[chosen][1])


def budgets_to_try(training: Sample, spec: FitSpec) -> list[int]:
    """Budgets from the size of the required lines up."""
    if not any(line.required for line in spec.lines):
        return list(BUDGETS)
    spec = spec.with_options(budget=1)
    needed = size(smallest_required(Problem.of(training, spec)))
    return [needed + extra for extra in (0, *BUDGETS[1:])]


def _held_out_costs(
    parts: Sequence[Split], spec: FitSpec, budgets: Sequence[int], checkpoint: Checkpoint
) -> Iterator[tuple[int, np.ndarray]]:
    """For one budget after another, while they gain, what each row costs when it is held out."""
    totals = []
    paths = [_path(fitted, held, spec.for_fold(fitted), budgets, checkpoint) for fitted, held in parts]
    for budget, *by_fold in zip(budgets, *paths, strict=True):
        if any(costs is None for costs in by_fold):
            continue
        costs = np.concatenate(by_fold)
        yield budget, costs
        totals.append(costs.sum())
        if len(totals) >= _ALWAYS_TRIED and np.argmin(totals) < len(totals) - _PATIENCE:
            return


def _path(
    training: Sample, held: Sample, spec: FitSpec, budgets: Sequence[int], checkpoint: Checkpoint
) -> Iterator[Any]:
    """Each held row's cost under a quick model for each budget, or None where that misses a goal.

    One search serves all the budgets, each starting from the last.
    """
    spec = spec.with_options(budget=max(budgets))
    problem = Problem.of(training, spec, checkpoint)
    formulation = problem.formulation
    miss, false_alarm = formulation.error_prices
    weights = held.by_amount.weights
    at_stake = np.where(held.positive, miss, false_alarm) * (1 if weights is None else weights)
    try:
        engine = Engine(problem)
    except ConflictError:  # a required template may have no completion on fewer rows
        yield from [np.zeros(len(held))] * len(budgets)
        return
    for budget in budgets:
        selection = engine.explore_within(budget)
        flagged = formulation.model(RuleSet(rule_of(problem, c) for c in selection)).flagged(held.table)
        yield None if engine.rank.excess else at_stake * (flagged != held.positive)
