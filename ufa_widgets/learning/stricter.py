"""A goal that is met on the training rows is usually missed on new ones. A stricter one makes up for that."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import ConflictError
from ufa_widgets.tables.rows.folds import folds, most_folds
from ufa_widgets.tables.rows.sample import Sample

from . import goals
from .rule_sets.fitting import fit
from .spec import FitSpec

_FOLDS, _MOST_TRIES = 5, 6


@dataclass(frozen=True)
class StricterGoal:
    """`goals` are options to set. `held_out` has the cross-validated figure for each kind of goal."""

    goals: dict[str, float]
    held_out: dict[str, float]


def goal_that_holds(
    training: Sample, spec: FitSpec, checkpoint: Checkpoint = carry_on
) -> StricterGoal | None:
    """The first goals tried, from the spec's own upwards, whose models meet the spec's on held-out folds.

    None if there are none. `spec` has no "auto" option.
    """
    wanted, count = spec.options.goals, min(_FOLDS, most_folds(training))
    if not wanted or count < 2:
        return None
    parts = [(training.take(fitted), training.take(held)) for fitted, held in folds(training, count)]
    aim = wanted
    try:
        for _ in range(_MOST_TRIES if parts else 0):
            figures = _held_out_figures(parts, spec.with_options(**aim, effort="quick"), checkpoint)
            missed = [goal for goal in wanted if not goals.is_met(goal, wanted[goal], figures[goal])]
            if not missed:
                fit(training, spec.with_options(**aim), checkpoint=checkpoint)  # raises if it cannot be met
                return StricterGoal(aim, figures)
            stricter = aim | {
                goal: _tightened(goal, aim[goal], wanted[goal], figures[goal]) for goal in missed
            }
            if stricter == aim:
                break
            aim = stricter
    except ConflictError:
        pass
    return None


def _held_out_figures(
    parts: list[tuple[Sample, Sample]], spec: FitSpec, checkpoint: Checkpoint
) -> dict[str, float]:
    missed = false_alarms = positives = negatives = 0.0
    for fitted, held in parts:
        solution = fit(fitted, spec.for_fold(fitted), checkpoint=checkpoint, draft=True)
        flagged = solution.formulation.flagged(solution.rules, held.table)
        missed += held.mass(held.positive & ~flagged)
        false_alarms += held.mass(flagged & ~held.positive)
        positives += held.mass(held.positive)
        negatives += held.mass(~held.positive)
    return goals.reached(missed, false_alarms, positives, negatives)


def _tightened(goal: str, aim: float, wanted: float, figure: float) -> float:
    """What the goal allows shrinks by the factor by which the held-out rows exceeded it."""
    is_ceiling = goal == "max_flagged"
    allowed, target, found = (share if is_ceiling else 1 - share for share in (aim, wanted, figure))
    allowed *= target / found
    step = 0.01 if target > 0.045 else 0.005 if target > 0.015 else 0.001
    allowed = round(math.floor(allowed / step + 1e-9) * step, 3)
    return max(allowed, min(0.001, aim)) if is_ceiling else round(1 - allowed, 3)
