"""The objective, computed straight from rules and rows. The solver's answers are checked against this."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import permutations

import numpy as np

from ..models.objective import Objective
from ..rules.conditions import Condition, Line, Role, Rule
from ..rules.evaluator import condition_rows
from ..rules.ruleset import RuleSet
from ..rules.similarity import BoundOverlap, jaccard, matched_likeness
from ..tables.sample import Sample
from ..tables.table import Table
from .options import Options

# What a completion must do for it to be more than a formality.
MIN_EXCLUDED_ROWS, MIN_EXCLUDED_SHARE, MIN_CAUGHT = 5, 0.05, 5

YOURS, COMPLETED, LEARNED = "yours", "completed", "learned"

# How many rows, and how many of the described class, meet all the given conditions.
RowCounter = Callable[[Collection[Condition]], tuple[int, int]]


@dataclass(frozen=True)
class Assessment:
    objective: Objective
    kept: tuple[bool, ...]  # for each line
    origins: tuple[str, ...]  # for each rule: YOURS, COMPLETED or LEARNED
    keepers: tuple[tuple[Rule, ...], ...]  # for each line, the rules of the model that keep it


@dataclass(frozen=True)
class Formulation:
    """Everything that the objective depends on. `lines` are resolved, and `options` hold no "auto"."""

    sample: Sample
    lines: tuple[Line, ...]
    options: Options

    @property
    def table(self) -> Table:
        return self.sample.table

    @property
    def positive(self) -> np.ndarray:
        return self.sample.positive

    @property
    def describes_positive(self) -> bool:
        return self.options.describe != "negative"

    @property
    def described(self) -> np.ndarray:
        return self.positive if self.describes_positive else ~self.positive

    @property
    def expert_rules(self) -> RuleSet:
        """The rules and templates that the expert wants in the model."""
        return self._rules_with(Role.FLAG)

    @property
    def exemptions(self) -> RuleSet:
        """A row that meets one of these is predicted negative, whichever class the rules describe."""
        return self._rules_with(Role.EXEMPT)

    def _rules_with(self, role: Role) -> RuleSet:
        return RuleSet(rule for line in self.lines if line.role == role for rule in line.rules)

    def flagged(self, rules: RuleSet, table: Table) -> np.ndarray:
        """For each row of `table`, whether a model with these rules predicts the positive class."""
        return (rules.covers(table) == self.describes_positive) & ~self.exemptions.covers(table)

    @property
    def costs(self) -> tuple[float, float]:
        """The cost of a described row that no rule covers, and of a hit on any other row."""
        miss = self.options.cost_of_miss(self.positive)
        return (miss, 1.0) if self.describes_positive else (1.0, miss)

    def worth(self, line: Line) -> float:
        """How many errors the line may add before it is dropped."""
        return len(self.table) * (self.options.rule_weight if line.weight is None else line.weight)

    def assess(self, rules: Sequence[Rule]) -> Assessment:
        described = self.described
        rows_of = cache(partial(condition_rows, self.table))

        def covered(conditions: Collection[Condition]) -> np.ndarray:
            return np.logical_and.reduce([np.ones(len(described), dtype=bool), *map(rows_of, conditions)])

        def count(conditions: Collection[Condition]) -> tuple[int, int]:
            rows = covered(conditions)
            return int(np.count_nonzero(rows)), int(np.count_nonzero(rows & described))

        uncovered, hits = described.copy(), 0
        for rule in rules:
            rows = covered(rule.conditions)
            uncovered &= ~rows
            hits += int(np.count_nonzero(rows & ~described))
        keepers = tuple(self._keepers(line, rules, count) for line in self.lines)
        typed = {rule for line in self.lines if not line.is_template for rule in line.rules}
        completed = {
            r for line, found in zip(self.lines, keepers, strict=True) if line.is_template for r in found
        }
        templates = [line.rules[0] for line in self.lines if line.is_template]
        distance = sum(
            template_distance(rule.conditions, templates, lambda a, b: jaccard(rows_of(a), rows_of(b)))
            for rule in rules
            if rule not in typed
        )
        left = int(np.count_nonzero(uncovered))
        objective = Objective(
            *((left, hits) if self.describes_positive else (hits, left)),
            rule_penalty=float(
                sum(self.worth(u) for u, found in zip(self.lines, keepers, strict=True) if not found)
            ),
            distance_penalty=self.options.distance_weight * len(self.table) * distance,
            miss_cost=self.options.cost_of_miss(self.positive),
        )
        origins = tuple(YOURS if r in typed else COMPLETED if r in completed else LEARNED for r in rules)
        return Assessment(objective, tuple(map(bool, keepers)), origins, keepers)

    def _keepers(self, line: Line, rules: Sequence[Rule], count: RowCounter) -> tuple[Rule, ...]:
        if not line.is_template:
            return line.rules if set(line.rules) <= set(rules) else ()
        longest = self.options.max_conditions
        return tuple(rule for rule in rules if completes(rule.conditions, line.rules[0], longest, count))


def template_distance(
    conditions: Sequence[Condition], templates: Sequence[Rule], overlap: BoundOverlap
) -> float:
    """d(k, U'): 1 less the largest share of one template that the conditions match."""
    shares = (matched_likeness(t.conditions, conditions, overlap) / len(t) for t in templates)
    return 1 - max(shares, default=1.0)


def completes(
    conditions: Sequence[Condition], template: Rule, max_conditions: int, count: RowCounter
) -> bool:
    """Whether the conditions fill in the template, each supplied one doing real work."""
    if not len(template) <= len(conditions) <= longest_completion(template, max_conditions):
        return False
    fixed = [condition for condition in template.conditions if not condition.is_blank]
    if not all(condition in conditions for condition in fixed):
        return False
    supplied = [condition for condition in conditions if condition not in fixed]
    blanks = [condition for condition in template.conditions if condition.is_blank]
    relevant = [condition for condition in supplied if any(fills(condition, blank) for blank in blanks)]
    if len(set(map(_slot, blanks))) == len(blanks):
        filled = set(map(_slot, blanks)) == set(map(_slot, relevant))
    else:
        filled = any(all(map(fills, chosen, blanks)) for chosen in permutations(relevant, len(blanks)))
    if not filled:
        return False
    rows, caught = count(conditions)
    rests = (count([other for other in conditions if other != condition])[0] for condition in supplied)
    return caught >= MIN_CAUGHT and all(
        rest - rows >= MIN_EXCLUDED_ROWS and (rest - rows) / rest >= MIN_EXCLUDED_SHARE for rest in rests
    )


def fills(condition: Condition, blank: Condition) -> bool:
    return _slot(condition) == _slot(blank)


def longest_completion(template: Rule, max_conditions: int) -> int:
    return max(len(template), max_conditions) if template.open else len(template)


def _slot(condition: Condition) -> tuple[str, str, str | None]:
    return condition.variable, condition.kind, condition.other
