"""The flags that a fit's sliders and switched-off variables give."""

from __future__ import annotations

import math

from ..flags.finder import FlagFinder
from ..flags.options import SearchOptions
from ..rules.conditions import Condition
from ..solver.spec import Recipe, Training
from ..tables.columns import NUMBER


def flag_finder(training: Training, recipe: Recipe) -> FlagFinder:
    names = [name for name in training.table.usable(NUMBER) if name not in recipe.options.forbidden]
    return FlagFinder(training.table, training.positive, SearchOptions(), names)


def moved_sliders(training: Training, recipe: Recipe) -> list[Condition]:
    """The sliders that are not where the search put them: set by hand, or pushed along by the other one."""
    places = sorted({(name, side) for name, _ in recipe.sliders for side in (0, 1)})
    return [
        bound
        for place in places
        if (bound := recipe.slider(training, *place))
        and (place in recipe.sliders or bound != training.found(*place))
    ]


def log_odds_cut(miss_cost: float) -> float:
    """Above these log odds, calling a row positive costs less than missing it."""
    return -math.log(miss_cost)
