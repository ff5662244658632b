"""Goals: the constraints that they become, and what to say when they cannot be met."""

from __future__ import annotations

import math
from statistics import NormalDist

from ufa_widgets.errors import ConflictError

from .options import Options
from .rule_sets.problem.criterion import Limit

# How many standard deviations apart two classes lie in a typical table.
_TYPICAL_SEPARATION = 1.2
_WORDS = {
    "min_sensitivity": "a sensitivity of at least {}",
    "min_specificity": "a specificity of at least {}",
    "max_flagged": "at most {} of the rows flagged",
}
_FIGURES = {
    "min_sensitivity": "a sensitivity of {}",
    "min_specificity": "a specificity of {}",
    "max_flagged": "{} of the rows flagged",
}


class GoalError(ConflictError):
    """No model was found that meets the goals. `nearest` holds goals that one does meet, by option name."""

    def __init__(self, message: str, nearest: dict[str, float] | None = None) -> None:
        super().__init__(message)
        self.nearest = nearest or {}


def limits(options: Options, positives: float, negatives: float, whole: bool) -> tuple[Limit, ...]:
    """Equation 7, on the errors of the described class and of the other. `whole` says that masses are."""
    rows = positives + negatives
    found = []
    for goal, share in options.goals.items():
        per_miss, per_false_alarm, most = {
            "min_sensitivity": (1, 0, (1 - share) * positives),
            "min_specificity": (0, 1, (1 - share) * negatives),
            "max_flagged": (-1, 1, share * rows - positives),
        }[goal]
        most += 1e-9 * rows  # 0.1 * 30 must allow 3
        pair = (per_false_alarm, per_miss) if options.describe == "negative" else (per_miss, per_false_alarm)
        found.append(Limit(goal, *pair, math.floor(most) if whole else most))
    return tuple(found)


def exchange_rate(options: Options, positives: float, negatives: float) -> float:
    """A guess at the false alarms that one more case costs near the goal. It only steers the search.

    It is the slope of the ROC curve of two normal classes.
    """

    def deviate(share: float) -> float:
        return NormalDist().inv_cdf(min(max(share, 0.005), 0.995))

    if options.min_sensitivity is not None:
        cut = _TYPICAL_SEPARATION - deviate(options.min_sensitivity)
    else:
        cut = deviate(max(options.min_specificity or 0, 1 - (options.max_flagged or 1)))
    slope = math.exp(_TYPICAL_SEPARATION * (cut - _TYPICAL_SEPARATION / 2))
    return (negatives or 1) / (positives or 1) / slope


def reached(missed: float, false_alarms: float, positives: float, negatives: float) -> dict[str, float]:
    """A model's figure for each kind of goal."""
    return {
        "min_sensitivity": 1 - missed / (positives or 1),
        "min_specificity": 1 - false_alarms / (negatives or 1),
        "max_flagged": (positives - missed + false_alarms) / (positives + negatives),
    }


def is_met(goal: str, share: float, figure: float) -> bool:
    return figure <= share + 1e-9 if goal == "max_flagged" else figure >= share - 1e-9


def in_words(goals: dict[str, float]) -> str:
    return " and ".join(_WORDS[goal].format(_percent(share)) for goal, share in goals.items())


def unmet(options: Options, figures: dict[str, float], obstacles: list[str], proven: bool) -> GoalError:
    """`figures` are those of the nearest model. `obstacles` are remedies that the caller knows of."""
    remedies = [*obstacles, "raise the budget", "allow other cuts"]
    if options.style == "plain":
        remedies.append("allow rules that are not plain")
    claim = (
        "No model within the budget of {} has"
        if proven
        else "No model was found within the budget of {} with"
    )
    return goal_error(claim.format(options.budget), options.goals, figures, remedies)


def goal_error(
    claim: str, goals: dict[str, float], figures: dict[str, float], remedies: list[str]
) -> GoalError:
    nearest = {
        goal: share if is_met(goal, share, figures[goal]) else _eased(goal, figures[goal])
        for goal, share in goals.items()
    }
    shown = " and ".join(_FIGURES[goal].format(_percent(_eased(goal, figures[goal]))) for goal in goals)
    remedies = ["Ease the goal" + "s" * (len(goals) > 1), *remedies]
    return GoalError(
        f"{claim} {in_words(goals)} on the training rows. The nearest has {shown}. "
        f"{', '.join(remedies[:-1])} or {remedies[-1]}.",
        nearest if all(nearest.values()) else {},
    )


def _eased(goal: str, figure: float) -> float:
    """To a tenth of a percent, on the side that the figure meets."""
    return (
        math.ceil(figure * 1000 - 1e-6) if goal == "max_flagged" else math.floor(figure * 1000 + 1e-6)
    ) / 1000


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"
