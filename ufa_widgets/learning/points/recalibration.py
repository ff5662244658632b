"""The same score, with the risks of another cohort."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ufa_widgets.errors import TableError
from ufa_widgets.learning.logistic import fit_many
from ufa_widgets.models.points_model import PointsModel, RiskLine
from ufa_widgets.tables.rows.sample import Sample

# With fewer cases than this, a new slope is mostly noise, and only the level of the risks moves.
_CASES_FOR_A_SLOPE = 30
_FEWEST_CASES = 5


@dataclass(frozen=True)
class Recalibration:
    """A study's risks from one of its cohorts. They hold only for the score that they were fitted to."""

    cohort: str
    fingerprint: str  # of the cohort's rows
    score: tuple[str, ...]
    line: RiskLine

    @staticmethod
    def score_of(model: PointsModel) -> tuple[str, ...]:
        items = (f"{model.worth(item)} {item}" for item in model.rules)
        return str(model.outcome), *sorted(items), *sorted(map(str, model.exemptions))

    def suits(self, model: PointsModel) -> bool:
        return self.score == self.score_of(model)


def line_on(model: PointsModel, rows: Sample) -> RiskLine:
    """A logistic fit to the total. Exempt rows get their own rate, with the old one worth one row."""
    exempt = model.exempt(rows.table)
    scored = rows.take(np.flatnonzero(~exempt))
    flagged = model.flagged(scored.table)
    cases = min(scored.effective_rows(side, flagged) for side in (scored.positive, ~scored.positive))
    if cases < _FEWEST_CASES:
        raise TableError(
            f"These rows have {cases:.0f} of their rarer class, and new risks need at least {_FEWEST_CASES}. "
            "Give a larger cohort."
        )
    totals, places = np.unique(model.score(scored.table), return_inverse=True)
    masses = np.bincount(2 * places + scored.positive, scored.weights, 2 * len(totals)).reshape(-1, 2)
    masses = masses * (len(scored) / masses.sum())
    # The prior on the slope is centred on the old one, which a strong prior therefore keeps.
    is_slope_free = cases >= _CASES_FOR_A_SLOPE and len(totals) > 1
    design, old = np.column_stack([np.ones(len(totals)), totals]), np.array([0, model.line.per_point])
    precision = np.diag([1e-9, 1e-3 if is_slope_free else 1e9])
    hits = masses[:, 1] @ design + precision @ old
    start = old + np.array([model.line.intercept, 0])
    intercept, slope = fit_many(design, masses.sum(axis=1), hits, precision, start).coefficients.tolist()
    if is_slope_free and slope <= 0:
        raise TableError(
            "In these rows the risk does not rise with the total, so no new risks can mend the score. "
            "Check the cohort’s columns and outcome, or learn a score from it."
        )
    one_row = rows.mass() / rows.count()
    rate = (rows.mass(exempt & rows.positive) + one_row * model.line.exempt) / (rows.mass(exempt) + one_row)
    return RiskLine(intercept, slope if is_slope_free else model.line.per_point, rate)
