"""One quick refit, and what makes two rules "the same idea"."""

from __future__ import annotations

from ..checkpoints import Checkpoint, carry_on
from ..errors import ConflictError
from ..rules.conditions import Condition, Line, Role, Rule
from ..rules.ruleset import RuleSet
from ..solver.fitting import fit
from ..solver.spec import FitSpec
from ..tables.sample import Sample


def refit(training: Sample, spec: FitSpec, checkpoint: Checkpoint = carry_on) -> RuleSet | None:
    """None where the goals or the required rules cannot be met."""
    try:
        return fit(training, spec.with_options(effort="quick"), checkpoint=checkpoint, draft=True).rules
    except ConflictError:
        return None


def direction(condition: Condition) -> Condition:
    """The condition without its threshold."""
    return Condition(condition.variable, condition.side.comparison()) if condition.is_bound else condition


def directions(rule: Rule) -> frozenset[Condition]:
    return frozenset(map(direction, rule.conditions))


def rejection(*conditions: Condition) -> Line:
    rule = Rule(conditions)
    return Line((rule,), str(rule), role=Role.REJECTED)
