"""Rules for the cases that a model still misses."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import ConflictError
from ufa_widgets.learning.conditions.confounding import confounded
from ufa_widgets.learning.goals import GOALS
from ufa_widgets.learning.rule_sets.fitting import RuleSetFit, fit
from ufa_widgets.learning.rule_sets.problem.formulation import Formulation
from ufa_widgets.messages import Message
from ufa_widgets.rules.conditions import Condition, Line, Role, Rule
from ufa_widgets.rules.evaluator import condition_rows, rule_rows
from ufa_widgets.tables.rows.sample import Sample

from .refits import direction, refit, rejection
from .telling_gaps import risky_gaps

# An idea's rows must have this many times the odds of the rows left unflagged, or failing that the next.
_ODDS_RATIOS = (3.0, 2.0, 1.3)
_CONDITIONS = 2


@dataclass(frozen=True)
class Idea:
    """A rule, with the missed cases and the cleared others that it covers among the training rows.

    The rest was found by solving with the rule required: what the whole model then gains, which may be
    negative, and which of today's rules it loses.
    """

    rule: Rule
    caught: int
    false_alarms: int
    net_caught: int
    net_false_alarms: int
    gives_way: tuple[Rule, ...]

    @property
    def promise(self) -> Message:
        template = "With it, the model catches {cases}, with {alarms} in training."
        if self.gives_way:
            template = "It covers {caught:,} of them, but the model gives up: {gone}. " + template
        return Message(
            "idea",
            template,
            cases=_change(self.net_caught, "case"),
            alarms=_change(self.net_false_alarms, "false alarm"),
            caught=self.caught,
            gone="; ".join(map(str, self.gives_way)),
        )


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
    gaps = (Rule((gap,)) for gap, _ in risky_gaps(rest, spec))
    found = sorted(gaps, key=lambda rule: -int(rule_rows(rest.table, rule)[rest.positive].sum()))[:1]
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
                astray = _astray(formulation, rule) if is_plain else []
                if not astray and not formulation.rejections.bar(rule.conditions):
                    found.append(rule)
                lines += [rejection(direction(condition)) for condition in astray or rule.conditions]
    tried = filter(None, (_tried(solution, rule, left, checkpoint) for rule in found))
    return sorted(
        (idea for idea in tried if idea.net_caught > 0), key=lambda idea: (-idea.caught, idea.false_alarms)
    )[:count]


def _tried(solution: RuleSetFit, rule: Rule, left: np.ndarray, checkpoint: Checkpoint) -> Idea | None:
    """The solve that taking the idea starts. None if that leaves no model."""
    training, asked = solution.training, solution.asked
    lines = [replace(u, required=True) if u.role == Role.FLAG and rule in u.rules else u for u in asked.lines]
    if lines == list(asked.lines):
        lines.append(Line((rule,), str(rule), required=True))
    try:
        after = fit(training, replace(asked, lines=tuple(lines), adopted=None), checkpoint=checkpoint)
    except ConflictError:
        return None
    gained = after.model.flagged(training.table).astype(int) - solution.model.flagged(training.table)
    covered = left & rule_rows(training.table, rule)
    caught, alarms, net_caught, net_alarms = (
        int(rows[among].sum())
        for rows in (covered, gained)
        for among in (training.positive, ~training.positive)
    )
    gone = tuple(old for old in solution.rules if old not in after.rules)
    return Idea(rule, caught, alarms, net_caught, net_alarms, gone)


def _change(count: int, noun: str) -> str:
    size = f"{abs(count):,}" if count else "no"
    return f"{size} {'fewer' if count < 0 else 'more'} {noun}{'s' * (abs(count) != 1)}"


def _astray(formulation: Formulation, rule: Rule) -> list[Condition]:
    sample, options = formulation.sample, formulation.options
    doubtful = confounded(sample, rule.conditions, options.forbidden, True) if options.edition > 1 else ()
    return [c for c in rule.conditions if c in doubtful or not _raises_rate(sample, c)]


def _raises_rate(sample: Sample, condition: Condition) -> bool:
    rows = condition_rows(sample.table, condition)
    return sample.mass(rows & sample.positive) > sample.base_rate * sample.mass(rows)
