"""The total from which a score flags."""

from __future__ import annotations

import numpy as np

from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.tables.rows.sample import Sample

from . import goals
from .options import Options


def chosen_cutoff(model: PointsModel, training: Sample, options: Options) -> int:
    """Under a goal, the best total that meets it on the training rows. Otherwise, where flagging pays."""
    totals = model.totals
    if not options.goals:
        break_even = 1 / (1 + options.cost_of_miss(training.positive, training.weights))
        return next((total for total in totals if model.risk_of(total) > break_even + 1e-12), totals.stop)
    figures = _figures_by_cutoff(model, training)

    def shortfall(cutoff: int) -> float:
        unmet = (
            goal
            for goal, share in options.goals.items()
            if not goals.is_met(goal, share, figures[cutoff][goal])
        )
        return sum(abs(options.goals[goal] - figures[cutoff][goal]) for goal in unmet)

    def merit(cutoff: int) -> tuple[float, ...]:
        caught, cleared = (
            round(figures[cutoff][goal], 12) for goal in ("min_sensitivity", "min_specificity")
        )
        return (
            -shortfall(cutoff),
            *((cleared, caught) if options.min_sensitivity else (caught, cleared)),
            cutoff,
        )

    best = max(figures, key=merit)
    if shortfall(best):
        remedies = ["narrow an exemption"] * bool(model.exemptions) + ["allow more items or points"]
        raise goals.goal_error("No cutoff of the score gives", options.goals, figures[best], remedies)
    return best


def _figures_by_cutoff(model: PointsModel, training: Sample) -> dict[int, dict[str, float]]:
    totals, positive = model.totals, training.positive
    places = model.score(training.table) - totals.start
    weights = ~model.exempt(training.table) * (1.0 if training.weights is None else training.weights)
    caught, false_alarms = (
        np.bincount(places, weights * rows, len(totals) + 1)[::-1].cumsum()[::-1]
        for rows in (positive, ~positive)
    )
    cases, others = training.mass(positive), training.mass(~positive)
    return {
        totals.start + place: goals.reached(cases - caught[place], false_alarms[place], cases, others)
        for place in range(len(totals) + 1)
    }
