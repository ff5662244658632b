"""Fitting a score to its goal.

Likelihood spends few items on the far end of the risks, where a goal's cutoff lies. One total there may hold
a tenth of the cases, and the next cutoff flag nearly everyone. So an item or two may give way to others.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ufa_widgets.learning.confidence.aims import Aim
from ufa_widgets.learning.goals import Goals, Reached
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.evaluator import firing
from ufa_widgets.rules.ruleset import RuleSet

from .bins import blocks
from .selection import Offer, cost_of_offer

_MOST_CHANGES, _MOST_POINTS_TRIED = 3, 5
# In shares of a class: what a change must gain at the goal, and what it pays for a loss of AUROC.
_LEAST_GAIN, _COST_OF_AUROC = 0.01, 2
_COST_OF_WORDS = 0.005


def fitted_to_goal(
    aim: Aim,
    fixed: Mapping[Rule, int],
    learned: Mapping[Rule, int],
    offers: Sequence[Offer],
    exemptions: RuleSet,
    max_points: int,
    is_allowed: Callable[[Mapping[Rule, int]], bool],
) -> dict[Rule, int]:
    """The learned items with their points, after the changes that pay. `fixed` are the expert's."""
    masses, learned = aim.masses, dict(learned)
    half = len(masses.positive) // 2
    table = masses.table.take(np.arange(half))
    weights = np.reshape(np.asarray(masses.weights), (2, half)) * ~exemptions.covers(table)
    classes = masses.of(masses.positive), masses.of(~masses.positive)
    offered = [Rule((offer.condition,)) for offer in offers]
    signs = np.array([offer.sign for offer in offers])
    prices = _COST_OF_WORDS * np.array(list(map(cost_of_offer, offers)))
    prices -= prices.min(initial=np.inf)
    grids = list(blocks(table, [offer.condition for offer in offers], 64))
    reach = min(max_points, _MOST_POINTS_TRIED)

    def by_total(items: Mapping[Rule, int]) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place among the totals, and the cases' and the others' mass at each."""
        totals = np.array(list(items.values()), dtype=int) @ firing(table, list(items))
        places = totals - totals.min() + reach
        return places, np.array([np.bincount(places, own, places.max() + reach + 1) for own in weights])

    for _ in range(_MOST_CHANGES if offers else 0):
        least, best = _badness(aim.goals, by_total({**fixed, **learned})[1], *classes) - _LEAST_GAIN, None
        for gone in [None, *learned]:
            rest = {item: points for item, points in learned.items() if item != gone}
            places, whole = by_total({**fixed, **rest})
            within = np.array(
                [np.vstack([g.masses(places, whole.shape[1], own) for g in grids]) for own in weights]
            )
            is_taken = np.array([item in rest for item in offered])
            for points in range(1, reach + 1):
                moved = np.where(
                    signs[:, None] > 0, np.roll(within, points, axis=2), np.roll(within, -points, axis=2)
                )
                badness = _badness(aim.goals, whole[:, None] - within + moved, *classes) + prices
                badness[is_taken] = np.inf
                better = np.flatnonzero(badness < least - 1e-9)
                for place in better[np.argsort(badness[better].round(9), kind="stable")]:
                    changed = rest | {offered[place]: points * int(signs[place])}
                    if is_allowed({**fixed, **changed}):
                        least, best = badness[place], changed
                        break
        if best is None:
            break
        learned = best
    return learned


def _badness(goals: Goals, masses: np.ndarray, cases: float, others: float) -> Any:
    """At the best cutoff. `masses` are the cases' and the others', with the totals along the last axis."""
    caught, false_alarms = masses[..., ::-1].cumsum(axis=-1)[..., ::-1]
    reached = Reached.of(cases - caught, false_alarms, cases, others)
    wrong = 1 - (reached.specificity if goals.floor else reached.sensitivity)
    shortfall = goals.shortfall(reached)
    auroc = (masses[1] * (caught - masses[0] / 2)).sum(axis=-1) / (cases * others)
    return (wrong + 2 * (shortfall > 0) + 10 * shortfall).min(axis=-1) - _COST_OF_AUROC * auroc
