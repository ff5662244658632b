"""The problem in the user's terms, and a model's objective computed straight from its rules and the rows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice

import numpy as np

from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.conditions.cuts import round_conditions
from ufa_widgets.learning.conditions.exemptions import never_fire
from ufa_widgets.learning.conditions.masses import Masses, as_counted
from ufa_widgets.learning.conditions.plain_style import marginals, noise_cost, wordiness
from ufa_widgets.learning.conditions.rejections import Rejections
from ufa_widgets.learning.confidence.aims import Aim
from ufa_widgets.learning.goals import Reached
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.models.objective import Objective
from ufa_widgets.models.rule_model import RuleModel
from ufa_widgets.rules.conditions import Condition, Line, Role, Rule
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.rules.similarity import jaccard
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .criterion import Criterion, Tally
from .limits import exchange_rate, limits
from .templates import RowCounter, completes, template_distance

YOURS, COMPLETED, LEARNED = "yours", "completed", "learned"

# The noise in a table is judged by the best condition on this many of its strongest variables.
_STRONGEST = 8


@dataclass(frozen=True)
class Assessment:
    objective: Objective
    kept: tuple[bool, ...]  # for each line; a rejection or an exemption always is
    origins: tuple[str, ...]  # for each rule: YOURS, COMPLETED or LEARNED
    keepers: tuple[tuple[Rule, ...], ...]  # for each line, the rules of the model that keep it
    feasible: bool  # within the budget, with each required line, meeting the goals and with nothing rejected
    reached: Reached
    overlap: float  # the part of the loss that comes from counting a row more than once


@dataclass(frozen=True)
class Formulation:
    """Everything that the objective depends on. `lines` are resolved, and `options` hold no "auto".

    `criterion` and the costs of penalties are in units of `masses`; `worth` and `assess`, in the user's.
    """

    sample: Sample
    lines: tuple[Line, ...]
    options: Options
    slack: float = 1.0

    @classmethod
    def of(cls, training: Sample, spec: FitSpec) -> Formulation:
        whole = cls(training, tuple(spec.resolve(training, u) for u in spec.lines), spec.options, spec.slack)
        lines = (replace(u, weight=0.0, required=False) if whole.is_void(u) else u for u in whole.lines)
        return replace(whole, lines=tuple(lines))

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
    def is_plain(self) -> bool:
        return self.options.style == "plain"

    @property
    def expert_rules(self) -> RuleSet:
        """The rules and templates that the expert wants in the model."""
        return self._rules_with(Role.FLAG)

    @cached_property
    def exemptions(self) -> RuleSet:
        """A row that meets one of these is predicted negative, whichever class the rules describe."""
        return self._rules_with(Role.EXEMPT)

    @cached_property
    def aim(self) -> Aim:
        return Aim(self.sample, self.options, self.slack)

    @property
    def masses(self) -> Masses:
        return self.aim.masses

    @cached_property
    def rejections(self) -> Rejections:
        return Rejections(self.lines, self.sample, self.options.edition)

    @cached_property
    def class_masses(self) -> tuple[float, float]:
        """Of the positives and of the negatives."""
        return self.masses.of(self.masses.positive), self.masses.of(~self.masses.positive)

    @cached_property
    def criterion(self) -> Criterion:
        options = self.options
        bounds = limits(
            self.aim.goals, *self.class_masses, self.describes_positive, self.masses.weights is None
        )
        return Criterion(*self.costs, options.budget, options.counts_rows_once, bounds)

    @property
    def costs(self) -> tuple[float, float]:
        """The cost of a described row that no rule covers, and of a hit on any other row."""
        return self._by_role(*self._error_costs)

    @property
    def error_prices(self) -> tuple[float, float]:
        """Of a miss and of a false alarm, with a guess at the price of the kind that a goal bounds."""
        if not self.options.goals:
            return self._error_costs
        return self._at_rate(exchange_rate(self.aim.goals, *self.class_masses))

    @property
    def goal_rate(self) -> float:
        """That guess. It only steers the search."""
        return self.error_prices[not self.options.goals.floor] if self.options.goals else 0.0

    @property
    def distance_cost(self) -> float:
        return self.options.distance_weight * self.masses.total

    @cached_property
    def condition_cost(self) -> float:
        """What a learned condition must gain in a plain model."""
        if not self.is_plain:
            return 0.0
        options, (positives, negatives) = self.options, self.class_masses
        miss, false_alarm = (
            self._at_rate(negatives / (positives or 1)) if options.goals else self._error_costs
        )
        allowed = (
            name for name in survey(as_counted(self.sample)).strengths if name not in options.forbidden
        )
        conditions = round_conditions(self.sample, list(islice(allowed, _STRONGEST)))
        hits, caught = marginals(self.sample).covered(conditions)
        losses = miss * (positives - caught) + false_alarm * hits
        least = losses.min(initial=min(miss * positives, false_alarm * negatives))
        if options.max_flagged is not None and not options.goals.floor:
            least = min(least, options.max_flagged * self.masses.total)  # no more than these can be caught
        of_other, of_case = (survey(self.sample).clustering if options.edition > 1 else 1) / self.masses.worth
        return noise_cost(least, float(miss * of_case), float(false_alarm * of_other))

    def never_fires(self, line: Line) -> bool:
        flags = line.role == Role.FLAG and self.describes_positive
        return flags and never_fire(line.rules, self.exemptions, self.table)

    def is_void(self, line: Line) -> bool:
        """Whether it is dropped for that, at no cost. The first edition kept it."""
        return self.options.edition > 1 and self.never_fires(line)

    def worth(self, line: Line) -> float:
        """How many errors the line may add before it is dropped."""
        weight = self.options.rule_weight if line.weight is None else line.weight
        return self.sample.mass() * weight if line.role == Role.FLAG else 0.0

    def condition_penalty(self, conditions: Iterable[Condition], completed: Iterable[Rule]) -> float:
        """For a rule that the solver made. What the templates that it completes spell out is free."""
        if not self.is_plain:
            return 0.0
        written = {condition for template in completed for condition in template.conditions}
        return self.condition_cost * wordiness(c for c in conditions if c not in written)

    def model(self, rules: RuleSet) -> RuleModel:
        return RuleModel.on(self.sample, rules, self.describes_positive, self.exemptions)

    def assess(self, rules: Sequence[Rule]) -> Assessment:
        masses = self.masses
        described = masses.positive == self.describes_positive
        exempt = self.exemptions.covers(masses.table)

        @cache
        def rows_of(condition: Condition) -> np.ndarray:
            return condition_rows(masses.table, condition) & ~exempt

        def covered(conditions: Collection[Condition]) -> np.ndarray:
            return np.logical_and.reduce([~exempt, *map(rows_of, conditions)])

        def count(conditions: Collection[Condition]) -> tuple[float, float]:
            rows = covered(conditions)
            return masses.of(rows), masses.of(rows & described)

        firing = [covered(rule.conditions) for rule in rules]
        firing.append(exempt & (not self.describes_positive))
        fired = np.logical_or.reduce(firing)
        uncovered, wrong = masses.of(described & ~fired), masses.of(fired & ~described)
        hits = wrong if self.options.counts_rows_once else sum(masses.of(f & ~described) for f in firing)

        keepers = tuple(self._keepers(line, rules, count) for line in self.lines)
        kept = tuple(bool(k) or line.role != Role.FLAG for line, k in zip(self.lines, keepers, strict=True))
        dropped = [line for line, is_kept in zip(self.lines, kept, strict=True) if not is_kept]
        wanted = self.expert_rules
        templates = [rule for rule in wanted if rule.is_template]
        # Each rule that the solver made, with the templates that it completes.
        made = {
            rule: [u.rules[0] for u, found in zip(self.lines, keepers, strict=True) if rule in found]
            for rule in rules
            if rule not in wanted
        }
        distance = sum(
            template_distance(
                rule.conditions, templates, lambda a, b: jaccard(rows_of(a), rows_of(b), masses.of)
            )
            for rule in made
        )
        wordiness = sum(self.condition_penalty(rule.conditions, done) for rule, done in made.items())
        objective = Objective(
            *self._by_role(uncovered * masses.unit, hits * masses.unit),
            rule_penalty=float(sum(map(self.worth, dropped))),
            distance_penalty=self.distance_cost * distance * masses.unit,
            miss_cost=self._error_costs[0],
            condition_penalty=float(wordiness * masses.unit),
            false_hit_cost=self._error_costs[1],
            is_expected=self.aim.is_expected,
        )
        penalties = (objective.total - objective.loss) / masses.unit
        tally = Tally(uncovered, hits, penalties, sum(map(len, rules)), sum(u.required for u in dropped))
        rejected = any(self.is_rejected(rule.conditions, done) for rule, done in made.items())
        return Assessment(
            objective,
            kept,
            tuple(YOURS if rule not in made else COMPLETED if made[rule] else LEARNED for rule in rules),
            keepers,
            feasible=self.criterion.feasible(tally) and not rejected,
            reached=Reached.of(*self._by_role(uncovered, wrong), *self.class_masses),
            overlap=self.criterion.hit_cost * (hits - wrong) * masses.unit,
        )

    def is_rejected(self, conditions: Collection[Condition], completed: Iterable[Rule]) -> bool:
        """For a rule that the solver made, and the templates that it completes."""
        written = [condition for template in completed for condition in template.known_part().conditions]
        return self.rejections.bar(conditions, written)

    @cached_property
    def _error_costs(self) -> tuple[float, float]:
        """Of a miss and of a false alarm. The kind of error that a goal bounds is free."""
        if self.options.goals:
            return (0, 1) if self.options.goals.floor else (1, 0)
        return self.options.cost_of_miss(self.sample), 1

    def _at_rate(self, false_alarms_for_a_miss: float) -> tuple[float, float]:
        """The costs of a miss and a false alarm, in the kind of error that the goals leave to minimise."""
        return (false_alarms_for_a_miss, 1) if self.options.goals.floor else (1, 1 / false_alarms_for_a_miss)

    def _by_role(self, of_positives: float, of_negatives: float) -> tuple[float, float]:
        """The described class's first. Applied twice, it gives the positives' first again."""
        return (of_positives, of_negatives) if self.describes_positive else (of_negatives, of_positives)

    def _rules_with(self, role: Role) -> RuleSet:
        return RuleSet(rule for line in self.lines if line.role == role for rule in line.rules)

    def _keepers(self, line: Line, rules: Sequence[Rule], count: RowCounter) -> tuple[Rule, ...]:
        if line.role != Role.FLAG:
            return ()
        if not line.is_template:
            return line.rules if set(line.rules) <= set(rules) else ()
        longest, table = self.options.max_conditions, self.masses.table
        return tuple(
            rule for rule in rules if completes(rule.conditions, line.rules[0], longest, table, count)
        )
