"""What a fit should say aloud when there is no page to show it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

from ..errors import SolverWarning
from ..rules.evaluator import firing
from ..tables.leaks import warn_of_leaks
from .conflicts import NO_COMPLETION
from .fitting import Solution


def warn_of_shortfalls(solution: Solution) -> None:
    formulation = solution.formulation
    warn_of_leaks(formulation.table, formulation.positive, ignored=formulation.options.forbidden)
    for message in _shortfalls(solution):
        warnings.warn(message, SolverWarning, stacklevel=3)


def _shortfalls(solution: Solution) -> Iterator[str]:
    problem = solution.problem
    for line, term, ways in zip(solution.spec.lines, problem.terms, problem.ways_to_keep, strict=True):
        if not term.possible:
            yield f"The line '{line}' uses a forbidden variable and is dropped."
        elif not ways:
            yield f"The template '{line}' {NO_COMPLETION}."
        elif not line.is_template and not firing(problem.formulation.table, term.line.rules).any():
            yield f"The line '{line}' covers no training row. Check its numbers and its spelling."
    if reason := why_empty(solution):
        yield reason


def why_empty(solution: Solution) -> str:
    """Why the model has no rules, and what to change. Empty when it has some."""
    if len(solution.rules):
        return ""
    formulation = solution.formulation
    if not solution.problem.learnable:
        return "No variable is available to the solver. Switch one on, or write a rule of your own."
    miss, hit = formulation.costs
    return (
        f"No rule pays for itself. A rule lowers the cost only if more than {hit / (miss + hit):.0%} "
        f"of its rows are in the class that it describes, "
        f"and just {formulation.described.mean():.1%} of all rows are. "
        + (
            "Raise the cost of a miss (miss_cost), for instance to 'balanced'."
            if formulation.describes_positive
            else "Lower the cost of a miss (miss_cost), or describe the other class."
        )
    )
