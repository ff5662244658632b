"""Checking that the hard constraints can all hold, and naming those that cannot."""

from __future__ import annotations

import math
from itertools import product

from ..errors import ConflictError
from .problem import Problem, Selection, size

NO_COMPLETION = (
    "has no completion: each condition that the solver adds must exclude five rows and 5% of the rest, "
    "and the rule must cover five rows of the class"
)


def check_required(problem: Problem) -> Selection:
    """The smallest model that keeps every required line. Raises if there is none within the budget."""
    selection = smallest_required(problem)
    if size(selection) > problem.budget:
        names = "; ".join(f"'{term.line}'" for term in problem.terms if term.line.required)
        raise ConflictError(
            f"The required lines need {size(selection)} conditions, but the budget is {problem.budget}: "
            f"{names}. Raise the budget to {size(selection)}, or stop requiring one of them.",
            budget=size(selection),
        )
    return selection


def smallest_required(problem: Problem) -> Selection:
    required = [index for index, term in enumerate(problem.terms) if term.line.required]
    clashes = [
        f"'{line}' is required but uses {', '.join(map(repr, used))}, which is forbidden"
        for line in (problem.terms[index].line for index in required)
        if (used := [name for name in line.variables if name in problem.formulation.options.forbidden])
    ]
    if clashes:
        raise ConflictError(f"{'; '.join(clashes)}. Allow the variable, or stop requiring the line.")
    typed = [
        c for index in required if index not in problem.templates for c in problem.ways_to_keep[index][0]
    ]
    choices = []
    for index in required:
        if not problem.kept(typed)[index]:
            if not problem.ways_to_keep[index]:
                line = problem.terms[index].line
                raise ConflictError(
                    f"'{line}' is required but {NO_COMPLETION}. Loosen it, or stop requiring it."
                )
            # One completion may serve several templates, so their fillings are shared.
            shared = [
                c
                for other in required
                for way in problem.ways_to_keep[other]
                for c in way
                if index in c.completes
            ]
            by_effect = {(c.completes, len(c.ids)): c for c in sorted(shared, key=lambda c: -c.cost)}
            choices.append(list(by_effect.values()))
    if math.prod(map(len, choices)) > 1000:
        choices = [[min(options, key=lambda c: len(c.ids))] for options in choices]
    return min((problem.legal((*typed, *chosen)) for chosen in product(*choices)), key=size)
