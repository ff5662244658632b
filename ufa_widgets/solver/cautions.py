"""What a fit should say aloud when there is no page to show it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

from ..errors import SolverWarning
from ..rules.evaluator import firing
from ..tables.leaks import warn_of_leaks
from .complementarity import why_empty
from .conflicts import NO_COMPLETION
from .fitting import Solution


def warn_of_shortfalls(solution: Solution) -> None:
    goal = solution.goal
    warn_of_leaks(goal.table, goal.positive, ignored=goal.options.forbidden)
    for message in _shortfalls(solution):
        warnings.warn(message, SolverWarning, stacklevel=3)


def _shortfalls(solution: Solution) -> Iterator[str]:
    problem = solution.problem
    for line, wish, offers in zip(solution.recipe.lines, problem.wishes, problem.offers, strict=True):
        if not wish.possible:
            yield f"The line '{line}' uses a forbidden variable and is dropped."
        elif not offers:
            yield f"The template '{line}' {NO_COMPLETION}."
        elif not line.is_template and not firing(problem.goal.table, wish.line.rules).any():
            yield f"The line '{line}' covers no training row. Check its numbers and its spelling."
    if reason := why_empty(solution):
        yield reason
