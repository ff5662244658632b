"""Choosing a score's items: add the best one at a time, and swap while that lowers a logistic loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.learning.conditions.steps import digits
from ufa_widgets.learning.logistic import fit_many, pooled, sigmoid
from ufa_widgets.rules.conditions import Condition, Level
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.rows.sample import Sample

from .bins import blocks

# The precision of a prior that pulls each item's log odds to zero. It favours items that many rows meet.
_RIDGE = 4.0
# That of a prior which ties a checklist's items to one value.
_TIE = 1e6
# In log likelihood, what an item must gain; and more for each further digit of its cut, or a minus sign.
_COST_OF_ITEM, _COST_OF_DIGIT, _COST_OF_MINUS = 0.5, 0.5, 4.0
# The moves that the score test ranks highest are fitted in full.
_MOVES_FITTED = 8
_MOST_SWAPS_AN_ITEM = 3


class Offer(NamedTuple):
    """A condition that may become an item. It adds points, or with a `sign` of -1 takes them away."""

    condition: Condition
    sign: int = 1


@dataclass(frozen=True)
class _Score:
    chosen: tuple[int, ...]  # places among the offers
    coefficients: np.ndarray  # the intercept's, those of the given items, and those of the chosen
    loss: float


class ItemSearch:
    """`given` has a Boolean for each item that is always in the score, and each row; `signs` has theirs."""

    def __init__(
        self,
        rows: Sample,
        offers: Sequence[Offer],
        given: np.ndarray,
        signs: Sequence[int],
        max_items: int,
        is_checklist: bool,
    ) -> None:
        self._rows, self._offers, self._given, self._given_signs = rows, offers, given, list(signs)
        self._room, self._tie = max_items - len(given), _TIE * is_checklist
        conditions = [offer.condition for offer in offers]
        self._blocks = list(blocks(rows.table, conditions, min(len(rows), 2**max_items)))
        self._signs = np.array([offer.sign for offer in offers], dtype=float)
        self._costs = np.array(list(map(cost_of_offer, offers)))
        outcomes = rows.positive.astype(np.intp)
        by_outcome = [np.zeros((0, 2)), *(block.masses(outcomes, 2, rows.weights) for block in self._blocks)]
        self._hits = np.vstack(by_outcome)[:, 1] * self._signs
        self._met = cache(lambda place: condition_rows(rows.table, conditions[place]))

    def run(self, checkpoint: Checkpoint) -> list[Offer]:
        if not self._offers:
            return []
        _, design, mass, hits = self._pools(())
        start = np.zeros(design.shape[1])
        coefficients, loss = fit_many(design, mass, hits, self._precision(len(start)), start)
        score = _Score((), coefficients, float(loss))
        for _ in range(self._room * (1 + _MOST_SWAPS_AN_ITEM)):
            checkpoint()
            better = self._best_move(score)
            if better is None or better.loss > score.loss - 1e-6:
                break
            score = better
        return [self._offers[place] for place in score.chosen]

    def _pools(self, chosen: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        rows = self._rows
        pools, met = pooled(np.vstack([self._given, *map(self._met, chosen)]))
        design = np.column_stack([np.ones(len(met)), met * [*self._given_signs, *self._signs[list(chosen)]]])
        cases = rows.positive if rows.weights is None else rows.positive * rows.weights
        return pools, design, np.bincount(pools, rows.weights), np.bincount(pools, cases) @ design

    def _precision(self, terms: int) -> np.ndarray:
        items = terms - 1
        precision = np.diag([1e-6, *[_RIDGE + self._tie] * items])
        precision[1:, 1:] -= self._tie / max(items, 1)
        return precision

    def _best_move(self, score: _Score) -> _Score | None:
        """The best score that has one more item or, failing that, one item in place of another."""
        pools, design, mass, hits = self._pools(score.chosen)
        terms = np.arange(design.shape[1])
        if len(score.chosen) < self._room:
            added = self._extended(score, [score.chosen], terms[None], pools, design, mass, hits)
            if added is not None and added.loss < score.loss - 1e-6:
                return added
        if not score.chosen:
            return None
        places = range(len(score.chosen))
        rests = [score.chosen[:place] + score.chosen[place + 1 :] for place in places]
        kept = np.array([np.delete(terms, 1 + len(self._given) + place) for place in places])
        return self._extended(score, rests, kept, pools, design, mass, hits)

    def _extended(
        self,
        score: _Score,
        bases: list[tuple[int, ...]],
        kept: np.ndarray,
        pools: np.ndarray,
        design: np.ndarray,
        mass: np.ndarray,
        hits: np.ndarray,
    ) -> _Score | None:
        """The best of `bases` with one more offer. `kept` has each base's columns of `design`."""
        designs, hits, terms = design.T[kept].swapaxes(1, 2), hits[kept], kept.shape[1]
        starts = fit_many(designs, mass, hits, self._precision(terms), score.coefficients[kept]).coefficients
        test = _ScoreTest(designs, mass, hits, self._precision(terms + 1), starts)
        paid = np.array([self._costs[list(base)].sum() for base in bases])
        costs = self._costs.copy()
        costs[list(score.chosen)] = np.inf
        moves = []
        for block in self._blocks:
            within, places = block.masses(pools, len(mass), self._rows.weights), block.places
            guesses = (
                test.losses(within, self._signs[places], self._hits[places]) + costs[places] + paid[:, None]
            )
            best = np.argsort(guesses.round(7), axis=None, kind="stable")[:_MOVES_FITTED]
            moves += [
                (round(guesses[base, offer], 7), places.start + offer, base, within[offer].copy())
                for base, offer in zip(*np.unravel_index(best, guesses.shape), strict=True)
                if guesses[base, offer] < np.inf
            ]
        if not moves:
            return None
        moves = sorted(moves, key=lambda move: move[:3])[:_MOVES_FITTED]
        _, offers, origins, within = map(np.array, zip(*moves, strict=True))
        # Each pool splits into the rows that meet the new item and those that do not.
        split = np.zeros((len(moves), 2 * len(mass), terms + 1))
        split[:, :, :-1] = np.tile(designs[origins], (1, 2, 1))
        split[:, : len(mass), -1] = self._signs[offers, None]
        coefficients, losses = fit_many(
            split,
            np.hstack([within, np.maximum(mass - within, 0)]),
            np.column_stack([hits[origins], self._hits[offers]]),
            self._precision(terms + 1),
            np.column_stack([starts[origins], np.zeros(len(moves))]),
        )
        losses += paid[origins] + costs[offers]
        losses[(coefficients[:, 1 + len(self._given) :] <= 0).any(axis=1)] = np.inf
        best_move = losses.round(7).argmin()
        chosen = (*bases[origins[best_move]], int(offers[best_move]))
        return _Score(chosen, coefficients[best_move], float(losses[best_move]))


class _ScoreTest:
    """Guesses, by one Newton step, the loss of each of some fits once it has one more item."""

    def __init__(
        self, designs: np.ndarray, mass: np.ndarray, hits: np.ndarray, precision: np.ndarray, fits: np.ndarray
    ) -> None:
        log_odds = np.einsum("fpt,ft->fp", designs, fits)
        self._risk = sigmoid(log_odds)
        self._variance = self._risk * (1 - self._risk)
        self._weighted = designs.swapaxes(1, 2) * self._variance[:, None]
        self._own, self._shared, among = precision[-1, -1], precision[-1, :-1], precision[:-1, :-1]
        self._inverse = np.linalg.inv(self._weighted * mass @ designs + among)
        gradient = hits - np.einsum("fpt,fp->ft", designs, self._risk * mass) - fits @ among
        self._step = np.einsum("fts,fs->ft", self._inverse, gradient)
        self._pull = fits @ self._shared
        rest = (fits * (fits @ among / 2 - hits) - gradient * self._step / 2).sum(axis=1)
        self._loss = np.logaddexp(0, log_odds) @ mass + rest

    def losses(self, within: np.ndarray, signs: np.ndarray, hits: np.ndarray) -> np.ndarray:
        """For each fit and offer; infinite where the offer would count against its sign."""
        cross = self._weighted @ within.T * signs + self._shared[:, None]
        gradient = (
            hits - self._risk @ within.T * signs - self._pull[:, None] - (self._step[:, None] @ cross)[:, 0]
        )
        curvature = self._variance @ within.T + self._own - (cross * (self._inverse @ cross)).sum(axis=1)
        return np.where(
            gradient > 0, self._loss[:, None] - gradient**2 / (2 * np.maximum(curvature, 1e-9)), np.inf
        )


def cost_of_offer(offer: Offer) -> float:
    condition = offer.condition
    is_number = condition.is_bound and not isinstance(condition.value, Level)
    further_digits = digits(condition.number) - 1 if is_number else 0.5 * (condition.op == "not in")
    return _COST_OF_ITEM + _COST_OF_DIGIT * further_digits + _COST_OF_MINUS * (offer.sign < 0)
