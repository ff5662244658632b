"""One quick refit, and what makes two rules "the same idea"."""

from __future__ import annotations

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import ConflictError
from ufa_widgets.learning.rule_sets.fitting import fit
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.conditions import Condition, Line, Role, Rule
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample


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
