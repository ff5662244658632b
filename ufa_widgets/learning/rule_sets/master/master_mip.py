"""The master problem in PuLP: the integer program of "Co-creating a globally interpretable model with human
input", with goals. Equations are numbered as in docs/methods.md.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pulp

from ufa_widgets.learning.conditions.bitsets import ints_to_words, merge_rows, to_rows
from ufa_widgets.learning.conditions.masses import ClassRows
from ufa_widgets.learning.rule_sets.problem.candidates import Candidate, Selection
from ufa_widgets.learning.rule_sets.problem.criterion import TOLERANCE
from ufa_widgets.learning.rule_sets.problem.problem import Problem
from ufa_widgets.learning.rule_sets.search.idle import without_idle

from .backend import WarmHighs, solve_with

_MOST_IDLE_MODELS, _NODES_FOR_IDLE_MODELS = 50, 1000


class MergedRows(NamedTuple):
    """Rows that the same candidates cover share one variable."""

    patterns: np.ndarray  # for each merged row, the candidates that cover it
    masses: np.ndarray

    @classmethod
    def of(cls, rows: ClassRows, sets: list[int]) -> MergedRows:
        patterns, sizes, members = merge_rows(to_rows(ints_to_words(sets, len(rows)), len(rows)))
        return cls(patterns, np.bincount(members, rows.weights, len(sizes)))

    def covered(self, chosen: np.ndarray) -> np.ndarray:
        return self.patterns[:, chosen].sum(axis=1) > 0


class RestrictedMaster:
    """Choose among `candidates`. With `break_ties`, length and negations get a very small cost."""

    def __init__(self, problem: Problem, candidates: Sequence[Candidate], break_ties: bool = False) -> None:
        self.problem, self.candidates = problem, list(candidates)
        self.lp = pulp.LpProblem("rule_set", pulp.LpMinimize)
        self._described, self._others = _merged_rows(problem, candidates)

        add = self.lp.add_variable
        self.selected = [add(f"rule_{k}", 0, 1, pulp.LpInteger) for k in range(len(candidates))]
        self.missed = [add(f"missed_{i}", 0, 1) for i in range(len(self._described.masses))]
        self.hit = [add(f"hit_{j}", 0, 1) for j in range(len(self._others.masses))]
        self.dropped = [add(f"dropped_{u}", 0, 1, pulp.LpInteger) for u in range(len(problem.terms))]
        uncovered, hits = self._errors()
        self._minimise_loss_and_penalties(uncovered, hits, break_ties)
        self._cover_or_miss_each_described_row()
        self._stay_within_budget()
        self._keep_or_drop_each_line()
        self._keep_groups_whole()
        self._count_each_hit_once()
        self._meet_goals(uncovered, hits)

    def solve(self, start: Selection, most_nodes: int) -> tuple[Selection | None, float]:
        """HiGHS's answer, if it is a valid model, and its lower bound for these candidates."""
        chosen = np.array([candidate in start for candidate in self.candidates], dtype=bool)
        values = [
            *chosen,
            *~self._described.covered(chosen),
            *self._others.covered(chosen),
            *(not kept for kept in self.problem.kept(start)),
        ]
        variables = [*self.selected, *self.missed, *self.hit, *self.dropped]
        known = list(zip(variables, map(float, values), strict=True)) if self.problem.feasible(start) else []
        solver = WarmHighs(known, most_nodes, self.problem.checkpoint)
        self.lp.solve(solver)
        return self._answer(), solver.bound

    def rule_out_idle_models(self, best: Selection) -> None:
        """A plain model has no idle condition, which no linear constraint says. So each model that would
        beat `best` only by one, as when it brings a rule nearer a template, is cut off by name.
        """
        problem = self.problem
        for number in range(_MOST_IDLE_MODELS if problem.formulation.is_plain else 0):
            found, _ = self.solve(best, _NODES_FOR_IDLE_MODELS)
            if (
                found is None
                or problem.value(found) > problem.value(best) - TOLERANCE
                or without_idle(problem, found) == found
            ):
                return
            signs = [1 if candidate in found else -1 for candidate in self.candidates]
            self.lp += _weighted(self.selected, signs) <= len(found) - 1, f"idle_{number}"

    def solve_with(self, solver: Any) -> Selection | None:
        solve_with(self.lp, solver)
        return self._answer()

    def _answer(self) -> Selection | None:
        """A solver's status is not evidence, so the constraints are checked here."""
        values = [variable.varValue for variable in self.selected]
        if any(value is None or not abs(value - 0.5) > 0.499 for value in values):
            return None
        chosen = [candidate for candidate, value in zip(self.candidates, values, strict=True) if value > 0.5]
        selection = self.problem.legal(chosen)
        return selection if len(selection) == len(chosen) and self.problem.feasible(selection) else None

    def _errors(self) -> tuple[Any, Any]:
        """The mass of the described rows left uncovered, and of the hits on the others."""
        problem = self.problem
        uncovered = _weighted(self.missed, self._described.masses)
        if problem.criterion.counts_rows_once:
            hits = _weighted(self.hit, self._others.masses)
        else:
            hits = _weighted(self.selected, [candidate.hits for candidate in self.candidates])
        if problem.exempt_uncovered or problem.exempt_hits:
            # A variable held at 1, since the LP file format has no constants.
            exempt = self.lp.add_variable("exempt", 1, 1)
            uncovered += float(problem.exempt_uncovered) * exempt
            hits += float(problem.exempt_hits) * exempt
        return uncovered, hits

    def _minimise_loss_and_penalties(self, uncovered: Any, hits: Any, break_ties: bool) -> None:
        """Equation 1."""
        costs = [c.penalty + break_ties * (1e-3 * len(c.ids) + 1e-5 * c.negations) for c in self.candidates]
        worths = [term.worth for term in self.problem.terms]
        penalties = _weighted([*self.selected, *self.dropped], [*costs, *worths])
        self.lp += self.problem.criterion.value(uncovered, hits, penalties)

    def _cover_or_miss_each_described_row(self) -> None:
        """Equation 2."""
        for i, (missed, pattern) in enumerate(zip(self.missed, self._described.patterns, strict=True)):
            covering = [self.selected[k] for k in pattern.nonzero()[0].tolist()]
            self.lp += pulp.lpSum([missed, *covering]) >= 1, f"cover_{i}"

    def _stay_within_budget(self) -> None:
        """Equation 3."""
        if self.candidates:
            lengths = [len(candidate.ids) for candidate in self.candidates]
            self.lp += _weighted(self.selected, lengths) <= self.problem.budget, "budget"

    def _keep_or_drop_each_line(self) -> None:
        """Equations 4 and 5. A line is kept by all of its rules, or by any of its completions."""
        pairs = list(zip(self.candidates, self.selected, strict=True))
        for u, (term, dropped) in enumerate(zip(self.problem.terms, self.dropped, strict=True)):
            for part, ids in enumerate(term.rules or (None,)):
                keepers = [w for c, w in pairs if term.possible and (c.ids == ids or u in c.completes)]
                self.lp += pulp.lpSum([dropped, *keepers]) >= 1, f"line_{u}_{part}"
            if term.line.required:
                self.lp += pulp.lpSum([dropped]) <= 0, f"required_{u}"

    def _keep_groups_whole(self) -> None:
        """A rule that exists only as part of groups needs one of them to be kept."""
        terms = list(zip(self.problem.terms, self.dropped, strict=True))
        for k, candidate in enumerate(self.candidates):
            if not candidate.standalone:
                groups = [dropped for term, dropped in terms if candidate.ids in term.rules]
                self.lp += pulp.lpSum([self.selected[k], *groups]) <= len(groups), f"group_{k}"

    def _count_each_hit_once(self) -> None:
        """Equation 6."""
        for j, (hit, pattern) in enumerate(zip(self.hit, self._others.patterns, strict=True)):
            for k in pattern.nonzero()[0].tolist():
                self.lp += hit >= self.selected[k], f"hit_{j}_{k}"

    def _meet_goals(self, uncovered: Any, hits: Any) -> None:
        """Equations 7 and 8."""
        for limit in self.problem.criterion.limits:
            self.lp += limit.used(uncovered, hits) <= limit.most, limit.goal
            # Where an error helps to meet a goal, the program must not claim one that the rules do not make.
            if limit.per_uncovered < 0:
                for i, k in np.argwhere(self._described.patterns).tolist():
                    self.lp += self.missed[i] + self.selected[k] <= 1, f"caught_{i}_{k}"
            if limit.per_hit < 0:
                for j, (hit, pattern) in enumerate(zip(self.hit, self._others.patterns, strict=True)):
                    covering = [self.selected[k] for k in pattern.nonzero()[0].tolist()]
                    self.lp += hit <= pulp.lpSum(covering), f"spared_{j}"


def node_work(problem: Problem, candidates: Sequence[Candidate]) -> int:
    """Roughly what one node of branch and bound costs, in coefficients. A constraint weighs about 30."""
    described, others = _merged_rows(problem, candidates)
    covers = int(np.count_nonzero(described.patterns))
    pairs = int(np.count_nonzero(others.patterns)) + covers * (not problem.criterion.is_monotone)
    return 1 + covers + 30 * (len(described.masses) + pairs)


def _merged_rows(problem: Problem, candidates: Sequence[Candidate]) -> tuple[MergedRows, MergedRows]:
    described = MergedRows.of(problem.described, [candidate.caught for candidate in candidates])
    if not problem.criterion.counts_rows_once:
        return described, MergedRows(np.zeros((0, len(candidates)), dtype=bool), np.zeros(0))
    return described, MergedRows.of(problem.others, [candidate.hit for candidate in candidates])


def _weighted(variables: Sequence[Any], weights: Iterable[float]) -> Any:
    return pulp.lpSum(float(weight) * variable for variable, weight in zip(variables, weights, strict=True))
