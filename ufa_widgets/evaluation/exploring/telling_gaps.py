"""Missing values that say something about the outcome."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.flags.search import proportion_z
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.tables.rows.sample import Sample

# Every variable is tested, so the bar is higher than for one test.
_CLEAR_Z = 3.0
_LEAST_ODDS_RATIO, _FEWEST_ROWS = 3.0, 10


def telling_gap(sample: Sample, name: str) -> Share | None:
    """The cases among the rows that lack the variable, if their share is clearly not that of the others."""
    present = sample.table.present(name)
    if present.all() or not present.any():
        return None
    gap, rest = Share.among(sample, ~present), Share.among(sample, present)
    counts = np.array([gap.value * gap.size, gap.size, rest.value * rest.size, rest.size])
    return gap if abs(float(proportion_z(*counts))) > _CLEAR_Z else None


def risky_gaps(sample: Sample, spec: FitSpec) -> Iterator[tuple[Condition, Share]]:
    """Those worth offering. Only the expert knows if their cause will last."""
    table = sample.table
    rejections = spec.for_fold(sample).rejections(sample)
    least_odds = _LEAST_ODDS_RATIO * sample.base_rate / (1 - sample.base_rate)
    for name in table.usable():
        gap = Condition(name, "missing")
        if name not in spec.options.forbidden and not table.column(name).box and not rejections.bar([gap]):
            share = telling_gap(sample, name)
            if share and share.total >= _FEWEST_ROWS and share.value > least_odds * (1 - share.value):
                yield gap, share
