"""Settling `budget="auto"` and `describe="auto"` by cross-validation on the training rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..errors import ConflictError
from ..rules.ruleset import RuleSet
from ..tables.folds import folds, most_folds
from ..tables.sample import Sample
from .conflicts import smallest_required
from .engine import Engine
from .problem import Problem, size
from .spec import FitSpec

BUDGETS = (1, 2, 4, 6, 9, 12, 16, 24)
# Large tables need fewer folds to tell budgets apart, and no more rows than this.
_MANY_ROWS, _MOST_ROWS = 5000, 50_000
# A smaller budget wins unless a larger one is better by this many standard errors of their difference.
_NEAR_TIE = 0.5
# Large budgets take longest. They are not tried once this many in a row, past the first few, gained nothing.
_PATIENCE, _ALWAYS_TRIED = 2, 5


def settle_options(training: Sample, spec: FitSpec, checkpoint: Callable[[], None]) -> FitSpec:
    options = spec.options
    if options.describe == "auto" and spec.lines:
        spec = spec.with_options(describe="positive")
    sides = ["positive", "negative"] if spec.options.describe == "auto" else [spec.options.describe]
    budgets = budgets_to_try(training, spec) if options.budget == "auto" else [options.budget]
    if len(budgets) * len(sides) == 1:
        return spec.with_options(budget=budgets[-1], describe=sides[0])

    miss = options.cost_of_miss(training.positive)
    if len(training.table) > _MOST_ROWS:
        training = training.take(np.random.default_rng(0).permutation(len(training.table))[:_MOST_ROWS])
    count = min(most_folds(training), 3 if len(training) > _MANY_ROWS else 5)
    parts = (
        [(training.take(fitted), training.take(held)) for fitted, held in folds(training, count)]
        if count > 1
        else []
    )
    if not parts:
        return spec.with_options(budget=budgets[-1], describe=sides[0])
    tried: dict[tuple[int, str], np.ndarray] = {}
    for side in sides:
        path = _held_out_costs(parts, spec.with_options(describe=side, miss_cost=miss), budgets, checkpoint)
        tried |= {(budget, side): costs for budget, costs in zip(budgets, path, strict=False)}
    settings, costs = list(tried), np.array(list(tried.values()))

    behind = costs - costs[costs.sum(axis=1).argmin()]
    near = behind.sum(axis=1) <= _NEAR_TIE * behind.std(axis=1) * np.sqrt(costs.shape[1]) + 1e-9
    chosen = min(np.flatnonzero(near), key=lambda index: (settings[index][0], behind[index].sum()))
    return spec.with_options(budget=settings[chosen][0], describe=settings[chosen][1])


def budgets_to_try(training: Sample, spec: FitSpec) -> list[int]:
    """Budgets from the size of the required lines up."""
    if not any(line.required for line in spec.lines):
        return list(BUDGETS)
    spec = spec.with_options(budget=1)
    needed = size(smallest_required(Problem(spec.formulation(training), spec.cut_points(training))))
    return [needed + extra for extra in (0, *BUDGETS[1:])]


def row_costs(positive: np.ndarray, predicted: np.ndarray, miss_cost: float) -> np.ndarray:
    return np.where(positive, miss_cost, 1.0) * (positive != predicted)


def _held_out_costs(
    parts: Sequence[tuple[Sample, Sample]],
    spec: FitSpec,
    budgets: Sequence[int],
    checkpoint: Callable[[], None],
) -> Iterator[np.ndarray]:
    """For one budget after another, while they gain, what each row costs when it is held out."""
    options, totals = spec.options, []
    paths = [_path(inner, spec.for_fold(inner), budgets, checkpoint) for inner, _ in parts]
    positive = np.concatenate([held.positive for _, held in parts])
    for models in zip(*paths, strict=True):
        fired = [rules.covers(held.table) for rules, (_, held) in zip(models, parts, strict=True)]
        costs = row_costs(
            positive, np.concatenate(fired) == (options.describe == "positive"), options.miss_cost
        )
        yield costs
        totals.append(costs.sum())
        if len(totals) >= _ALWAYS_TRIED and np.argmin(totals) < len(totals) - _PATIENCE:
            return


def _path(
    training: Sample, spec: FitSpec, budgets: Sequence[int], checkpoint: Callable[[], None]
) -> Iterator[RuleSet]:
    """A quick model for each budget. One search serves them all, each starting from the last."""
    spec = spec.with_options(budget=max(budgets))
    problem = Problem(spec.formulation(training), spec.cut_points(training), checkpoint)
    try:
        engine = Engine(problem)
    except ConflictError:  # a required template may have no completion on fewer rows
        yield from [RuleSet()] * len(budgets)
        return
    for budget in budgets:
        yield RuleSet(map(problem.rule, engine.explore_within(budget)))
