"""What a fit should say aloud when there is no page to show it."""

from __future__ import annotations

import warnings

from ..errors import SolverWarning
from .complementarity import why_empty
from .conflicts import NO_COMPLETION
from .fitting import Solution
from .recipe import Training


def warn_of_shortfalls(training: Training, solution: Solution) -> None:
    problem = solution.problem
    for line, wish, offers in zip(solution.recipe.lines, problem.wishes, problem.offers, strict=True):
        if wish.possible and not offers:
            warnings.warn(f"The template '{line}' {NO_COMPLETION}.", SolverWarning, stacklevel=3)
    if reason := why_empty(solution):
        warnings.warn(reason, SolverWarning, stacklevel=3)
