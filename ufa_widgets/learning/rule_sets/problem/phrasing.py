"""Between the search's candidates and rules as people read them."""

from __future__ import annotations

from collections.abc import Iterable

from ufa_widgets.learning.conditions.cuts import with_operator
from ufa_widgets.rules.conditions import Condition, Rule

from .candidates import Candidate, Selection
from .problem import Problem
from .templates import fills


def rule_of(problem: Problem, candidate: Candidate) -> Rule:
    """The candidate in the expert's own order and signs, as far as it is the expert's."""
    if candidate.ids in problem.typed_rules:
        return problem.typed_rules[candidate.ids]
    rest = [problem.conditions[index] for index in candidate.ids]
    if not candidate.completes:
        return Rule(tuple(rest))
    fixed = {c for index in candidate.completes for c in problem.templates[index].conditions}
    leading = []
    for wanted in problem.templates[min(candidate.completes)].conditions:
        found = next((c for c in rest if wanted.is_blank and c not in fixed and fills(c, wanted)), wanted)
        if found in rest:
            rest.remove(found)
            respell = found.op != wanted.op and not problem.formulation.is_plain
            keep_number = found in problem.cuts.given
            leading.append(with_operator(problem.table, found, wanted.op, keep_number) if respell else found)
    return Rule((*leading, *rest))


def selection_of(problem: Problem, rules: Iterable[Rule]) -> Selection:
    """The inverse of `rule_of`, for those of the rules that this problem can express."""

    def id_of(condition: Condition) -> int | None:
        alike = (i for i, c in enumerate(problem.conditions) if fills(c, condition))
        twins = (i for i in alike if problem.coverage.overlap(problem.conditions[i], condition) == 1)
        return problem.id_of[condition] if condition in problem.id_of else next(twins, None)

    found = ([id_of(condition) for condition in rule.conditions] for rule in rules)
    return problem.legal(
        problem.candidate(tuple(sorted({i for i in ids if i is not None})))
        for ids in found
        if None not in ids
    )
