"""What a fit aims for so that a goal holds on new rows, and what too few rows can promise."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy.special import betaincinv

from ufa_widgets.errors import ConflictError
from ufa_widgets.learning.conditions.masses import masses_of
from ufa_widgets.learning.goals import Goal, GoalError, Goals, Reached
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.messages import Message, Setting
from ufa_widgets.tables.rows.sample import Sample

from .expectation import expectation

if TYPE_CHECKING:
    from ufa_widgets.learning.fit import Fit

# In standard errors, how much any search flatters its model, and how much more if it trusts bare outcomes.
_LEAST_FLATTERY, _FLATTERY = 0.2, 1.5
# An aim always leaves this many rows to get wrong: every row has some risk, so none would flag everyone.
_LEAST_WRONG = 0.5
# A goal that is offered instead is this much easier than the nearest model, so that a new search meets it.
_LEEWAY = 0.01
_SLACKS = (1.0, 0.85, 0.7, 0.5, 0.25, 0.05, 0.0)

F = TypeVar("F", bound="Fit")


class Aim:
    """The rows that a fit counts, and the goals that it holds them to.

    Without a goal or a `confidence`, those are the training rows and the user's own goals.

    A cap on flags counts rows, while cases may count by amount. Then every row, a case too, is also one of
    the others on `masses`, where it costs a review. So `goals` has the cap as a floor on specificity.
    """

    def __init__(self, training: Sample, options: Options, slack: float = 1.0) -> None:
        """`slack` is the share of the errors that the goals leave which the fit may use."""
        self.asked, self.confidence = options.goals, options.confidence or 0.0
        self.is_expected = bool(self.asked and self.confidence)
        self._counts_reviews = training.amounts is not None and any(goal.is_ceiling for goal in self.asked)
        if self._counts_reviews and "min_specificity" in self.asked.settings:
            template = "With amounts, {cap} and {floor} both limit the reviews. Keep one of them."
            raise ConflictError(
                Message("two_limits", template, cap=Setting("max_flagged"), floor=Setting("min_specificity"))
            )
        self.masses, self.with_margin = masses_of(training), self.asked
        if self.is_expected:
            self._expectation = found = expectation(training, options.forbidden)
            self.masses = found.with_reviews if self._counts_reviews else found.masses
            self.with_margin = Goals(g.with_right(self._aimed(g, g.right, slack)) for g in self.asked)
        elif self._counts_reviews:
            worth = training.positive * (1 if self.masses.weights is None else self.masses.weights)
            self.masses = self.masses.twice(training.table, worth, np.ones(len(training)))
        self.goals = Goals(
            Goal("min_specificity", goal.right) if goal.is_ceiling and self._counts_reviews else goal
            for goal in self.with_margin
        )

    def unmet(self, claim: str, nearest: Reached, remedies: list[str]) -> GoalError:
        """`nearest` are the figures, on `masses`, of the model that came closest."""
        if self._counts_reviews:
            nearest = nearest._replace(flagged=1 - nearest.specificity)
        if not self.is_expected:
            return self.asked.unmet(claim, "on the training rows", nearest, remedies)
        promised = {}
        for goal in self.asked:
            found = Goal(goal.name, goal.figure_in(nearest)).right
            right = _largest(partial(self._is_shown, goal, found))
            if right < goal.right:
                right = max(0, math.floor(100 * (right - _LEEWAY)) / 100)
            promised[goal.kind.figure] = goal.with_right(right).share
        return self.asked.unmet(
            claim,
            self.where,
            nearest._replace(**promised),
            [*remedies, "lower the confidence"],
            "The nearest can promise",
        )

    @property
    def where(self) -> str:
        return f"on new rows, with {100 * self.confidence:.4g}% confidence"

    def about_too_few(self) -> Iterator[Message]:
        """For each goal that even a model with no error on these rows could not promise."""
        for goal in self.asked if self.is_expected else ():
            rows = self._expectation.evidence[goal.kind.figure]
            if (most := least_share(rows, rows, self.confidence)) >= goal.right - 1e-9:
                continue
            needs = "No number of them can promise that nothing is ever wrong."
            if goal.right < 1:
                enough = math.ceil(math.log(1 - self.confidence, goal.right) - 1e-9)
                needs = f"The goal needs about {enough:,} or more."
            yield Message(
                "too_few",
                "The goal of {goal} cannot be promised from {only} {count:,.0f} {among}. Even with no error "
                "among them, they could promise only {most}, with {confidence:.4g}% confidence. {needs}",
                only="rows that tell as much as" if self._expectation.is_uneven else "only",
                goal=str(goal),
                count=rows,
                among=goal.kind.among,
                confidence=100 * self.confidence,
                most=str(goal.with_right(math.floor(1000 * most) / 1000)),
                needs=needs,
            )

    def _is_shown(self, goal: Goal, found: float, right: float) -> bool:
        return self._aimed(goal, right) <= found + 1e-9

    def _aimed(self, goal: Goal, right: float, slack: float = 1.0) -> float:
        """The share that, found in as many unseen rows, would show `right` with the confidence."""
        rows = self._expectation.evidence[goal.kind.figure]
        found = _largest(lambda share: least_share(share * rows, rows, self.confidence) < right)
        flattery = (_LEAST_FLATTERY + _FLATTERY * self._expectation.trust) * math.sqrt(
            right * (1 - right) / rows
        )
        return round(1 - slack * max(1 - found - flattery, min(_LEAST_WRONG / rows, 0.5)), 6)


def least_share(right: float, rows: float, confidence: float) -> float:
    """Clopper and Pearson's lower bound on a share."""
    return float(betaincinv(right, rows - right + 1, 1 - confidence)) if right > 0 else 0.0


def met_in_training(learn: Callable[[FitSpec], F], spec: FitSpec) -> F:
    """A model that is expected to meet its goals is learned again with less slack, in two rare cases.

    It misses them on its own training rows, which nobody would sign. Or it spends errors on nothing, as the
    other class has none left to put right.
    """
    goals, best = spec.options.goals, None
    if not goals or not spec.options.confidence:
        return learn(spec)
    for slack in _SLACKS:
        try:
            found = learn(replace(spec, slack=slack))
        except GoalError:
            if best is None:
                raise
            break
        reached = Reached.on(found.training, found.model.flagged(found.training.table))
        is_other_class_right = (reached.specificity if goals.floor else reached.sensitivity) == 1
        if best is not None and not is_other_class_right:
            break
        if not goals.shortfall(reached):
            best = found
            if not is_other_class_right or reached.sensitivity == reached.specificity:
                break
    if best is None:
        raise goals.unmet("No model was found with", "on the training rows", reached, ["remove an exemption"])
    return best


def _largest(holds: Callable[[float], bool]) -> float:
    """The largest share for which a condition holds that holds for all smaller ones."""
    low, high = 0.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
