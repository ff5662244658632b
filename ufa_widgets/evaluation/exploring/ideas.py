"""Rules for the cases that a model still misses."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.goals import GOALS
from ufa_widgets.learning.rule_sets.fitting import RuleSetFit
from ufa_widgets.rules.conditions import Condition, Role, Rule
from ufa_widgets.rules.evaluator import condition_rows, rule_rows
from ufa_widgets.tables.rows.sample import Sample

from .refits import direction, refit, rejection
from .telling_gaps import risky_gaps

# An idea's rows must have this many times the odds of the rows left unflagged, or failing that the next.
_ODDS_RATIOS = (3.0, 2.0, 1.3)
_CONDITIONS = 2


@dataclass(frozen=True)
class Idea:
    """What adding the rule would change on the training rows."""

    rule: Rule
    caught: int
    false_alarms: int
    breaks_goal: bool  # so other rules would have to give way


def ideas(solution: RuleSetFit, count: int, checkpoint: Checkpoint = carry_on) -> list[Idea]:
    """Those that catch most come first. No two share a variable's direction."""
    formulation, options = solution.formulation, solution.spec.options
    table = formulation.table
    left = ~solution.model.flagged(table) & ~solution.model.exemptions.covers(table)
    rest = formulation.sample.take(np.flatnonzero(left))
    if not formulation.describes_positive or not rest.rarer_class:
        return []
    longest = min(_CONDITIONS, options.max_conditions)
    spec = solution.spec.with_options(budget=longest, max_conditions=longest, **dict.fromkeys(GOALS))
    lines = [line for line in formulation.lines if line.role == Role.REJECTED]
    flagged = ~left & ~solution.model.exemptions.covers(table)

    def idea(rule: Rule) -> Idea:
        added = left & rule_rows(table, rule)
        outcomes = formulation.sample.positive[added]
        breaks_goal = bool(options.goals.missed(Figures.of(formulation.sample, flagged | added)))
        return Idea(rule, int(outcomes.sum()), int((~outcomes).sum()), breaks_goal)

    gaps = (idea(Rule((gap,))) for gap, _ in risky_gaps(rest, spec))
    found = sorted(gaps, key=lambda idea: -idea.caught)[:1]
    is_plain = options.style == "plain"
    for ratio in _ODDS_RATIOS:
        miss_cost = min(1e6, (1 - rest.base_rate) / rest.base_rate / ratio)
        while len(found) < count:
            rules = refit(
                rest, replace(spec.with_options(miss_cost=miss_cost), lines=tuple(lines)), checkpoint
            )
            if not rules:
                break
            for rule in rules:
                # Plain conditions point towards the outcome among all the training rows, not only the rest.
                astray = [c for c in rule.conditions if is_plain and not _raises_rate(formulation.sample, c)]
                if astray:
                    lines += [rejection(direction(condition)) for condition in astray]
                    continue
                found.append(idea(rule))
                lines += [rejection(direction(condition)) for condition in rule.conditions]
    return sorted(found, key=lambda idea: (-idea.caught, idea.false_alarms))[:count]


def _raises_rate(sample: Sample, condition: Condition) -> bool:
    rows = condition_rows(sample.table, condition)
    return sample.mass(rows & sample.positive) > sample.base_rate * sample.mass(rows)
