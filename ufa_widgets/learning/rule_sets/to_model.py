"""From a solution to the model that is deployed."""

from __future__ import annotations

from dataclasses import asdict, replace

from ufa_widgets.learning.spec import FitSpec, checked_cuts
from ufa_widgets.models.model import FitRecord
from ufa_widgets.models.rule_model import RuleModel

from .fitting import Solution


def model_of(solution: Solution) -> RuleModel:
    """Enough to predict with. It costs nothing, so the page asks for it after every solve."""
    formulation = solution.formulation
    return RuleModel.on(
        formulation.sample, solution.rules, formulation.describes_positive, solution.exemptions
    )


def deployable(solution: Solution, spec: FitSpec, features: list[str], named: bool = True) -> RuleModel:
    """With all that a saved model holds. `spec` is as it was asked for, with any "auto" in it."""
    training, model = solution.formulation.sample, model_of(solution)
    settings = asdict(spec.options) | {
        "rules": tuple(line.source for line in spec.lines),
        "cuts": spec.cuts if isinstance(spec.cuts, str) else checked_cuts(spec.cuts, training.table),
        "positive": training.outcome.positive,
    }
    record = FitRecord(
        origins=solution.assessment.origins,
        objective=solution.assessment.objective,
        budget=solution.formulation.options.budget,
        proven_optimal=solution.proven_optimal,
        lower_bound=solution.lower_bound,
        settings=settings,
        named_features=named,
        features=features,
    )
    return replace(model.with_rates(training).with_profile(training), record=record)
