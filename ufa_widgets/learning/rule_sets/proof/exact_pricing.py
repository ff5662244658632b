"""The pricing problem solved exactly: a branch and bound that lists every rule below some reduced cost."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ufa_widgets.learning.conditions.bitsets import to_rows
from ufa_widgets.learning.rule_sets.master.master_lp import Duals, term_rows
from ufa_widgets.learning.rule_sets.problem.candidates import Candidate, Ids
from ufa_widgets.learning.rule_sets.problem.templates import MIN_CAUGHT, fills, longest_completion
from ufa_widgets.learning.rule_sets.search.scanner import ClassBits, Scanner

_EXTENSIONS_AT_ONCE = 200_000


class OutOfWork(Exception):
    """The search would take more than it was allowed."""


class _Growth(NamedTuple):
    """How rules may grow: freely, or into completions of one template."""

    longest: int
    limit: float  # on the reduced cost
    allowed: np.ndarray  # for each learnable condition
    completing: bool


class ExactPricing:
    """`scanner` has every row. `work` is the allowance for all calls together, in 64-row words looked at.

    A rule is passed over when a shorter one, or none, does as well under the Hamming loss. With `must_pay`
    off it may cost more than it catches, since other rules may share its hits. With `fewer_hits` off, a
    condition need only exclude some row.
    """

    def __init__(self, scanner: Scanner, work: float, must_pay: bool = True, fewer_hits: bool = True) -> None:
        self.scanner, self.problem, self.work = scanner, scanner.problem, work
        # Where rows are rejected, the shorter rule may be barred and the longer one not.
        self._shorter_is_allowed = not self.problem.formulation.rejections.by_rows
        self.must_pay, self.fewer_hits = must_pay, fewer_hits and self._shorter_is_allowed
        self.found: list[Ids] = []
        self._most = 0
        # Conditions are added in rising order, skipping those that the last one makes redundant.
        conditions = self.problem.cuts.conditions
        variable_end = {condition.variable: index + 1 for index, condition in enumerate(conditions)}
        self._next = np.array([scanner.members[family].stop for family in scanner.family.tolist()], dtype=int)
        for index, condition in enumerate(conditions):
            if condition.categories:
                self._next[index] = (
                    index + 1 if condition.op == "not in" else variable_end[condition.variable]
                )

    def rules_within(
        self, duals: Duals, limit: float, most: int
    ) -> tuple[list[tuple[Candidate, float]], bool]:
        """Candidates with their reduced costs, the lowest first, and whether these are all up to `limit`."""
        problem = self.problem
        self.found, self._most, self._duals = [], most, duals
        self._priced = duals.rows > 0
        self._row_worth = (
            self._conditions_rows(duals.described)[self._priced] * duals.rows[self._priced, None]
        )
        try:
            anything = np.ones(problem.learnable, dtype=bool)
            self._grow_from((), _Growth(problem.max_conditions, limit, anything, completing=False))
            self._complete_templates(limit)
            exhaustive = True
        except OutOfWork:
            exhaustive = False
        rules = [c for c in map(problem.candidate, dict.fromkeys(self.found)) if c.standalone]
        rules += [problem.candidate(ids) for term in problem.terms if term.possible for ids in term.rules]
        return [(candidate, cost) for candidate, cost in duals.ranked(rules) if cost <= limit], exhaustive

    def _complete_templates(self, limit: float) -> None:
        problem = self.problem
        rows = zip(self._duals.terms, term_rows(problem), strict=True)
        bonus = sum(price for price, (_, ids, _) in rows if ids is None)
        for index, template in problem.templates.items():
            if problem.terms[index].possible:
                fixed = problem.expert.ids(template)
                blanks = [condition for condition in template.conditions if condition.is_blank]
                allowed = np.array(
                    [template.open or any(fills(c, b) for b in blanks) for c in problem.cuts.conditions],
                    dtype=bool,
                )
                allowed[[i for i in fixed if i < problem.learnable]] = False
                self.found += [fixed] if fixed else []
                longest = longest_completion(template, problem.max_conditions)
                self._grow_from(fixed, _Growth(longest, limit + bonus, allowed, completing=True))

    def _grow_from(self, root: Ids, growth: _Growth) -> None:
        self._grow(np.array([[-1, *root]]), np.zeros(1, int), growth)

    def _grow(self, rules: np.ndarray, first: np.ndarray, growth: _Growth) -> None:
        """Try each way to add one condition, numbered `first` or above, to some rules of one length."""
        problem, described, others = self.problem, self.scanner.described, self.scanner.others
        criterion, length = problem.criterion, rules.shape[1] - 1
        if length >= min(growth.longest, problem.budget) or not problem.learnable:
            return
        problem.checkpoint()
        words = 2 * len(described.everyone) + len(others.everyone) + 8
        self.work -= len(rules) * problem.learnable * words * (1 if problem.described.weights is None else 4)
        if self.work < 0:
            raise OutOfWork
        covered = described.covered(rules)
        caught, all_caught = self._masses(described, covered)
        hits, all_hits = self._masses(others, others.covered(rules))
        earned = to_rows(covered, described.rows)[:, self._priced] @ self._row_worth
        # Further conditions can remove every hit, but cannot earn more. What a template spells out is free.
        price = self._duals.budget + (0 if growth.completing else problem.formulation.condition_cost)
        at_best = price * (length + 1) - earned
        sensible = growth.allowed & (np.arange(problem.learnable) >= first[:, None])
        pays = improvable = np.ones(1, dtype=bool)
        if growth.completing:
            sensible &= caught >= MIN_CAUGHT
        else:
            sensible &= (caught > 0) | ((hits > 0) & (not criterion.is_monotone))
            if length and self._shorter_is_allowed:
                narrower = (hits < all_hits) | ((caught < all_caught) & (not self.fewer_hits))
                sensible &= narrower | self.scanner.penalties.resembles_template
            if self.must_pay:
                pays = criterion.uncovered_cost * caught > criterion.hit_cost * hits
            if self.fewer_hits and not problem.templates:
                improvable = hits > 0
        parents, added = np.nonzero(sensible & pays & (at_best + criterion.hit_cost * hits <= growth.limit))
        room = self._most - len(self.found)
        new = np.column_stack([rules[parents[:room], 1:], added[:room]])
        self.found += map(tuple, np.sort(new, axis=1).tolist())
        if len(parents) > room:
            raise OutOfWork
        parents, added = np.nonzero(sensible & improvable & (at_best + price <= growth.limit))
        step = max(1, _EXTENSIONS_AT_ONCE // max(problem.learnable, described.rows // 8))
        for start in range(0, len(parents) if length + 1 < growth.longest else 0, step):
            chunk = slice(start, start + step)
            self._grow(
                np.column_stack([rules[parents[chunk]], added[chunk]]), self._next[added[chunk]], growth
            )

    def _masses(self, bits: ClassBits, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each set's rows that meet each condition, and of all its rows."""
        if self.problem.described.weights is None:
            counts = bits.extended(sets).astype(float)
            return counts[:, :-1], counts[:, -1:]
        weighted = to_rows(sets, bits.rows) * bits.masses
        return weighted @ self._conditions_rows(bits), weighted.sum(axis=1, keepdims=True)

    def _conditions_rows(self, bits: ClassBits) -> np.ndarray:
        return to_rows(bits.words[: self.problem.learnable], bits.rows).T
