"""Choosing a score's variables, bands and points, by least squares against the reference's log odds.

A band is the sum of the items that reach it, so each edge is an item with the points that it adds. Losses are
in log likelihood.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ufa_widgets.learning.conditions.steps import digits
from ufa_widgets.learning.points.reference import Reference
from ufa_widgets.rules.conditions import Condition, Level
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.rows.table import Table

MOST_EDGES = 4
# What a variable, an edge, each further digit of an edge, and a point must gain.
_COST_OF_VARIABLE, _COST_OF_EDGE, _COST_OF_DIGIT, _COST_OF_POINT = 0.25, 0.2, 0.2, 0.01
# With many rows any edge gains something, so each cost also grows with all that there is to gain.
_SHARE_A_COST = 0.002
# A variable must show that it is no noise. Its bands only follow a line that is already shrunk, and pay less.
_UNIT_OF_BANDS = 0.1
# In a tiny table they pay more, or each few rows would get a band: in full if it tells as little as this.
_LEAST_INFORMATION = 2
# The learned points add up to at most this many times a band's most, for up to so many variables.
_MOST_TOTAL, _USUAL_VARIABLES = 4, 7
# An edge that this many rows pass gives points for being normal, as a pulse from 60 up would.
_NORMAL_SHARE, _COST_OF_NORMAL = 0.8, 0.5
_SCALES, _MOST_STEPS = 12, 40


class Given(NamedTuple):
    """An item that is always in the score. With `points`, at those."""

    holds: np.ndarray
    sign: int
    points: int | None
    edge: Condition | None  # if it is an edge of a variable's bands


class _Projection:
    """The reference's log odds, as far as some lines of values can give them."""

    def __init__(self, reference: Reference, lines: np.ndarray, least_unit: float = 1) -> None:
        weights, target = reference.weights, reference.log_odds
        root = np.sqrt(weights)
        scaled, target = lines * root, target - weights @ target / weights.sum()
        sums = scaled @ root
        self.gram = scaled @ scaled.T - np.outer(sums, sums) / weights.sum()
        self.along, at_stake = scaled @ (target * root), weights @ target**2 / 2
        self.unit = least_unit + _SHARE_A_COST * at_stake

    def fitted(self, chosen: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients, and the inverse of their Gram matrix."""
        gram = self.gram.take(chosen, 0).take(chosen, 1)
        gram.flat[:: len(chosen) + 1] += 1e-6
        inverse = np.linalg.inv(gram)
        return inverse @ self.along.take(chosen), inverse

    def gains(self, chosen: Sequence[int]) -> np.ndarray:
        """What each line would add to these without each in turn, and last to all of them.

        Nothing if it would have to count backwards.
        """
        coefficients, inverse = self.fitted(chosen)
        cross = self.gram.take(chosen, 0)
        told, own = inverse @ cross, inverse.diagonal()[:, None]
        left, spread = np.zeros((2, len(chosen) + 1, len(self.along)))
        left[:-1], spread[:-1] = told * coefficients[:, None] / own, told**2 / own
        left += self.along - coefficients @ cross
        spread += self.gram.diagonal() - (cross * told).sum(axis=0)
        return np.where((left > 0) & (spread > 1e-4), left**2 / (2 * np.maximum(spread, 1e-4)), 0)

    def stepwise(
        self, kept: list[int], costs: np.ndarray, is_open: Callable[[list[int]], np.ndarray]
    ) -> list[int]:
        """Lines to go with `kept`: added while one pays, and then each swapped for the best in its place."""
        chosen: list[int] = []
        net_gains = cache(lambda taken: (self.gains(taken) - self.unit * costs).round(6))

        def best(in_place_of: int | None = None) -> list[int]:
            taken = (*kept, *sorted(chosen))
            net = net_gains(taken)[-1 if in_place_of is None else taken.index(in_place_of)]
            net = net * is_open([place for place in taken if place != in_place_of])
            return [int(net.argmax())] if net.max(initial=0) > 0 else []

        for _ in range(3):
            before = set(chosen)
            while found := best():
                chosen += found
            for place in list(chosen):
                chosen += best(in_place_of=place)
                chosen.remove(place)
            if set(chosen) == before:
                break
        while chosen and (own := self.fitted(kept + chosen)[0][len(kept) :]).min() <= 0:
            del chosen[own.argmin()]
        return chosen


def chosen_variables(
    reference: Reference,
    shapes: Mapping[str, np.ndarray],
    given: Sequence[Given],
    free: Container[str],
    room: int,
) -> list[str]:
    """`shapes` has what each variable's bands could say. Those that are `free` take none of the `room`."""
    names, count = list(shapes), len(given)
    projection = _Projection(
        reference,
        np.array([*(one.holds for one in given), *shapes.values()], dtype=float).reshape(
            -1, len(reference.weights)
        ),
    )
    takes_room = np.array([False] * count + [name not in free for name in names], dtype=bool)
    chosen = projection.stepwise(
        list(range(count)),
        np.full(len(takes_room), _COST_OF_VARIABLE),
        lambda taken: ~takes_room | (takes_room[taken].sum() < room),
    )
    return [names[place - count] for place in chosen]


def banded(
    reference: Reference, table: Table, edges: Sequence[Condition], given: Sequence[Given], most: int
) -> tuple[list[int], dict[Condition, int]]:
    """The points of each given item, and the edges that are used with theirs. No band has over `most`."""
    count = len(given)
    holds = [*(one.holds for one in given), *(condition_rows(table, edge) for edge in edges)]
    lines = np.array(holds, dtype=bool).reshape(-1, len(table))
    projection = _Projection(
        reference, lines, max(_UNIT_OF_BANDS, min(1, _LEAST_INFORMATION / reference.weights.sum()))
    )
    own = [*(one.edge for one in given), *edges]
    names = [place if edge is None else edge.variable for place, edge in enumerate(own)]
    owners = pd.factorize(np.array(names, dtype=object))[0]
    costs = np.array([0.0] * count + list(map(_cost_of, edges)))
    costs[count:] += _COST_OF_NORMAL * (np.count_nonzero(lines[count:], axis=1) > _NORMAL_SHARE * len(table))
    is_gap = np.array([False] * count + [edge.op == "missing" for edge in edges], dtype=bool)

    def is_open(taken: list[int]) -> np.ndarray:
        used = np.bincount(owners[taken], ~is_gap[taken], len(owners))
        return is_gap | (used[owners] < min(MOST_EDGES, most))

    chosen = [*range(count), *projection.stepwise(list(range(count)), costs, is_open)]
    # A gap, and the two ends of a variable, exclude each other, so each may have the most points.
    sides = [place if edge is None else (edge.variable, edge.kind) for place, edge in enumerate(own)]
    slopes = pd.factorize(pd.Series(sides, dtype=object))[0]
    total = _MOST_TOTAL * most * max(1, len(set(names[count:])) / _USUAL_VARIABLES)
    points = _Points(projection, given, costs, slopes, most, total).best(chosen)
    return points[:count].tolist(), {edge: int(p) for edge, p in zip(edges, points[count:], strict=True) if p}


class _Steps(NamedTuple):
    """Each takes points from one line, and adds points to one."""

    source: np.ndarray
    sink: np.ndarray
    taken: np.ndarray
    added: np.ndarray

    def opens(self, points: np.ndarray) -> np.ndarray:
        return (points[self.sink] == 0) & (self.added != 0)

    def closes(self, points: np.ndarray) -> np.ndarray:
        return (points[self.source] == self.taken) & (self.taken != 0)


class _Points:
    """Whole points for each line, of which most are 0. `slopes` numbers the lines that add up to one band."""

    def __init__(
        self,
        projection: _Projection,
        given: Sequence[Given],
        costs: np.ndarray,
        slopes: np.ndarray,
        most: int,
        total: float,
    ) -> None:
        self._total, self._is_learned = total, np.arange(len(costs)) >= len(given)
        self._projection, self._costs, self._slopes, self._most = projection, costs, slopes, most
        ends = [(one.points or one.sign, one.points or one.sign * most) for one in given]
        self._least, self._highest = np.sort(
            np.array(ends + [(0, most)] * (len(costs) - len(given)), dtype=int).reshape(-1, 2)
        ).T

    def best(self, chosen: list[int]) -> np.ndarray:
        if not chosen:
            return np.zeros(len(self._costs), dtype=int)
        exact = np.zeros(len(self._costs))
        exact[chosen] = self._projection.fitted(chosen)[0]
        tallest = np.bincount(self._slopes, np.abs(exact)).max() or 1.0
        tried = np.zeros((_SCALES, len(exact)))
        # Each band is rounded as a whole, so that the errors of its edges do not add up.
        for slope in np.unique(self._slopes[chosen]):
            own = sorted(
                (p for p in chosen if self._slopes[p] == slope), key=lambda p: -self._projection.along[p]
            )
            heights = np.linspace(1, self._most + 0.4, _SCALES)[:, None] * exact[own].cumsum() / tallest
            tried[:, own] = np.diff(np.rint(heights), prepend=0)
        tried = tried.clip(self._least, self._highest)
        sums = tried @ self._is_learned
        tried = tried[sums <= max(self._total, sums.min())]
        starts = tried[np.argsort(self._losses(tried).round(6), kind="stable")[:2]]
        found = np.array([self._improved(start) for start in starts])
        return found[self._losses(found).round(6).argmin()].astype(int)

    def _losses(self, points: np.ndarray) -> np.ndarray:
        projection = self._projection
        along, spread = points @ projection.along, ((points @ projection.gram) * points).sum(axis=1)
        size = (points != 0) @ self._costs + _COST_OF_POINT * np.abs(points).sum(axis=1)
        return projection.unit * size - along.clip(0) ** 2 / (2 * spread + 1e-9)

    def _improved(self, points: np.ndarray) -> np.ndarray:
        """By the best step at a time: a point more or less, or one or all of an edge's moved to another."""
        for _ in range(_MOST_STEPS):
            steps = self._steps_from(points)
            losses = np.where(self._allows(points, steps), self._losses_after(points, steps), np.inf).round(6)
            if not len(losses) or losses.min() >= self._losses(points[None])[0] - 1e-4:
                break
            source, sink, taken, added = (part[losses.argmin()] for part in steps)
            points = points.copy()
            points[source] -= taken
            points[sink] += added
        return points

    def _steps_from(self, points: np.ndarray) -> _Steps:
        used, slopes = np.flatnonzero(points), self._slopes
        pairs = np.argwhere((slopes[used, None] == slopes) & (used[:, None] != np.arange(len(slopes))))
        source, sink = used[pairs[:, 0]], pairs[:, 1]
        whole, one, ones, zeros = (
            points[source],
            np.ones(len(source)),
            np.ones(len(used)),
            np.zeros(len(used)),
        )
        parts = (
            (source, source, used, used),
            (sink, sink, used, used),
            (whole, one, ones, zeros),
            (whole, one, zeros, ones),
        )
        return _Steps(*map(np.concatenate, parts))

    def _allows(self, points: np.ndarray, steps: _Steps) -> np.ndarray:
        (source, sink, taken, added), slopes = steps, self._slopes
        is_allowed = np.ones(len(source), dtype=bool)
        for places, after in ((source, points[source] - taken), (sink, points[sink] + added)):
            is_allowed &= (self._least[places] <= after) & (after <= self._highest[places])
        heights, edges = (np.bincount(slopes, own)[slopes[sink]] for own in (points, points != 0))
        adds_an_edge = steps.opens(points) & ~steps.closes(points)
        has_room = (heights < self._most) & ~(
            self._is_learned[sink] & (points @ self._is_learned >= self._total)
        )
        return is_allowed & ((added <= taken) | has_room) & ~(adds_an_edge & (edges >= MOST_EDGES))

    def _losses_after(self, points: np.ndarray, steps: _Steps) -> np.ndarray:
        """As `_losses`, from the few terms that each step changes."""
        (source, sink, taken, added), (gram, toward) = steps, (self._projection.gram, self._projection.along)
        pulled = gram @ points
        along = points @ toward + added * toward[sink] - taken * toward[source]
        spread = points @ pulled + 2 * (added * pulled[sink] - taken * pulled[source])
        spread += added**2 * gram[sink, sink] + taken**2 * gram[source, source]
        spread -= 2 * taken * added * gram[source, sink]
        size = (points != 0) @ self._costs + _COST_OF_POINT * (np.abs(points).sum() + added - taken)
        size += steps.opens(points) * self._costs[sink] - steps.closes(points) * self._costs[source]
        return self._projection.unit * size - along.clip(0) ** 2 / (2 * spread + 1e-9)


def _cost_of(edge: Condition) -> float:
    is_number = edge.is_bound and not isinstance(edge.value, Level)
    return _COST_OF_EDGE + _COST_OF_DIGIT * (digits(edge.number) - 1 if is_number else 0)
