"""Fitting a score to its goal.

Likelihood spends few items on the far end of the risks, where a goal's cutoff lies. One total there may hold
a tenth of the cases, and the next cutoff flag nearly everyone. So an item or two may give way to others.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from ufa_widgets.learning.confidence.aims import Aim
from ufa_widgets.learning.goals import Goals, Reached
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.evaluator import rule_rows
from ufa_widgets.rules.ruleset import RuleSet

from .bins import Block, blocks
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
    most_step: int,
    is_allowed: Callable[[Mapping[Rule, int]], bool],
) -> dict[Rule, int]:
    """The learned items with their points, after the changes that pay. `fixed` are the expert's.

    A new item has up to `most_step` points.
    """
    masses, learned = aim.masses, dict(learned)
    table = masses.table_once
    weights = np.reshape(np.asarray(masses.weights), (2, len(table))) * ~exemptions.covers(table)
    classes = masses.of(masses.positive), masses.of(~masses.positive)
    offered = [Rule((offer.condition,)) for offer in offers]
    signs = np.array([offer.sign for offer in offers])
    prices = _COST_OF_WORDS * np.array(list(map(cost_of_offer, offers)))
    prices -= prices.min(initial=np.inf)
    grids = list(blocks(table, [offer.condition for offer in offers], 64))
    reach, rows_of = min(most_step, _MOST_POINTS_TRIED), cache(partial(rule_rows, table))

    for _ in range(_MOST_CHANGES if offers else 0):
        items = {**fixed, **learned}
        totals = np.array(list(items.values())) @ np.array(list(map(rows_of, items)))
        whole, within = _masses_by_total(
            grids, weights, totals, [(rows_of(item), points) for item, points in learned.items()], reach
        )
        ranking = _Ranking(aim.goals, whole, within, *classes)
        badness = np.stack([ranking.after(points * signs) for points in range(1, reach + 1)], axis=1) + prices
        least = _badness(aim.goals, whole[:, 0, 0], *classes) - _LEAST_GAIN
        better = np.argwhere(badness < least - 1e-9)
        for gone, step, place in better[
            np.argsort(badness[tuple(better.T)].round(9), kind="stable")
        ].tolist():
            rest = {item: points for own, (item, points) in enumerate(learned.items(), 1) if own != gone}
            changed = rest | {offered[place]: (step + 1) * int(signs[place])}
            if len(changed) > len(rest) and is_allowed({**fixed, **changed}):
                learned = changed
                break
        else:
            break
    return learned


def _masses_by_total(
    grids: Sequence[Block],
    weights: np.ndarray,
    totals: np.ndarray,
    items: Sequence[tuple[np.ndarray, int]],
    reach: int,
) -> list[np.ndarray]:
    """Of all rows, and of those within each offer: by class, item that goes, offer and total.

    At first no item goes. The totals leave room for a step of `reach` at either end.
    """
    ends = [totals, *(totals - points * holds for holds, points in items)]
    places = totals + reach - np.min(ends)
    width = np.ptp(ends) + 2 * reach + 1

    def among(rows: np.ndarray) -> np.ndarray:
        own = places[rows]
        return np.array(
            [
                np.vstack(
                    [np.bincount(own, mass, width), *(grid.masses(own, width, mass, rows) for grid in grids)]
                )
                for mass in weights[:, rows]
            ]
        )

    everyone = among(np.arange(len(totals)))
    found = np.repeat(everyone[:, None], len(ends), axis=1)
    # Only the rows that have an item move when it goes.
    for place, (holds, points) in enumerate(items, start=1):
        moving = among(np.flatnonzero(holds))
        found[:, place] += np.roll(moving, -points, axis=-1) - moving
    return np.split(found, [1], axis=2)


class _Ranking:
    """How well a score does at its best cutoff, when the rows `within` an offer gain some points."""

    def __init__(
        self, goals: Goals, whole: np.ndarray, within: np.ndarray, cases: float, others: float
    ) -> None:
        self._goals, self._within, self._rest, self._classes = goals, within, whole - within, (cases, others)

    def after(self, points: np.ndarray) -> np.ndarray:
        moved = np.roll(self._within, points[0], axis=-1)
        if (other := points != points[0]).any():  # those of the other sign
            moved[:, :, other] = np.roll(self._within[:, :, other], -points[0], axis=-1)
        return _badness(self._goals, self._rest + moved, *self._classes)


def _badness(goals: Goals, masses: np.ndarray, cases: float, others: float) -> Any:
    """At the best cutoff. `masses` are the cases' and the others', with the totals along the last axis."""
    caught, false_alarms = masses[..., ::-1].cumsum(axis=-1)[..., ::-1]
    reached = Reached.of(cases - caught, false_alarms, cases, others)
    wrong = 1 - (reached.specificity if goals.floor else reached.sensitivity)
    shortfall = goals.shortfall(reached)
    auroc = (masses[1] * (caught - masses[0] / 2)).sum(axis=-1) / (cases * others)
    return (wrong + 2 * (shortfall > 0) + 10 * shortfall).min(axis=-1) - _COST_OF_AUROC * auroc
