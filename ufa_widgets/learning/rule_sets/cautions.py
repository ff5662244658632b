"""What a fit should say in words."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

from ufa_widgets.errors import SolverWarning
from ufa_widgets.learning import goals
from ufa_widgets.rules.conditions import Role
from ufa_widgets.rules.evaluator import firing
from ufa_widgets.tables.rows.leaks import warn_of_leaks

from .fitting import Solution
from .problem.conflicts import rejection_of
from .problem.templates import NO_COMPLETION

# A model that clears no more of the negatives than this share flags nearly everyone.
_NEARLY_NONE = 0.1


def warn_of_shortfalls(solution: Solution) -> None:
    formulation = solution.formulation
    warn_of_leaks(formulation.table, formulation.positive, ignored=formulation.options.forbidden)
    for message in _shortfalls(solution):
        warnings.warn(message, SolverWarning, stacklevel=3)


def _shortfalls(solution: Solution) -> Iterator[str]:
    problem, formulation = solution.problem, solution.formulation
    ways_to_keep = iter(problem.ways_to_keep)
    for written, line in zip(solution.spec.lines, formulation.lines, strict=True):
        ways = next(ways_to_keep) if line.role == Role.FLAG else None
        if line.role == Role.REJECTED:
            continue
        if line.role == Role.FLAG and not set(line.variables).isdisjoint(formulation.options.forbidden):
            yield f"The rule '{written}' uses a forbidden variable and is dropped."
        elif line.is_template and not ways:
            rejected = rejection_of(formulation, line)
            fault = f"is dropped, as '{rejected}' is rejected" if rejected else NO_COMPLETION
            yield f"The template '{written}' {fault}."
        elif not line.is_template and not firing(formulation.table, line.rules).any():
            yield f"The rule '{written}' covers no training row. Check its numbers and its spelling."
    if reason := why_trivial(solution):
        yield reason


def is_constant(solution: Solution) -> bool:
    """Whether the model flags every training row, or none. Then `why_trivial` says more than its rules do."""
    return round(solution.assessment.figures["max_flagged"], 9) in (0, 1)


def why_trivial(solution: Solution) -> str:
    """That the model flags no row, every row or nearly every row, why, and what to change. Or else empty."""
    figures = solution.assessment.figures
    flagged, cleared = round(figures["max_flagged"], 9), figures["min_specificity"]
    if not len(solution.rules):
        return f"This model flags {'every row' if flagged else 'no row'}. {why_empty(solution)}"
    if flagged == 0:
        return "This model flags no row: its rules flag no training row, and no other rule pays for itself."
    if cleared > _NEARLY_NONE:
        return ""
    share = f"nearly everyone ({min(flagged, 0.99):.0%} of the training rows)"
    return f"This model flags {'every row' if flagged == 1 else share}. {_why_nearly_all(solution)}"


def why_empty(solution: Solution) -> str:
    """Why the model has no rules, and what to change. Empty when it has some."""
    if len(solution.rules):
        return ""
    formulation, options = solution.formulation, solution.formulation.options
    if not solution.problem.learnable:
        if formulation.is_plain and set(formulation.table.usable()) - set(options.forbidden):
            return (
                "No plain condition points towards the outcome. Allow rules that are not plain, or write one."
            )
        return "No variable is available to the solver. Switch one on, or write a rule of your own."
    plain = " In a plain model each condition must also earn its cost." * formulation.is_plain
    if options.goals:
        return f"No rule helps while the model has {goals.in_words(options.goals)}.{plain} Ease the goal."
    miss, hit = formulation.costs
    share = formulation.sample.mass(formulation.described) / formulation.sample.mass()
    return (
        f"No rule pays for itself. A rule lowers the cost only if more than {hit / (miss + hit):.0%} "
        f"of its rows are in the class that it describes, and {share:.1%} of all rows are.{plain} "
        + (
            "Raise the cost of a miss (miss_cost), for instance to 'balanced'."
            if formulation.describes_positive
            else "Lower the cost of a miss (miss_cost), or describe the other class."
        )
    )


def _why_nearly_all(solution: Solution) -> str:
    formulation, options = solution.formulation, solution.formulation.options
    experts = [rule for rule in solution.rules if rule in formulation.expert_rules]
    if (
        formulation.describes_positive
        and formulation.assess(experts).figures["min_specificity"] <= _NEARLY_NONE
    ):
        return "Your own rules do that. Narrow one of them."
    if options.min_sensitivity is not None:
        return (
            "No rules were found that clear more and still catch so many. Ease the goal, or raise the budget."
        )
    if options.goals:
        return "The goal allows that, so the model misses as few as it can. Make the goal stricter."
    cost = solution.assessment.objective.miss_cost
    rate = formulation.sample.mass(formulation.positive) / formulation.sample.mass()
    return (
        f"A miss costs {cost:.3g} times a false alarm, so flagging pays wherever the risk is above "
        f"{1 / (1 + cost):.0%}, and it is {rate:.0%} overall. "
        "Lower the cost of a miss (miss_cost), or set a goal."
    )
