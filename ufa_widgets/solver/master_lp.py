"""The linear relaxation of the program on some candidates, and its duals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import highspy
import numpy as np

from .backend import run_highs
from .bitsets import ints_to_words, merge_rows, to_rows
from .problem import Candidate, Problem

# Duals are rounded down to multiples of this, so that their sums are exact in any order, on any processor.
_GRAIN = 2.0**-30


@dataclass(frozen=True)
class Duals:
    """Prices for the rows, the expert's terms and the budget.

    For any prices within their limits, a model costs at least `value` plus its rules' reduced costs.
    """

    problem: Problem
    rows: np.ndarray  # for each described row in the sample
    terms: np.ndarray  # for each of `term_rows(problem)`
    budget: float

    @property
    def value(self) -> float:
        return float(self.rows.sum() + self.terms.sum() - self.budget * self.problem.budget)

    def reduced_costs(self, candidates: Sequence[Candidate]) -> np.ndarray:
        costs = np.array([candidate.cost + self.budget * len(candidate.ids) for candidate in candidates])
        earned = _covers(candidates, len(self.rows)) @ self.rows
        return costs - earned - _grants(self.problem, candidates) @ self.terms


def term_rows(problem: Problem) -> list[tuple[int, tuple[int, ...] | None, float]]:
    """An expert's line acts like a row that its rule covers. A group's reward is shared among its rules."""
    return [
        (index, ids, term.reward / max(len(term.rules), 1))
        for index, term in enumerate(problem.terms)
        for ids in term.rules or (None,)
    ]


def solve_master_lp(problem: Problem, candidates: Sequence[Candidate], rows: int) -> tuple[Duals, np.ndarray]:
    """Solve the relaxation on the first `rows` described rows. Returns the duals and each candidate's weight.

    HiGHS gets the dual program. It has a constraint for each candidate rather than for each row, so its
    basis stays small however many rows there are.
    """
    problem.checkpoint()
    patterns, sizes, members = merge_rows(_covers(candidates, rows))
    row_limit = problem.miss_cost * len(problem.described_rows) / max(rows, 1)
    rewards = np.array([reward for *_, reward in term_rows(problem)])
    lengths = np.array([len(candidate.ids) for candidate in candidates], dtype=float)
    limits = np.concatenate([row_limit * sizes, rewards, [np.inf]])
    gains = np.concatenate([np.ones(len(limits) - 1), [-problem.budget]])
    matrix = np.hstack([patterns.T, _grants(problem, candidates), -lengths[:, None]])
    line_of, column_of = np.nonzero(matrix)

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("presolve", "off")
    no_entries = np.zeros(0, dtype=np.int32)
    highs.addCols(len(limits), -gains, np.zeros(len(limits)), limits, 0, no_entries, no_entries, np.zeros(0))
    highs.addRows(
        len(candidates),
        np.full(len(candidates), -np.inf),
        np.array([candidate.cost for candidate in candidates], dtype=float),
        len(line_of),
        np.searchsorted(line_of, np.arange(len(candidates))).astype(np.int32),
        column_of.astype(np.int32),
        matrix[line_of, column_of],
    )
    run_highs(highs)
    solution = highs.getSolution()
    prices = np.clip(np.nan_to_num(solution.col_value), 0, limits)
    row_prices = np.floor(prices[: len(sizes)] / sizes / _GRAIN) * _GRAIN
    duals = Duals(problem, row_prices[members], prices[len(sizes) : -1], float(prices[-1]))
    return duals, -np.array(solution.row_dual)


def _covers(candidates: Sequence[Candidate], rows: int) -> np.ndarray:
    return to_rows(ints_to_words([candidate.caught for candidate in candidates], rows), rows)


def _grants(problem: Problem, candidates: Sequence[Candidate]) -> np.ndarray:
    terms = term_rows(problem)
    granted = [[c.ids == ids or index in c.completes for index, ids, _ in terms] for c in candidates]
    return np.array(granted, dtype=float).reshape(len(candidates), len(terms))
