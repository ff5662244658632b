"""How the budget and the caught rows divide between the expert's rules and the learned ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ufa_widgets.learning.fit import Fit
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
    def of(cls, fit: Fit) -> Complementarity:
        model, training = fit.model, fit.training
        pairs = list(zip(model.rules, fit.origins, strict=True))
        expert = RuleSet(rule for rule, origin in pairs if origin != LEARNED)
        learned = RuleSet(rule for rule, origin in pairs if origin == LEARNED)
        described = training.positive == model.describes_positive
        by_expert, by_learned = (rules.covers(training.table)[described] for rules in (expert, learned))
        neither, learned_only, expert_only, both = np.bincount(
            2 * by_expert + by_learned, minlength=4
        ).tolist()
        unused = max(fit.budget - model.rules.complexity, 0)
        return cls(expert.complexity, learned.complexity, unused, expert_only, both, learned_only, neither)
