"""The formulation as the search uses it: numbered conditions, candidates and bit sets."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.learning.conditions.binarisation import CutPoints
from ufa_widgets.learning.conditions.masses import ClassRows
from ufa_widgets.learning.conditions.plain import length_of
from ufa_widgets.rules.conditions import Condition, Line, Role, Rule
from ufa_widgets.rules.evaluator import condition_rows

from .criterion import Tally
from .formulation import Formulation
from .templates import completes, longest_completion, slot, template_distance

Ids = tuple[int, ...]  # a rule, as the sorted numbers of its conditions

# The fillings of blanks that are listed, for one template and for all together.
_MOST_FILLINGS, _ALL_FILLINGS = 400, 2000
_REMEMBERED_BYTES = 300_000_000
_NONE: frozenset[int] = frozenset()


class Candidate(NamedTuple):
    """One column of the program."""

    ids: Ids
    caught: int  # the described rows that it covers, as bits
    hit: int  # the other rows that it covers; 0 where only their mass matters
    hits: float  # their mass
    penalty: float  # for its distance from the templates and for its conditions
    completes: frozenset[int]  # the terms that it completes
    keeps: frozenset[int]  # those, and the terms whose one rule it is
    standalone: bool  # False when it may be selected only with a whole group, or not at all
    negations: int


Selection = tuple[Candidate, ...]


class Rank(NamedTuple):
    """Lower is better."""

    required_dropped: int
    excess: float
    value: float
    tie_break: float
    conditions: int
    negations: int
    texts: list[list[str]]


@dataclass(frozen=True)
class ExpertTerm:
    """A line that the expert wants in the model. A template has no `rules`."""

    line: Line
    worth: float
    reward: float  # its worth or, if it is required, more than anything else could cost
    rules: tuple[Ids, ...]
    possible: bool  # False when it uses a forbidden variable


class Problem:
    """Exempt rows are set aside, as no rule changes their prediction."""

    def __init__(self, formulation: Formulation, cuts: CutPoints, checkpoint: Checkpoint = carry_on) -> None:
        self.formulation, self.cuts, self.checkpoint = formulation, cuts, checkpoint
        self.criterion, self.table = formulation.criterion, formulation.masses.table
        self.max_conditions = formulation.options.max_conditions
        self.budget: int = formulation.options.budget  # a search over budgets lowers it
        self._divide_rows()

        lines = [line for line in formulation.lines if line.role == Role.FLAG]
        typed = [c for line in lines for rule in line.rules for c in rule.known_part().conditions]
        self.learnable = len(cuts.conditions)
        self.conditions = list(dict.fromkeys([*cuts.conditions, *typed]))
        self.id_of = {condition: index for index, condition in enumerate(self.conditions)}
        self.templates = {index: line.rules[0] for index, line in enumerate(lines) if line.is_template}
        self._template_slots = {index: set(map(slot, t.conditions)) for index, t in self.templates.items()}
        self.terms = [self._term(line) for line in lines]
        self.typed_rules = {
            self.ids(rule): rule for line in lines if not line.is_template for rule in line.rules
        }
        self.groups = [
            index for index, term in enumerate(self.terms) if term.possible and len(term.rules) > 1
        ]
        self._single_rules: dict[Ids, frozenset[int]] = {}
        for index, term in enumerate(self.terms):
            if term.possible and len(term.rules) == 1:
                self._single_rules[term.rules[0]] = self._single_rules.get(term.rules[0], _NONE) | {index}
        self._has_lines = bool(formulation.lines or cuts.only_for_blanks)
        self._dropping: dict[frozenset[int], tuple[float, int]] = {}
        self._texts: dict[int, str] = {}
        self._keeps_hit_rows = self.criterion.counts_rows_once or formulation.is_plain
        self._bits: dict[Condition, tuple[int, int]] = {}
        self._words: tuple[np.ndarray, np.ndarray] | None = None
        self._overlaps: dict[tuple[Condition, Condition], float] = {}
        self._candidates: dict[Ids, Candidate] = {}

    @property
    def fixed_cost(self) -> float:
        """Of the errors on exempt rows."""
        return self.criterion.value(self.exempt_uncovered, self.exempt_hits, 0)

    def release(self) -> None:
        """Let go of the search's memory and of its cancel switch, as a solution outlives both."""
        self._candidates.clear()
        self._bits.clear()
        self._words = None
        self.checkpoint = carry_on

    def ids(self, rule: Rule) -> Ids:
        return tuple(sorted(self.id_of[condition] for condition in rule.known_part().conditions))

    def candidate(self, ids: Ids) -> Candidate:
        if (candidate := self._candidates.get(ids)) is None:
            if len(self._candidates) * len(self.formulation.masses.positive) > 8 * _REMEMBERED_BYTES:
                self._candidates.clear()
            candidate = self._candidates[ids] = self._build_candidate(ids)
        return candidate

    @cached_property
    def ways_to_keep(self) -> list[list[Selection]]:
        """For each term, the simplest ways to keep it: its own rules, or each filling of its blanks."""
        return [
            []
            if not term.possible
            else [(filled,) for filled in self._fillings(index)]
            if index in self.templates
            else [tuple(map(self.candidate, term.rules))]
            for index, term in enumerate(self.terms)
        ]

    @cached_property
    def condition_costs(self) -> list[float]:
        """What each condition adds to a learned rule's penalty."""
        if not self.formulation.is_plain:
            return [0.0] * len(self.conditions)
        return [self.formulation.condition_cost * length_of(condition) for condition in self.conditions]

    @cached_property
    def ids_by_slot(self) -> dict[object, list[int]]:
        found: dict[object, list[int]] = {}
        for index, condition in enumerate(self.conditions):
            found.setdefault(slot(condition), []).append(index)
        return found

    def text(self, index: int) -> str:
        return self._texts.get(index) or self._texts.setdefault(index, str(self.conditions[index]))

    def penalty(self, ids: Ids) -> float:
        """A candidate's, without counting its rows where that can be helped."""
        if self.templates or ids in self.typed_rules:
            return self.candidate(ids).penalty
        return sum([self.condition_costs[index] for index in ids]) if self.formulation.is_plain else 0.0

    def cost(self, candidate: Candidate) -> float:
        """A column's coefficient in the objective, under the Hamming loss."""
        return self.criterion.value(0, candidate.hits, candidate.penalty)

    def longest(self, ids: Ids) -> int:
        """How many conditions this rule may grow to."""
        completed = self.candidate(ids).completes if ids and self.templates else ()
        limits = (longest_completion(self.templates[index], self.max_conditions) for index in completed)
        return max([self.max_conditions, *limits])

    def is_experts(self, candidate: Candidate) -> bool:
        return bool(candidate.completes) or candidate.ids in self.typed_rules

    def kept(self, selection: Collection[Candidate]) -> list[bool]:
        kept = self._kept(selection)
        return [index in kept for index in range(len(self.terms))]

    def tally(self, selection: Collection[Candidate]) -> Tally:
        """A required line that is left out adds more to the penalties than anything else could cost."""
        caught, hit, hits, penalties, required = 0, 0, 0.0, 0.0, 0
        for candidate in selection:
            caught |= candidate.caught
            hit |= candidate.hit
            hits += candidate.hits
            penalties += candidate.penalty
        if self.criterion.counts_rows_once:
            hits = self.others.mass(hit)
        if self.terms:
            if (kept := self._kept(selection)) not in self._dropping:
                dropped = [term for index, term in enumerate(self.terms) if index not in kept]
                self._dropping[kept] = sum(u.reward for u in dropped), sum(u.line.required for u in dropped)
            rewards, required = self._dropping[kept]
            penalties += rewards
        uncovered = self.described.total - self.described.mass(caught) + self.exempt_uncovered
        return Tally(uncovered, hits + self.exempt_hits, penalties, size(selection), required)

    def value(self, selection: Collection[Candidate]) -> float:
        return self.criterion.value(*self.tally(selection)[:3])

    def feasible(self, selection: Collection[Candidate]) -> bool:
        return self.criterion.feasible(self.tally(selection))

    def rank(self, selection: Selection) -> Rank:
        criterion = self.criterion
        uncovered, hits, penalties, conditions, required = self.tally(selection)
        return Rank(
            required,
            criterion.excess(uncovered, hits),
            round(criterion.value(uncovered, hits, penalties), 7),
            criterion.tie_break(uncovered, hits),
            conditions,
            sum([candidate.negations for candidate in selection]),
            sorted([sorted([self.text(i) for i in candidate.ids]) for candidate in selection]),
        )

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

    def overlap(self, a: Condition, b: Condition) -> float:
        """The Jaccard index of two conditions' rows."""
        if (a, b) not in self._overlaps:
            both, first, second = (self._count(conditions)[0] for conditions in ((a, b), (a,), (b,)))
            self._overlaps[a, b] = both / (first + second - both) if first + second else 1.0
        return self._overlaps[a, b]

    def know_bits(self, described: np.ndarray, others: np.ndarray) -> None:
        """Take each condition's rows, as words, from a caller that has them already."""
        self._words = described, others

    def _kept(self, selection: Collection[Candidate]) -> frozenset[int]:
        kept = _NONE.union(*[candidate.keeps for candidate in selection])
        if not self.groups:
            return kept
        chosen = {candidate.ids for candidate in selection}
        return kept.union([index for index in self.groups if chosen.issuperset(self.terms[index].rules)])

    def _divide_rows(self) -> None:
        formulation, masses = self.formulation, self.formulation.masses
        described = masses.positive == formulation.describes_positive
        exempt = formulation.exemptions.covers(self.table)
        # In random order, so that the first rows of either class are a sample of it.
        order = np.random.default_rng(0).permutation(len(described))

        def rows(chosen: np.ndarray) -> ClassRows:
            places = order[chosen[order]]
            return ClassRows(places, None if masses.weights is None else masses.weights[places])

        self.described, self.others = rows(described & ~exempt), rows(~described & ~exempt)
        missed = masses.of(exempt & masses.positive)
        self.exempt_uncovered: float = missed if formulation.describes_positive else 0
        self.exempt_hits: float = missed - self.exempt_uncovered

    def _term(self, line: Line) -> ExpertTerm:
        formulation, masses = self.formulation, self.formulation.masses
        reward = worth = formulation.worth(line) / masses.unit
        if line.required:
            each_rule = formulation.distance_cost + 2 * formulation.condition_cost
            miss, hit = (cost or 1000 * formulation.goal_rate for cost in formulation.costs)
            worst = masses.total * (miss + hit * self.budget) + each_rule * self.budget
            reward = worst + sum(map(formulation.worth, formulation.lines)) / masses.unit + 1
        rules = () if line.is_template else tuple(map(self.ids, line.rules))
        possible = set(line.variables).isdisjoint(formulation.options.forbidden)
        return ExpertTerm(line, worth, reward, rules, possible)

    def _fillings(self, index: int) -> list[Candidate]:
        self.checkpoint()
        template = self.templates[index]
        blanks = [condition for condition in template.conditions if condition.is_blank]
        choices = [
            [i for i in self.ids_by_slot.get(slot(blank), ()) if i < self.learnable] for blank in blanks
        ]
        while math.prod(map(len, choices)) > min(
            _MOST_FILLINGS, max(25, _ALL_FILLINGS // len(self.templates))
        ):
            longest = max(choices, key=len)
            del longest[1::2]
        fixed = self.ids(template)
        filled = (self.candidate(tuple(sorted({*fixed, *chosen}))) for chosen in product(*choices))
        return [candidate for candidate in filled if index in candidate.completes]

    def _build_candidate(self, ids: Ids) -> Candidate:
        conditions = [self.conditions[index] for index in ids]
        caught, hit = self.covered(conditions)
        learnable = (
            0 < len(ids) <= self.max_conditions and ids[-1] < self.learnable and _is_simple(conditions)
        )
        if self._has_lines:
            penalty, completed, allowed = self._relation_to_lines(ids, conditions, learnable)
        else:
            penalty, completed, allowed = self.penalty(ids), _NONE, learnable
        own = self._single_rules.get(ids)
        return Candidate(
            ids,
            caught,
            hit if self._keeps_hit_rows else 0,
            self.others.mass(hit),
            penalty,
            completed,
            completed | own if own else completed,
            allowed or bool(own),
            [c.op for c in conditions].count("not in"),
        )

    def _relation_to_lines(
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
        return penalty, _NONE, learnable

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
                distance = min(distance, template_distance(conditions, [template], self.overlap))
        return distance, frozenset(
            index
            for index in shared
            if self.terms[index].possible
            and slots >= self._template_slots[index]
            and (is_typed or self._may_supply(conditions, self.templates[index]))
            and completes(conditions, self.templates[index], self.max_conditions, self.table, self._count)
        )

    def _may_supply(self, conditions: list[Condition], template: Rule) -> bool:
        supplied = [condition for condition in conditions if condition not in template.conditions]
        return all(
            self.id_of[condition] < self.learnable
            and all(_is_simple([condition, other]) for other in conditions if other != condition)
            for condition in supplied
        )

    def _fills_only_blanks(self, conditions: list[Condition], completed: list[Rule]) -> bool:
        asked = {slot(condition) for template in completed for condition in template.conditions}
        return all(slot(c) in asked for c in conditions if c in self.cuts.only_for_blanks)

    def _count(self, conditions: Collection[Condition]) -> tuple[float, float]:
        caught, hit = self.covered(conditions)
        described = self.described.mass(caught)
        return described + self.others.mass(hit), described

    def covered(self, conditions: Collection[Condition]) -> tuple[int, int]:
        caught, hit = self.described.everyone, self.others.everyone
        for condition in conditions:
            bits = self._bits.get(condition) or self._condition_bits(condition)
            caught &= bits[0]
            hit &= bits[1]
        return caught, hit

    def _condition_bits(self, condition: Condition) -> tuple[int, int]:
        if self._words is not None and (index := self.id_of.get(condition)) is not None:
            described, others = (int.from_bytes(words[index].tobytes(), "little") for words in self._words)
        else:
            rows = condition_rows(self.table, condition)
            described, others = self.described.bits(rows), self.others.bits(rows)
        self._bits[condition] = described, others
        return described, others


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
