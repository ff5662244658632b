"""From a spec and training rows to a checked solution."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.learning import goals
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.conditions import Role, Rule
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample

from .engine import Answer, Engine
from .master.master_mip import RestrictedMaster
from .problem.formulation import Assessment, Formulation
from .problem.phrasing import rule_of, selection_of
from .problem.problem import Candidate, Problem, Selection
from .tuning import budgets_to_try, settle_options


@dataclass(frozen=True)
class Solution:
    """`answer` is None while the search goes on. `spec` has its "auto" options settled."""

    spec: FitSpec
    problem: Problem
    selection: Selection
    rules: RuleSet
    assessment: Assessment
    answer: Answer | None = None

    @property
    def formulation(self) -> Formulation:
        return self.problem.formulation

    @property
    def exemptions(self) -> RuleSet:
        return self.formulation.exemptions

    @property
    def is_final(self) -> bool:
        return self.answer is not None

    @property
    def proven_optimal(self) -> bool:
        return self.answer is not None and self.answer.proven_optimal

    @property
    def lower_bound(self) -> float:
        """No model costs less; 0 when nothing was proved."""
        return 0.0 if self.answer is None else self.answer.bound

    @property
    def pool_size(self) -> int:
        """How many rules the final program chose among; 0 for a restored solution."""
        return 0 if self.answer is None else len(self.answer.candidates)

    def write_lp(self, path: Path) -> None:
        """The final program in LP format, after comments that say what its variables stand for."""
        assert self.answer is not None
        if self.rules and not self.answer.candidates:  # restored, so its program was not kept
            fit(self.formulation.sample, self.spec).write_lp(path)
            return
        RestrictedMaster(self.problem, self.answer.candidates).lp.writeLP(str(path))
        key = [
            f"rule_{k}: {rule_of(self.problem, candidate)}"
            for k, candidate in enumerate(self.answer.candidates)
        ]
        key += [f"dropped_{u}: {term.line}" for u, term in enumerate(self.problem.terms)]
        key += ["missed_i: rows of the described class that the same candidates cover"]
        if self.problem.criterion.counts_rows_once:
            key += ["hit_j: rows of the other class that the same candidates cover"]
        if (unit := self.formulation.masses.unit) != 1:
            key += [f"A mass of 1 stands for a weight of {unit!r}"]
        comments = "".join(f"\\ {line.encode('unicode_escape').decode()[:250]}\n" for line in key)
        path.write_text(comments + path.read_text(encoding="utf-8"), encoding="utf-8")


def fit(
    training: Sample,
    spec: FitSpec,
    *,
    solver: Any = None,
    checkpoint: Checkpoint = carry_on,
    on_better: Callable[[Solution], None] | None = None,
    start: Iterable[Rule] = (),
    draft: bool = False,
) -> Solution:
    """With `start`, the search also goes on from those rules, so the answer depends on more than the spec.

    A `draft` is for one of many refits: it skips the integer program and any proof.
    """

    def solve(settled: FitSpec) -> Solution:
        problem = Problem(settled.formulation(training), settled.cut_points(training), checkpoint)

        def report(selection: Selection) -> None:
            if on_better is not None:
                on_better(_solution(settled, problem, selection))

        engine, first = Engine(problem, report), selection_of(problem, start)
        answer = engine.draft(first) if draft else engine.solve(solver, first)
        if not problem.feasible(answer.selection):
            raise _goals_unmet(problem, answer)
        problem.release()
        return _solution(settled, problem, answer.selection, answer)

    settled = settle_options(training, spec, checkpoint)
    # The budget that cross-validation chose may be too small to meet the goals on all the rows.
    budgets = budgets_to_try(training, spec) if spec.options.budget == "auto" and spec.options.goals else []
    for larger in [budget for budget in budgets if budget > settled.options.budget]:
        try:
            return solve(settled)
        except goals.GoalError:
            settled = settled.with_options(budget=larger)
    return solve(settled)


def restore(
    training: Sample, spec: FitSpec, rules: RuleSet, lower_bound: float, proven_optimal: bool
) -> Solution:
    """The solution that an earlier search found, without searching. `spec` has no "auto" option."""
    problem = Problem(spec.formulation(training), spec.cut_points(training))
    assessment = problem.formulation.assess(list(rules))
    return Solution(spec, problem, (), rules, assessment, Answer((), [], lower_bound, proven_optimal))


def _goals_unmet(problem: Problem, answer: Answer) -> goals.GoalError:
    formulation = problem.formulation
    nearest = formulation.assess([rule_of(problem, candidate) for candidate in answer.selection])
    roles = {line.role for line in formulation.lines}
    obstacles = {
        "stop requiring a rule": any(line.required for line in formulation.lines),
        "remove an exemption": Role.EXEMPT in roles,
        "remove a rejection": Role.REJECTED in roles,
        "allow more variables": bool(formulation.options.forbidden),
    }
    remedies = [remedy for remedy, applies in obstacles.items() if applies]
    return goals.unmet(formulation.options, nearest.figures, remedies, answer.proven_optimal)


def _solution(
    spec: FitSpec, problem: Problem, selection: Selection, answer: Answer | None = None
) -> Solution:
    """The figures come from the printed rules and the rows, not from the search."""

    def experts_first(candidate: Candidate) -> tuple[bool, bool, float]:
        return (
            candidate.ids not in problem.typed_rules,
            not candidate.completes,
            -problem.described.mass(candidate.caught),
        )

    rules = RuleSet(rule_of(problem, candidate) for candidate in sorted(selection, key=experts_first))
    assessment = problem.formulation.assess(list(rules))
    if not assessment.feasible:
        raise RuntimeError(f"The solver broke a constraint with these rules; please report it:\n{rules}")
    return Solution(spec, problem, selection, rules, assessment, answer)
