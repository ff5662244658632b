"""Why the solver dropped an expert's line, found by solving again with the line forced in."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..errors import ConflictError
from ..rules.conditions import Rule
from ..rules.ruleset import RuleSet
from ..solver.conflicts import NO_COMPLETION
from ..solver.fitting import Solution, fit
from ..solver.spec import FitSpec
from ..tables.sample import Sample

NO_ROOM, REDUNDANT, ADDS_ERRORS, FORBIDDEN, INCOMPLETE = (
    "no room",
    "redundant",
    "adds errors",
    "forbidden",
    "no completion",
)


@dataclass(frozen=True)
class Disagreement:
    """One dropped line.

    `reason` is "no room", "redundant", "adds errors", "forbidden" or "no completion". `added_errors` is
    how far the rest of the objective rises with the line forced in, and `worth` what the expert staked on it.
    `weight` and `budget`, where not None, would each keep the line. `completion` is a template's best one.
    """

    line: str
    reason: str
    worth: float
    added_errors: float | None = None
    weight: float | None = None
    budget: int | None = None
    completion: Rule | None = None

    @property
    def explanation(self) -> str:
        if self.reason == FORBIDDEN:
            return "It uses a variable that is switched off."
        if self.reason == INCOMPLETE:
            return f"It {NO_COMPLETION}."
        if self.added_errors is None:
            return f"No room in the budget: it needs a budget of {self.budget}."
        cost = f"adds {_errors(self.added_errors)}; you valued it at {_amount(self.worth)}."
        if self.reason == REDUNDANT:
            return f"Redundant: other rules already catch all that it catches. Keeping it {cost}"
        if self.reason == NO_ROOM:
            return f"No room in the budget: pushing out a better rule {cost}"
        return f"It {cost}"

    def __str__(self) -> str:
        return f"{self.line}: {self.explanation}"


def explain(training: Sample, solution: Solution, index: int, checkpoint: Callable[[], None]) -> Disagreement:
    """Why line `index` of the solution's spec is not in the model."""
    formulation, spec = solution.formulation, solution.spec
    line, worth = formulation.lines[index], formulation.worth(formulation.lines[index])
    text = str(spec.lines[index])
    if not solution.problem.terms[index].possible:
        return Disagreement(text, FORBIDDEN, worth)
    try:
        forced = fit(training, _changed(spec, index, required=True), checkpoint=checkpoint)
    except ConflictError as conflict:
        if conflict.budget is None:
            return Disagreement(text, INCOMPLETE, worth)
        roomy = _changed(spec, index, required=True).with_options(budget=conflict.budget)
        best = (
            fit(training, roomy, checkpoint=checkpoint).assessment.keepers[index][0]
            if line.is_template
            else None
        )
        return Disagreement(text, NO_ROOM, worth, budget=conflict.budget, completion=best)

    now = solution.assessment.objective
    added = forced.assessment.objective.total - (now.total - worth)
    keepers = forced.assessment.keepers[index]
    together = RuleSet([*solution.rules, *keepers])
    covered = RuleSet(keepers).covers(formulation.table)
    caught, (miss, hit) = covered & formulation.described, formulation.costs
    # A rule that would do harm even alone is wrong rather than redundant.
    pays = caught.any() and miss * caught.sum() >= hit * (covered & ~caught).sum()
    if pays and not (caught & ~solution.rules.covers(formulation.table)).any():
        reason = REDUNDANT
    elif (
        together.complexity > spec.options.budget
        and formulation.assess(list(together)).objective.total < now.total
    ):
        reason = NO_ROOM
    else:
        reason = ADDS_ERRORS
    return Disagreement(
        text,
        reason,
        worth,
        added_errors=added,
        weight=_weight_that_keeps(training, spec, index, max(added, worth), checkpoint),
        budget=together.complexity if reason == NO_ROOM else None,
        completion=keepers[0] if line.is_template else None,
    )


def _weight_that_keeps(
    training: Sample, spec: FitSpec, index: int, errors: float, checkpoint: Callable[[], None]
) -> float | None:
    """The search is a heuristic, so the weight is tried before it is promised."""
    for margin in (1, 1.05, 1.25, 2, 10):
        weight = _rounded_up((errors + 0.01) * margin / len(training.table))
        if fit(training, _changed(spec, index, weight=weight), checkpoint=checkpoint).assessment.kept[index]:
            return weight
    return None


def _changed(spec: FitSpec, index: int, weight: float | None = None, required: bool = False) -> FitSpec:
    lines = list(spec.lines)
    lines[index] = replace(lines[index], weight=weight, required=required)
    return replace(spec, lines=tuple(lines))


def _rounded_up(value: float) -> float:
    """To three significant digits."""
    exponent = math.floor(math.log10(value)) - 2
    return float(f"{math.ceil(value / 10**exponent)}e{exponent}")


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 1) + 0.0:g}"


def _errors(value: float) -> str:
    return f"{_amount(value)} error{'' if _amount(value) == '1' else 's'}"
