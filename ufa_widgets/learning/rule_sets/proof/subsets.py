"""Branch and bound over sets of candidates.

When a row counts once however many rules fire, the linear relaxation is a weak bound: with a hundredth of
each of a hundred rules it covers a case in full, but pays only a hundredth for a false alarm that they share.
So this search bounds a set by the rows themselves.
A child adds one rule, and may go on to add only rules that had fewer new hits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ufa_widgets.learning.conditions.bitsets import count_pairs, ints_to_words, to_rows
from ufa_widgets.learning.conditions.masses import ClassRows
from ufa_widgets.learning.rule_sets.master.master_lp import grants, term_rows
from ufa_widgets.learning.rule_sets.problem.candidates import Candidate, Rank, Selection
from ufa_widgets.learning.rule_sets.problem.criterion import TOLERANCE, Tally
from ufa_widgets.learning.rule_sets.problem.problem import Problem

from .exact_pricing import OutOfWork

_WORDS_AT_ONCE = 100_000
# In words looked at: a batch's own cost, a child's, and an offer's. Weighing is slower than counting.
_BATCH_WORK, _CHILD_WORK, _OFFER_WORK, _WEIGHING = 200_000, 100, 20_000, 30


class _Nodes(NamedTuple):
    """Sets of one size. Each array has a line for each."""

    chosen: np.ndarray  # the numbers of its candidates
    allowed: np.ndarray  # for each candidate
    uncovered_rows: np.ndarray
    charged_rows: np.ndarray  # the other rows that a further rule would pay for
    uncovered: np.ndarray
    hits: np.ndarray
    penalties: np.ndarray  # of its rules
    conditions: np.ndarray


class SubsetSearch:
    """`offer` hears of each model that may beat `best`, and returns the rank of the best so far."""

    def __init__(
        self,
        problem: Problem,
        candidates: Sequence[Candidate],
        best: Rank,
        offer: Callable[[Selection], Rank],
    ) -> None:
        self.problem, self.candidates, self.best, self.offer = problem, list(candidates), best, offer
        self._caught = ints_to_words([c.caught for c in candidates], len(problem.described))
        self._hit = ints_to_words([c.hit for c in candidates], len(problem.others))
        self._hits = np.array([c.hits for c in candidates], dtype=float)
        self._lengths = np.array([len(c.ids) for c in candidates], dtype=int)
        self._penalties = np.array([c.penalty for c in candidates], dtype=float)
        self._experts = np.array(list(map(problem.is_experts, candidates)), dtype=bool)
        self._grants = grants(problem, candidates)
        self.work = 0.0

    def exhaust(self, work: float) -> bool:
        """Whether every set was tried or ruled out within this much work."""
        problem, self.work = self.problem, work
        self.best = self.offer(())
        everyone = (ints_to_words([rows.everyone], len(rows)) for rows in (problem.described, problem.others))
        tally = problem.tally(())
        errors = np.array([[tally.uncovered], [tally.hits], [0], [0]], dtype=float)
        try:
            self._branch(
                _Nodes(np.zeros((1, 0), int), self._lengths[None] <= problem.budget, *everyone, *errors)
            )
        except OutOfWork:
            return False
        return True

    def _branch(self, nodes: _Nodes) -> None:
        problem, criterion = self.problem, self.problem.criterion
        if not len(columns := np.flatnonzero(nodes.allowed.any(axis=0))):
            return
        words = 3 * self._caught.shape[1] + self._hit.shape[1]
        self._charge(
            len(nodes.hits)
            * len(columns)
            * (_CHILD_WORK + words * (1 if problem.others.weights is None else _WEIGHING))
            + _BATCH_WORK
        )
        gains = _shared(problem.described, nodes.uncovered_rows, self._caught[columns])
        if criterion.counts_rows_once:
            added = _shared(problem.others, nodes.charged_rows, self._hit[columns])
        else:
            added = np.broadcast_to(self._hits[columns], gains.shape)
        allowed = nodes.allowed[:, columns]
        if criterion.is_monotone:
            allowed &= (gains > 0) | self._experts[columns]
        # The expert's rules come last, so that a set soon settles which lines it keeps.
        key = np.where(allowed, added + self._experts[columns] * (problem.others.total + 1), np.inf)
        order = key.argsort(axis=1, kind="stable")[:, : allowed.sum(axis=1).max()]
        lines = np.arange(len(order))[:, None]
        rule, allowed, gains, added = (
            columns[order],
            allowed[lines, order],
            gains[lines, order],
            added[lines, order],
        )

        child: Any = Tally(
            nodes.uncovered[:, None] - gains,
            nodes.hits[:, None] + added,
            nodes.penalties[:, None] + self._penalties[rule],
            nodes.conditions[:, None] + self._lengths[rule],
            0,
        )
        least = child._replace(penalties=child.penalties + self._lost_lines(nodes.chosen, rule))
        for node, spot in np.argwhere(allowed & self._may_win(least, child.uncovered, child.hits)).tolist():
            self._charge(_OFFER_WORK)
            numbers = [*nodes.chosen[node], rule[node, spot]]
            self.best = self.offer(problem.legal(self.candidates[k] for k in numbers))

        room = problem.budget - child.conditions
        reach = _masses(
            problem.described,
            np.bitwise_or.accumulate(self._caught[rule], axis=1) & nodes.uncovered_rows[:, None],
        )
        reach = np.minimum(reach, gains + _largest_earlier(gains, int(room.max(initial=0))))
        least = least._replace(uncovered=nodes.uncovered[:, None] - reach, conditions=child.conditions + 1)
        hopeful = (
            allowed & (room > 0) & self._may_win(least, child.uncovered, child.hits + problem.others.total)
        )
        parents, places = np.nonzero(hopeful)
        step = max(1, _WORDS_AT_ONCE // (len(columns) * (self._caught.shape[1] + 4)))
        for start in range(0, len(parents), step):
            line, place = parents[start : start + step], places[start : start + step]
            last = rule[line, place]
            earlier = np.zeros((len(line), len(self.candidates)), dtype=bool)
            earlier[np.arange(len(line))[:, None], rule[line]] = np.arange(rule.shape[1]) < place[:, None]
            self._branch(
                _Nodes(
                    np.column_stack([nodes.chosen[line], last]),
                    earlier & (self._lengths <= room[line, place, None]),
                    nodes.uncovered_rows[line] & ~self._caught[last],
                    nodes.charged_rows[line] & ~self._hit[last],
                    *(part[line, place] for part in child[:4]),
                )
            )

    def _lost_lines(self, chosen: np.ndarray, rule: np.ndarray) -> Any:
        """For each child, the worth of the lines that neither its rules nor those it may add can keep."""
        if not self.problem.terms:
            return 0.0
        granted = (
            np.logical_or.accumulate(self._grants[rule], axis=1) | self._grants[chosen].any(axis=1)[:, None]
        )
        terms = np.array([index for index, *_ in term_rows(self.problem)])
        lost = np.zeros(rule.shape)
        for index, term in enumerate(self.problem.terms):
            lost[~granted[:, :, terms == index].all(axis=2)] += np.inf if term.line.required else term.worth
        return lost

    def _charge(self, words: float) -> None:
        self.problem.checkpoint()
        self.work -= words
        if self.work < 0:
            raise OutOfWork

    def _may_win(self, least: Any, most_uncovered: np.ndarray, most_hits: np.ndarray) -> np.ndarray:
        """Whether a model within these bounds could beat the best. `least` is a `Tally` of arrays."""
        criterion, best = self.problem.criterion, self.best
        may = least.penalties < np.inf
        for limit in criterion.limits:
            uncovered = least.uncovered if limit.per_uncovered > 0 else most_uncovered
            may &= limit.used(uncovered, least.hits if limit.per_hit > 0 else most_hits) <= limit.most
        if best.excess:
            return may
        value = criterion.value(least.uncovered, least.hits, least.penalties)
        tie = criterion.tie_break(least.uncovered, least.hits)
        wins_tie = (tie < best.tie_break) | ((tie == best.tie_break) & (least.conditions < best.conditions))
        return may & ((value < best.value - TOLERANCE) | ((value < best.value + TOLERANCE) & wins_tie))


def _shared(rows: ClassRows, sets: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mass of the rows that each of `sets` shares with each of `others`."""
    if rows.weights is None:
        return count_pairs(sets, np.ascontiguousarray(others.T)).astype(float)
    return (to_rows(sets, len(rows)) * rows.weights) @ to_rows(others, len(rows)).T


def _masses(rows: ClassRows, sets: np.ndarray) -> np.ndarray:
    if rows.weights is None:
        return np.einsum("...j->...", np.bitwise_count(sets), dtype=np.int32)
    return np.einsum("...j,j", to_rows(sets, len(rows)), rows.weights)


def _largest_earlier(values: np.ndarray, count: int) -> np.ndarray:
    """For each place in each line, the sum of the `count` largest values before it."""
    total, rest, largest = np.zeros(values.shape), values, np.zeros(values.shape)
    for _ in range(min(count, values.shape[1])):
        np.maximum.accumulate(rest[:, :-1], axis=1, out=largest[:, 1:])
        total += largest
        rest = np.minimum(rest, largest)
    return total
