"""Column generation: solve the master LP, price new rules on its duals, repeat."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ufa_widgets.learning.rule_sets.master.master_lp import Duals, RestrictedMasterLp
from ufa_widgets.learning.rule_sets.problem.candidates import Candidate, Ids, Selection, size
from ufa_widgets.learning.rule_sets.problem.criterion import TOLERANCE

from .beam import RowPrices, beam_search
from .local_search import LocalSearch
from .steering import Steering

# Columns that stay in the master besides those in use, and columns that enter in one round.
_SPARE_COLUMNS, _NEW_COLUMNS = 20, 15


@dataclass(frozen=True)
class Round:
    """The columns that the master LP used, the heaviest first, and those that pricing then added."""

    used: list[Candidate]
    added: list[Candidate]


class ColumnGeneration:
    """The master LP has the Hamming loss, under which a rule's cost does not depend on the other rules.

    For the other loss, and under goals, it is a stand-in that suggests rules and models.
    """

    def __init__(self, search: LocalSearch) -> None:
        self.search, self.problem = search, search.problem
        self.master = RestrictedMasterLp(self.problem, search.coarse.described)
        self.columns: dict[Ids, Candidate] = {}
        self.add(candidate for ways in self.problem.ways_to_keep for way in ways[:1] for candidate in way)

    def add(self, candidates: Iterable[Candidate]) -> None:
        self.columns.update((candidate.ids, candidate) for candidate in candidates)

    def step(self, steering: Steering) -> Round:
        columns = list(self.columns.values())
        duals, weights = self.master.solve(columns, steering.prices)
        priced = self._price(duals)
        ranked = duals.ranked(list({c.ids: c for c in (*columns, *priced)}.values()))
        added = [c for c, cost in ranked if cost < -TOLERANCE and c.ids not in self.columns]
        used = [columns[k] for k in np.argsort(-weights.round(7), kind="stable") if weights[k] > TOLERANCE]
        spare = [c for c, _ in ranked if c.ids in self.columns][: len(used) + _SPARE_COLUMNS]
        self.columns = {}
        self.add([*used, *added, *spare, *(c for c in columns if c.ids in self.problem.typed_rules)])
        return Round(used, added)

    def rounded(self, step: Round, steering: Steering) -> Selection:
        """A model from the master LP: its heaviest rules, as far as they fit and help."""
        problem = self.problem
        selection: Selection = ()
        score = steering.score(problem.tally(selection))
        for candidate in step.used:
            trial = problem.legal((*selection, candidate))
            if (
                size(trial) <= problem.budget
                and (trial_score := steering.score(problem.tally(trial))) < score
            ):
                selection, score = trial, trial_score
        return selection

    def _price(self, duals: Duals) -> list[Candidate]:
        """New rules that may have a negative reduced cost: from a beam search, and from those met before."""
        problem, search = self.problem, self.search
        prices = RowPrices.of_duals(search.coarse, duals)
        depth = min(problem.max_conditions, problem.budget)
        search.pool.add(beam_search(search.coarse, prices, depth=depth, width=search.width))
        rules = search.pool.cheapest(prices, duals.hit_cost, _NEW_COLUMNS, self.columns)
        found = [candidate for candidate in map(problem.candidate, rules) if candidate.standalone]
        search.pool.add_keepers(found)
        for index in search.some_of(problem.templates):
            fillings = duals.ranked([way[0] for way in problem.ways_to_keep[index]])
            best = [candidate for candidate, _ in fillings[: search.width // 2]]
            found += [*best, *search.search_completions(prices, index, best, problem.budget)]
        return [candidate for candidate in found if len(candidate.ids) <= problem.budget]
