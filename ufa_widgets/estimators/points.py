"""A points score as a scikit-learn classifier."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ufa_widgets.estimators.deployable import note_look
from ufa_widgets.learning.fit import warn_of
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.points.recalibration import line_on
from ufa_widgets.models.matching import Matches, matched_table, require_matched
from ufa_widgets.models.new_rows import Timing, new_sample
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.tables.rows.counting import SAMPLING

from .deployable import DeployableClassifier


class PointsClassifier(DeployableClassifier[PointsModel]):
    """A few variables, each in bands that are worth whole points. A row is flagged from a cutoff total up.

    A missing value scores nothing.

    Parameters
    ----------
    max_variables : int
        How many things must be measured, yours included. One that adds too little is left out.
    max_items : int
        Instead of bands: a list of at most so many thresholds and categories, up to 20.
    max_points : int
        The most that a band, or an item, may give. 1 gives a checklist.
    items : list of str, or dict
        Your own conditions or conjunctions, which are always in the score. A dict fixes their points, or
        leaves them to the fit with None. A line tagged ``[rejected]`` never counts towards the outcome, and
        the rows of one tagged ``[exempt]`` are never flagged.
    forbidden : list of str
        Variables that no item may use.
    positive : label
        The class to catch, guessed as in `RuleSetClassifier`.
    miss_cost : float, "auto" or "balanced"
        One missed positive, in false alarms. A total is flagged if its risk is above ``1 / (1 + miss_cost)``.
    min_sensitivity, min_specificity, max_flagged : float
        Goals, as shares, that the cutoff must meet on new rows. With any, `miss_cost` is unused.
    confidence : float or None
        The share of the samples that one could have learned from whose model meets a goal on new rows.
        With None, the goals hold on the training rows exactly.
    tiers : list of str, or dict
        Their names from the lowest; a dict gives each an action. With three, `min_sensitivity` bounds the
        cases in the lowest, and `max_flagged` or `min_specificity` the highest.
    tier_risks : list of float
        Instead of goals: the risk at which each tier above the lowest begins.
    learn_missing : bool or list of str
        Whether a gap may count as a sign of risk, in every variable or in those named.
    weight_kind : "sampling", "counts" or "amount"
        What a `sample_weight` is: how many in the population the row stands for, how many identical rows it
        is, or what catching it is worth if it is a case.
    horizon : float or str
        With `fit`'s `time`: the outcome is the event by then. It is in the unit of `time`, or "5 years".
    competing : label or list
        The outcomes that rule the event out, such as death from another cause. The rest are censored.
    time_unit : "hours", "days", "weeks", "months" or "years"
        That of `time`, where its name does not say.

    Attributes
    ----------
    bands_ : DataFrame
        `variable`, `band`, `condition` and `points`. With `cutoff_`, this is the whole model.
    items_ : DataFrame
        The same as a list that adds up: each `item`, in the rule language, and its `points`.
    cutoff_ : int
        The lowest total that is flagged.
    risk_table_ : DataFrame
        Each `total` that can occur, its `risk` by a shrunken logistic fit, and whether it is `flagged`.
    origins_ : tuple of str
        For each item: "yours" or "learned".
    exemptions_ : RuleSet

    Examples
    --------
    >>> X = pd.DataFrame({"age": range(20, 80), "smoker": ["yes", "no"] * 30})
    >>> score = PointsClassifier(max_points=1).fit(X, (X.age >= 50) & (X.smoker == "yes"))
    >>> score.items_.values.tolist(), score.cutoff_
    ([['age >= 50', 1], ['smoker = yes', 1]], 2)
    """

    _form = PointsModel

    def __init__(
        self,
        *,
        max_variables: int = Options.max_variables,
        max_items: int | None = Options.max_items,
        max_points: int = Options.max_points,
        items: str | Iterable[str] | Mapping[str, int | None] = (),
        forbidden: Iterable[str] = (),
        positive: Any = None,
        miss_cost: float | str = Options.miss_cost,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_flagged: float | None = None,
        confidence: float | None = Options.confidence,
        tiers: Iterable[str] | Mapping[str, str] | None = None,
        tier_risks: Iterable[float] | None = None,
        learn_missing: bool | Iterable[str] = Options.learn_missing,
        weight_kind: str = SAMPLING,
        horizon: float | str | None = None,
        competing: Any = None,
        time_unit: str | None = None,
    ) -> None:
        self.max_variables = max_variables
        self.max_items = max_items
        self.max_points = max_points
        self.items = items
        self.forbidden = forbidden
        self.positive = positive
        self.miss_cost = miss_cost
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.max_flagged = max_flagged
        self.confidence = confidence
        self.tiers = tiers
        self.tier_risks = tier_risks
        self.learn_missing = learn_missing
        self.weight_kind = weight_kind
        self.horizon = horizon
        self.competing = competing
        self.time_unit = time_unit

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Learn the score. `X` is a pandas, Polars or Arrow frame or an array, and may have text and gaps.

        `groups` names a column, or has a label for each row, that says which rows belong together. By default
        it is a column of people's ids that repeat; False says that there are none.
        `time` likewise says how long each row was followed, or is a pair of a start and an end. False says
        that no column is follow-up.
        """
        return self._learn(X, y, sample_weight, groups, time, self.items)

    def total_points(self, X: Any) -> np.ndarray:
        """Each row's total."""
        return self._model.score(self._table(X))

    def recalibrated(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        weight_kind: str | None = None,
        groups: Any = None,
        categories: Matches | None = None,
        time: Any = None,
    ) -> Self:
        """A copy with the same items and cutoff, and the risks of these rows. The arguments are `validate`'s.

        With under 30 cases only the level of the risks moves, and not how steeply they rise.
        """
        model, table = self._model, self._model.read(self._predict_input(X))
        table = matched_table(model, table, categories or {})
        require_matched(table, model.profiles, categories or {})
        counting = model.counting(table, sample_weight, weight_kind, groups)
        rows, _ = new_sample(model, table, y, counting, Timing(time))
        warn_of(counting.unlike(table.frame, model.settings))
        note_look(self, table.frame)
        return copy.copy(self)._adopt(replace(model, line=line_on(model, rows)))

    def _adopt(self, model: PointsModel) -> Self:
        totals = np.array(model.possible_totals)
        self.items_ = pd.DataFrame(
            {
                "item": pd.Series(list(map(str, model.rules)), dtype=str),
                "points": np.array(model.points, dtype=int),
            }
        )
        bands = [
            (one.name, band.words, band.condition, band.points) for one in model.banded for band in one.bands
        ]
        bands += [
            (", ".join(item.variables), "also", str(item), points)
            for item, points in model.other_items.items()
        ]
        self.bands_ = pd.DataFrame(bands, columns=["variable", "band", "condition", "points"])
        self.cutoff_ = model.cutoff
        self.risk_table_ = pd.DataFrame(
            {
                "total": totals,
                "risk": list(map(model.risk_of, model.possible_totals)),
                "flagged": totals >= model.cutoff,
            }
        )
        if model.decision.is_named:
            self.risk_table_["tier"] = np.array(model.decision.names)[model.decision.tier(totals)]
        return super()._adopt(model)
