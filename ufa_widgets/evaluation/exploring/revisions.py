"""What the data would change in the points that the expert has fixed."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from ufa_widgets.evaluation.measures.estimates import Estimate
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.logistic import fit_many, pooled, sigmoid
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.evaluator import firing
from ufa_widgets.tables.rows.sample import Sample

_CLEAR_Z, _RIDGE = 2.0, 0.5


class Revision(NamedTuple):
    """`found` is what the training rows make the item worth, on the scale of the score's other points."""

    item: Rule
    points: int
    found: Estimate

    def __str__(self) -> str:
        low, high = self.found.interval
        return (
            f"{self.item}: the data give it {self.found:z.1f} points ({low:z.1f} to {high:z.1f}), not "
            f"{self.points}"
        )


def revisions(model: PointsModel, training: Sample, fixed: Container[Rule]) -> list[Revision]:
    """Those that are a point or more off, and beyond chance. The clearest come first."""
    rows = training.take(np.flatnonzero(~model.exempt(training.table)))
    if not len(model.rules) or not rows.rarer_class:
        return []
    pools, met = pooled(firing(rows.table, list(model.rules)))
    told = rows.each_repeats / survey(training).clustering
    mass, design = np.bincount(pools, told), np.column_stack([np.ones(len(met)), met])
    precision, points = np.diag([1e-6, *[_RIDGE] * len(model.rules)]), np.array(model.points)
    hits = np.bincount(pools, told * rows.positive) @ design
    fitted = fit_many(design, mass, hits, precision, np.zeros(len(precision))).coefficients
    risk = sigmoid(design @ fitted)
    covariance = np.linalg.inv(design.T * (mass * risk * (1 - risk)) @ design + precision)[1:, 1:]
    information = np.linalg.solve(covariance, points)
    if (per_point := information @ fitted[1:] / (information @ points)) <= 0:
        return []
    worth, errors = fitted[1:] / per_point, np.sqrt(covariance.diagonal()) / per_point
    off = np.abs(worth - points)
    return [
        Revision(model.rules[place], model.points[place], Estimate.normal(worth[place], errors[place] ** 2))
        for place in np.argsort(-off / errors).tolist()
        if model.rules[place] in fixed and off[place] > max(0.5, _CLEAR_Z * errors[place])
    ]
