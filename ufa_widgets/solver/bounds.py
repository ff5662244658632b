"""A lower bound on the objective over all rules, and the candidates that could still beat the best model."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .column_generation import ColumnGeneration
from .master_lp import solve_master_lp
from .master_mip import node_work
from .pricing.exact import ExactPricing
from .pricing.scanner import Scanner
from .problem import Candidate, Ids, Problem

_MOST_ROUNDS = 60
_MOST_CELLS = 20_000_000  # contenders times described rows, which are unpacked to build a program
_TOLERANCE = 1e-6


class Allowance(NamedTuple):
    """What a proof may cost. Beyond it, the answer has a weaker bound or none."""

    words: float  # looked at in pricing, with the relaxations charged at the same rate
    rules: int  # listed as contenders
    node_work: int  # of the largest program that is started: its first node cannot be cut short
    tree_work: float  # of all its nodes


@dataclass(frozen=True)
class Proof:
    """No model costs less than `bound`. If `contenders` is a list, an optimal model uses only those."""

    bound: float
    contenders: list[Candidate] | None


def count_rules(scanner: Scanner) -> float:
    """Roughly how many rules there are: the ways to choose conditions from different families."""
    problem = scanner.problem
    ways = np.zeros(min(problem.max_conditions, problem.budget) + 1)
    ways[0] = 1
    for start, members in zip(scanner.family_edges, np.diff(scanner.family_edges).tolist(), strict=False):
        any_subset = problem.conditions[start].op == "not in"
        choices = [float(math.comb(members, k)) for k in range(len(ways))] if any_subset else [1, members]
        ways = np.minimum(np.convolve(ways, choices)[: len(ways)], 1e100)
    return float(ways.sum())


def prove(generation: ColumnGeneration, best: float, allowance: Allowance) -> Proof:
    """Generate columns with exact pricing, then list the rules whose reduced cost fits the gap to `best`."""
    problem, scanner = generation.problem, generation.search.fine
    if not problem.cuts.complete or not scanner.sees_all_rows:
        return Proof(0.0, None)
    pricing = ExactPricing(scanner, allowance.words)
    columns, proven = dict(generation.columns), None
    for _ in range(_MOST_ROUNDS):
        duals, _ = solve_master_lp(problem, list(columns.values()), scanner.described.rows)
        pricing.work -= 50 * len(columns) * min(scanner.described.rows, 2000)
        improving, exhaustive = pricing.rules_within(duals, -_TOLERANCE, allowance.rules // 20)
        if exhaustive:
            # At a higher price for the budget, no rule has a negative reduced cost, so the value is a bound.
            shortfall = max((-cost / len(c.ids) for c, cost in improving), default=0) + _TOLERANCE
            feasible = replace(duals, budget=duals.budget + shortfall)
            proven = feasible if proven is None or feasible.value > proven.value else proven
        new = {c.ids: c for c, _ in improving[:60] if c.ids not in columns}
        if not new or pricing.work < 0:
            break
        columns.update(new)
    if proven is None:
        return Proof(0.0, None)
    within, exhaustive = pricing.rules_within(proven, best - proven.value + _TOLERANCE, allowance.rules)
    contenders = _undominated(problem, [candidate for candidate, _ in within]) if exhaustive else []
    affordable = (
        exhaustive
        and len(contenders) * len(problem.described_rows) <= _MOST_CELLS
        and node_work(problem, contenders) <= allowance.node_work
    )
    return Proof(max(0.0, proven.value), contenders if affordable else None)


def tightened(problem: Problem, bound: float) -> float:
    """When every cost is whole, so is the optimum."""
    costs = [
        problem.miss_cost,
        problem.false_hit_cost,
        *(problem.formulation.worth(line) for line in problem.formulation.lines),
    ]
    whole = not problem.templates and all(float(cost).is_integer() for cost in costs)
    return float(math.ceil(bound - _TOLERANCE)) if whole and math.isfinite(bound) else bound


def _undominated(problem: Problem, candidates: list[Candidate]) -> list[Candidate]:
    """Without each rule that another beats by catching all that it does, at no more cost or length."""

    def order(c: Candidate) -> tuple[float, int, int, int, list[int]]:
        return (
            round(c.cost, 9),
            len(c.ids),
            c.negations,
            -c.caught.bit_count(),
            sorted(problem.text_rank[i] for i in c.ids),
        )

    kept: dict[Ids, Candidate] = {}
    rivals: list[tuple[int, int, frozenset[int]]] = []
    for count, candidate in enumerate(sorted(candidates, key=order)):
        if count % 500 == 0:
            problem.checkpoint()
        caught, length, completes = candidate.caught, len(candidate.ids), candidate.completes
        beaten = any(
            caught & rows == caught and short <= length and done >= completes for rows, short, done in rivals
        )
        if not beaten or candidate.ids in problem.typed_rules:
            kept[candidate.ids] = candidate
            if candidate.standalone and len(rivals) < 500:
                rivals.append((caught, length, completes))
    return list(kept.values())
