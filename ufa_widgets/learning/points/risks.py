"""The risk of each total, as new rows are expected to have it."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from ufa_widgets.errors import ConflictError
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.conditions.masses import masses_of
from ufa_widgets.learning.options import Options
from ufa_widgets.models.points_model import RiskLine
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.evaluator import firing
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample

from .rounding import Totals

# A variable's cuts are so alike that they count as this few.
_CUTS_A_VARIABLE = 5


def as_evidence(training: Sample, exemptions: RuleSet) -> Sample:
    """The rows that are not exempt, weighing as many rows as they tell."""
    masses = masses_of(training)
    rows = Sample(masses.table, masses.positive, weights=masses.told, groups=masses.groups)
    if (exempt := exemptions.covers(masses.table)).any():
        rows = rows.take(np.flatnonzero(~exempt))
        if not rows.rarer_class:
            raise ConflictError(
                "The rows that are not exempt hold one class or none, so no score can be fitted. "
                "Narrow or remove an exemption."
            )
    return rows


def optimism_of(
    training: Sample, options: Options, items: RuleSet, given: Mapping[Rule, int | None]
) -> float:
    """The chi² that choosing the score's variables and points on these rows gains by luck.

    That is about 1 for each item with free points, and log(n) for each choice among n.
    """
    if options.edition == 1:
        return 0.0
    free = sum(given.get(item) is None for item in items)
    variables = max(len(set(training.table.usable()) - set(options.forbidden)), 1)
    if options.most_items:  # each is picked for its bare outcomes, where bands follow a smooth line
        luck = sum(item not in given for item in items) * math.log(_CUTS_A_VARIABLE * variables)
    else:
        luck = len(set(items.variables) - set(RuleSet(given).variables)) * math.log(variables)
    return (free + luck) * survey(training).clustering


def risk_line(
    training: Sample, exemptions: RuleSet, items: RuleSet, points: np.ndarray, optimism: float
) -> RiskLine:
    """Fitted to the evidence, and then moved to the population's share of cases."""
    masses, rows = masses_of(training), as_evidence(training, exemptions)
    intercept, slope = Totals(rows, firing(rows.table, list(items))).risk_line(points, optimism)
    exempt = exemptions.covers(masses.table)
    rate = (masses.of(exempt & masses.positive) + training.base_rate) / (masses.of(exempt) + 1)
    return RiskLine(intercept + math.log(masses.worth[0] / masses.worth[1]), slope, rate)
