"""The integer program of "Co-creating a globally interpretable model with human input", in PuLP."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pulp

from .backend import WarmHighs, solve_with
from .bitsets import ints_to_words, merge_rows, to_rows
from .problem import Candidate, Problem, Selection, size


class RestrictedMaster:
    """Choose among `candidates`. With `break_ties`, length and negations get a very small cost."""

    def __init__(self, problem: Problem, candidates: Sequence[Candidate], break_ties: bool = False) -> None:
        self.problem, self.candidates = problem, list(candidates)
        self.lp = pulp.LpProblem("rule_set", pulp.LpMinimize)
        self._patterns, self._sizes = _merged_rows(problem, candidates)

        add = self.lp.add_variable
        self.selected = [add(f"rule_{k}", 0, 1, pulp.LpInteger) for k in range(len(candidates))]
        self.missed = [add(f"missed_{i}", 0, 1) for i in range(len(self._sizes))]
        self.dropped = [add(f"dropped_{u}", 0, 1, pulp.LpInteger) for u in range(len(problem.terms))]
        self._minimise_loss_and_penalties(break_ties)
        self._cover_or_miss_each_positive()
        self._stay_within_budget()
        self._keep_or_drop_each_line()
        self._keep_groups_whole()

    def solve(self, start: Selection, most_nodes: int) -> tuple[Selection | None, float]:
        """HiGHS's answer, if it is a valid model, and its lower bound for these candidates."""
        chosen = np.array([candidate in start for candidate in self.candidates], dtype=bool)
        values = [
            *chosen,
            *(self._patterns[:, chosen].sum(axis=1) == 0),
            *(not kept for kept in self.problem.kept(start)),
        ]
        variables = [*self.selected, *self.missed, *self.dropped]
        solver = WarmHighs(
            list(zip(variables, map(float, values), strict=True)), most_nodes, self.problem.checkpoint
        )
        self.lp.solve(solver)
        return self._answer(), solver.bound

    def solve_with(self, solver: Any) -> Selection | None:
        solve_with(self.lp, solver)
        return self._answer()

    def _answer(self) -> Selection | None:
        """A solver's status is not evidence, so the constraints are checked here."""
        problem = self.problem
        values = [variable.varValue for variable in self.selected]
        if any(value is None or not abs(value - 0.5) > 0.499 for value in values):
            return None
        chosen = [candidate for candidate, value in zip(self.candidates, values, strict=True) if value > 0.5]
        selection = problem.legal(chosen)
        obeys = all(
            kept or not term.line.required
            for term, kept in zip(problem.terms, problem.kept(selection), strict=True)
        )
        return (
            selection
            if obeys and len(selection) == len(chosen) and size(selection) <= problem.budget
            else None
        )

    def _minimise_loss_and_penalties(self, break_ties: bool) -> None:
        """Equations 5 and 6. A candidate's cost holds its false hits and its distance from the templates."""
        problem = self.problem
        costs = [c.cost + break_ties * (1e-3 * len(c.ids) + 1e-5 * c.negations) for c in self.candidates]
        self.lp += _weighted(
            [*self.missed, *self.selected, *self.dropped],
            [
                *problem.miss_cost * self._sizes,
                *costs,
                *map(problem.formulation.worth, problem.formulation.lines),
            ],
        )

    def _cover_or_miss_each_positive(self) -> None:
        """Equation 2."""
        for i, (missed, pattern) in enumerate(zip(self.missed, self._patterns, strict=True)):
            covering = [self.selected[k] for k in np.flatnonzero(pattern).tolist()]
            self.lp += pulp.lpSum([missed, *covering]) >= 1, f"cover_{i}"

    def _stay_within_budget(self) -> None:
        """Equation 3."""
        if self.candidates:
            lengths = [len(candidate.ids) for candidate in self.candidates]
            self.lp += _weighted(self.selected, lengths) <= self.problem.budget, "budget"

    def _keep_or_drop_each_line(self) -> None:
        """A line is kept by all of its rules, or by any of its completions."""
        pairs = list(zip(self.candidates, self.selected, strict=True))
        for u, (term, dropped) in enumerate(zip(self.problem.terms, self.dropped, strict=True)):
            for part, ids in enumerate(term.rules or (None,)):
                keepers = [w for c, w in pairs if term.possible and (c.ids == ids or u in c.completes)]
                self.lp += pulp.lpSum([dropped, *keepers]) >= 1, f"line_{u}_{part}"
            if term.line.required:
                self.lp += pulp.lpSum([dropped]) <= 0, f"required_{u}"

    def _keep_groups_whole(self) -> None:
        """A rule that exists only as part of groups needs one of them to be kept."""
        for k, candidate in enumerate(self.candidates):
            if not candidate.standalone:
                groups = [
                    d
                    for term, d in zip(self.problem.terms, self.dropped, strict=True)
                    if candidate.ids in term.rules
                ]
                self.lp += pulp.lpSum([self.selected[k], *groups]) <= len(groups), f"group_{k}"


def node_work(problem: Problem, candidates: Sequence[Candidate]) -> int:
    """Roughly what one node of branch and bound costs, in coefficients. A constraint weighs about 30."""
    patterns, _ = _merged_rows(problem, candidates)
    return 1 + int(np.count_nonzero(patterns)) + 30 * len(patterns)


def _merged_rows(problem: Problem, candidates: Sequence[Candidate]) -> tuple[np.ndarray, np.ndarray]:
    """Rows that the same candidates cover share one constraint. Returns its candidates and its size."""
    rows = len(problem.described_rows)
    covers = to_rows(ints_to_words([candidate.caught for candidate in candidates], rows), rows)
    return merge_rows(covers)[:2]


def _weighted(variables: Sequence[Any], weights: Iterable[float]) -> Any:
    return pulp.lpSum(float(weight) * variable for variable, weight in zip(variables, weights, strict=True))
