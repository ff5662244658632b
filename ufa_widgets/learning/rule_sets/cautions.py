"""What a fit should say in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ufa_widgets.learning.conditions.exemptions import about_never_firing
from ufa_widgets.learning.fit import COST_OF_A_MISS, NEARLY_NONE, covers_nothing
from ufa_widgets.messages import Message
from ufa_widgets.rules.conditions import Role
from ufa_widgets.rules.evaluator import firing

from .problem.conflicts import rejection_of
from .problem.templates import NO_COMPLETION

if TYPE_CHECKING:
    from .fitting import RuleSetFit


def about_lines(solution: RuleSetFit) -> Iterator[str]:
    problem, formulation = solution.problem, solution.formulation
    ways_to_keep = iter(problem.ways_to_keep)
    for written, line in zip(solution.spec.lines, formulation.lines, strict=True):
        ways = next(ways_to_keep) if line.role == Role.FLAG else None
        if line.role == Role.REJECTED:
            continue
        if line.role == Role.FLAG and not set(line.variables).isdisjoint(formulation.options.forbidden):
            yield f"The rule '{written}' uses a forbidden variable and is dropped."
        elif formulation.never_fires(line):
            yield about_never_firing("rule", written)
        elif line.is_template and not ways:
            rejected = rejection_of(formulation, line)
            fault = f"is dropped, as '{rejected}' is rejected" if rejected else NO_COMPLETION
            yield f"The template '{written}' {fault}."
        elif not line.is_template and not firing(formulation.table, line.rules).any():
            yield covers_nothing("rule", written)


def why_trivial(solution: RuleSetFit) -> str:
    reached = solution.assessment.reached
    flagged = round(reached.flagged, 9)
    if not len(solution.rules):
        template = "This model alerts on {which} {row}. {why}"
        return Message("trivial", template, which="every" if flagged else "no", why=why_empty(solution))
    if flagged == 0:
        return Message(
            "trivial",
            "This model gives no alert: its rules cover no training {row}, and no other pays for itself.",
        )
    if reached.specificity > NEARLY_NONE:
        return ""
    whom = "every {row}" if flagged == 1 else "nearly everyone ({share:.0%} of the training {rows})"
    return Message(
        "trivial",
        f"This model alerts on {whom}. {{why}}",
        share=min(flagged, 0.99),
        why=_why_nearly_all(solution),
    )


def why_empty(solution: RuleSetFit) -> str:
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
        return f"No rule helps while the model has {options.goals}.{plain} Ease the goal."
    miss, hit = formulation.costs
    share = formulation.sample.mass(formulation.described) / formulation.sample.mass()
    remedy = (
        "Raise {cost}, for instance to 'balanced'."
        if formulation.describes_positive
        else "Lower {cost}, or describe the other class."
    )
    return Message(
        "nothing_pays",
        "No rule pays for itself. A rule lowers the cost only if more than {least:.0%} of its {rows} are in "
        "the class that it describes, and {share:.1%} of all {rows} are.{plain} " + remedy,
        least=hit / (miss + hit),
        share=share,
        plain=plain,
        cost=COST_OF_A_MISS,
    )


def _why_nearly_all(solution: RuleSetFit) -> str:
    formulation, options = solution.formulation, solution.formulation.options
    experts = [rule for rule in solution.rules if rule in formulation.expert_rules]
    if formulation.describes_positive and formulation.assess(experts).reached.specificity <= NEARLY_NONE:
        return "Your own rules do that. Narrow one of them."
    if options.goals.floor:
        room = ", or raise the budget" * (solution.rules.complexity > options.budget - 2)
        return f"No rules were found that clear more and still catch so many. Ease the goal{room}."
    if options.goals:
        return "The goal allows that, so the model misses as few as it can. Make the goal stricter."
    cost = solution.assessment.objective.miss_cost
    rate = formulation.sample.mass(formulation.positive) / formulation.sample.mass()
    return Message(
        "alert_pays",
        "A miss costs {miss:.3g} times a false alarm, so an alert pays wherever the risk is above "
        "{least:.0%}, and it is {rate:.0%} overall. Lower {cost}, or set a goal.",
        miss=cost,
        least=1 / (1 + cost),
        rate=rate,
        cost=COST_OF_A_MISS,
    )
