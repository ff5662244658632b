"""How far each of a model's rules reaches, and how often it is right."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ufa_widgets.models.model import Model
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.tables.rows.sample import Sample

from .figures import Share


@dataclass(frozen=True)
class RuleReach:
    """The described class among the rows that a rule covers, and among those that it alone covers."""

    rule: Rule
    covered: Share
    alone: Share


def reach(model: Model, rows: Sample) -> list[RuleReach]:
    fired = model.fired(rows.table)
    once = np.count_nonzero(fired, axis=0) == 1
    described = rows.positive == model.describes_positive
    return [
        RuleReach(rule, Share.among(rows, covers, described), Share.among(rows, covers & once, described))
        for rule, covers in zip(model.rules, fired, strict=True)
    ]
