"""The expert's lines as terms of the objective, and how a candidate stands to them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from ufa_widgets.learning.conditions.cuts import CutPoints
from ufa_widgets.rules.conditions import Condition, Line, Role, Rule, slot

from .candidates import Candidate, Ids
from .coverage import Coverage
from .formulation import Formulation
from .templates import completes, template_distance

NONE: frozenset[int] = frozenset()


@dataclass(frozen=True)
class ExpertTerm:
    """A line that the expert wants in the model. A template has no `rules`."""

    line: Line
    worth: float
    reward: float  # its worth or, if it is required, more than anything else could cost
    rules: tuple[Ids, ...]
    possible: bool  # False when it uses a forbidden variable, or can never fire


class ExpertTerms:
    def __init__(self, formulation: Formulation, cuts: CutPoints, coverage: Coverage) -> None:
        self.formulation, self.cuts, self.coverage = formulation, cuts, coverage
        lines = [line for line in formulation.lines if line.role == Role.FLAG]
        self.terms = list(map(self._term, lines))
        self.templates = {index: line.rules[0] for index, line in enumerate(lines) if line.is_template}
        self.typed_rules = {self.ids(rule): rule for u in lines if not u.is_template for rule in u.rules}
        possible = {index: term.rules for index, term in enumerate(self.terms) if term.possible}
        self.groups = [index for index, rules in possible.items() if len(rules) > 1]
        self.single_rules: dict[Ids, frozenset[int]] = {}
        for index, rules in possible.items():
            if len(rules) == 1:
                self.single_rules[rules[0]] = self.single_rules.get(rules[0], NONE) | {index}
        self._template_slots = {index: set(map(slot, t.conditions)) for index, t in self.templates.items()}

    def ids(self, rule: Rule) -> Ids:
        return tuple(sorted(self.coverage.id_of[condition] for condition in rule.known_part().conditions))

    def kept(self, selection: Collection[Candidate]) -> frozenset[int]:
        kept = NONE.union(*[candidate.keeps for candidate in selection])
        if not self.groups:
            return kept
        chosen = {candidate.ids for candidate in selection}
        return kept.union([index for index in self.groups if chosen.issuperset(self.terms[index].rules)])

    def relation(
        self, ids: Ids, conditions: list[Condition], learnable: bool
    ) -> tuple[float, frozenset[int], bool]:
        """A rule's penalty, the templates that it completes, and whether the solver may make it."""
        formulation, is_typed = self.formulation, ids in self.typed_rules
        distance, completed = self._relation_to_templates(conditions, is_typed)
        learnable = (
            learnable
            and self.cuts.only_for_blanks.isdisjoint(conditions)
            and not formulation.rejections.bar(conditions)
        )
        if is_typed:
            return 0.0, completed, learnable
        done = [self.templates[index] for index in completed]
        penalty = formulation.distance_cost * distance + formulation.condition_penalty(conditions, done)
        if (
            done
            and self._fills_only_blanks(conditions, done)
            and not formulation.is_rejected(conditions, done)
        ):
            return penalty, completed, True
        return penalty, NONE, learnable

    def _relation_to_templates(
        self, conditions: list[Condition], is_typed: bool
    ) -> tuple[float, frozenset[int]]:
        """A rule's distance from the templates, and those that it completes."""
        if not self.templates:
            return 0, frozenset()
        slots = set(map(slot, conditions))
        shared = {index: len(slots & own) for index, own in self._template_slots.items() if slots & own}
        distance = 1.0
        for index in shared:
            template = self.templates[index]
            unmatched = len(self._template_slots[index]) - shared[index]
            if unmatched / len(template) < distance:
                distance = min(distance, template_distance(conditions, [template], self.coverage.overlap))
        return distance, frozenset(
            index
            for index in shared
            if self.terms[index].possible
            and slots >= self._template_slots[index]
            and (is_typed or self._may_supply(conditions, self.templates[index]))
            and completes(
                conditions,
                self.templates[index],
                self.formulation.options.max_conditions,
                self.coverage.table,
                self.coverage.count,
            )
        )

    def _may_supply(self, conditions: list[Condition], template: Rule) -> bool:
        supplied = [condition for condition in conditions if condition not in template.conditions]
        return all(
            self.coverage.id_of[condition] < len(self.cuts.conditions)
            and all(is_simple([condition, other]) for other in conditions if other != condition)
            for condition in supplied
        )

    def _fills_only_blanks(self, conditions: list[Condition], completed: list[Rule]) -> bool:
        asked = {slot(condition) for template in completed for condition in template.conditions}
        return all(slot(c) in asked for c in conditions if c in self.cuts.only_for_blanks)

    def _term(self, line: Line) -> ExpertTerm:
        formulation, masses = self.formulation, self.formulation.masses
        reward = worth = formulation.worth(line) / masses.unit
        if line.required:
            each_rule = formulation.distance_cost + 2 * formulation.condition_cost
            miss, hit = (cost or 1000 * formulation.goal_rate for cost in formulation.costs)
            worst = (
                masses.total * (miss + hit * formulation.options.budget)
                + each_rule * formulation.options.budget
            )
            reward = worst + sum(map(formulation.worth, formulation.lines)) / masses.unit + 1
        rules = () if line.is_template else tuple(map(self.ids, line.rules))
        possible = set(line.variables).isdisjoint(formulation.options.forbidden) and not formulation.is_void(
            line
        )
        return ExpertTerm(line, worth, reward, rules, possible)


def is_simple(conditions: list[Condition]) -> bool:
    """Whether no condition makes another on its variable redundant."""
    if len({condition.variable for condition in conditions}) == len(conditions):
        return True
    bounds = [(c.variable, c.kind) for c in conditions if c.is_bound]
    sets = [c for c in conditions if c.categories]
    clash = any(
        a.op == "in" and len(a.categories) == 1 and a.variable == b.variable
        for a in sets
        for b in sets
        if a != b
    )
    return len(set(bounds)) == len(bounds) and not clash
