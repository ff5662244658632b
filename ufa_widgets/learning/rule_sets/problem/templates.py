"""When a rule completes one of the expert's templates, and how far it is from them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import permutations

from ufa_widgets.rules.conditions import Condition, Rule, slot
from ufa_widgets.rules.similarity import BoundOverlap, matched_likeness
from ufa_widgets.tables.rows.table import Table

# What a completion must do for it to be more than a formality.
MIN_EXCLUDED_ROWS, MIN_EXCLUDED_SHARE, MIN_CAUGHT = 5, 0.05, 5
NO_COMPLETION = (
    "has no completion: each condition that the solver adds must exclude five measured rows and 5% of the "
    "rest, and the rule must cover five rows of the class"
)

# The mass of the rows that meet all the given conditions, and of those in the described class.
RowCounter = Callable[[Collection[Condition]], tuple[float, float]]


def template_distance(
    conditions: Sequence[Condition], templates: Sequence[Rule], overlap: BoundOverlap
) -> float:
    """d(k, U'): 1 less the largest share of one template that the conditions match."""
    shares = (matched_likeness(t.conditions, conditions, overlap) / len(t) for t in templates)
    return 1 - max(shares, default=1.0)


def completes(
    conditions: Sequence[Condition], template: Rule, max_conditions: int, table: Table, count: RowCounter
) -> bool:
    """Whether the conditions fill in the template, each supplied one doing real work."""
    if not len(template) <= len(conditions) <= longest_completion(template, max_conditions):
        return False
    fixed = [condition for condition in template.conditions if not condition.is_blank]
    if not all(condition in conditions for condition in fixed):
        return False
    supplied = [condition for condition in conditions if condition not in fixed]
    blanks = [condition for condition in template.conditions if condition.is_blank]
    relevant = [condition for condition in supplied if any(fills(condition, blank) for blank in blanks)]
    if len(set(map(slot, blanks))) == len(blanks):
        filled = set(map(slot, blanks)) == set(map(slot, relevant))
    else:
        filled = any(all(map(fills, chosen, blanks)) for chosen in permutations(relevant, len(blanks)))
    if not filled:
        return False
    rows, caught = count(conditions)
    rests = (
        count([*(other for other in conditions if other != condition), *_measured(condition, table)])[0]
        for condition in supplied
    )
    return caught >= MIN_CAUGHT and all(
        rest - rows >= MIN_EXCLUDED_ROWS and (rest - rows) / rest >= MIN_EXCLUDED_SHARE for rest in rests
    )


def fills(condition: Condition, blank: Condition) -> bool:
    return slot(condition) == slot(blank)


def longest_completion(template: Rule, max_conditions: int) -> int:
    return max(len(template), max_conditions) if template.open else len(template)


def _measured(condition: Condition, table: Table) -> list[Condition]:
    """A gap is no row excluded, or `x >= 0` would pass. An unticked box is no gap."""
    is_box = table.column(condition.variable).box
    return [] if is_box or condition.op == "missing" else [Condition(condition.variable, "present")]
