"""The forest plot: each site's figures with their intervals, and the pooled ones."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from ufa_widgets.evaluation.resampling.sites import BySite
from ufa_widgets.learning.goals import Goals
from ufa_widgets.reports.rendering import render
from ufa_widgets.templating import percent
from ufa_widgets.vocabulary import Wording

_TITLES = {
    "sensitivity": "Cases caught",
    "specificity": "Others cleared",
    "flagged": "Alert rate",
    "auroc": "AUROC",
    "ratio": "Cases found per case predicted",
}
_HIGHEST_RATIO = 3


@dataclass(frozen=True)
class Scale:
    """One figure's column. `mark` is its goal, or where a ratio should be."""

    name: str
    low: float
    high: float
    mark: float | None

    @classmethod
    def of(cls, name: str, sites: BySite, mark: float | None) -> Scale:
        ends = np.array([site.estimates[name].interval for site in sites.sites if site.sizes[name]])
        shown = np.append(np.nan_to_num(ends, nan=0.5).clip(0, _HIGHEST_RATIO), 0.5 if mark is None else mark)
        shown = shown[:-1] if mark is None and len(ends) else shown
        low = math.floor(10 * shown.min()) / 10
        return cls(name, low, max(math.ceil(10 * shown.max()) / 10, low + 0.1), mark)

    @property
    def title(self) -> str:
        return _TITLES[self.name]

    def place(self, value: float) -> float:
        """In percent of the width, with room for a dot at either end."""
        return round(float(np.interp(value, (self.low, self.high), (3, 97))), 1)

    def text(self, value: float) -> str:
        if self.name in ("auroc", "ratio"):
            return f"{value:.2f}" if math.isfinite(value) else "–"
        return percent(value)


def forest_plot(sites: BySite, goals: Goals, words: Wording) -> Markup:
    marks = {"ratio": 1.0} | {goal.kind.figure: goal.share for goal in goals}
    left_out = "specificity" if "flagged" in marks and "specificity" not in marks else "flagged"
    names = [name for name in _TITLES if name in sites.pooled and (name != left_out or name in marks)]
    scales = [Scale.of(name, sites, marks.get(name)) for name in names]
    return Markup(render("forest.html", sites=sites, scales=scales, goals=goals, words=words))
