"""How alike two conditions, two rules or two rule sets are. docs/methods.md gives the definitions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ufa_widgets.tables.columns.values import category_key
from ufa_widgets.tables.rows.table import Table

from .conditions import Condition, Rule
from .evaluator import condition_rows, rule_rows
from .ruleset import RuleSet

# The Jaccard index of the rows that two bounds cover.
BoundOverlap = Callable[[Condition, Condition], float]


class Pair(NamedTuple):
    """Two matched rules, and how alike they are."""

    a: Rule
    b: Rule
    score: float


@dataclass(frozen=True)
class Similarity:
    """`score` is symmetric, from 0 to 1; `retained` is the share of the first set that the second keeps.

    `row_overlap` compares the rows that the rules cover instead of their wording. It is None without data.
    """

    score: float
    retained: float
    pairs: tuple[Pair, ...]
    row_overlap: float | None = None


def rule_similarity(
    a: RuleSet | str | Iterable[str], b: RuleSet | str | Iterable[str], data: Any = None
) -> Similarity:
    """The semantic similarity of two rule sets, from the best one-to-one matching of their rules.

    `a` is the expert's set. With `data`, two different bounds on one variable score by their shared rows.

    >>> round(rule_similarity("a = x and b = x and c = x", "a = x and b != o and c = x").score, 3)
    0.667
    """
    first, second = (list(rules if isinstance(rules, RuleSet) else RuleSet.parse(rules)) for rules in (a, b))
    table = None if data is None else Table.wrap(data)
    if not first or not second:
        score = float(not first and not second)
        return Similarity(score, score, (), None if table is None else score)
    overlap = _no_data if table is None else cache(partial(_bound_overlap, table))
    matches = best_matching([[_rule_likeness(x, y, overlap) for y in second] for x in first])
    total = sum(score for _, _, score in matches)
    pairs = tuple(Pair(first[i], second[j], score) for i, j, score in matches)
    larger = max(len(first), len(second))
    # A template has no rows of its own, so it borrows those of a rule that matches it in full.
    filled = {x: y for a, b, score in pairs if score == 1 for x, y in ((a, b), (b, a)) if not y.is_template}
    left, right = ([filled.get(r, r) if r.is_template else r for r in rules] for rules in (first, second))
    rows = None if table is None else _shared_rows(table, left, right) / larger
    return Similarity(total / larger, total / len(first), pairs, rows)


def condition_likeness(a: Condition, b: Condition, overlap: BoundOverlap) -> float:
    if (a.variable, a.kind, a.other) != (b.variable, b.kind, b.other):
        return 0.0
    if a == b or a.is_blank or b.is_blank:
        return 1.0
    if a.categories:
        left, right = (set(map(category_key, condition.categories)) for condition in (a, b))
        return len(left & right) / len(left | right)
    return _no_data(a, b) if a.follows_slider or b.follows_slider else overlap(a, b)


def matched_likeness(a: Sequence[Condition], b: Sequence[Condition], overlap: BoundOverlap) -> float:
    """The sum of likenesses in the best one-to-one matching of two lists of conditions."""
    scores = [[condition_likeness(x, y, overlap) for y in b] for x in a]
    favourites = [(row.index(best), best) for row in scores if (best := max(row, default=0)) > 0]
    if len(dict(favourites)) == len(favourites):  # no two want the same partner, as is usual
        return sum(best for _, best in favourites)
    return sum(score for _, _, score in best_matching(scores))


def best_matching(scores: Sequence[Sequence[float]]) -> list[tuple[int, int, float]]:
    """The row, column and score of each pair in the best assignment, without those that score 0."""
    alike = [(i, j, score) for i, row in enumerate(scores) for j, score in enumerate(row) if score > 0]
    if len({i for i, _, _ in alike}) == len({j for _, j, _ in alike}) == len(alike):
        return alike
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    rows, columns = linear_sum_assignment(np.array(scores), maximize=True)
    return [(int(i), int(j), scores[i][j]) for i, j in zip(rows, columns, strict=True) if scores[i][j] > 0]


def _rule_likeness(a: Rule, b: Rule, overlap: BoundOverlap) -> float:
    shorter, longer = sorted((a, b), key=len)
    return matched_likeness(a.conditions, b.conditions, overlap) / len(shorter if shorter.open else longer)


def _shared_rows(table: Table, first: list[Rule], second: list[Rule]) -> float:
    """An unmatched template covers the rows of the conditions that it fixes."""

    def rows(rule: Rule) -> np.ndarray:
        return rule_rows(table, Rule(tuple(c for c in rule.known_part().conditions if not c.follows_slider)))

    right = [rows(rule) for rule in second]
    scores = [[jaccard(left, other) for other in right] for left in map(rows, first)]
    return sum(score for _, _, score in best_matching(scores))


def _bound_overlap(table: Table, a: Condition, b: Condition) -> float:
    return jaccard(condition_rows(table, a), condition_rows(table, b))


def jaccard(a: np.ndarray, b: np.ndarray, mass: Callable[[np.ndarray], Any] = np.count_nonzero) -> float:
    either = mass(a | b)
    return float(mass(a & b) / either) if either else 1.0


def _no_data(_a: Condition, _b: Condition) -> float:
    return 0.5
