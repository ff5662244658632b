"""The objective in the form that the search uses: numbered conditions, candidates and bit sets."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ..rules.conditions import Condition, Line, Rule
from ..rules.evaluator import condition_rows
from .binarisation import CutPoints, with_operator
from .bitsets import to_int
from .formulation import Formulation, completes, fills, template_distance

Ids = tuple[int, ...]  # a rule, as the sorted numbers of its conditions

_MOST_FILLINGS = 400


class Candidate(NamedTuple):
    """One column of the program."""

    ids: Ids
    caught: int  # the described rows that it covers, as bits
    cost: float  # its false hits and its distance penalty
    completes: frozenset[int]  # the lines that it completes
    standalone: bool  # False when it may be selected only with a whole group, or not at all
    negations: int


Selection = tuple[Candidate, ...]


@dataclass(frozen=True)
class ExpertTerm:
    """An expert's line. A template has no `rules`, and one with a forbidden variable is not `possible`."""

    line: Line
    reward: float
    rules: tuple[Ids, ...]
    possible: bool


class Problem:
    """`checkpoint` is called often, and raises to cancel the solve."""

    def __init__(
        self, formulation: Formulation, cuts: CutPoints, checkpoint: Callable[[], None] = lambda: None
    ) -> None:
        self.formulation, self.cuts, self.checkpoint = formulation, cuts, checkpoint
        self.budget: int = formulation.options.budget
        self.max_conditions = formulation.options.max_conditions
        self.miss_cost, self.false_hit_cost = formulation.costs
        self.distance_cost = formulation.options.distance_weight * len(formulation.table)
        # In random order, so that the first rows of either class are a sample of it.
        order = np.random.default_rng(0).permutation(len(formulation.table))
        self.described_rows, self.other_rows = (
            order[formulation.described[order]],
            order[~formulation.described[order]],
        )
        self.everyone = (1 << len(self.described_rows)) - 1

        typed = [c for line in formulation.lines for rule in line.rules for c in rule.known_part().conditions]
        self.learnable = len(cuts.conditions)
        self.conditions = list(dict.fromkeys([*cuts.conditions, *typed]))
        self.id_of = {condition: index for index, condition in enumerate(self.conditions)}
        self.templates = {
            index: line.rules[0] for index, line in enumerate(formulation.lines) if line.is_template
        }
        self._template_variables = {
            index: {condition.variable for condition in template.conditions}
            for index, template in self.templates.items()
        }
        self.terms = [self._term(line) for line in formulation.lines]
        self.typed_rules = {
            self.ids(rule): rule for line in formulation.lines if not line.is_template for rule in line.rules
        }
        self._single_rules = {term.rules[0] for term in self.terms if term.possible and len(term.rules) == 1}
        self._bits: dict[Condition, tuple[int, int]] = {}
        self._candidates: dict[Ids, Candidate] = {}

    def release(self) -> None:
        """Let go of the search's memory and of its cancel switch, as a solution outlives both."""
        self._candidates.clear()
        self._bits.clear()
        self.checkpoint = lambda: None

    def ids(self, rule: Rule) -> Ids:
        return tuple(sorted(self.id_of[condition] for condition in rule.known_part().conditions))

    def candidate(self, ids: Ids) -> Candidate:
        if (candidate := self._candidates.get(ids)) is None:
            candidate = self._candidates[ids] = self._build_candidate(ids)
        return candidate

    @cached_property
    def ways_to_keep(self) -> list[list[Selection]]:
        """For each line, the simplest ways to keep it: its own rules, or each filling of its blanks."""
        return [
            []
            if not term.possible
            else [(filled,) for filled in self._fillings(index)]
            if index in self.templates
            else [tuple(map(self.candidate, term.rules))]
            for index, term in enumerate(self.terms)
        ]

    @cached_property
    def text_rank(self) -> list[int]:
        texts = list(map(str, self.conditions))
        return np.argsort(sorted(range(len(texts)), key=texts.__getitem__)).tolist()

    def kept(self, selection: Collection[Candidate]) -> list[bool]:
        chosen = {candidate.ids for candidate in selection}
        completed = {index for candidate in selection for index in candidate.completes}
        return [
            term.possible and (chosen.issuperset(term.rules) if term.rules else index in completed)
            for index, term in enumerate(self.terms)
        ]

    def value(self, selection: Collection[Candidate]) -> float:
        """The objective. A required line that is left out costs more than anything else could."""
        caught, total = 0, 0.0
        for candidate in selection:
            caught |= candidate.caught
            total += candidate.cost
        total += self.miss_cost * (len(self.described_rows) - caught.bit_count())
        if self.terms:
            total += sum(
                term.reward for term, kept in zip(self.terms, self.kept(selection), strict=True) if not kept
            )
        return total

    def rank(self, selection: Selection) -> tuple[float, int, int, list[list[int]]]:
        """Lower is better: the objective, then fewer conditions, fewer negations and text order."""
        texts = sorted(sorted(self.text_rank[i] for i in candidate.ids) for candidate in selection)
        return round(self.value(selection), 7), size(selection), sum(c.negations for c in selection), texts

    def legal(self, candidates: Iterable[Candidate]) -> Selection:
        """The candidates without repeats, and without those that need a group that is not whole."""
        chosen = {candidate.ids: candidate for candidate in candidates}
        if not all(candidate.standalone for candidate in chosen.values()):
            whole = {
                ids
                for term in self.terms
                if term.possible and set(term.rules) <= set(chosen)
                for ids in term.rules
            }
            chosen = {ids: c for ids, c in chosen.items() if c.standalone or ids in whole}
        return tuple(chosen[ids] for ids in sorted(chosen))

    def rule(self, candidate: Candidate) -> Rule:
        """The candidate in the expert's own order and signs, as far as it is the expert's."""
        if candidate.ids in self.typed_rules:
            return self.typed_rules[candidate.ids]
        rest = [self.conditions[index] for index in candidate.ids]
        if not candidate.completes:
            return Rule(tuple(rest))
        fixed = {c for index in candidate.completes for c in self.templates[index].conditions}
        leading = []
        for wanted in self.templates[min(candidate.completes)].conditions:
            found = next((c for c in rest if wanted.is_blank and c not in fixed and fills(c, wanted)), wanted)
            if found in rest:
                rest.remove(found)
                respell = found.op != wanted.op
                leading.append(
                    with_operator(self.formulation.table, found, wanted.op, found in self.cuts.given)
                    if respell
                    else found
                )
        return Rule((*leading, *rest))

    def overlap(self, a: Condition, b: Condition) -> float:
        pairs = list(zip(self._condition_bits(a), self._condition_bits(b), strict=True))
        either = sum((x | y).bit_count() for x, y in pairs)
        return sum((x & y).bit_count() for x, y in pairs) / either if either else 1.0

    def _term(self, line: Line) -> ExpertTerm:
        formulation = self.formulation
        worst = (
            len(formulation.table) * (self.miss_cost + self.false_hit_cost * self.budget)
            + self.distance_cost * self.budget
        )
        reward = (
            worst + sum(map(formulation.worth, formulation.lines)) + 1
            if line.required
            else formulation.worth(line)
        )
        rules = () if line.is_template else tuple(map(self.ids, line.rules))
        return ExpertTerm(
            line, reward, rules, possible=not set(line.variables) & set(formulation.options.forbidden)
        )

    def _fillings(self, index: int) -> list[Candidate]:
        self.checkpoint()
        template = self.templates[index]
        blanks = [condition for condition in template.conditions if condition.is_blank]
        choices = [[i for i in range(self.learnable) if fills(self.conditions[i], blank)] for blank in blanks]
        while math.prod(map(len, choices)) > _MOST_FILLINGS:
            longest = max(choices, key=len)
            del longest[1::2]
        fixed = self.ids(template)
        filled = (self.candidate(tuple(sorted({*fixed, *chosen}))) for chosen in product(*choices))
        return [candidate for candidate in filled if index in candidate.completes]

    def _build_candidate(self, ids: Ids) -> Candidate:
        conditions = [self.conditions[index] for index in ids]
        caught, others = self._covered(conditions)
        cost = self.false_hit_cost * others.bit_count()
        simple = _is_simple(conditions)
        completed: frozenset[int] = frozenset()
        if self.templates:
            variables = {condition.variable for condition in conditions}
            related = {
                index: template
                for index, template in self.templates.items()
                if not variables.isdisjoint(self._template_variables[index])
            }
            if ids not in self.typed_rules:
                distance = template_distance(conditions, [*related.values()], self.overlap) if related else 1
                cost += self.distance_cost * distance
            completed = frozenset(
                index
                for index, template in related.items()
                if self.terms[index].possible
                and variables >= self._template_variables[index]
                and (ids in self.typed_rules or self._may_supply(conditions, template))
                and completes(conditions, template, self.max_conditions, self._count)
            )
        learned = simple and 0 < len(ids) <= self.max_conditions and ids[-1] < self.learnable
        standalone = learned or ids in self._single_rules or (bool(completed) and ids not in self.typed_rules)
        return Candidate(ids, caught, cost, completed, standalone, sum(c.op == "not in" for c in conditions))

    def _may_supply(self, conditions: list[Condition], template: Rule) -> bool:
        supplied = [condition for condition in conditions if condition not in template.conditions]
        return all(
            self.id_of[condition] < self.learnable
            and all(_is_simple([condition, other]) for other in conditions if other != condition)
            for condition in supplied
        )

    def _count(self, conditions: Collection[Condition]) -> tuple[int, int]:
        caught, others = self._covered(conditions)
        return caught.bit_count() + others.bit_count(), caught.bit_count()

    def _covered(self, conditions: Collection[Condition]) -> tuple[int, int]:
        caught, others = self.everyone, (1 << len(self.other_rows)) - 1
        for condition in conditions:
            bits = self._bits.get(condition) or self._condition_bits(condition)
            caught &= bits[0]
            others &= bits[1]
        return caught, others

    def _condition_bits(self, condition: Condition) -> tuple[int, int]:
        if condition not in self._bits:
            rows = condition_rows(self.formulation.table, condition)
            self._bits[condition] = to_int(rows[self.described_rows]), to_int(rows[self.other_rows])
        return self._bits[condition]


def size(selection: Iterable[Candidate]) -> int:
    return sum([len(candidate.ids) for candidate in selection])


def _is_simple(conditions: list[Condition]) -> bool:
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
