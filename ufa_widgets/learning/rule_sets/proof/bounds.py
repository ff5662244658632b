"""A lower bound on the objective over all rules, and the candidates that could still beat the best model."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ufa_widgets.learning.rule_sets.master.master_lp import Duals, RestrictedMasterLp, term_rows
from ufa_widgets.learning.rule_sets.master.master_mip import node_work
from ufa_widgets.learning.rule_sets.problem.candidates import Candidate
from ufa_widgets.learning.rule_sets.problem.criterion import TOLERANCE
from ufa_widgets.learning.rule_sets.problem.problem import Problem
from ufa_widgets.learning.rule_sets.search.scanner import Scanner

from .exact_pricing import ExactPricing

_MOST_ROUNDS = 60
_MOST_CELLS = 20_000_000  # contenders times rows, which are unpacked to build a program


class Allowance(NamedTuple):
    """What a proof may cost. Beyond it, the answer has a weaker bound or none."""

    words: float  # looked at in pricing, with the relaxations charged at the same rate
    rules: int  # listed as contenders
    node_work: int  # of the largest program that is started: its first node cannot be cut short
    tree_work: float  # of all its nodes
    subsets: float  # words looked at in the search over sets of contenders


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
    for family in scanner.members:
        members, any_subset = family.stop - family.start, problem.conditions[family.start].op == "not in"
        choices = [float(math.comb(members, k)) for k in range(len(ways))] if any_subset else [1, members]
        ways = np.minimum(np.convolve(ways, choices)[: len(ways)], 1e100)
    return float(ways.sum())


def dual_bound(scanner: Scanner, start: Iterable[Candidate], best: float, allowance: Allowance) -> Proof:
    """Under the Hamming loss: generate columns with exact pricing (equation 11), and then list the rules
    whose reduced cost fits the gap to `best`.
    """
    problem = scanner.problem
    pricing = ExactPricing(scanner, allowance.words)
    master = RestrictedMasterLp(problem, scanner.described)
    columns, proven = {candidate.ids: candidate for candidate in start}, None
    for _ in range(_MOST_ROUNDS):
        duals, _ = master.solve(list(columns.values()), problem.formulation.costs)
        pricing.work -= 50 * len(columns) * min(scanner.described.rows, 2000)
        improving, exhaustive = pricing.rules_within(duals, -TOLERANCE, allowance.rules // 20)
        if exhaustive:
            # At a higher price for the budget, no rule has a negative reduced cost, so the value is a bound.
            shortfall = max((-cost / len(c.ids) for c, cost in improving), default=0) + TOLERANCE
            feasible = replace(duals, budget=duals.budget + shortfall)
            proven = feasible if proven is None or feasible.value > proven.value else proven
        new = {c.ids: c for c, _ in improving[:60] if c.ids not in columns}
        if not new or pricing.work < 0:
            break
        columns.update(new)
    if proven is None:
        return Proof(0.0, None)
    within, exhaustive = pricing.rules_within(proven, best - proven.value + TOLERANCE, allowance.rules)
    contenders = _undominated(problem, [candidate for candidate, _ in within]) if exhaustive else []
    affordable = (
        exhaustive
        and len(contenders) * len(problem.described) <= _MOST_CELLS
        and node_work(problem, contenders) <= allowance.node_work
    )
    return Proof(max(0.0, proven.value), contenders if affordable else None)


def every_contender(scanner: Scanner, best: float, allowance: Allowance) -> list[Candidate] | None:
    """Under any loss: the rules that a model of at most `best` could hold, unless they are too many."""
    problem, criterion = scanner.problem, scanner.problem.criterion
    # Taking an idle condition out of a plain model can raise its overlap or its distance from a template.
    idleness_matters = problem.formulation.is_plain and (problem.templates or not criterion.counts_rows_once)
    better_rule_is_better = criterion.is_monotone and not idleness_matters
    pricing = ExactPricing(
        scanner, allowance.words, must_pay=not criterion.counts_rows_once, fewer_hits=better_rule_is_better
    )
    rows, terms = np.zeros(scanner.described.rows), np.zeros(len(term_rows(problem)))
    free = Duals(problem, scanner.described, criterion.hit_cost, rows, terms, 0)
    within, exhaustive = pricing.rules_within(free, best - problem.fixed_cost + TOLERANCE, allowance.rules)
    if not exhaustive:
        return None
    contenders = list({candidate.ids: candidate for candidate, _ in within}.values())
    return _undominated(problem, contenders) if better_rule_is_better else contenders


def tightened(problem: Problem, bound: float) -> float:
    """When every cost is whole, so is the optimum."""
    criterion = problem.criterion
    costs = [criterion.uncovered_cost, criterion.hit_cost, *(term.worth for term in problem.terms)]
    fractional = problem.templates or problem.formulation.is_plain or problem.described.weights is not None
    whole = not fractional and all(float(cost).is_integer() for cost in costs)
    return float(math.ceil(bound - TOLERANCE)) if whole and math.isfinite(bound) else bound


def _undominated(problem: Problem, candidates: list[Candidate]) -> list[Candidate]:
    """Without each rule that another beats by catching all that it does, at no more cost or length."""
    once = problem.criterion.counts_rows_once

    def order(c: Candidate) -> tuple[object, ...]:
        cost = (c.hits, round(c.penalty, 9)) if once else round(problem.cost(c), 9)
        return cost, len(c.ids), c.negations, -c.caught.bit_count(), sorted(map(problem.text, c.ids))

    kept: list[Candidate] = []
    rivals: list[Candidate] = []
    for count, candidate in enumerate(sorted({c.ids: c for c in candidates}.values(), key=order)):
        if count % 500 == 0:
            problem.checkpoint()
        caught = candidate.caught
        beaten = any(
            caught & rival.caught == caught
            and len(rival.ids) <= len(candidate.ids)
            and rival.completes >= candidate.completes
            and (not once or (rival.hit & candidate.hit == rival.hit and rival.penalty <= candidate.penalty))
            for rival in rivals
        )
        if not beaten or candidate.ids in problem.typed_rules:
            kept.append(candidate)
            if candidate.standalone and len(rivals) < 500:
                rivals.append(candidate)
    return kept
