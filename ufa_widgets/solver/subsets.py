"""Branch and bound over sets of candidates.

When a row counts once however many rules fire, the linear relaxation says little: it takes a sliver of each
of many rules and pays for a sliver of their hits. So this search bounds a set by the rows themselves.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .bitsets import ints_to_words, to_rows
from .criterion import TOLERANCE, Tally
from .masses import ClassRows
from .pricing.exact import OutOfWork
from .problem import Candidate, Problem, Rank, Selection

# What a node costs apart from its bit sets, in words, and how many times slower weighing is than counting.
_NODE_WORK, _WEIGHING = 60_000, 30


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
        self.work = 0.0

    def exhaust(self, work: float) -> bool:
        """Whether every set was tried or ruled out within this much work."""
        self.work = work
        uncovered, charged = (
            ints_to_words([rows.everyone], len(rows))[0]
            for rows in (self.problem.described, self.problem.others)
        )
        try:
            self._branch((), np.arange(len(self.candidates)), uncovered, charged)
        except OutOfWork:
            return False
        return True

    def _branch(
        self, chosen: Selection, allowed: np.ndarray, uncovered: np.ndarray, charged: np.ndarray
    ) -> None:
        """Each child adds one rule, and may go on to add only rules with fewer new hits."""
        problem, criterion = self.problem, self.problem.criterion
        tally = problem.tally(chosen)
        if self._may_win(tally, tally.uncovered, tally.hits):
            self.best = self.offer(problem.legal(chosen))
        room = problem.budget - tally.conditions
        allowed = allowed[self._lengths[allowed] <= room]
        if not len(allowed) or (penalties := self._least_penalties(chosen, allowed)) == math.inf:
            return
        self._charge(len(allowed) * (3 * len(uncovered) + len(charged)))
        gained = self._caught[allowed] & uncovered
        gains = _masses(problem.described, gained)
        added = (
            _masses(problem.others, self._hit[allowed] & charged)
            if criterion.counts_rows_once
            else self._hits[allowed]
        )
        order = np.lexsort((-gains, added, self._experts[allowed]))
        if criterion.is_monotone:
            order = order[(gains[order] > 0) | self._experts[allowed[order]]]
        allowed, gained, gains, added = allowed[order], gained[order], gains[order], added[order]

        reach = _masses(problem.described, np.bitwise_or.accumulate(gained))
        reach = np.minimum(reach, gains + _largest_earlier(gains, room - 1))
        bounds: list[Any] = [
            tally.uncovered - reach,
            tally.hits + added,
            penalties + self._penalties[allowed],
            tally.conditions + self._lengths[allowed],
            0,
        ]
        best, hopeful = None, []
        for place, k in enumerate(allowed.tolist()):
            if best is not self.best:
                best = self.best
                may = self._may_win(
                    Tally(*bounds), tally.uncovered - gains, tally.hits + problem.others.total
                )
                hopeful = np.broadcast_to(may, len(allowed)).tolist()
            if hopeful[place]:
                larger = (*chosen, self.candidates[k])
                self._branch(larger, allowed[:place], uncovered & ~self._caught[k], charged & ~self._hit[k])

    def _least_penalties(self, chosen: Selection, allowed: np.ndarray) -> float:
        """Those of the chosen rules, and of the lines that no allowed rule can keep."""
        problem, penalties = self.problem, sum([candidate.penalty for candidate in chosen])
        if not problem.terms:
            return penalties
        kept = problem.kept(
            [*chosen, *(self.candidates[k] for k in allowed[self._experts[allowed]].tolist())]
        )
        lost = [term for term, is_kept in zip(problem.terms, kept, strict=True) if not is_kept]
        return penalties + sum(math.inf if term.line.required else term.worth for term in lost)

    def _charge(self, words: int) -> None:
        self.problem.checkpoint()
        self.work -= _NODE_WORK + words * (1 if self.problem.others.weights is None else _WEIGHING)
        if self.work < 0:
            raise OutOfWork

    def _may_win(self, least: Tally, most_uncovered: Any, most_hits: Any) -> Any:
        """Whether a model within these bounds could beat the best. They may be arrays."""
        criterion, best = self.problem.criterion, self.best
        may = True
        for limit in criterion.limits:
            uncovered = least.uncovered if limit.per_uncovered > 0 else most_uncovered
            may &= limit.used(uncovered, least.hits if limit.per_hit > 0 else most_hits) <= limit.most
        if best.excess:
            return may
        value = criterion.value(least.uncovered, least.hits, least.penalties)
        tie = criterion.tie_break(least.uncovered, least.hits)
        wins_tie = (tie < best.tie_break) | ((tie == best.tie_break) & (least.conditions < best.conditions))
        return may & ((value < best.value - TOLERANCE) | ((value < best.value + TOLERANCE) & wins_tie))


def _masses(rows: ClassRows, sets: np.ndarray) -> np.ndarray:
    if rows.weights is None:
        return np.einsum("...j->...", np.bitwise_count(sets), dtype=np.int32).astype(float)
    return np.einsum("...j,j", to_rows(sets, len(rows)), rows.weights)


def _largest_earlier(values: np.ndarray, count: int) -> np.ndarray:
    """For each place, the sum of the `count` largest values before it."""
    total, rest = np.zeros(len(values)), values
    for _ in range(min(count, len(values))):
        largest = np.zeros(len(values))
        largest[1:] = np.maximum.accumulate(rest[:-1])
        total += largest
        rest = np.minimum(rest, largest)
    return total
