"""One solve: local search, column generation, the integer program and, where affordable, a proof."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from ufa_widgets.errors import SolverWarning

from .master.master_mip import RestrictedMaster, node_work
from .problem.candidates import Candidate, Rank, Selection, size
from .problem.conflicts import check_required
from .problem.criterion import TOLERANCE
from .problem.problem import Problem
from .proof.bounds import Allowance, count_rules, dual_bound, every_contender, tightened
from .proof.subsets import SubsetSearch
from .search.column_generation import ColumnGeneration
from .search.idle import without_idle
from .search.local_search import USUAL_BUDGET, LocalSearch
from .search.scanner import Scanner
from .search.steering import Steering


@dataclass(frozen=True)
class Stage:
    """An amount of work. It is counted, never timed, so that the same problem always gets the same model."""

    width: int  # of the beam
    rounds: int  # of column generation
    perturbations: int  # of the local search
    passes: int  # of those two, under a goal
    program_work: int  # of one node of the integer program, which limits its columns
    nodes: int  # of its branch and bound


_QUICK = Stage(width=6, rounds=3, perturbations=2, passes=1, program_work=2000, nodes=5)
_NORMAL = Stage(width=6, rounds=10, perturbations=7, passes=3, program_work=2000, nodes=20)
# Plain rules with no goal seldom use half of the budget, so their search is done sooner.
_PLAIN = Stage(width=6, rounds=5, perturbations=5, passes=3, program_work=2000, nodes=20)
_FURTHER = Stage(width=24, rounds=60, perturbations=300, passes=1, program_work=40_000, nodes=300)

# A problem with at most this many rules, times 64-row words, gets a brief try at a proof at any effort.
_SMALL_PROBLEM, _SMALL_PLAIN_PROBLEM = 500_000, 20_000
_BRIEF_PROOF = Allowance(words=3e8, rules=12_000, node_work=35_000, tree_work=2e6, subsets=1e8)
_LONG_PROOF = Allowance(words=5e9, rules=60_000, node_work=250_000, tree_work=5e7, subsets=5e9)
# A list of findings under a goal is what people sign, and a short one can be proved with this much more work.
_MOST_FINDINGS, _WORK_ON_FINDINGS = 300, 25
_MOST_NODES, _MOST_COLUMNS, _MOST_PROVED_ROWS = 5000, 200, 65_000
# The search walks on through models up to this much worse than the best, which escapes local optima.
_DETOUR_SHARE, _DETOUR_ERRORS = 0.01, 1
# Under a goal, a model that is this much worse at the goal's price is not taken on to meet the goal.
_HOPELESS_SHARE = 0.02
# Under a goal the integer program may be this many times larger.
_WORK_UNDER_GOALS = 4
_FEW_ROWS, _FEW_CONDITIONS = 250, 200
# Of the expert's dropped lines, this many are forced in to see whether the search can make room for them.
_MOST_FORCED = 6
# Beyond this many lines, only as many are sure of a column in the integer program, which they slow down.
_MANY_LINES = 16
# A model that flags this share of the other class is tried against those for these shares of a miss's cost.
_MOST_OTHERS, _CHEAPER_MISSES = 0.7, (0.3, 0.45, 0.6)
# A larger budget gets more rounds and perturbations in proportion, up to this many times.
_MOST_TIMES = 3


@dataclass(frozen=True)
class Answer:
    """No model costs less than `bound`, which is 0 when nothing was proved."""

    selection: Selection
    candidates: list[Candidate]  # the columns of the final program
    bound: float
    proven_optimal: bool


class Engine:
    """`on_better` hears of each feasible model that beats all before it.

    `best` keeps the budget and the required lines. If it misses a goal, it is the nearest that was found.
    """

    def __init__(self, problem: Problem, on_better: Callable[[Selection], None] = lambda _: None) -> None:
        self.problem, self.on_better = problem, on_better
        self.best: Selection = check_required(problem)
        self.rank: Rank = problem.rank(self.best)
        self.search = LocalSearch(problem)
        self.generation = ColumnGeneration(self.search)
        self.steering = Steering(problem.criterion, problem.formulation.goal_rate)
        self._rounded: set[Selection] = set()
        self.local_optima: dict[Selection, float] = {}
        options = problem.formulation.options
        self._is_light = options.style == "plain" and not options.goals and options.edition > 1

    def draft(self, start: Selection = ()) -> Answer:
        """The search's model alone, with no integer program and no proof."""
        self._search_from(start)
        return Answer(self.best, list(self.best), 0.0, self._is_proved(0))

    def solve(self, solver: Any = None, start: Selection = ()) -> Answer:
        problem, effort = self.problem, self.problem.formulation.options.effort
        stage = self._search_from(start)
        explored, candidates = self.best, self._select(stage)
        bound = 0.0
        words = (len(problem.described) + len(problem.others)) / 64 + 4
        if count_rules(self.search.fine) * words <= (
            _SMALL_PLAIN_PROBLEM if self._is_light else _SMALL_PROBLEM
        ):
            bound, candidates = self._prove(candidates, _BRIEF_PROOF)
        if effort == "thorough" and not self._is_proved(bound):
            self._explore(_FURTHER)
            further, candidates = self._prove(self._select(_FURTHER), _LONG_PROOF)
            bound = max(bound, further)
        if self.best != explored:
            self._consider(self.search.finish(self.best, self.steering))
        candidates = self._with_essentials(candidates)
        trusted = solver is None or bool(self.rank.excess) or self._defer_to(solver, candidates)
        proved = trusted and self._is_proved(bound)
        bound = min(tightened(problem, bound), problem.value(self.best)) * problem.formulation.masses.unit
        return Answer(self.best, candidates, bound, proved)

    def explore_within(self, budget: int) -> Selection:
        """A quick search under a new budget, which must be no smaller than the best model so far."""
        self.problem.budget = budget
        self._explore(_QUICK)
        return self.best

    def _search_from(self, start: Selection) -> Stage:
        # "thorough" begins with all that "normal" does, so it is never worse.
        is_quick = self.problem.formulation.options.effort == "quick"
        stage = _QUICK if is_quick else _PLAIN if self._is_light else _NORMAL
        if start:
            loose = self.steering.loosened(self.search.generator)
            self._settle(self.search.force(start, self.best, loose) or self.best)
            self._consider(start)
        self._explore(stage)
        self._consider(self.search.finish(self.best, self.steering))
        return stage

    def _explore(self, stage: Stage) -> None:
        """Search without the integer program."""
        self.search.width = stage.width
        self._rounded.clear()
        self._build_greedily()
        self._try_dropped_lines()
        times = min(max(self.problem.budget / USUAL_BUDGET, 1), _MOST_TIMES)
        rounds = round(stage.rounds * times)
        perturbations = round(stage.perturbations * times) * (2 if self.problem.templates else 1)
        if self.problem.criterion.limits:
            self._search_for_goals(stage.passes, rounds, perturbations)
        else:
            self._generate_columns(rounds)
            self._perturb(perturbations)
            self._leave_flagging_everyone()
        self._try_dropped_lines()

    def _search_for_goals(self, passes: int, rounds: int, perturbations: int) -> None:
        """The goal's price is being found as well, so each pass starts from a better guess at it."""
        # The broad rules that a goal needs make a master LP of many rows slow, and it suggests little there.
        if len(self.problem.described) > _FEW_ROWS:
            rounds = 1 + rounds // 3
        else:
            rounds, perturbations = rounds - rounds // 5, 1 + perturbations // 2
        if self.problem.learnable > _FEW_CONDITIONS:  # more conditions leave more local optima
            passes += passes // 3
        # In a list of findings the edits see every rule there is, so one pass does.
        for _ in range(passes if self.problem.max_conditions > 1 else 1):
            self._generate_columns(rounds, rounding_every=2)
            self._perturb(perturbations)

    def _build_greedily(self) -> None:
        start = self.best
        for length_exponent, search in ((0.5, True), (1.0, False)):
            loose = self.steering.loosened(self.search.generator)
            filled = self.search.fill(start, loose, length_exponent=length_exponent, search=search)
            self._settle(self.search.descend(filled, loose))

    def _generate_columns(self, rounds: int, rounding_every: int = 1) -> None:
        generation, search = self.generation, self.search
        generation.add(self.best)
        for number in range(rounds):
            if self._is_proved(0):
                break
            loose = self.steering.loosened(search.generator)
            step = generation.step(self.steering)
            # The first master holds little but the best model, so rounding it leads nowhere new.
            is_due = number and ((rounds - 1 - number) % rounding_every == 0 or not step.added)
            if is_due and (rounded := generation.rounded(step, loose)) not in self._rounded:
                self._rounded.add(rounded)
                filled = search.fill(rounded, loose, length_exponent=0.5, search=False)
                self._settle(search.descend(filled, loose))
            if not step.added:
                break

    def _perturb(self, times: int) -> None:
        """Iterated local search."""
        current = self.best
        for _ in range(times):
            if self._is_proved(0):
                break
            trial = self._settle(self.search.perturb(current, self.steering.loosened(self.search.generator)))
            rank, best = self.problem.rank(trial), self.rank
            detour = _DETOUR_SHARE * best.value + _DETOUR_ERRORS
            if rank[:2] <= best[:2] and rank.value <= best.value + detour:
                current = trial

    def _leave_flagging_everyone(self) -> None:
        """No edit improves a model that flags most rows, so the search starts anew from narrower rules."""
        problem, search = self.problem, self.search
        most = _MOST_OTHERS * problem.others.mass(problem.others.everyone)
        if problem.formulation.options.edition == 1 or problem.tally(self.best).hits <= most:
            return
        for share in _CHEAPER_MISSES:
            cheaper = replace(problem.criterion, uncovered_cost=share * problem.criterion.uncovered_cost)
            narrow = search.fill(check_required(problem), Steering(cheaper), length_exponent=1.0)
            self._settle(search.descend(narrow, self.steering))
        self._perturb(len(_CHEAPER_MISSES))

    def _try_dropped_lines(self) -> None:
        problem, search, steering = self.problem, self.search, self.steering
        kept = problem.kept(self.best)
        if all(kept):
            return
        ways = [
            way
            for is_kept, ways in zip(kept, search.best_ways_to_keep(self.best, steering), strict=True)
            for way in ways[:2]
            if not is_kept and size(way) <= problem.budget
        ]
        ways.sort(key=self._score_with)
        for way in ways[:_MOST_FORCED]:
            if forced := search.force(self.best, way, steering.loosened(search.generator)):
                self._settle(forced)

    def _score_with(self, way: Selection) -> float:
        return self.steering.score(self.problem.tally(self.problem.legal((*self.best, *way))))

    def _settle(self, selection: Selection) -> Selection:
        """Take a local optimum under loose prices to one that meets the goals, and consider it."""
        if self.problem.criterion.limits:
            self.steering = self.steering.adjusted(self.problem.tally(selection))
            if self._is_hopeless(selection):
                return selection
            selection = self.search.descend(selection, self.steering)
        self.local_optima[selection] = self.steering.score(self.problem.tally(selection))
        self._consider(selection)
        return selection

    def _is_hopeless(self, selection: Selection) -> bool:
        """Whether a model is far behind the best even if its way to the goal costs little."""
        lenient, tally = self.steering.lenient(), self.problem.tally
        best = lenient.score(tally(self.best))
        return (
            not self.rank.excess
            and lenient.score(tally(selection)) > best + _HOPELESS_SHARE * self.rank.value + _DETOUR_ERRORS
        )

    def _select(self, stage: Stage) -> list[Candidate]:
        """Solve the program on the most promising candidates; again, if polishing its answer finds more."""
        work = stage.program_work * (_WORK_UNDER_GOALS if self.problem.criterion.limits else 1)
        while True:
            candidates, before = self._promising(work), self.best
            nodes = min(stage.nodes, self._nodes_within(_LONG_PROOF, candidates) // 4)
            self._consider(RestrictedMaster(self.problem, candidates).solve(self.best, nodes)[0])
            if self.best != before:
                self._consider(self.search.descend(self.best, self.steering))
            if set(self.best) <= set(candidates):
                return candidates

    def _promising(self, work: int) -> list[Candidate]:
        """As many rules of the best local optima, and then of the master LP, as `work` allows."""
        optima = sorted(self.local_optima, key=self.local_optima.__getitem__)
        rules = [*(c for selection in optima for c in selection), *self.generation.columns.values()]
        essentials = len(self._with_essentials([]))
        candidates = self._with_essentials(rules)[: essentials + _MOST_COLUMNS]
        low, high = essentials, len(candidates)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (
                (middle, high) if node_work(self.problem, candidates[:middle]) <= work else (low, middle - 1)
            )
        return candidates[:low]

    def _prove(self, candidates: list[Candidate], allowance: Allowance) -> tuple[float, list[Candidate]]:
        """A lower bound, which is infinite if no model meets the goals, and the final program's columns."""
        problem, scanner = self.problem, self.search.fine
        if not problem.cuts.complete or max(len(problem.described), len(problem.others)) > _MOST_PROVED_ROWS:
            return 0.0, candidates
        scanner = scanner if scanner.is_exact else Scanner(problem, None)
        bound = 0.0
        if not problem.criterion.counts_rows_once:
            bound, candidates = self._prove_by_duals(scanner, candidates, allowance)
            # The master problem does not know that a plain model has nothing idle.
            if self._is_proved(bound) or not problem.formulation.is_plain:
                return bound, candidates
        return max(bound, self._prove_by_subsets(scanner, allowance)), candidates

    def _prove_by_duals(
        self, scanner: Scanner, candidates: list[Candidate], allowance: Allowance
    ) -> tuple[float, list[Candidate]]:
        problem = self.problem
        proof = dual_bound(
            scanner, [*self.generation.columns.values(), *self.best], self.rank.value, allowance
        )
        if proof.contenders is None:
            return proof.bound, candidates
        candidates = self._with_essentials(proof.contenders)
        nodes = self._nodes_within(allowance, candidates)
        answer, bound = RestrictedMaster(problem, candidates).solve(self.best, nodes)
        self._consider(answer)
        if answer is None or bound > self.rank.value + TOLERANCE:
            return proof.bound, candidates
        if self._is_proved(bound):
            self._consider(
                RestrictedMaster(problem, candidates, break_ties=True).solve(self.best, nodes // 4)[0]
            )
        self._consider(self.search.polish(self.best, self.steering))
        # Without an integer variable HiGHS solves a plain linear program, whose answer is the only model.
        return max(proof.bound, bound if candidates else self.rank.value), candidates

    def _prove_by_subsets(self, scanner: Scanner, allowance: Allowance) -> float:
        def to_beat() -> float:
            return math.inf if self.rank.excess else self.rank.value

        def offer(selection: Selection) -> Rank:
            self._consider(selection)
            return self.rank

        contenders = every_contender(scanner, to_beat(), allowance)
        if contenders is None:
            return 0.0
        search = SubsetSearch(self.problem, contenders, self.rank, offer)
        options = self.problem.formulation.options
        is_screening_rule = (
            options.goals and options.max_conditions == 1 and len(contenders) <= _MOST_FINDINGS
        )
        work = allowance.subsets * (
            _WORK_ON_FINDINGS if is_screening_rule and options.effort == "normal" else 1
        )
        return to_beat() if search.exhaust(work) else 0.0

    def _is_proved(self, bound: float) -> bool:
        if self.rank.excess:
            return bound == math.inf
        return self.rank.value - tightened(self.problem, bound) <= TOLERANCE

    def _nodes_within(self, allowance: Allowance, candidates: list[Candidate]) -> int:
        return max(4, min(_MOST_NODES, int(allowance.tree_work / node_work(self.problem, candidates))))

    def _defer_to(self, solver: Any, candidates: list[Candidate]) -> bool:
        """Let the user's solver answer the final program. Returns whether its answer stood."""
        answer = RestrictedMaster(self.problem, candidates).solve_with(solver)
        if answer is None or self.problem.value(answer) > self.rank.value + TOLERANCE:
            fault = "no valid model" if answer is None else "a worse model than the search had found"
            message = (
                f"The solver {type(solver).__name__} returned {fault}. The search's model is kept, unproven."
            )
            warnings.warn(message, SolverWarning, stacklevel=2)
            return False
        self._consider(answer)
        return True

    def _with_essentials(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """The best model's rules and some that keep each line, and then the others."""
        problem, ways = self.problem, self.search.best_ways_to_keep(self.best, self.steering)
        if len(ways) > _MANY_LINES and problem.formulation.options.edition > 1:
            ways = sorted(filter(None, ways), key=lambda line: self._score_with(line[0]))[:_MOST_FORCED]
        keepers = [candidate for line in ways for way in line for candidate in way]
        return list({c.ids: c for c in (*self.best, *keepers, *candidates)}.values())

    def _consider(self, selection: Selection | None) -> None:
        problem = self.problem
        if selection is None or size(selection) > problem.budget or problem.rank(selection) >= self.rank:
            return
        selection = without_idle(problem, selection)
        if (rank := problem.rank(selection)) < self.rank:
            is_news = not rank.excess and rank[:3] < self.rank[:3]
            self.best, self.rank = selection, rank
            if is_news:
                self.on_better(selection)
