"""Checking that the hard constraints can all hold, and naming those that cannot."""

from __future__ import annotations

import math
from itertools import product

from ufa_widgets.errors import ConflictError
from ufa_widgets.learning.conditions.rejections import Rejections
from ufa_widgets.rules.conditions import Line, Role

from .candidates import Selection, size
from .formulation import Formulation
from .problem import Problem
from .templates import NO_COMPLETION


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
    _check_rejections(problem)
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
            by_effect = {(c.completes, len(c.ids)): c for c in sorted(shared, key=lambda c: -problem.cost(c))}
            choices.append(list(by_effect.values()))
    if math.prod(map(len, choices)) > 1000:
        choices = [[min(options, key=lambda c: len(c.ids))] for options in choices]
    return min((problem.legal((*typed, *chosen)) for chosen in product(*choices)), key=size)


def rejection_of(formulation: Formulation, line: Line) -> Line | None:
    """The rejected line that repeats one of this line's rules, or that bars every completion of it."""
    for other in formulation.lines:
        if other.role == Role.REJECTED:
            written = line.rules[0].known_part().conditions
            alone = Rejections([other], formulation.sample, formulation.options.edition)
            barred = line.is_template and alone.bar(line.rules[0].conditions, written)
            if barred or not set(other.rules).isdisjoint(line.rules):
                return other
    return None


def _check_rejections(problem: Problem) -> None:
    for term in problem.terms:
        if term.line.required and (rejected := rejection_of(problem.formulation, term.line)):
            how = "and rejected" if rejected.rules == term.line.rules else f"but '{rejected}' is rejected"
            raise ConflictError(
                f"'{term.line}' is required {how}. Remove the rejection, or stop requiring it."
            )
