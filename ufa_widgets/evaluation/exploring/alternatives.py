"""Models that are nearly as good as a solution, and really different."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.learning.parallel import Tick, run_all
from ufa_widgets.learning.rule_sets.fitting import RuleSetFit
from ufa_widgets.models.objective import Objective
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.ruleset import RuleSet

from .refits import direction, refit, rejection

_USUAL_SHARE = 0.05
_ROUNDS = 4
# A model with more than this share of its variables and directions from a chosen one is only a rewording.
_MOST_ALIKE = 0.75


def usual_distance(objective: Objective) -> float:
    """5% of the objective or, if that is more, the standard error of its counts."""
    variance = objective.miss_cost**2 * objective.missed + objective.false_hit_cost**2 * objective.false_hits
    return max(_USUAL_SHARE * objective.total, math.sqrt(variance) * isinstance(objective.missed, int))


def alternatives(
    solution: RuleSetFit, count: int, within: float, n_jobs: int | None, checkpoint: Checkpoint, tick: Tick
) -> list[RuleSet]:
    """Each refit does without some of the variables that the good models so far lean on most."""
    formulation, spec = solution.formulation, solution.spec
    ceiling, experts = solution.assessment.objective.total + within, _ideas_in(formulation.expert_rules)
    good = {solution.rules: solution.assessment.objective.total}
    generator, tried = np.random.default_rng(0), set()
    size = max(1.0, len(_ideas_in(solution.rules) - experts) / 2)
    for number in range(_ROUNDS):
        uses = Counter(idea for rules in good for idea in sorted(_ideas_in(rules) - experts, key=str))
        pool, odds = list(uses), np.array(list(uses.values()), dtype=float)
        draws = [
            frozenset(pool[i] for i in generator.choice(len(pool), k, replace=False, p=odds / odds.sum()))
            for k in np.clip(generator.integers(int(size), int(size) + 2, count + 1), 1, len(pool) or 1)
            if pool
        ]
        bans = [ban for ban in dict.fromkeys(draws) if ban not in tried]
        tried.update(bans)
        specs = [replace(spec, lines=(*spec.lines, *map(rejection, sorted(ban, key=str)))) for ban in bans]
        found = run_all([(refit, (formulation.sample, one)) for one in specs], n_jobs, checkpoint)
        totals = {rules: formulation.assess(list(rules)).objective.total for rules in found if rules}
        near = {rules: total for rules, total in totals.items() if total <= ceiling}
        good |= near
        size = size + 1 if 2 * len(near) > len(bans) else max(1.0, size / 2)
        tick(number + 1, _ROUNDS)
    return _most_unlike(good, count, experts)


def _most_unlike(good: dict[RuleSet, float], count: int, shared: set[Condition]) -> list[RuleSet]:
    def likeness(a: RuleSet, b: RuleSet) -> float:
        """How much of `a` is in `b` already."""
        left, right = _ideas_in(a) - shared, _ideas_in(b) - shared
        return len(left & right) / len(left) if left else 1.0

    chosen = [next(iter(good))]
    while len(chosen) <= count:
        nearest = {rules: max(likeness(rules, other) for other in chosen) for rules in good}
        best = min(good, key=lambda rules: (nearest[rules], good[rules]))
        if nearest[best] > _MOST_ALIKE:
            break
        chosen.append(best)
    return sorted(chosen[1:], key=good.__getitem__)


def _ideas_in(rules: RuleSet) -> set[Condition]:
    return {direction(condition) for rule in rules for condition in rule.conditions}
