"""A study's goals, away from the rules that were solved for them: on other rows, and for other models."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ufa_widgets.learning.goals import in_words, is_met
from ufa_widgets.tables.rows.sample import Sample

from .measures.figures import Figures, Share


def missed(goals: Mapping[str, float], figures: Figures) -> dict[str, float]:
    shares = shares_reached(figures)
    return {g: aim for g, aim in goals.items() if shares[g].total and not is_met(g, aim, shares[g].value)}


def shortfalls(goals: Mapping[str, float], figures: Figures, rows: str) -> list[str]:
    """A sentence for each goal that `rows` miss."""
    return [
        f"The goal of {in_words({goal: aim})} is missed on {rows}, at {shares_reached(figures)[goal]}."
        for goal, aim in missed(goals, figures).items()
    ]


def lowest_flagged_score(scores: np.ndarray, rows: Sample, goals: Mapping[str, float]) -> float:
    """The cutoff that serves the goals on these rows. A sensitivity comes first, where not all can hold."""
    levels, places = np.unique(-scores, return_inverse=True)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    caught, alarms = (
        np.bincount(places, weights * part).cumsum() for part in (rows.positive, ~rows.positive)
    )
    if floor := goals.get("min_sensitivity"):
        return float(-levels[np.argmax(caught / caught[-1] >= floor - 1e-9)])
    allowed = 1 - alarms / alarms[-1] >= goals.get("min_specificity", 0) - 1e-9
    allowed &= (caught + alarms) / weights.sum() <= goals.get("max_flagged", 1) + 1e-9
    return float(-levels[allowed][-1]) if allowed.any() else np.inf


def shares_reached(figures: Figures) -> dict[str, Share]:
    return {
        "min_sensitivity": figures.sensitivity,
        "min_specificity": figures.specificity,
        "max_flagged": figures.flagged,
    }
