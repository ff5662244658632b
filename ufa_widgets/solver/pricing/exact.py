"""Branch and bound over all rules: every one whose reduced cost is below a limit."""

from __future__ import annotations

import numpy as np

from ..bitsets import to_rows
from ..formulation import MIN_CAUGHT, fills, longest_completion
from ..master_lp import Duals, term_rows
from ..problem import Candidate, Ids
from .scanner import Scanner

_EXTENSIONS_AT_ONCE = 200_000


class OutOfWork(Exception):
    """The search would take more than it was allowed."""


class ExactPricing:
    """`work` is the allowance for all calls together, in 64-row words looked at."""

    def __init__(self, scanner: Scanner, work: float) -> None:
        assert scanner.sees_all_rows
        self.scanner, self.problem, self.work = scanner, scanner.problem, work
        self.found: list[Ids] = []
        self._most = 0
        self._helps_distance = scanner.resembles_template()
        # Conditions are added in rising order, skipping those that the last one makes redundant.
        conditions = self.problem.conditions[: self.problem.learnable]
        variable_end = {condition.variable: index + 1 for index, condition in enumerate(conditions)}
        self._next = np.array(
            [
                index + 1
                if c.op == "not in"
                else variable_end[c.variable]
                if c.op == "in"
                else scanner.members[family].stop
                for index, (c, family) in enumerate(zip(conditions, scanner.family.tolist(), strict=True))
            ],
            dtype=int,
        )

    def rules_within(
        self, duals: Duals, limit: float, most: int
    ) -> tuple[list[tuple[Candidate, float]], bool]:
        """Candidates with their reduced costs, the lowest first, and whether these are all up to `limit`."""
        problem = self.problem
        self.found, self._most = [], most
        self._duals = duals
        priced = duals.rows > 0
        self._priced = priced
        bits = self.scanner.described
        self._row_worth = (
            to_rows(bits.words[: problem.learnable], bits.rows)[:, priced].T * duals.rows[priced, None]
        )
        bonus = sum(
            price for price, (_, ids, _) in zip(duals.terms, term_rows(problem), strict=True) if ids is None
        )
        try:
            anything = np.ones(problem.learnable, dtype=bool)
            self._grow(np.array([[-1]]), np.zeros(1, int), 0, problem.max_conditions, limit, anything, False)
            for index, template in problem.templates.items():
                if problem.terms[index].possible:
                    fixed = problem.ids(template)
                    blanks = [condition for condition in template.conditions if condition.is_blank]
                    allowed = np.array(
                        [template.open or any(fills(c, b) for b in blanks) for c in problem.cuts.conditions],
                        dtype=bool,
                    )
                    allowed[[i for i in fixed if i < problem.learnable]] = False
                    longest = longest_completion(template, problem.max_conditions)
                    self.found += [fixed] if fixed else []
                    self._grow(
                        np.array([[-1, *fixed]]),
                        np.zeros(1, int),
                        len(fixed),
                        longest,
                        limit + bonus,
                        allowed,
                        True,
                    )
            exhaustive = True
        except OutOfWork:
            exhaustive = False
        rules = [c for c in map(problem.candidate, dict.fromkeys(self.found)) if c.standalone]
        rules += [problem.candidate(ids) for term in problem.terms if term.possible for ids in term.rules]
        costs = np.concatenate(
            [duals.reduced_costs(rules[i : i + 500]) for i in range(0, len(rules) + 1, 500)]
        )
        order = np.argsort(np.round(costs, 7), kind="stable")
        return [(rules[index], float(costs[index])) for index in order if costs[index] <= limit], exhaustive

    def _grow(
        self,
        rules: np.ndarray,
        first: np.ndarray,
        length: int,
        longest: int,
        limit: float,
        allowed: np.ndarray,
        completing: bool,
    ) -> None:
        """Try each way to add one condition, numbered `first` or above, to rules of `length` conditions."""
        problem, described, others = self.problem, self.scanner.described, self.scanner.others
        if length >= min(longest, problem.budget) or not problem.learnable:
            return
        problem.checkpoint()
        self.work -= (
            len(rules) * problem.learnable * (2 * described.words.shape[1] + others.words.shape[1] + 8)
        )
        if self.work < 0:
            raise OutOfWork
        covered, wrongly = described.covered(rules), others.covered(rules)
        caught, hits = described.extended(covered), others.extended(wrongly)
        earned = to_rows(covered, described.rows)[:, self._priced] @ self._row_worth
        # Further conditions can remove every false hit, but cannot earn more.
        at_best = self._duals.budget * (length + 1) - earned
        sensible = (
            allowed
            & (np.arange(problem.learnable) >= first[:, None])
            & (caught >= (MIN_CAUGHT if completing else 1))
        )
        if length and not completing:
            sensible &= (hits < np.bitwise_count(wrongly).sum(axis=1)[:, None]) | self._helps_distance
        pays = completing | (problem.miss_cost * caught > problem.false_hit_cost * hits)
        parents, added = np.nonzero(sensible & pays & (at_best + problem.false_hit_cost * hits <= limit))
        room = self._most - len(self.found)
        new = np.column_stack([rules[parents[:room], 1:], added[:room]])
        self.found += map(tuple, np.sort(new, axis=1).tolist())
        if len(parents) > room:
            raise OutOfWork
        improvable = completing | (hits > 0) | bool(problem.templates)
        parents, added = np.nonzero(sensible & improvable & (at_best + self._duals.budget <= limit))
        step = max(1, _EXTENSIONS_AT_ONCE // max(problem.learnable, described.rows // 8))
        for start in range(0, len(parents) if length + 1 < longest else 0, step):
            chunk = slice(start, start + step)
            children = np.column_stack([rules[parents[chunk]], added[chunk]])
            self._grow(children, self._next[added[chunk]], length + 1, longest, limit, allowed, completing)
