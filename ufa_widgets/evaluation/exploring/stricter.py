"""A goal that is met on the training rows is usually missed on new ones. A stricter one makes up for that."""

from __future__ import annotations

import math
from functools import partial

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.goals import Goal, Goals
from ufa_widgets.learning.resampling import by_refit, held_rows, predict_held, splits
from ufa_widgets.learning.rule_sets.fitting import RuleSetFit
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.tables.rows.sample import Sample

_FOLDS, _MOST_TRIES = 5, 6


def goal_that_holds(training: Sample, spec: FitSpec, checkpoint: Checkpoint = carry_on) -> Goals | None:
    """The first goals tried, from the spec's own upwards, whose models meet the spec's on held-out folds.

    None if there are none. `spec` has no "auto" option.
    """
    wanted, parts = spec.options.goals, splits(training, _FOLDS)
    aim = wanted
    for _ in range(_MOST_TRIES if wanted and parts else 0):
        method = partial(by_refit, RuleSetFit), spec.with_options(**aim.settings, effort="quick")
        if not (found := predict_held({"own": method}, parts, 1, checkpoint)):
            break
        figures = Figures.of(held_rows(parts), found["own"].positive)
        if not (missed := wanted.missed(figures)):
            return aim if RuleSetFit.refit(training, spec.with_options(**aim.settings), checkpoint) else None
        stricter = Goals(
            _tightened(now, goal.share, goal.figure_in(figures).value) if goal in missed else now
            for now, goal in zip(aim, wanted, strict=True)
        )
        if stricter == aim:
            break
        aim = stricter
    return None


def _tightened(goal: Goal, wanted: float, figure: float) -> Goal:
    """What the goal allows shrinks by the factor by which the held-out rows exceeded it."""
    is_ceiling, aim = goal.is_ceiling, goal.share
    allowed, target, found = (share if is_ceiling else 1 - share for share in (aim, wanted, figure))
    allowed *= target / found
    step = 0.01 if target > 0.045 else 0.005 if target > 0.015 else 0.001
    allowed = round(math.floor(allowed / step + 1e-9) * step, 3)
    return Goal(goal.name, max(allowed, min(0.001, aim)) if is_ceiling else round(1 - allowed, 3))
