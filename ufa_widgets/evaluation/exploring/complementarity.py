"""How the budget and the caught rows divide between the expert's rules and the learned ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ufa_widgets.learning.rule_sets.fitting import Solution
from ufa_widgets.learning.rule_sets.problem.formulation import LEARNED
from ufa_widgets.rules.ruleset import RuleSet


@dataclass(frozen=True)
class Complementarity:
    """Completed templates count as the expert's. The caught rows are training rows of the described class."""

    expert_conditions: int
    learned_conditions: int
    unused_budget: int
    expert_only: int
    both: int
    learned_only: int
    neither: int

    @classmethod
    def of(cls, solution: Solution) -> Complementarity:
        formulation, pairs = (
            solution.formulation,
            list(zip(solution.rules, solution.assessment.origins, strict=True)),
        )
        expert = RuleSet(rule for rule, origin in pairs if origin != LEARNED)
        learned = RuleSet(rule for rule, origin in pairs if origin == LEARNED)
        by_expert, by_learned = (
            rules.covers(formulation.table)[formulation.described] for rules in (expert, learned)
        )
        neither, learned_only, expert_only, both = np.bincount(
            2 * by_expert + by_learned, minlength=4
        ).tolist()
        unused = formulation.options.budget - solution.rules.complexity
        return cls(expert.complexity, learned.complexity, unused, expert_only, both, learned_only, neither)
