"""Fitting a score to its goal.

Likelihood spends few items on the far end of the risks, where a goal's cutoff lies. One total there may hold
a tenth of the cases, and the next cutoff flag nearly everyone. So an item or two may give way to others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.learning.confidence.aims import Aim
from ufa_widgets.learning.goals import Goals, Reached
from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.rules.evaluator import rule_rows
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.table import Table

from .bins import Block, blocks
from .selection import Offer, cost_of_offer

_MOST_CHANGES, _MOST_POINTS_TRIED = 3, 5
# In shares of a class: what a change must gain at the goal, and what it pays for a loss of AUROC.
_LEAST_GAIN, _COST_OF_AUROC = 0.01, 2
_COST_OF_WORDS = 0.005

_latest: WeakKeyDictionary[Table, dict[str | None, tuple[list[Condition], list[Block]]]] = WeakKeyDictionary()


def fitted_to_goal(
    aim: Aim,
    fixed: Mapping[Rule, int],
    learned: Mapping[Rule, int],
    offers: Sequence[Offer],
    exemptions: RuleSet,
    most_step: int,
    is_allowed: Callable[[Mapping[Rule, int]], bool],
    as_edges: bool = False,
) -> dict[Rule, int]:
    """The learned items with their points, after the changes that pay. `fixed` are the expert's.

    `offers` come by variable, and get up to `most_step` points. `as_edges`, each learned item is an offer,
    and gives way only to one on its own variable.
    """
    learned = dict(learned)
    trials = _Trials(aim, offers, exemptions, min(most_step, _MOST_POINTS_TRIED), as_edges)
    for _ in range(_MOST_CHANGES if offers else 0):
        for gone, item, points in trials.better({**fixed, **learned}, list(learned)):
            rest = {own: worth for own, worth in learned.items() if own != gone}
            if item not in rest and is_allowed({**fixed, **rest, item: points}):
                learned = rest | {item: points}
                break
        else:
            break
    return learned


class _Trials:
    """How well a score does at its best cutoff when it gains an offer, and perhaps loses an item."""

    def __init__(
        self, aim: Aim, offers: Sequence[Offer], exemptions: RuleSet, reach: int, as_edges: bool
    ) -> None:
        masses, self._offers, self._reach, self._as_edges = aim.masses, offers, reach, as_edges
        self._table = table = masses.table_once
        self._weights = np.reshape(np.asarray(masses.weights), (2, len(table))) * ~exemptions.covers(table)
        self._badness = partial(_badness, aim.goals, masses.of(masses.positive), masses.of(~masses.positive))
        self._signs = np.array([offer.sign for offer in offers])
        self._prices = _COST_OF_WORDS * np.array(list(map(cost_of_offer, offers)))
        self._prices -= self._prices.min(initial=np.inf)
        self._kinds = np.array([offer.condition.kind for offer in offers])
        self._rows_of = cache(partial(rule_rows, table))
        # An item gives way only to an offer in its own part.
        self._part_of = lambda condition: condition.variable if as_edges else None
        self._parts: dict[str | None, list[int]] = {}
        for place, offer in enumerate(offers):
            self._parts.setdefault(self._part_of(offer.condition), []).append(place)
        self._conditions = {part: [offers[p].condition for p in own] for part, own in self._parts.items()}

    def better(
        self, items: Mapping[Rule, int], loose: Sequence[Rule]
    ) -> Iterator[tuple[Rule | None, Rule, int]]:
        """The changes that pay, from the best: the loose item that goes, the new one and its points."""
        points, holds = np.array(list(items.values())), np.array(list(map(self._rows_of, items)))
        # Each row's place among the totals, with room for any item to go and any step to come.
        margin = self._reach + np.abs(points).max()
        places = points @ holds
        places += margin - places.min()
        width = places.max() + margin + 1
        found = [self._masses(part, places, width, np.arange(len(places))) for part in self._parts]
        everyone, base = found[0][:, :1], np.hstack([masses[:, 1:] for masses in found])
        gone: list[Rule | None] = [None] * len(self._offers)
        tried, wholes, withins = [*range(len(gone))], [everyone.repeat(len(gone), axis=1)], [base]
        for item in loose:
            own = self._parts[part := self._part_of(item.conditions[0])]
            if self._as_edges:
                moving = self._within_edge(item.conditions[0], base)
            else:
                moving = self._masses(part, places, width, np.flatnonzero(self._rows_of(item)))
            moved = np.roll(moving, -items[item], axis=-1) - moving
            wholes.append((everyone + moved[:, :1]).repeat(len(own), axis=1))
            withins.append(base[:, own] + moved[:, 1:])
            gone, tried = gone + [item] * len(own), tried + own
        within, signs = np.hstack(withins), self._signs[tried, None]
        rest = np.hstack(wholes) - within
        badness = self._prices[tried] + [
            self._badness(rest + np.where(signs > 0, np.roll(within, step, -1), np.roll(within, -step, -1)))
            for step in range(1, self._reach + 1)
        ]
        better = np.argwhere(badness < self._badness(everyone[:, 0]) - _LEAST_GAIN - 1e-9)
        for step, place in better[np.argsort(badness[tuple(better.T)].round(9), kind="stable")].tolist():
            offer = self._offers[tried[place]]
            yield gone[place], Rule((offer.condition,)), (step + 1) * offer.sign

    def _within_edge(self, edge: Condition, base: np.ndarray) -> np.ndarray:
        """`_masses` of its rows. A variable's edges of one kind nest, and two kinds share no row."""
        own = self._parts[edge.variable]
        place = own[self._conditions[edge.variable].index(edge)]
        places = [place, *own]
        return np.minimum(base[:, places], base[:, [place]]) * (self._kinds[places, None] == edge.kind)

    def _masses(self, part: str | None, places: np.ndarray, width: int, rows: np.ndarray) -> np.ndarray:
        """By class and total, the mass of these rows, and then of those within each offer of a part."""
        grids, pools = _grids(self._table, part, self._conditions[part]), places[rows]
        return np.array(
            [
                np.vstack(
                    [np.bincount(pools, mass, width), *(g.masses(pools, width, mass, rows) for g in grids)]
                )
                for mass in self._weights.take(rows, axis=1)
            ]
        )


def _grids(table: Table, part: str | None, conditions: list[Condition]) -> list[Block]:
    """Remembered, as a slider changes only its own variable's conditions."""
    latest = _latest.setdefault(table, {})
    if (known := latest.get(part)) is None or known[0] != conditions:
        known = latest[part] = conditions, list(blocks(table, conditions, 64))
    return known[1]


def _badness(goals: Goals, cases: float, others: float, masses: np.ndarray) -> Any:
    """At the best cutoff. `masses` are the cases' and the others', with the totals along the last axis."""
    caught, false_alarms = masses[..., ::-1].cumsum(axis=-1)[..., ::-1]
    reached = Reached.of(cases - caught, false_alarms, cases, others)
    wrong = 1 - (reached.specificity if goals.floor else reached.sensitivity)
    shortfall = goals.shortfall(reached)
    auroc = (masses[1] * (caught - masses[0] / 2)).sum(axis=-1) / (cases * others)
    return (wrong + 2 * (shortfall > 0) + 10 * shortfall).min(axis=-1) - _COST_OF_AUROC * auroc
