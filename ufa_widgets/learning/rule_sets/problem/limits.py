"""Goals as constraints of the program, and a guess at their price."""

from __future__ import annotations

import math
from statistics import NormalDist

from ufa_widgets.learning.goals import Goals

from .criterion import Limit

# How many standard deviations apart two classes lie in a typical table.
_TYPICAL_SEPARATION = 1.2


def limits(
    goals: Goals, positives: float, negatives: float, of_positives: bool, whole: bool
) -> tuple[Limit, ...]:
    """Equation 7, on the errors of the described class and of the other. `whole` says that masses are."""
    found = []
    for goal in goals:
        per_miss, per_false_alarm, most = goal.as_constraint(positives, negatives)
        most += 1e-9 * (positives + negatives)  # 0.1 * 30 must allow 3
        pair = (per_miss, per_false_alarm) if of_positives else (per_false_alarm, per_miss)
        found.append(Limit(goal.name, *pair, math.floor(most) if whole else most))
    return tuple(found)


def exchange_rate(goals: Goals, positives: float, negatives: float) -> float:
    """A guess at the false alarms that one more case costs near the goal. It only steers the search.

    It is the slope of the ROC curve of two normal classes.
    """

    def deviate(share: float) -> float:
        return NormalDist().inv_cdf(min(max(share, 0.005), 0.995))

    if goals.floor:
        cut = _TYPICAL_SEPARATION - deviate(goals.floor.share)
    else:
        cut = deviate(max(1 - goal.share if goal.is_ceiling else goal.share for goal in goals))
    slope = math.exp(_TYPICAL_SEPARATION * (cut - _TYPICAL_SEPARATION / 2))
    return (negatives or 1) / (positives or 1) / slope
