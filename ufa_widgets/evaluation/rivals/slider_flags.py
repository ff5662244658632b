"""The flags that a fit's sliders and switched-off variables give."""

from __future__ import annotations

import math

from ufa_widgets.flags.finder import FlagFinder
from ufa_widgets.flags.options import Correction, SearchOptions
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.spec import MOST_VARIABLES, FitSpec
from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.tables.rows.sample import Sample


def flag_finder(
    training: Sample, spec: FitSpec, correction: Correction, categories: bool = False
) -> FlagFinder:
    options = SearchOptions(correction=correction, categories=categories)
    return FlagFinder(
        training.table, training.positive, options, spec.options.forbidden, training.repeats, training.groups
    )


def moved_sliders(training: Sample, spec: FitSpec) -> list[Condition]:
    """The sliders that are not where the search put them: set by hand, pushed by the other, or rounded."""
    names = {name for name, _ in spec.sliders}
    if spec.options.style == "plain":
        names.update(list(survey(training).strengths)[:MOST_VARIABLES])
    places = sorted((name, side) for name in names for side in Side)
    return [
        bound
        for place in places
        if (bound := spec.slider(training, *place))
        and (place in spec.sliders or bound != survey(training).found(*place))
    ]


def log_odds_cut(miss_cost: float) -> float:
    """Above these log odds, calling a row positive costs less than missing it."""
    return -math.log(miss_cost)
