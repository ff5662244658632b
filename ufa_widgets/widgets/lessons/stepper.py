"""Column generation as the textbook has it, one round at a click.

The table is so small that pricing can try every rule. The solver adds many rules a round, smooths its prices
and searches by beam, which would hide the idea.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, product
from math import prod

import numpy as np
from scipy.optimize import linprog

from ufa_widgets.errors import OptionError
from ufa_widgets.learning.rule_sets.problem.formulation import Formulation
from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.rules.evaluator import firing
from ufa_widgets.study.study import Study
from ufa_widgets.tables.columns.column import NUMBER

from .exhibit import Exhibit
from .ledger import rows_of, small_formulation

_MOST_RULES = 5000
_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Round:
    """One solve of the master problem. Arrays with a value for each rule follow `Generation.rules`."""

    known: list[int]  # the rules in the master problem
    value: float
    weights: np.ndarray
    prices: np.ndarray  # for each row; 0 for the negatives
    budget_price: float
    earnings: np.ndarray
    reduced_costs: np.ndarray

    @property
    def ranking(self) -> list[int]:
        """The rules outside the master problem, the most promising first."""
        order = np.argsort(self.reduced_costs.round(7), kind="stable").tolist()
        return [rule for rule in order if rule not in self.known]


class Generation:
    """Equations 1 to 4 of "Co-creating a globally interpretable model with human input"."""

    def __init__(self, formulation: Formulation) -> None:
        if formulation.lines or formulation.table.usable(NUMBER):
            raise OptionError("This exhibit takes a study of categories alone, with no expert's rules.")
        self.formulation, self.rules = formulation, _every_rule(formulation)
        self.fires = firing(formulation.table, self.rules)
        self.false_hits = self.fires[:, ~formulation.positive].sum(axis=1)
        self.lengths = np.array([len(rule) for rule in self.rules])
        self.rounds = [self._solve([])]
        while (last := self.rounds[-1]).ranking and last.reduced_costs[last.ranking[0]] < -_TOLERANCE:
            self.rounds.append(self._solve([*last.known, last.ranking[0]]))
        self.final = self._solve(last.known, whole=True)

    def _solve(self, known: list[int], *, whole: bool = False) -> Round:
        positive = self.formulation.positive
        count = int(positive.sum())
        # The variables are each known rule's w, then each positive row's ξ.
        covering = np.hstack([self.fires[known][:, positive].T, np.eye(count)])
        answer = linprog(
            np.concatenate([self.false_hits[known], np.full(count, self.formulation.costs[0])]),
            A_ub=np.vstack([-covering, np.concatenate([self.lengths[known], np.zeros(count)])]),
            b_ub=[*[-1] * count, self.formulation.options.budget],
            integrality=[whole] * len(known) + [False] * count,
        )
        weights, prices = np.zeros(len(self.rules)), np.zeros(len(positive))
        weights[known] = answer.x[: len(known)].round(7)
        budget_price = 0.0
        if not whole:
            duals = -answer.ineqlin.marginals
            prices[positive], budget_price = duals[:-1], duals[-1]
        earnings = self.fires @ prices
        reduced = self.false_hits + budget_price * self.lengths - earnings
        return Round(known, answer.fun, weights, prices, budget_price, earnings, reduced)


def _every_rule(formulation: Formulation) -> list[Rule]:
    table = formulation.table
    tests = [
        [Condition(name, "in", (value,)) for value in sorted(set(table.cells(name)) - {""}, reverse=True)]
        for name in table.usable()
        if name not in formulation.options.forbidden
    ]
    if not 1 < prod(len(choices) + 1 for choices in tests) <= _MOST_RULES:
        raise OptionError(f"This exhibit lists every rule, so the table must allow 1 to {_MOST_RULES:,}.")
    lengths = range(1, min(formulation.options.max_conditions, formulation.options.budget) + 1)
    return [Rule(rule) for n in lengths for chosen in combinations(tests, n) for rule in product(*chosen)]


class Stepper(Exhibit):
    """Steps through the study's problem as it stands now. Later edits do not reach it."""

    def __init__(self, study: Study) -> None:
        super().__init__()
        self.generation, self._outcome = Generation(small_formulation(study)), study.state.outcome.name
        self._steps, self._step = [*self.generation.rounds, self.generation.final], 0
        self._view = self.view("lessons/stepper.html")
        self.start(self._view)

    def on_go(self, step: int) -> None:
        self._step = min(max(step, 0), len(self._steps) - 1)

    def draw(self) -> None:
        self._view.show(
            generation=self.generation,
            columns=rows_of(self.generation.formulation),
            outcome=self._outcome,
            step=self._step,
            round=self._steps[self._step],
        )
