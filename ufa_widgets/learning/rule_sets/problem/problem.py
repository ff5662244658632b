"""The formulation as the search uses it: numbered conditions, candidates, and what a set of them costs."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import product

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.learning.conditions.cuts import CutPoints
from ufa_widgets.learning.conditions.plain_style import length_of
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.conditions import slot
from ufa_widgets.tables.rows.sample import Sample

from .candidates import Candidate, Ids, Rank, Selection, size
from .coverage import Coverage
from .criterion import Tally
from .expert_terms import NONE, ExpertTerms, is_simple
from .formulation import Formulation
from .templates import longest_completion

# The fillings of blanks that are listed, for one template and for all together.
_MOST_FILLINGS, _ALL_FILLINGS = 400, 2000
_REMEMBERED_BYTES = 300_000_000


class Problem:
    def __init__(self, formulation: Formulation, cuts: CutPoints, checkpoint: Checkpoint = carry_on) -> None:
        self.formulation, self.cuts, self.checkpoint = formulation, cuts, checkpoint
        self.criterion, self.table = formulation.criterion, formulation.masses.table
        self.max_conditions = formulation.options.max_conditions
        self.budget: int = formulation.options.budget  # a search over budgets lowers it
        typed = [c for rule in formulation.expert_rules for c in rule.known_part().conditions]
        self.learnable = len(cuts.conditions)
        self.conditions = list(dict.fromkeys([*cuts.conditions, *typed]))
        self.id_of = {condition: index for index, condition in enumerate(self.conditions)}
        self.coverage = coverage = Coverage(formulation, self.id_of)
        self.described, self.others = coverage.described, coverage.others
        self.exempt_uncovered, self.exempt_hits = coverage.exempt_uncovered, coverage.exempt_hits
        self.expert = expert = ExpertTerms(formulation, cuts, coverage)
        self.terms, self.templates, self.typed_rules = expert.terms, expert.templates, expert.typed_rules
        self._has_lines = bool(formulation.lines or cuts.only_for_blanks)
        self._keeps_hit_rows = self.criterion.counts_rows_once or formulation.is_plain
        self._dropping: dict[frozenset[int], tuple[float, int]] = {}
        self._texts: dict[int, str] = {}
        self._candidates: dict[Ids, Candidate] = {}

    @classmethod
    def of(cls, training: Sample, spec: FitSpec, checkpoint: Checkpoint = carry_on) -> Problem:
        return cls(Formulation.of(training, spec), spec.cut_points(training), checkpoint)

    @property
    def fixed_cost(self) -> float:
        """Of the errors on exempt rows."""
        return self.criterion.value(self.exempt_uncovered, self.exempt_hits, 0)

    def release(self) -> None:
        """Let go of the search's memory and of its cancel switch, as a solution outlives both."""
        self._candidates.clear()
        self.coverage.forget()
        self.checkpoint = carry_on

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
        cost = self.formulation.condition_cost
        return [cost * length_of(condition) for condition in self.conditions]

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
        kept = self.expert.kept(selection)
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
            if (kept := self.expert.kept(selection)) not in self._dropping:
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
        fixed = self.expert.ids(template)
        filled = (self.candidate(tuple(sorted({*fixed, *chosen}))) for chosen in product(*choices))
        return [candidate for candidate in filled if index in candidate.completes]

    def _build_candidate(self, ids: Ids) -> Candidate:
        conditions = [self.conditions[index] for index in ids]
        caught, hit = self.coverage.covered(conditions)
        learnable = 0 < len(ids) <= self.max_conditions and ids[-1] < self.learnable and is_simple(conditions)
        if self._has_lines:
            penalty, completed, allowed = self.expert.relation(ids, conditions, learnable)
        else:
            penalty, completed, allowed = self.penalty(ids), NONE, learnable
        own = self.expert.single_rules.get(ids)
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
