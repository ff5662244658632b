"""Whether a model does clearly worse than it did, or clearly misses its goal."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.goals import Goal, Goals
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
# So does the loss of most of its lead over chance. Either needs some cases, or small months would raise it.
_POWER_LEFT, _LEAST_CASES = 0.35, 15
# A fall must also matter: 5 points, a fifth of the figure, or half as many errors again.
_LEAST_FALL, _LEAST_PART, _LEAST_MORE_ERRORS = 0.05, 0.2, 0.5
# A goal is met in most samples, not all, so a healthy model may lie just beyond it.
_GOAL_ROOM, _GOAL_ROOM_IN_ERRORS = 0.02, 0.2
# Training figures flatter a model, and the more so the larger it is. They count as fewer rows.
_RULE_CONDITIONS_THAT_HALVE, _SCORE_CONDITIONS_THAT_HALVE = 1, 12
# Cross-validation tests other models, which trade sensitivity for specificity a little differently.
_MOST_ROWS_BY_FOLDS = 300
_BY_CLASS = ("sensitivity", "specificity")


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
    before = _as_evidence(model, baseline)
    for name, now in shares.items():
        if (then := before.get(name)) is None or not now.total:
            continue
        least = min(_LEAST_FALL, _LEAST_PART * then.value, _LEAST_MORE_ERRORS * (1 - then.value))
        if then.value - now.value <= least:
            continue
        has_collapsed = name == "ppv" and now.value <= _COLLAPSED * then.value
        z = _LEAST_Z_OF_COLLAPSE if has_collapsed and then.value * now.size >= _LEAST_CASES else _LEAST_Z
        both = _pooled(then, now)
        if _deviance(then.value, then.rows, both) + _deviance(now.value, now.size, both) >= z**2:
            title = FIGURES[name][0].upper() + FIGURES[name][1:]
            yield f"{title} has fallen to {now}, from {percent(then.value)} {baseline.where}."
    if all(name in before and name in shares and shares[name].total for name in _BY_CLASS):
        yield from _lost_power([(before[name], shares[name]) for name in _BY_CLASS], baseline.where)


def _lost_power(pairs: list[tuple[Figure, Share]], where: str) -> Iterator[str]:
    """Sensitivity and specificity may each fall too little to be noticed, and yet leave nothing."""
    lead_then, lead_now = (sum(pair[when].value for pair in pairs) - 1 for when in (0, 1))
    variance = sum(
        (p := _pooled(then, now)) * (1 - p) * (1 / then.rows + 1 / now.size) for then, now in pairs
    )
    z = _LEAST_Z_OF_COLLAPSE if min(now.size for _, now in pairs) >= _LEAST_CASES else _LEAST_Z
    if (
        lead_then > 0
        and lead_now <= _POWER_LEFT * lead_then
        and (lead_then - lead_now) ** 2 >= z**2 * variance
    ):
        yield (
            "It hardly tells cases from others any more: sensitivity plus specificity has fallen to "
            f"{1 + lead_now:.0%}, from {1 + lead_then:.0%} {where}. Chance gives 100%."
        )


def _as_evidence(model: Model, baseline: Baseline) -> dict[str, Figure]:
    halving = _SCORE_CONDITIONS_THAT_HALVE if model.is_graded else _RULE_CONDITIONS_THAT_HALVE
    flattery = 1 + model.rules.complexity / halving * (baseline.source == "training")
    most = dict.fromkeys(_BY_CLASS, _MOST_ROWS_BY_FOLDS) if baseline.source == "cross-validation" else {}
    return {
        name: Figure(value, min(rows / flattery, most.get(name, math.inf)))
        for name, (value, rows) in baseline.figures.items()
    }


def _pooled(then: Figure, now: Share) -> float:
    return (then.value * then.rows + now.value * now.size) / (then.rows + now.size)


def clear_misses(goals: Goals, shares: Mapping[str, Share]) -> Iterator[tuple[Goal, str]]:
    """`shares` are by the goals' names for them. A goal whose figure is absent is not judged."""
    for goal in goals:
        if (now := shares.get(goal.kind.figure)) is None or not now.total:
            continue
        eased = goal.with_right(goal.right - min(_GOAL_ROOM, _GOAL_ROOM_IN_ERRORS * (1 - goal.right)))
        if eased.shortfall(now.value) and _deviance(now.value, now.size, eased.share) >= _LEAST_Z_OF_GOAL**2:
            yield goal, f"The goal of {goal} is clearly missed, at {now}."


def _deviance(share: float, rows: float, expected: float) -> float:
    """The likelihood-ratio statistic, which stays sensible for a few rows and near 0 and 1."""
    sides = ((share, expected), (1 - share, 1 - expected))
    return 2 * rows * sum(seen * math.log(seen / max(due, 1e-12)) for seen, due in sides if seen > 0)
