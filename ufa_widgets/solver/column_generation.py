"""Column generation: solve the master LP, price new rules on its duals, repeat."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .criterion import TOLERANCE
from .local_search import LocalSearch
from .master_lp import Duals, solve_master_lp
from .pricing.beam import RowPrices, beam_search
from .problem import Candidate, Ids, Selection, size

# Columns that stay in the master besides those in use, and columns that enter in one round.
_SPARE_COLUMNS, _NEW_COLUMNS = 20, 15


@dataclass(frozen=True)
class Round:
    """The columns that the master LP used, the heaviest first, and those that pricing then added."""

    used: list[Candidate]
    added: list[Candidate]


class ColumnGeneration:
    """For the Hamming loss, under which a rule's cost does not depend on the other rules."""

    def __init__(self, search: LocalSearch) -> None:
        self.search, self.problem = search, search.problem
        self.columns: dict[Ids, Candidate] = {}
        self.duals: Duals | None = None
        self.add(candidate for ways in self.problem.ways_to_keep for way in ways[:1] for candidate in way)

    def add(self, candidates: Iterable[Candidate]) -> None:
        self.columns.update((candidate.ids, candidate) for candidate in candidates)

    def step(self) -> Round:
        columns = list(self.columns.values())
        duals, weights = solve_master_lp(self.problem, columns, self.search.coarse.described)
        # A vertex's duals swing from round to round. Pricing on a blend with the last ones steadies them.
        guide = duals.rows if self.duals is None else (duals.rows + self.duals.rows) / 2
        self.duals = duals
        priced = self._price(RowPrices.of_duals(self.search.coarse, guide, duals.budget), duals)
        ranked = duals.ranked(list({c.ids: c for c in (*columns, *priced)}.values()))
        added = [c for c, cost in ranked if cost < -TOLERANCE and c.ids not in self.columns][:_NEW_COLUMNS]
        used = [columns[k] for k in np.argsort(-weights.round(7), kind="stable") if weights[k] > TOLERANCE]
        spare = [c for c, _ in ranked if c.ids in self.columns][: len(used) + _SPARE_COLUMNS]
        self.columns = {}
        self.add([*used, *added, *spare, *(c for c in columns if c.ids in self.problem.typed_rules)])
        return Round(used, added)

    def rounded(self, step: Round) -> Selection:
        """A model from the master LP: its heaviest rules, as far as they fit and help."""
        problem = self.problem
        selection: Selection = ()
        for candidate in step.used:
            trial = problem.legal((*selection, candidate))
            if size(trial) <= problem.budget and problem.value(trial) < problem.value(selection):
                selection = trial
        return selection

    def _price(self, prices: RowPrices, duals: Duals) -> list[Candidate]:
        problem, search = self.problem, self.search
        depth = min(problem.max_conditions, problem.budget)
        rules = beam_search(search.coarse, prices, depth=depth, width=search.width)
        found = [candidate for candidate in map(problem.candidate, rules) if candidate.standalone]
        search.remember(found)
        for index in search.some_of(problem.templates):
            fillings = duals.ranked([way[0] for way in problem.ways_to_keep[index]])
            best = [candidate for candidate, _ in fillings[: search.width // 2]]
            found += [*best, *search.search_completions(prices, index, best, problem.budget)]
        return [candidate for candidate in found if len(candidate.ids) <= problem.budget]
