"""Whether a model does clearly worse than it did, or clearly misses its goal."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.goals import Goals
from ufa_widgets.models.baseline import FIGURES, Baseline, Figure
from ufa_widgets.models.model import Model
from ufa_widgets.templating import percent

NO_BASELINE = (
    "This model was saved without its figures, so a fall in them cannot be noticed. "
    "Export it again from its study, or fit it again."
)
# A year has about 40 looks, at three figures in each month. At most one healthy year in ten may raise an
# alarm. Most of that allowance goes to a precision that has lost a third, which is how a model dies.
_LEAST_Z, _LEAST_Z_OF_GOAL, _LEAST_Z_OF_COLLAPSE, _COLLAPSED = 3.4, 3.1, 2.3, 0.65
# A fall must also matter: 5 points, a fifth of the figure, or half as many errors again.
_LEAST_FALL, _LEAST_PART, _LEAST_MORE_ERRORS = 0.05, 0.2, 0.5
# A goal is met in most samples, not all, so a healthy model may lie just beyond it.
_GOAL_ROOM, _GOAL_ROOM_IN_ERRORS = 0.02, 0.2
# Training figures flatter a model, and the more so the larger it is. They count as fewer rows.
_CONDITIONS_THAT_HALVE = 2


def shares_of(figures: Figures) -> dict[str, Share]:
    return {name: getattr(figures, name.replace("sensitivity", "cases_caught")) for name in FIGURES}


def with_held_out(model: Model, figures: Figures, by_folds: bool) -> Model:
    """Without any held-out rows, the model keeps its training figures."""
    known = {name: Figure(s.value, float(s.size)) for name, s in shares_of(figures).items() if s.total}
    baseline = Baseline("cross-validation" if by_folds else "validation", known)
    return replace(model, baseline=baseline) if known else model


def falls(model: Model, shares: Mapping[str, Share]) -> Iterator[str]:
    if (baseline := model.baseline) is None:
        return
    flattery = 1 + model.rules.complexity / _CONDITIONS_THAT_HALVE * (baseline.source == "training")
    for name, now in shares.items():
        if (then := baseline.figures.get(name)) is None or not now.total:
            continue
        least = min(_LEAST_FALL, _LEAST_PART * then.value, _LEAST_MORE_ERRORS * (1 - then.value))
        if then.value - now.value <= least:
            continue
        rows_then = then.rows / flattery
        both = (then.value * rows_then + now.value * now.size) / (rows_then + now.size)
        z = _LEAST_Z_OF_COLLAPSE if name == "ppv" and now.value <= _COLLAPSED * then.value else _LEAST_Z
        if _deviance(then.value, rows_then, both) + _deviance(now.value, now.size, both) >= z**2:
            title = FIGURES[name][0].upper() + FIGURES[name][1:]
            yield f"{title} has fallen to {now}, from {percent(then.value)} {baseline.where}."


def clear_misses(goals: Goals, shares: Mapping[str, Share]) -> Iterator[str]:
    """`shares` are by the goals' names for them. A goal whose figure is absent is not judged."""
    for goal in goals:
        if (now := shares.get(goal.kind.figure)) is None or not now.total:
            continue
        eased = goal.with_right(goal.right - min(_GOAL_ROOM, _GOAL_ROOM_IN_ERRORS * (1 - goal.right)))
        if eased.shortfall(now.value) and _deviance(now.value, now.size, eased.share) >= _LEAST_Z_OF_GOAL**2:
            yield f"The goal of {goal} is clearly missed, at {now}."


def _deviance(share: float, rows: float, expected: float) -> float:
    """The likelihood-ratio statistic, which stays sensible for a few rows and near 0 and 1."""
    sides = ((share, expected), (1 - share, 1 - expected))
    return 2 * rows * sum(seen * math.log(seen / max(due, 1e-12)) for seen, due in sides if seen > 0)
