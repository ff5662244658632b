"""One solve: local search, column generation, the integer program and, where affordable, a proof."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import SolverWarning
from .bounds import Allowance, count_rules, prove, tightened
from .column_generation import ColumnGeneration
from .conflicts import check_required
from .local_search import LocalSearch
from .master_mip import RestrictedMaster, node_work
from .problem import Candidate, Problem, Selection, size


@dataclass(frozen=True)
class Stage:
    """An amount of work. It is counted, never timed, so that the same problem always gets the same model."""

    width: int  # of the beam
    rounds: int  # of column generation
    perturbations: int  # of the local search
    columns: int  # in the integer program, besides the best model's and the expert's
    nodes: int  # of the integer program's branch and bound


_QUICK = Stage(width=6, rounds=3, perturbations=2, columns=4, nodes=10)
_NORMAL = Stage(width=8, rounds=10, perturbations=12, columns=8, nodes=20)
_FURTHER = Stage(width=24, rounds=60, perturbations=200, columns=50, nodes=300)

# A problem with at most this many rules, times 64-row words, gets a brief try at a proof at any effort.
_SMALL_PROBLEM = 500_000
_BRIEF_PROOF = Allowance(words=3e8, rules=12_000, node_work=35_000, tree_work=2e6)
_LONG_PROOF = Allowance(words=5e9, rules=60_000, node_work=250_000, tree_work=5e7)
_MOST_NODES = 5000
_CLOSED = 1e-6


@dataclass(frozen=True)
class Answer:
    selection: Selection
    candidates: list[Candidate]  # the columns of the final program
    bound: float  # no model costs less; 0 when nothing was proved
    proven_optimal: bool


class Engine:
    """`on_better` hears of each model that beats all before it."""

    def __init__(self, problem: Problem, on_better: Callable[[Selection], None] = lambda _: None) -> None:
        self.problem, self.on_better = problem, on_better
        self.best: Selection = check_required(problem)
        self.search = LocalSearch(problem)
        self.generation = ColumnGeneration(self.search, self.best)

    def solve(self, solver: Any = None) -> Answer:
        problem, effort = self.problem, self.problem.formulation.options.effort
        # "thorough" begins with all that "normal" does, so it is never worse.
        stage = _QUICK if effort == "quick" else _NORMAL
        self._explore(stage)
        candidates = self._select(stage)
        bound = 0.0
        words = len(problem.formulation.table) / 64 + 4
        is_small = count_rules(self.search.fine) * words <= _SMALL_PROBLEM
        if is_small:
            bound, candidates = self._close_gap(candidates, _BRIEF_PROOF)
        if effort == "thorough" and problem.value(self.best) - tightened(problem, bound) > _CLOSED:
            self._explore(_FURTHER)
            further, candidates = self._close_gap(self._select(_FURTHER), _LONG_PROOF)
            bound = max(bound, further)
        trusted = solver is None or self._defer_to(solver, candidates)
        value = problem.value(self.best)
        bound = min(tightened(problem, bound), value)
        return Answer(self.best, candidates, bound, trusted and value - bound <= _CLOSED)

    def explore_within(self, budget: int) -> Selection:
        """A quick search under a new budget, which must be no smaller than the best model so far."""
        self.problem.budget = budget
        self.search.forget_local_optima()
        return self._explore(_QUICK)

    def _explore(self, stage: Stage) -> Selection:
        """Search without the integer program."""
        problem, search, generation = self.problem, self.search, self.generation
        search.width = stage.width
        start = self.best
        self._consider(search.descend(search.fill(start, length_exponent=0.5)))
        self._consider(search.descend(search.fill(start, length_exponent=1.0, search=False)))
        self._try_dropped_lines()
        generation.add(self.best)
        for number in range(stage.rounds):
            step = generation.step()
            rounded = generation.rounded(step)
            is_last = not step.added or number == stage.rounds - 1
            if is_last or number % 2 or problem.value(rounded) < problem.value(self.best):
                self._consider(search.descend(rounded))
            if is_last or problem.value(self.best) == 0:
                break
        current = self.best
        for _ in range(stage.perturbations):
            trial = search.perturb(current)
            self._consider(trial)
            # Walking on through slightly worse models escapes local optima.
            if problem.value(trial) <= 1.01 * problem.value(self.best) + 1:
                current = trial
        self._try_dropped_lines()
        return self.best

    def _try_dropped_lines(self) -> None:
        for index in range(len(self.problem.terms)):
            if not self.problem.kept(self.best)[index]:
                for way in self.search.best_ways_to_keep(index, self.best)[:2]:
                    self._consider(self.search.force(self.best, way))

    def _select(self, stage: Stage) -> list[Candidate]:
        """Solve the program on the most promising candidates; again, if polishing its answer finds more."""
        while True:
            promising = [candidate for candidate, _ in self.generation.ranked()[: stage.columns]]
            candidates = self._with_essentials(promising)
            nodes = min(stage.nodes, self._nodes_within(_LONG_PROOF, candidates) // 4)
            self._consider(RestrictedMaster(self.problem, candidates).solve(self.best, nodes)[0])
            self._consider(self.search.descend(self.best))
            if set(self.best) <= set(candidates):
                return candidates

    def _close_gap(self, candidates: list[Candidate], allowance: Allowance) -> tuple[float, list[Candidate]]:
        problem = self.problem
        proof = prove(self.generation, problem.value(self.best), allowance)
        if proof.contenders is None:
            return proof.bound, candidates
        candidates = self._with_essentials(proof.contenders)
        nodes = self._nodes_within(allowance, candidates)
        answer, bound = RestrictedMaster(problem, candidates).solve(self.best, nodes)
        self._consider(answer)
        if answer is None or bound > problem.value(self.best) + _CLOSED:
            return proof.bound, candidates
        if problem.value(self.best) - tightened(problem, bound) <= _CLOSED:
            self._consider(
                RestrictedMaster(problem, candidates, break_ties=True).solve(self.best, nodes // 4)[0]
            )
        self._consider(self.search.polish(self.best))
        # Without an integer variable HiGHS solves a plain linear program, whose answer is the only model.
        return max(proof.bound, bound if candidates else problem.value(self.best)), self._with_essentials(
            candidates
        )

    def _nodes_within(self, allowance: Allowance, candidates: list[Candidate]) -> int:
        return max(4, min(_MOST_NODES, int(allowance.tree_work / node_work(self.problem, candidates))))

    def _defer_to(self, solver: Any, candidates: list[Candidate]) -> bool:
        """Let the user's solver answer the final program. Returns whether its answer stood."""
        answer = RestrictedMaster(self.problem, candidates).solve_with(solver)
        if answer is None or self.problem.value(answer) > self.problem.value(self.best) + _CLOSED:
            fault = "no valid model" if answer is None else "a worse model than the search had found"
            message = (
                f"The solver {type(solver).__name__} returned {fault}. The search's model is kept, unproven."
            )
            warnings.warn(message, SolverWarning, stacklevel=2)
            return False
        self._consider(answer)
        return True

    def _with_essentials(self, candidates: list[Candidate]) -> list[Candidate]:
        lines = range(len(self.problem.terms))
        keepers = [
            c for index in lines for way in self.search.best_ways_to_keep(index, self.best) for c in way
        ]
        return list({c.ids: c for c in (*self.best, *keepers, *candidates)}.values())

    def _consider(self, selection: Selection | None) -> None:
        problem = self.problem
        if (
            selection is not None
            and size(selection) <= problem.budget
            and problem.rank(selection) < problem.rank(self.best)
        ):
            improved = problem.value(selection) < problem.value(self.best)
            self.best = selection
            if improved:
                self.on_better(selection)
