"""The master problem's linear relaxation, its duals and the reduced cost, as numbered in docs/methods.md."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import highspy
import numpy as np

from ufa_widgets.learning.conditions.bitsets import merge_rows, to_rows
from ufa_widgets.learning.rule_sets.problem.candidates import Candidate, Ids
from ufa_widgets.learning.rule_sets.problem.problem import Problem
from ufa_widgets.learning.rule_sets.search.scanner import ClassBits, padded

from .backend import configure, run_highs

# Duals are rounded down to multiples of this, so that their sums are exact in any order, on any processor.
_GRAIN = 2.0**-30
_COLUMNS_AT_ONCE = 500


@dataclass(frozen=True)
class Duals:
    """Prices for the described rows (μ), the expert's terms (ν) and the budget (λ).

    For any prices within their limits, a model costs at least `value` plus its rules' reduced costs.
    """

    problem: Problem
    described: ClassBits
    hit_cost: float
    rows: np.ndarray  # for each row of `described`
    terms: np.ndarray  # for each of `term_rows(problem)`
    budget: float

    @property
    def value(self) -> float:
        """The dual objective (equation 9)."""
        earned = self.rows.sum() + self.terms.sum() - self.budget * self.problem.budget
        return float(earned + self.problem.fixed_cost)

    def reduced_costs(self, candidates: Sequence[Candidate]) -> np.ndarray:
        """Equation 10."""
        costs = np.array([self.hit_cost * c.hits + c.penalty + self.budget * len(c.ids) for c in candidates])
        for start in range(0, len(candidates), _COLUMNS_AT_ONCE):
            some = candidates[start : start + _COLUMNS_AT_ONCE]
            earned = np.einsum("ki,i", _covers(self.described, some), self.rows)
            costs[start : start + len(some)] -= earned + grants(self.problem, some) @ self.terms
        return costs

    def ranked(self, candidates: Sequence[Candidate]) -> list[tuple[Candidate, float]]:
        """With their reduced costs, the lowest first."""
        costs = np.round(self.reduced_costs(candidates), 7)
        return [(candidates[index], float(costs[index])) for index in np.argsort(costs, kind="stable")]


def term_rows(problem: Problem) -> list[tuple[int, Ids | None, float]]:
    """An expert's line acts like a row that its rule covers. A group's reward is shared among its rules."""
    return [
        (index, ids, term.reward / max(len(term.rules), 1))
        for index, term in enumerate(problem.terms)
        for ids in term.rules or (None,)
    ]


class RestrictedMasterLp:
    """The restricted master LP on the rows of `described`.

    HiGHS gets the dual program (equation 9). It has a constraint for each candidate rather than for each row,
    so its basis stays small however many rows there are.
    """

    def __init__(self, problem: Problem, described: ClassBits) -> None:
        self.problem, self.described = problem, described
        self._rewards = [reward for *_, reward in term_rows(problem)]
        self._highs = highspy.Highs()
        configure(self._highs, output_flag=False, presolve="off", simplex_scale_strategy=0)

    def solve(self, columns: Sequence[Candidate], costs: tuple[float, float]) -> tuple[Duals, np.ndarray]:
        """The duals, and each column's weight. `costs` are those of an uncovered row and of a hit."""
        problem, masses, (miss_cost, hit_cost) = self.problem, self.described.masses, costs
        problem.checkpoint()
        patterns, sizes, members = merge_rows(_covers(self.described, columns))
        merged = np.bincount(members, masses, len(sizes))
        lengths = np.array([len(candidate.ids) for candidate in columns], dtype=float)
        limits = np.concatenate([miss_cost * merged, self._rewards, [np.inf]])
        gains = np.concatenate([np.ones(len(limits) - 1), [-problem.budget]])
        entries = np.hstack([patterns.T, grants(problem, columns), np.ones((len(columns), 1), dtype=bool)])
        places = np.flatnonzero(entries).astype(np.int32)
        starts = places.searchsorted(np.arange(len(columns) + 1) * len(limits)).astype(np.int32)
        coefficients = np.ones(len(places))
        coefficients[starts[1:] - 1] = -lengths
        ceilings = np.array([hit_cost * c.hits + c.penalty for c in columns], dtype=float)

        highs, none = self._highs, np.zeros(0, dtype=np.int32)
        highs.clearModel()
        highs.addCols(len(limits), -gains, np.zeros(len(limits)), limits, 0, none, none, np.zeros(0))
        floors = np.full(len(columns), -np.inf)
        highs.addRows(
            len(columns), floors, ceilings, len(places), starts[:-1], places % len(limits), coefficients
        )
        run_highs(highs)
        solution = highs.getSolution()
        prices = np.fmin(np.fmax(solution.col_value, 0), limits)
        row_prices = np.floor((prices[: len(sizes)] / merged)[members] * masses / _GRAIN) * _GRAIN
        duals = Duals(
            problem, self.described, hit_cost, row_prices, prices[len(sizes) : -1], float(prices[-1])
        )
        return duals, -np.array(solution.row_dual)


def _covers(described: ClassBits, candidates: Sequence[Candidate]) -> np.ndarray:
    rules = padded([(), *(candidate.ids for candidate in candidates)])[1:]
    return to_rows(described.covered(rules), described.rows)


def grants(problem: Problem, candidates: Sequence[Candidate]) -> np.ndarray:
    """For each candidate and each of `term_rows`, whether the one serves the other."""
    terms = term_rows(problem)
    granted = [[c.ids == ids or index in c.completes for index, ids, _ in terms] for c in candidates]
    return np.array(granted, dtype=bool).reshape(len(candidates), len(terms))
