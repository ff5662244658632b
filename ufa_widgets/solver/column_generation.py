"""Column generation: solve the relaxation, price new rules on its duals, repeat."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .local_search import LocalSearch
from .master_lp import Duals, solve_master_lp
from .pricing.beam import RowWeights, beam_search
from .problem import Candidate, Ids, Selection, size

# Columns that stay in the relaxation besides those in use, and columns that enter in one round.
_SPARE_COLUMNS, _NEW_COLUMNS = 20, 15
_IMPROVING = -1e-6


@dataclass(frozen=True)
class Round:
    """One round: the relaxation's value, the candidates that it used, and those that pricing then added."""

    value: float
    used: list[tuple[Candidate, float]]
    added: list[tuple[Candidate, float]]


class ColumnGeneration:
    def __init__(self, search: LocalSearch, start: Selection) -> None:
        self.search, self.problem = search, search.problem
        self.columns: dict[Ids, Candidate] = {}
        self.rows = search.coarse.described.rows
        self.duals: Duals | None = None
        self.add(start)
        self.add(candidate for ways in self.problem.ways_to_keep for way in ways[:1] for candidate in way)

    def add(self, candidates: Iterable[Candidate]) -> None:
        self.columns.update((candidate.ids, candidate) for candidate in candidates)

    def step(self) -> Round:
        columns = list(self.columns.values())
        duals, weights = solve_master_lp(self.problem, columns, self.rows)
        # A vertex's duals swing from round to round. Pricing on a blend with the last ones steadies them.
        guide = duals.rows if self.duals is None else (duals.rows + self.duals.rows) / 2
        self.duals = duals
        self._price(RowWeights.of_duals(guide), duals)
        ranked = self.ranked()
        added = [(c, cost) for c, cost in ranked if cost < _IMPROVING and c.ids not in self.columns][
            :_NEW_COLUMNS
        ]
        used = sorted(
            ((c, float(w)) for c, w in zip(columns, weights, strict=True) if w > 1e-6), key=lambda u: -u[1]
        )
        idle = [c for c, _ in ranked if c.ids in self.columns][: len(used) + _SPARE_COLUMNS]
        self.columns = {c.ids: c for c in columns if c.ids in self.problem.typed_rules}
        self.add([*(c for c, _ in used), *idle, *(c for c, _ in added)])
        return Round(duals.value, used, added)

    def ranked(self) -> list[tuple[Candidate, float]]:
        """Every rule met so far, with its reduced cost, the most promising first."""
        assert self.duals is not None
        keepers = [candidate for ways in self.problem.ways_to_keep for way in ways for candidate in way]
        known = {
            c.ids: c for c in (*self.search.pool.values(), *keepers) if len(c.ids) <= self.problem.budget
        }
        candidates = list(known.values())
        costs = np.round(self.duals.reduced_costs(candidates), 7)
        return [(candidates[index], float(costs[index])) for index in np.argsort(costs, kind="stable")]

    def rounded(self, step: Round) -> Selection:
        """A model from the relaxation: its heaviest rules, as far as they fit and help."""
        problem = self.problem
        selection: Selection = ()
        for candidate, _ in step.used:
            trial = problem.legal((*selection, candidate))
            if size(trial) <= problem.budget and problem.value(trial) < problem.value(selection):
                selection = trial
        return self.search.fill(selection, length_exponent=0.5, search=False)

    def _price(self, weights: RowWeights, duals: Duals) -> None:
        problem, search = self.problem, self.search
        depth = min(problem.max_conditions, problem.budget)
        search.remember(
            beam_search(search.coarse, weights, depth=depth, width=search.width, price=duals.budget)
        )
        for index in problem.templates:
            fillings = [way[0] for way in problem.ways_to_keep[index]]
            best = np.argsort(np.round(duals.reduced_costs(fillings), 7), kind="stable")[: search.width // 2]
            search.search_completions(weights, index, [fillings[place] for place in best], problem.budget)
